import { dateHistogram, pickInterval } from "../../scope/histogram";
import type { Coverage } from "../../scope/Incomplete";
import { TimePlot } from "../../scope/TimePlot";
import { path, post } from "../../shared/api";
import { useLoad } from "../../shared/load";
import type { Range, Scope } from "../../shared/scope";
import { Problem } from "../../ui/Problem";

interface Reply extends Coverage {
  aggregations?: { times: { buckets: { key: number; doc_count: number }[] } };
}

async function loadCounts(scope: Scope, span: Range, signal: AbortSignal) {
  const interval = pickInterval(span);
  const aggs = { times: dateHistogram(scope, interval) };
  const reply = await post<Reply>(path`/${scope.index}/_search`, {
    body: { query: scope.query, size: 0, track_total_hits: false, aggs },
    signal,
  });
  const buckets = reply.aggregations?.times.buckets ?? [];
  const series = [{ name: "Documents", values: buckets.map((bucket) => bucket.doc_count) }];
  return {
    reply,
    interval,
    range: scope.range,
    series,
    times: buckets.map((bucket) => bucket.key),
  };
}

/** A search of its own, so that the rows never wait for it. */
export function useHistogram(scope: Scope) {
  const { span } = scope;
  return useLoad(span ? scope.key : null, (signal) => loadCounts(scope, span as Range, signal));
}

export function Histogram({ data, error, loading, reload }: ReturnType<typeof useHistogram>) {
  if (error) return <Problem error={error} title="The histogram failed" retry={reload} />;
  if (!data && !loading) return null;
  return (
    <div class="explore-histogram" aria-busy={loading}>
      {data && (
        <TimePlot
          label={`Documents per ${data.interval.label}`}
          times={data.times}
          interval={data.interval}
          range={data.range}
          series={data.series}
          height={140}
        />
      )}
    </div>
  );
}
