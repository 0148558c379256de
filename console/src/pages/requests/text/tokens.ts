// The one lexer of requests and replies. It works by lines, as the editor's highlighter does.

export const METHODS = ["GET", "POST", "PUT", "DELETE", "HEAD"];

/** Opens a request. It is tried at each token, so its runs of blanks are bounded. */
export const HEADER = /^([ \t]{0,99})(GET|POST|PUT|DELETE|HEAD|PATCH)(?![^ \t])[ \t]{0,99}/i;
const TARGET_END = /[ \t](?:#|\/\/|\{)/;

export type Kind =
  | "method"
  | "target"
  | "space"
  | "comment"
  | "key"
  | "string"
  | "raw"
  | "number"
  | "word"
  | "open"
  | "close"
  | "mark";

/** What closes the block comment or the triple-quoted string that is open. */
export interface LexState {
  closer?: "*/" | '"""';
}

const PATTERNS: [Kind, RegExp][] = [
  ["space", /\s+/y],
  ["mark", /[,:]/y],
  ["open", /[{[]/y],
  ["close", /[}\]]/y],
  ["string", /"[^"\\]*(?:\\.?[^"\\]*)*"?/y],
  ["number", /-?\d[\d.eE+-]*/y],
  ["comment", /(?:#|\/\/).*/sy],
  ["word", /\w+|./suy],
];
const COLON = /\s*:/y;

function endOf(pattern: RegExp, line: string, at: number): number {
  pattern.lastIndex = at;
  return pattern.test(line) ? pattern.lastIndex : 0;
}

function lexHeader(line: string, at: number): [Kind, number] | undefined {
  const [lead, indent = "", method = ""] = HEADER.exec(line) ?? [];
  if (lead === undefined) return undefined;
  if (at === indent.length) return ["method", at + method.length];
  if (at !== lead.length) return undefined;
  const end = line.slice(at).search(TARGET_END);
  return ["target", end < 0 ? line.length : at + end];
}

/** The kind and the end of the token that starts at `at`. */
export function lex(line: string, at: number, state: LexState): [Kind, number] {
  let inside = at;
  if (!state.closer) {
    const header = lexHeader(line, at);
    if (header) return header;
    if (line.startsWith('"""', at)) state.closer = '"""';
    else if (line.startsWith("/*", at)) state.closer = "*/";
    inside += state.closer?.length ?? 0;
  }
  const { closer } = state;
  if (closer) {
    const kind = closer === "*/" ? "comment" : "raw";
    let found = line.indexOf(closer, inside);
    if (found < 0) return [kind, line.length];
    // In `"""say "a""""`, the first of the four quotes is text.
    while (kind === "raw" && line[found + 3] === '"') found++;
    state.closer = undefined;
    return [kind, found + closer.length];
  }
  for (const [kind, pattern] of PATTERNS) {
    const end = endOf(pattern, line, at);
    if (end) return [kind === "string" && endOf(COLON, line, end) ? "key" : kind, end];
  }
  return ["word", line.length];
}

export interface Token {
  kind: Kind;
  text: string;
  from: number;
}

/** Each line break is a token of its own, but for those inside a comment or a string. */
export function* tokens(text: string): Generator<Token> {
  const state: LexState = {};
  let start = 0;
  let open: { kind: Kind; from: number } | undefined;
  for (const line of text.split("\n")) {
    if (start && !open) yield { kind: "space", text: "\n", from: start - 1 };
    for (let at = 0; at < line.length; ) {
      const [kind, end] = lex(line, at, state);
      const from = open?.from ?? start + at;
      open = state.closer && { kind, from };
      if (!open) yield { kind, text: text.slice(from, start + end), from };
      at = end;
    }
    start += line.length + 1;
  }
  if (open) yield { ...open, text: text.slice(open.from) };
}
