// Where a query matched. The server brackets matches with two characters that Unicode keeps for
// a program's own use, so nothing is ever read as HTML.
import type { Hit } from "./hit";

const [OPEN, CLOSE] = ["\ufdd0", "\ufdd1"];
const BRACKET = new RegExp(`[${OPEN}${CLOSE}]`, "g");

export const HIGHLIGHT = {
  pre_tags: [OPEN],
  post_tags: [CLOSE],
  fields: { "*": {} },
  number_of_fragments: 0,
  max_analyzed_offset: -1,
};

/** A value's text in pieces, of which the second, fourth and so on are matches. */
export type Pieces = string[];
export type Marks = (field: string, text: string) => Pieces;

/** Pieces are used only if they add up to the value, so a document cannot forge or lose text. */
export function marksOf(hit: Hit): Marks {
  const byField = new Map<string, Map<string, Pieces>>();
  for (const [field, values] of Object.entries(hit.highlight ?? {})) {
    const split = values.map((value) => value.split(BRACKET));
    const byText = new Map(split.map((pieces) => [pieces.join(""), pieces]));
    byField.set(field, byText);
    // A multi-field's match is shown on its parent.
    const parent = field.replace(/\.[^.]*$/, "");
    if (!byField.has(parent)) byField.set(parent, byText);
  }
  return (field, text) => byField.get(field)?.get(text) ?? [text];
}
