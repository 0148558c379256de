// Takes secrets out of text that is to be kept. It goes by names and not by syntax, so that it also
// covers what is commented out or half typed.

/** No request is sent with this in it, so it never becomes a password. */
export const HIDDEN = "<secret not kept>";

const NAMES =
  "pass(?:word|wd|phrase)(?:_?hash)?|pwd|secrets?|token|credentials?|authorization|cookie|" +
  "encoded|signature|connection_string|(?:api|access|account|private|secret)[_-]?key";
/** A connector's sensitive fields may have any name. */
const CONNECTOR_NAMES = `${NAMES}|values?|configuration`;

const named = (names: string) => new RegExp(`(?:${names})\\\\*["']?\\s{0,99}[:=]\\s{0,99}`, "gi");
const RAW = /"""[\s\S]*?(?:"{3,}|$)/.source;
const STRING = /"[^"\\\n]*(?:\\.[^"\\\n]*)*"/.source;
/** What does not end as a value should takes the rest of its line with it. */
const SCALAR = new RegExp(`${RAW}|(?:${STRING}|true|false|null|-?\\d+)(?=\\s*[,}\\n])|.*`, "y");
const NESTING = new RegExp(`${RAW}|${STRING}?|[{}[\\]]`, "g");

function valueEnd(text: string, from: number): number {
  if (text[from] !== "{" && text[from] !== "[") {
    if (text.startsWith(HIDDEN, from)) return from + HIDDEN.length;
    SCALAR.lastIndex = from;
    return from + (SCALAR.exec(text)?.[0].length ?? 0);
  }
  let depth = 0;
  NESTING.lastIndex = from;
  for (let found = NESTING.exec(text); found; found = NESTING.exec(text)) {
    if (!found[0].startsWith('"')) depth += "{[".includes(found[0]) ? 1 : -1;
    if (depth === 0) return NESTING.lastIndex;
  }
  return text.length;
}

function hideInOne(text: string): string {
  const name = named(/_connector\S*\/_(secret|configuration)/.test(text) ? CONNECTOR_NAMES : NAMES);
  let kept = "";
  let from = 0;
  while (name.test(text)) {
    kept += text.slice(from, name.lastIndex) + HIDDEN;
    from = name.lastIndex = valueEnd(text, name.lastIndex);
  }
  return (kept + text.slice(from))
    .replace(/(:\/\/[^\s:/"]*:)[^\s/"]+@/g, `$1${HIDDEN}@`)
    .replace(/(\s(?:-u|--user)[ =]?['"]?[\w.@-]+:).*/g, `$1${HIDDEN}`);
}

/** A value that is never closed takes the rest of its own request with it, and no more. */
export const hideSecrets = (text: string) =>
  text
    .split(/(?=\n(?:GET|POST|PUT|DELETE|HEAD) )/i)
    .map(hideInOne)
    .join("");
