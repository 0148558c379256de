// From the text of one request to what is sent. No value is converted, so long integers survive.
import { HIDDEN } from "./secrets";
import { METHODS, type Token, tokens } from "./tokens";

export interface Request {
  method: string;
  /** The path and the query, from `/`, escaped. */
  target: string;
  body?: string;
  contentType?: string;
}

/** Whether the body is NDJSON. */
export const isOfLines = (target: string) =>
  /(^|\/)(_bulk|_msearch|_msearch\/template)\/?$/.test(target.split("?")[0]?.trim() ?? "");

function escapeTarget(typed: string): string {
  if (!typed) throw new Error("A path must follow the method, as in GET /_cat/indices.");
  if (/^https?:\/\//i.test(typed)) throw new Error("Give the path alone, without the server.");
  const target = typed
    .replace(/^\/*/, "/")
    .replace(/[^\w\-.~!$&'()*+,;=:@/?%]/gu, encodeURIComponent);
  // A browser would send DELETE /books/_doc/.. as DELETE /books/.
  if (/^[^?]*\/(\.|%2e){1,2}(\/|\?|$)/i.test(target)) {
    throw new Error("A browser cannot send a path that has . or .. as one of its parts.");
  }
  return target;
}

function asJson({ kind, text }: Token, onOneLine: boolean): string {
  if (kind === "comment" || (onOneLine && text === "\n")) return " ";
  if (kind !== "raw") return text;
  if (text.length < 6 || !text.endsWith('"""')) throw new Error('A """ is never closed.');
  return JSON.stringify(text.slice(3, -3));
}

/** `firstLine` is the number of the text's first line in the editor. */
export function parseRequest(text: string, firstLine: number): Request {
  let [method, target, depth] = ["", "", 0];
  let takesLines = false;
  const values: { from: number; json: string }[] = [];
  for (const token of tokens(text)) {
    if (token.kind === "method") {
      method = token.text.toUpperCase();
    } else if (token.kind === "target") {
      target = token.text.trim();
      takesLines = isOfLines(target);
    } else if (depth > 0 || (token.kind !== "space" && token.kind !== "comment")) {
      const value = (depth > 0 && values.at(-1)) || { from: token.from, json: "" };
      if (depth <= 0) values.push(value);
      value.json += asJson(token, takesLines);
      depth += Number(token.kind === "open") - Number(token.kind === "close");
    }
  }
  if (!METHODS.includes(method)) throw new Error(`No route takes the method ${method}.`);
  if (target.includes(HIDDEN) || values.some(({ json }) => json.includes(HIDDEN))) {
    throw new Error(`Type the secret again in place of ${HIDDEN}.`);
  }

  const lineOf = (from: number) => firstLine + text.slice(0, from).split("\n").length - 1;
  for (const [at, { from, json }] of values.entries()) {
    if (at && !takesLines) throw new Error(`Line ${lineOf(from)} has text after the body's end.`);
    try {
      JSON.parse(json);
    } catch (error) {
      const { message } = error as Error;
      throw new Error(`The JSON that starts on line ${lineOf(from)} is not valid. ${message}`);
    }
  }
  const request = { method, target: escapeTarget(target) };
  if (!values.length) return request;
  const body = values.map(({ json }) => (takesLines ? `${json}\n` : json)).join("");
  return { ...request, body, contentType: `application/${takesLines ? "x-ndjson" : "json"}` };
}
