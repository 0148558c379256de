// The common keys of a search's body, and field names where one belongs.
import type { Completion } from "@codemirror/autocomplete";
import { segmentsOf } from "../routes";
import { type Token, tokens } from "../text/tokens";
import type { Names } from "./names";
import type { Offer } from "./target";

const SEARCHES = /^_(search|async_search|count|explain|validate|(delete|update)_by_query)$/;
const SEARCH =
  "query aggs size from sort _source fields highlight track_total_hits search_after collapse " +
  "post_filter min_score suggest rescore pit profile explain timeout";
const QUERIES =
  "bool match match_all match_phrase match_phrase_prefix multi_match query_string " +
  "simple_query_string term terms range exists prefix wildcard regexp fuzzy ids nested " +
  "constant_score dis_max function_score more_like_this geo_distance";
const AGGREGATIONS =
  "aggs terms date_histogram histogram range date_range filter filters composite nested avg sum " +
  "min max stats cardinality percentiles value_count top_hits significant_terms";
const ON_A_FIELD =
  "match|match_phrase|match_phrase_prefix|term|terms|range|prefix|wildcard|regexp|fuzzy";
const FIELDS = Symbol("fields");

/** By the keys that lead to the object, each with a slash before it. The first match wins. */
const KEYS: [RegExp, string | typeof FIELDS][] = [
  [/^$/, SEARCH],
  [/\/agg(regation)?s\/[^/]+$/, AGGREGATIONS],
  [/\/agg(regation)?s\/[^/]+\/terms$/, "field size order min_doc_count missing include exclude"],
  [/\/date_histogram$/, "field calendar_interval fixed_interval time_zone format min_doc_count"],
  [/\/histogram$/, "field interval min_doc_count"],
  [/\/agg(regation)?s\/[^/]+\/(date_)?range$/, "field ranges"],
  [
    /\/(avg|sum|min|max|stats|cardinality|percentiles|value_count|significant_terms|exists)$/,
    "field",
  ],
  [/\/(query|post_filter|must|must_not|should|filter|queries)$/, QUERIES],
  [/\/bool$/, "must filter should must_not minimum_should_match"],
  [new RegExp(`/(${ON_A_FIELD}|sort|highlight/fields)$`), FIELDS],
  [/\/range\/[^/]+$/, "gte gt lte lt format time_zone"],
  [/\/match\/[^/]+$/, "query operator fuzziness minimum_should_match"],
  [/\/(multi_match|query_string|simple_query_string)$/, "query fields"],
  [/\/nested$/, "path query"],
  [/^\/collapse$/, "field"],
  [/^\/highlight$/, "fields pre_tags post_tags"],
  [/\/sort\/[^/]+$/, "order missing mode"],
];
const HOLDS_FIELDS = /\/(field|fields|_source|sort|path|includes|excludes|docvalue_fields)$/;

/** Where the text ends, if that is inside a string. */
function placeOf(text: string) {
  const levels: { isObject: boolean; key?: string }[] = [];
  let target = "";
  let last: Token | undefined;
  for (last of tokens(text)) {
    const level = levels.at(-1);
    if (last.kind === "target") target = last.text;
    else if (last.kind === "open") levels.push({ isObject: last.text === "{" });
    else if (last.kind === "close") levels.pop();
    else if (level && last.kind === "key") level.key = last.text.slice(1, -1);
    else if (level && last.text === ",") level.key = undefined;
  }
  const level = levels.at(-1);
  if (!level || last?.kind !== "string" || !/^"[^"]*$/.test(last.text)) return undefined;
  return {
    segments: segmentsOf(target.trim()),
    word: last.text.slice(1),
    keys: levels.map(({ key }) => (key === undefined ? "" : `/${key}`)).join(""),
    isKey: level.isObject && level.key === undefined,
  };
}

/** `text` runs from the request's start to the cursor. */
export async function completeBody(text: string, names: Names): Promise<Offer | undefined> {
  const place = placeOf(text);
  if (!place) return undefined;
  const { segments, word, keys, isKey } = place;
  const [first = "_"] = segments;
  const fields = (): Promise<Completion[]> => names.fields(first.startsWith("_") ? "*" : first);
  if (!segments.some((segment) => SEARCHES.test(segment))) return undefined;
  if (!isKey) return HOLDS_FIELDS.test(keys) ? { word, options: await fields() } : undefined;
  const isWholeSearch = segments.at(-1)?.endsWith("_search");
  const found = keys || isWholeSearch ? KEYS.find(([where]) => where.test(keys))?.[1] : "query";
  if (found === FIELDS) return { word, options: await fields() };
  return { word, options: found?.split(" ").map((label, at) => ({ label, boost: -at })) ?? [] };
}
