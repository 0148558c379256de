import type { ComponentChild } from "preact";
import type { Pieces } from "./marks";

const LEAD = 40;

/** At most `most` characters, which include the start of the first match. */
export function Marked({ pieces, most }: { pieces: Pieces; most: number }) {
  const shown: ComponentChild[] = [];
  let room = most;
  for (const [at, whole] of pieces.entries()) {
    const hidesMatch = at === 0 && pieces.length > 1 && whole.length > most - LEAD;
    const piece = hidesMatch ? `…${whole.slice(-LEAD)}` : whole;
    const text = piece.length > room ? `${piece.slice(0, room)}…` : piece;
    shown.push(at % 2 ? <mark>{text}</mark> : text);
    room -= piece.length;
    if (room < 0) break;
  }
  return <>{shown}</>;
}
