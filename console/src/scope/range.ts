// The time range in the URL: `from` and `to` are each `now`, `now-15m` or an ISO time.
// `from=all` is all time, and no `from` leaves the choice to useScope.
import { formatTime } from "../shared/format";
import { setParams } from "../shared/route";
import type { Range } from "../shared/scope";

export const ALL_TIME = "all";
export const UNITS = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

const EARLIEST = Date.parse("0001-01-01T00:00:00Z");
const LATEST = Date.parse("9999-12-31T00:00:00Z");

/** Kept within the years that have four digits. */
const isoTime = (millis: number) =>
  new Date(Math.min(Math.max(millis, EARLIEST), LATEST)).toISOString();

function readTime(text: string, now: number): number {
  const relative = /^now(?:-(\d+)([smhd]))?$/.exec(text);
  if (relative) {
    const [, count = 0, unit = "s"] = relative;
    return Math.max(now - Number(count) * UNITS[unit as keyof typeof UNITS], EARLIEST);
  }
  const millis = /^\d{4}-\d\d-\d\d/.test(text) ? Date.parse(text) : Number.NaN;
  if (Number.isNaN(millis)) throw new Error(`"${text}" is not a time. Choose the range again.`);
  return millis;
}

export function readRange(from: string, to: string, now: number): Range | undefined {
  if (from === ALL_TIME) return undefined;
  const range = { from: readTime(from, now), to: readTime(to, now) };
  if (range.from >= range.to) throw new Error("The time range must end after it starts.");
  return range;
}

export function setRange({ from, to }: Range) {
  setParams({ from: isoTime(Math.floor(from)), to: isoTime(Math.ceil(to)) });
}

/** Doubles the range about its middle, but grows into the past rather than the future. */
export function zoomOut({ from, to }: Range) {
  const length = to - from;
  const end = Math.max(to, Math.min(to + length / 2, Date.now()));
  setRange({ from: end - 2 * length, to: end });
}

export const rangeQuery = (field: string, { from, to }: Range) => ({
  range: { [field]: { gte: isoTime(from), lt: isoTime(to), format: "strict_date_optional_time" } },
});

/** Without the parts that say nothing: the same day twice, or zero seconds. */
export function formatRange({ from, to }: Range): string {
  const isPrecise = to - from < 10 * UNITS.s && (from % 1000 !== 0 || to % 1000 !== 0);
  let ends = [from, to].map((time) => formatTime(time, isPrecise));
  for (const nothing of [/:00$/, / 00:00$/]) {
    if (ends.every((end) => nothing.test(end))) ends = ends.map((end) => end.replace(nothing, ""));
  }
  const [start = "", end = ""] = ends;
  return `${start} – ${start.slice(0, 11) === end.slice(0, 11) ? end.slice(11) : end}`;
}
