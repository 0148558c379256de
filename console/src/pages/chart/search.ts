// The one search that draws a chart, and the series in its reply.
import { isDate } from "../../scope/fields";
import { dateHistogram } from "../../scope/histogram";
import type { Coverage } from "../../scope/Incomplete";
import type { Series } from "../../scope/plot/drawing";
import { path, requestText } from "../../shared/api";
import { type ExactNumber, isExactNumber, parseExact } from "../../shared/exact";
import { formatTime } from "../../shared/format";
import type { Filter, Scope } from "../../shared/scope";
import { measureOf, type Plan } from "./plan";

export interface Search {
  target: string;
  body: object;
}

export function searchOf(scope: Scope, plan: Plan): Search {
  const { metric, field, percent, split, top, interval } = plan;
  const options = metric.name === "percentiles" && { percents: [percent], keyed: false };
  const measure = metric.takes && { measure: { [metric.name]: { field, ...options } } };
  const series = { ...measure, time: { ...dateHistogram(scope, interval), aggs: measure } };
  const aggs = split
    ? { split: { terms: { field: split.name, size: top }, aggs: series } }
    : series;
  return {
    target: path`/${scope.index}/_search`.replace(/%2C|%3A/g, decodeURIComponent),
    body: { size: 0, track_total_hits: true, query: scope.query, aggs },
  };
}

type Figure = number | ExactNumber | null;

interface Bucket {
  doc_count: number;
  measure?: { value?: Figure; values?: { value: Figure }[] };
}

interface Group extends Bucket {
  key?: string | number | ExactNumber;
  key_as_string?: string;
  time?: { buckets: (Bucket & { key: number })[] };
}

interface Reply extends Coverage {
  took: number;
  hits: { total: { value: number } };
  aggregations?: Omit<Group, "doc_count"> & {
    split?: { sum_other_doc_count: number; buckets: Group[] };
  };
}

export interface Line extends Series {
  colour: number;
  documents: number;
  /** The metric over the whole range. */
  overall: number | null;
  /** Selects the documents of a split's value. */
  filter?: Filter;
}

function figureOf({ doc_count, measure }: Bucket): number | null {
  if (!measure) return doc_count;
  const figure = measure.value ?? measure.values?.[0]?.value ?? null;
  return isExactNumber(figure) ? Number(figure.rawJSON) : figure;
}

function identityOf({ key = "", key_as_string }: Group, plan: Plan): Pick<Line, "name" | "filter"> {
  if (!plan.split) return { name: measureOf(plan) };
  const value = key_as_string ?? (isExactNumber(key) ? key.rawJSON : key);
  const name = isDate(plan.split) ? formatTime(Number(key), true) : String(value) || '""';
  return { name, filter: { field: plan.split.name, value } };
}

export async function loadChart(search: Search, plan: Plan, signal: AbortSignal) {
  const reply = parseExact<Reply>(
    await requestText("POST", search.target, { body: search.body, signal }),
  );
  const { aggregations, hits } = reply;
  const groups: Group[] = aggregations?.split?.buckets ?? [
    { ...aggregations, doc_count: hits.total.value },
  ];
  // Documents newer than the span lengthen only the series that they belong to.
  const starts = groups.flatMap(({ time }) => time?.buckets.map(({ key }) => key) ?? []);
  const times = [...new Set(starts)].sort((one, other) => one - other);
  const lines = groups.map((group, colour): Line => {
    const figures = new Map(group.time?.buckets.map((bucket) => [bucket.key, figureOf(bucket)]));
    return {
      ...identityOf(group, plan),
      colour,
      documents: group.doc_count,
      overall: figureOf(group),
      values: times.map((time) => figures.get(time) ?? (plan.metric.adds ? 0 : null)),
    };
  });
  return { plan, reply, times, lines, hasOthers: !!aggregations?.split?.sum_other_doc_count };
}

export type Drawn = Awaited<ReturnType<typeof loadChart>>;
