import { HEADER, type LexState, lex } from "./tokens";

/** From the start of a request's first line to the end of its last one that is no comment. */
export interface Span {
  from: number;
  to: number;
}

/** Whether the line has more than comments. Most lines need no lexing to tell. */
function hasContent(line: string, state: LexState): boolean {
  if (!state.closer && !/"""|\/\*/.test(line)) return !/^\s*(#|\/\/|$)/.test(line);
  let found = false;
  for (let at = 0; at < line.length; ) {
    const [kind, end] = lex(line, at, state);
    found ||= kind !== "comment" && kind !== "space";
    at = end;
  }
  return found;
}

export function splitRequests(lines: Iterable<string>): Span[] {
  const spans: Span[] = [];
  const state: LexState = {};
  let from = 0;
  for (const line of lines) {
    if (!state.closer && HEADER.test(line)) spans.push({ from, to: from });
    const last = spans.at(-1);
    if (hasContent(line, state) && last) last.to = from + line.length;
    from += line.length + 1;
  }
  return spans;
}
