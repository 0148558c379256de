// What to draw. In the URL: metric, field, percent, split, top, interval and style.
import { isDate, isKeyword, isNumber } from "../../scope/fields";
import { bucketCount, INTERVALS, type Interval, pickInterval } from "../../scope/histogram";
import type { Field, Range, Scope } from "../../shared/scope";

export const isSplittable = (field: Field) =>
  field.aggregatable &&
  (isKeyword(field) ||
    isNumber(field) ||
    isDate(field) ||
    ["ip", "boolean", "version"].includes(field.type));
const isMeasurable = (field: Field) => field.aggregatable && isNumber(field);

export interface Metric {
  /** The aggregation, except for `count`. */
  name: string;
  label: string;
  /** The fields that it can be taken of. */
  takes?: (field: Field) => boolean;
  /** Its parts make up the whole, so their bars may be stacked. */
  adds?: boolean;
  caveat?: string;
}

export const METRICS: [Metric, ...Metric[]] = [
  { name: "count", label: "Count", adds: true },
  { name: "sum", label: "Sum", takes: isMeasurable, adds: true },
  { name: "avg", label: "Average", takes: isMeasurable },
  { name: "min", label: "Minimum", takes: isMeasurable },
  { name: "max", label: "Maximum", takes: isMeasurable },
  {
    name: "percentiles",
    label: "Percentile",
    takes: isMeasurable,
    caveat: "Percentiles of more than 2,048 distinct values are estimates.",
  },
  {
    name: "cardinality",
    label: "Distinct count",
    takes: isSplittable,
    caveat: "Distinct counts above 3,000 are estimates.",
  },
];

export const TOPS = ["3", "5", "8"];
const STYLES = ["bars", "lines"];
const MOST_BUCKETS = 2000;

/** The URL's settings as they are written, with defaults for the rest. */
export function settingsOf(params: URLSearchParams, fields: Field[]) {
  const metric = params.get("metric") ?? "count";
  const { takes, adds } = METRICS.find(({ name }) => name === metric) ?? {};
  const choices = takes ? fields.filter(takes) : [];
  return {
    metric,
    field: takes
      ? (params.get("field") ?? (choices.find((one) => !isDate(one)) ?? choices[0])?.name ?? "")
      : "",
    percent: params.get("percent") ?? "95",
    split: params.get("split") ?? "",
    top: params.get("top") ?? "5",
    interval: params.get("interval") ?? "",
    style: params.get("style") ?? (adds ? "bars" : "lines"),
  };
}

export type Settings = ReturnType<typeof settingsOf>;

export interface Plan {
  metric: Metric;
  field: string;
  percent: number;
  split?: Field;
  top: number;
  range?: Range;
  interval: Interval;
  /** The interval asked for, if the range is too long for it. */
  tooFine?: Interval;
}

export const suits = (interval: Interval, span: Range) =>
  bucketCount(span, interval) <= MOST_BUCKETS;

function refuse(reason: string): never {
  throw new Error(reason);
}

/** Throws, naming the setting that cannot be drawn. */
export function planOf(settings: Settings, { fields, range }: Scope, span: Range): Plan {
  const { field } = settings;
  const named = (name: string, fits: (field: Field) => boolean) =>
    fields.find((one) => one.name === name && fits(one));
  const metric =
    METRICS.find(({ name }) => name === settings.metric) ??
    refuse(`There is no metric "${settings.metric}".`);
  if (metric.takes && !named(field, metric.takes)) {
    const what = field ? `"${field}"` : "any field of these indices";
    refuse(`The ${metric.label.toLowerCase()} cannot be taken of ${what}.`);
  }
  const split = settings.split
    ? (named(settings.split, isSplittable) ??
      refuse(`The chart cannot be split by "${settings.split}".`))
    : undefined;
  const percent = Number(settings.percent);
  if (!(percent >= 0 && percent <= 100))
    refuse(`The percentile "${settings.percent}" is not from 0 to 100.`);
  if (!TOPS.includes(settings.top))
    refuse(`Top is "${settings.top}", not one of ${TOPS.join(", ")}.`);
  if (!STYLES.includes(settings.style))
    refuse(`The style "${settings.style}" is not bars or lines.`);
  const plan = { metric, field, percent, split, range, top: Number(settings.top) };
  if (!settings.interval) return { ...plan, interval: pickInterval(span) };
  const asked =
    INTERVALS.find(({ name }) => name === settings.interval) ??
    refuse(`There is no interval "${settings.interval}".`);
  if (suits(asked, span)) return { ...plan, interval: asked };
  return { ...plan, interval: pickInterval(span, MOST_BUCKETS), tooFine: asked };
}

export function measureOf({ metric, field, percent }: Plan): string {
  const name = metric.name === "percentiles" ? `Percentile ${percent}` : metric.label;
  return `${name} of ${field || "documents"}`;
}

export function titleOf(plan: Plan): string {
  const { interval, split } = plan;
  return `${measureOf(plan)} per ${interval.label}${split ? `, by ${split.name}` : ""}`;
}
