// What may follow at the caret of a query string.
import { path, post } from "../../shared/api";
import { formatCompact } from "../../shared/format";
import type { Field, Scope } from "../../shared/scope";
import { isKeyword } from "../fields";
import { rangeQuery } from "../range";
import type { Choice } from "./Combobox";

export interface Completion extends Choice {
  /** Replaces the word at the caret. */
  insert: string;
}

/** The word before the caret, which is a value if it has a field. */
export interface Word {
  start: number;
  field?: string;
  prefix: string;
}

const TOKENS = /"(?:\\.|[^"\\])*"?|(?:\\.|[^\s():"\\])+|./gs;

const escaped = (text: string) => text.replace(/[\s+\-=&|><!(){}[\]^"~*?:\\/]/g, "\\$&");
const unescaped = (text: string) => text.replace(/\\(.)/gs, "$1");
const quoted = (text: string) =>
  /^\w[\w.-]*$/.test(text) && !/^(AND|OR|NOT)$/.test(text)
    ? text
    : `"${text.replace(/["\\]/g, "\\$&")}"`;

export function wordAt(before: string): Word | undefined {
  const tokens: string[] = before.match(TOKENS) ?? [];
  const last = /^[^\s():]/.test(tokens.at(-1) ?? "") ? (tokens.pop() ?? "") : "";
  if (/^"(\\.|[^"\\])*"$/s.test(last)) return undefined;
  const unsigned = (token: string) => token.replace(/^[-+!]/, "");
  if (tokens.at(-1) === ":") {
    const field = unescaped(unsigned(tokens.at(-2) ?? ""));
    return { start: before.length - last.length, field, prefix: unescaped(last.replace(/^"/, "")) };
  }
  if (last.startsWith('"')) return undefined;
  return { start: before.length - unsigned(last).length, prefix: unescaped(unsigned(last)) };
}

/** Those that start with the prefix come before those that only hold it. */
export function fieldCompletions(fields: Field[], prefix: string, ending: string): Completion[] {
  const place = ({ name }: Field) => name.toLowerCase().indexOf(prefix.toLowerCase());
  return fields
    .filter((field) => field.searchable && place(field) >= 0)
    .sort((one, other) => Math.sign(place(one)) - Math.sign(place(other)))
    .map(({ name, type }) => ({ text: name, note: type, insert: escaped(name) + ending }));
}

export const hasListedValues = (field: Field) => isKeyword(field) && field.aggregatable;

interface Values {
  aggregations?: { values: { buckets: { key: string; doc_count: number }[] } };
}

/** The commonest values with this prefix, in the scope's range. */
export async function valueCompletions(
  { index, timeField, range }: Scope,
  field: string,
  prefix: string,
  signal: AbortSignal,
): Promise<Completion[]> {
  const filter: object[] = prefix ? [{ prefix: { [field]: prefix } }] : [];
  if (timeField && range) filter.push(rangeQuery(timeField, range));
  // The query leaves the other values of a document that has several.
  const include = prefix ? `${prefix.replace(/[^\p{L}\p{N}]/gu, "\\$&")}.*` : undefined;
  const { aggregations } = await post<Values>(path`/${index}/_search`, {
    body: {
      size: 0,
      track_total_hits: false,
      query: { bool: { filter } },
      aggs: { values: { terms: { field, include } } },
    },
    signal,
  });
  return (aggregations?.values.buckets ?? []).map(({ key, doc_count }) => ({
    text: key,
    note: formatCompact(doc_count),
    insert: `${quoted(key)} `,
  }));
}
