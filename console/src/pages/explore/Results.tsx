import { Incomplete } from "../../scope/Incomplete";
import { NoMatches } from "../../scope/NoMatches";
import { formatCount, formatMillis } from "../../shared/format";
import type { Scope } from "../../shared/scope";
import { Problem } from "../../ui/Problem";
import { Export } from "./export/Export";
import { FieldList } from "./FieldList";
import { Histogram, useHistogram } from "./Histogram";
import { Table } from "./Table";
import { useRows } from "./useRows";
import { useView } from "./view";

export function Results({ scope }: { scope: Scope }) {
  const view = useView(scope);
  const { data: rows, error, loading, reload, loadMore } = useRows(scope, view);
  const histogram = useHistogram(scope);
  const cursor = rows?.cursor;
  const hasRows = !!rows?.cursor.seen;
  return (
    <div class="explore-body">
      <FieldList scope={scope} view={view} firstRows={rows?.pages[0] ?? []} />
      <section class="card explore-results" aria-label="Results" aria-busy={loading}>
        {error ? (
          <Problem
            error={error}
            title="The search failed"
            advice='Check the query. An example: level:error AND "timed out"'
            retry={reload}
          />
        ) : (
          <header>
            <h2 class="explore-count" aria-live="polite">
              {cursor ? formatCount(cursor.total, "document") : "Searching…"}
            </h2>
            <span class="muted grow" title="The server's time to find and count them">
              {cursor && `in ${cursor.tookMillis ? formatMillis(cursor.tookMillis) : "under 1 ms"}`}
            </span>
            {hasRows && histogram.data && (
              <span class="muted explore-hint">
                Per {histogram.data.interval.label}. Drag to zoom.
              </span>
            )}
            {hasRows && <Export scope={scope} view={view} />}
          </header>
        )}
        {cursor && <Incomplete reply={cursor.incomplete ?? histogram.data?.reply ?? {}} />}
        {hasRows && <Histogram {...histogram} />}
        {hasRows && <Table rows={rows} view={view} loadMore={loadMore} reload={reload} />}
        {rows && !hasRows && <NoMatches scope={scope} />}
      </section>
    </div>
  );
}
