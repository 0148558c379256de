import { addFilter } from "../../scope/filters";
import { type Coverage, Incomplete } from "../../scope/Incomplete";
import { path, requestText } from "../../shared/api";
import { parseExact } from "../../shared/exact";
import { formatCount } from "../../shared/format";
import { useLoad } from "../../shared/load";
import type { Field, Scope } from "../../shared/scope";
import { Meter } from "../../ui/Meter";
import { Problem } from "../../ui/Problem";
import { FilterButtons } from "./FieldButtons";
import { columnValues, filterValue, flatten, type Hit, textOf, type Value } from "./hit";
import type { View } from "./view";

const SHOWN = 5;
const percent = new Intl.NumberFormat(undefined, { style: "percent", maximumSignificantDigits: 2 });

interface Tally {
  top: { value: Value; count: number }[];
  total: number;
  note: string;
  reply: Coverage;
}

interface Reply extends Coverage {
  hits: { total: { value: number } };
  aggregations?: {
    top: {
      doc_count_error_upper_bound: number;
      buckets: { key: Value; key_as_string?: string; doc_count: number }[];
    };
  };
}

/** A float's key comes as a double: 1.1 as 1.100000023841858. */
function shortestFloat(key: Value): Value {
  const float = Number(textOf(key));
  const roundings = Array.from({ length: 9 }, (_, at) => Number(float.toPrecision(at + 1)));
  return roundings.find((rounded) => Math.fround(rounded) === float) ?? key;
}

async function tallyMatches(
  scope: Scope,
  { name, type }: Field,
  signal: AbortSignal,
): Promise<Tally> {
  const aggs = { top: { terms: { field: name, size: SHOWN, shard_size: 200 } } };
  const body = { query: scope.query, size: 0, track_total_hits: true, aggs };
  const text = await requestText("POST", path`/${scope.index}/_search`, { body, signal });
  const reply = parseExact<Reply>(text);
  const [total, terms] = [reply.hits.total.value, reply.aggregations?.top];
  const top = (terms?.buckets ?? []).map(({ key, key_as_string, doc_count }) => ({
    value: key_as_string ?? (type === "float" ? shortestFloat(key) : key),
    count: doc_count,
  }));
  const of = terms?.doc_count_error_upper_bound ? "Approximate, of" : "Of";
  return { top, total, note: `${of} ${formatCount(total, "document")}`, reply };
}

/** For a field that the server cannot count, such as a text. */
function tallyRows(hits: Hit[], name: string): Tally {
  const counts = new Map<string, number>();
  for (const hit of hits) {
    const values = columnValues(hit, flatten(hit._source), name).filter((value) => value !== null);
    for (const text of new Set(values.map(textOf))) counts.set(text, (counts.get(text) ?? 0) + 1);
  }
  const top = [...counts].map(([value, count]) => ({ value, count }));
  top.sort((one, other) => other.count - one.count);
  const note = `Of the first ${formatCount(hits.length, "row")} only`;
  return { top: top.slice(0, SHOWN), total: hits.length, note, reply: {} };
}

interface Props {
  name: string;
  scope: Scope;
  view: View;
  firstRows: Hit[];
}

export function TopValues({ name, scope, view, firstRows }: Props) {
  // An aggregation cuts off nanoseconds, and a filter for what is left would match nothing.
  const isNanos = view.fields.get(name)?.type === "date_nanos";
  const counted = isNanos ? undefined : view.fields.comparable(name);
  const field = counted?.name ?? name;
  const { data, error, loading, reload } = useLoad(counted ? scope.key : null, (signal) =>
    tallyMatches(scope, counted as Field, signal),
  );
  if (error) return <Problem error={error} title="No top values" retry={reload} />;
  const tally = counted ? data : tallyRows(firstRows, name);
  if (!tally) return <Meter label="Counting" />;
  const canFilter = view.fields.canFilter(field);
  return (
    <div class="explore-top" aria-busy={loading}>
      {tally.top.map(({ value, count }, at) => {
        const text = textOf(value).slice(0, 200);
        const wanted = canFilter ? filterValue(value) : undefined;
        return (
          <div key={at} class="explore-share">
            <button
              type="button"
              class="explore-top-value"
              title={text}
              disabled={wanted === undefined}
              onClick={() => wanted !== undefined && addFilter({ field, value: wanted })}
            >
              {text || <i>empty</i>}
            </button>
            <span class="number muted" title={formatCount(count, "document")}>
              {percent.format(count / tally.total)}
            </span>
            <span class="explore-actions">
              {canFilter && <FilterButtons field={field} value={value} />}
            </span>
            <Meter label={`Share of ${text}`} share={count / tally.total} />
          </div>
        );
      })}
      <p class="muted">
        {tally.top.length > 0 ? tally.note : "No value in these results"}
        {view.fields.get(name)?.searchable && (
          <button
            type="button"
            class="quiet small"
            title={`Only documents with ${name}`}
            onClick={() => addFilter({ field: name, value: null })}
          >
            Any value
          </button>
        )}
      </p>
      <Incomplete reply={tally.reply} />
    </div>
  );
}
