import { HighlightStyle, StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import { tags } from "@lezer/highlight";
import { HEADER, type Kind, type LexState, lex } from "../text/tokens";

const TAGS: Partial<Record<Kind, string>> = {
  method: "keyword",
  target: "url",
  comment: "comment",
  key: "propertyName",
  string: "string",
  raw: "string",
  number: "number",
  word: "atom",
};

const language = StreamLanguage.define<LexState & { depth: number }>({
  startState: () => ({ depth: 0 }),
  token(stream, state) {
    const [kind, end] = lex(stream.string, stream.pos, state);
    stream.pos = end;
    if (kind === "method") state.depth = 0;
    if (kind === "open") state.depth++;
    if (kind === "close") state.depth = Math.max(0, state.depth - 1);
    return TAGS[kind] ?? null;
  },
  indent(state, after, context) {
    if (state.closer) return null;
    if (HEADER.test(after)) return 0;
    return Math.max(0, state.depth - Number(/^\s*[}\]]/.test(after))) * context.unit;
  },
  languageData: {
    commentTokens: { line: "#" },
    closeBrackets: { brackets: ["{", "[", '"', '"""'] },
    indentOnInput: /^\s*[}\]]$/,
  },
});

const colours = HighlightStyle.define([
  { tag: tags.keyword, color: "var(--code-word)", fontWeight: "700" },
  { tag: tags.url, fontWeight: "600" },
  { tag: tags.comment, color: "var(--muted)" },
  { tag: tags.propertyName, color: "var(--code-key)" },
  { tag: tags.string, color: "var(--code-string)" },
  { tag: tags.number, color: "var(--code-number)" },
  { tag: tags.atom, color: "var(--code-word)" },
]);

export const highlighting = [language, syntaxHighlighting(colours)];
