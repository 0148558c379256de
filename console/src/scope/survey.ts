// What must be known of an index before its first search: its fields, and when its data lies.
import { path, post } from "../shared/api";
import type { Field, Range } from "../shared/scope";
import { isTimeField, loadFields } from "./fields";
import { UNITS } from "./range";

export interface Survey {
  index: string;
  fields: Field[];
  timeField?: string;
  /** From the oldest document to just past the newest. */
  extent?: Range;
  /** Absent for all time. */
  defaultRange?: Range;
}

interface Times {
  hits: { total: { value: number } };
  aggregations?: Record<"oldest" | "newest", { value: number | null }>;
}

const USUAL_TIME_FIELD = "@timestamp";
/** From this many documents on, the first look is at the newest day rather than at all time. */
const MANY = 10_000_000;

async function loadTimes(index: string, field: string, signal: AbortSignal) {
  const aggs = { oldest: { min: { field } }, newest: { max: { field } } };
  const { hits, aggregations } = await post<Times>(path`/${index}/_search`, {
    body: { size: 0, track_total_hits: MANY, aggs },
    signal,
  });
  const from = aggregations?.oldest.value;
  const newest = aggregations?.newest.value;
  if (typeof from !== "number" || typeof newest !== "number") return {};
  const extent = { from: Math.floor(from), to: Math.floor(newest) + 1 };
  if (hits.total.value < MANY) return { extent };
  // A stray date in the future must not hide the present.
  const to = from < Date.now() ? Math.min(extent.to, Date.now()) : extent.to;
  return { extent, defaultRange: { from: to - UNITS.d, to } };
}

function chooseTimeField(fields: Field[], asked: string | null): string | undefined {
  const names = fields.filter(isTimeField).map(({ name }) => name);
  if (asked && !names.includes(asked)) {
    throw new Error(`There is no date field "${asked}". Choose the index again.`);
  }
  return (
    asked ??
    names.find((name) => name === USUAL_TIME_FIELD) ??
    names.find((name) => /time|created/i.test(name)) ??
    names[0]
  );
}

export async function loadSurvey(
  index: string,
  askedTime: string | null,
  signal: AbortSignal,
): Promise<Survey> {
  // Guessing the time field saves a round trip. A wrong guess may fail, and then nobody awaits it.
  const guess = askedTime ?? USUAL_TIME_FIELD;
  const guessed = loadTimes(index, guess, signal);
  guessed.catch(() => undefined);
  const fields = await loadFields(index, signal);
  const timeField = chooseTimeField(fields, askedTime);
  if (!timeField) return { index, fields };
  const times = await (timeField === guess ? guessed : loadTimes(index, timeField, signal));
  return { index, fields, timeField, ...times };
}
