// The interval of a histogram over time, its aggregation, and the edges of its buckets.
import { TIME_ZONE } from "../shared/format";
import type { Range, Scope } from "../shared/scope";
import { UNITS } from "./range";

export interface Interval {
  /** As the API writes it, such as `5m`. */
  name: string;
  /** Such as "5 minutes", or "day". */
  label: string;
  /** The usual length, for one that follows the calendar. */
  millis: number;
  calendar: boolean;
}

const STEPS: [unit: string, word: string, millis: number, counts: number[]][] = [
  ["ms", "millisecond", 1, [1, 10, 50, 200]],
  ["s", "second", UNITS.s, [1, 5, 10, 30]],
  ["m", "minute", UNITS.m, [1, 5, 10, 30]],
  ["h", "hour", UNITS.h, [1, 3, 12]],
  ["d", "day", UNITS.d, [1]],
  ["w", "week", 7 * UNITS.d, [1]],
  ["M", "month", 30.44 * UNITS.d, [1]],
  ["q", "quarter", 91.31 * UNITS.d, [1]],
  ["y", "year", 365.25 * UNITS.d, [1]],
];

export const INTERVALS: Interval[] = STEPS.flatMap(([unit, word, millis, counts]) =>
  counts.map((count) => ({
    name: `${count}${unit}`,
    label: count === 1 ? word : `${count} ${word}s`,
    millis: count * millis,
    calendar: millis >= UNITS.d,
  })),
);

export const bucketCount = ({ from, to }: Range, { millis }: Interval) => (to - from) / millis;

/** The shortest that gives at most about `buckets`, or else a year. */
export function pickInterval(span: Range, buckets = 120): Interval {
  const fitting = INTERVALS.find((interval) => bucketCount(span, interval) <= buckets);
  return fitting ?? (INTERVALS.at(-1) as Interval);
}

/** The aggregation, with empty buckets across the scope's span. */
export function dateHistogram({ timeField, span, range }: Scope, interval: Interval) {
  // A document with several dates has some outside the range. The margin allows for rounding.
  const margin = Math.ceil(2 * interval.millis);
  return {
    date_histogram: {
      field: timeField,
      [interval.calendar ? "calendar_interval" : "fixed_interval"]: interval.name,
      time_zone: TIME_ZONE,
      extended_bounds: span && { min: span.from, max: span.to - 1 },
      hard_bounds: range && { min: range.from, max: range.to + margin },
    },
  };
}

/** Where a bucket ends, by the same clock that the server cut it with. */
export function bucketEnd(start: number, { name, millis, calendar }: Interval): number {
  if (!calendar) return start + millis;
  const end = new Date(start);
  const months = { "1M": 1, "1q": 3, "1y": 12 }[name];
  return months
    ? end.setMonth(end.getMonth() + months)
    : end.setDate(end.getDate() + millis / UNITS.d);
}
