import { isOfLines } from "./parse";
import { tokens } from "./tokens";

/** Deeper levels are not indented further, or the text would grow with the depth's square. */
const MAX_INDENT = 40;

/** Indents a request or a reply. Only white space changes, and the text may be cut short. */
export function layOut(text: string): string {
  const parts: string[] = [];
  let depth = 0;
  let isFlat = false;
  let gap = "";
  let previous = "";
  let startsLine = false;
  for (const { kind, text: piece } of tokens(text)) {
    if (kind === "space") {
      startsLine ||= piece === "\n";
      // Two stray words stay two.
      gap ||= " ";
      continue;
    }
    if (kind === "target") isFlat = isOfLines(piece);
    const inside = isFlat ? "" : "\n";
    if (kind === "close") gap = previous === "open" ? "" : inside;
    else if (kind === "mark" || (isFlat && previous === "open")) gap = "";
    if (kind === "comment") gap = startsLine ? "\n" : " ";
    if (previous === "comment") gap = "\n";
    if (kind === "close") depth = Math.max(0, depth - 1);
    if (parts.length)
      parts.push(gap === "\n" ? gap + "  ".repeat(Math.min(depth, MAX_INDENT)) : gap);
    parts.push(piece);

    if (kind === "open") depth++;
    if (kind === "target" || (kind === "close" && depth === 0)) gap = "\n";
    else if (kind === "open") gap = inside;
    else if (kind === "mark") gap = (piece === "," && inside) || " ";
    else gap = "";
    previous = kind;
    startsLine = false;
  }
  return parts.join("");
}
