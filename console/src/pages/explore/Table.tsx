import { useEffect, useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { ApiError } from "../../shared/api";
import { formatCount, formatNumber } from "../../shared/format";
import { Icon } from "../../ui/Icon";
import { Problem } from "../../ui/Problem";
import { ColumnButton } from "./FieldButtons";
import { columnValues, flatten, type Hit, textOf } from "./hit";
import { Row } from "./Row";
import type { Rows } from "./useRows";
import { sortBy, type View } from "./view";

const NARROWEST_REST = 22;
const WIDEST = 48;
const TIME_WIDTH = "var(--explore-time-width)";

interface Props {
  rows: Rows;
  view: View;
  loadMore: () => void;
  reload: () => void;
}

/** In characters, from the first page. Fixed widths spare each new page a layout of all rows. */
function widthsOf(columns: string[], hits: Hit[]): number[] {
  const sample = columns.length > 0 ? hits.map((hit) => [hit, flatten(hit._source)] as const) : [];
  return columns.map((name) => {
    const lengths = sample.map(([hit, source]) =>
      columnValues(hit, source, name).reduce<number>((sum, one) => sum + textOf(one).length + 2, 2),
    );
    return Math.min(WIDEST, Math.max(name.length + 9, ...lengths));
  });
}

function Heading({ name, view, width }: { name: string; view: View; width?: string }) {
  const order = view.sorted?.column === name ? view.sorted.order : undefined;
  return (
    <th style={{ width }} aria-sort={order && (order === "asc" ? "ascending" : "descending")}>
      <div>
        {view.fields.comparable(name) ? (
          <button
            type="button"
            class="quiet small explore-sort"
            aria-label={`Sort by ${name}`}
            onClick={() => sortBy(view, name)}
          >
            <span>{name}</span>
            {order && <Icon name={order === "asc" ? "up" : "down"} />}
          </button>
        ) : (
          <span>{name}</span>
        )}
        <ColumnButton view={view} name={name} />
      </div>
    </th>
  );
}

function Page({ hits, view }: { hits: Hit[]; view: View }) {
  return useMemo(
    () => (
      <tbody>
        {hits.map((hit, at) => (
          <Row key={`${at}/${hit._index}/${hit._id}`} hit={hit} view={view} />
        ))}
      </tbody>
    ),
    [hits, view],
  );
}

function End({ rows: { cursor, error, loadingMore }, loadMore, reload }: Omit<Props, "view">) {
  const end = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (!end.current || error || loadingMore) return;
    const observer = new IntersectionObserver((seen) => seen.at(-1)?.isIntersecting && loadMore(), {
      root: end.current.parentElement,
      rootMargin: "400px",
    });
    observer.observe(end.current);
    return () => observer.disconnect();
  });
  const hasExpired = error instanceof ApiError && [400, 404].includes(error.status);
  return (
    <div ref={end} class="explore-end muted">
      {error ? (
        <Problem
          error={error}
          title="The next rows could not be loaded"
          advice={hasExpired ? "These results have expired. Search again from the top." : undefined}
          retry={hasExpired ? reload : loadMore}
        />
      ) : cursor.done ? (
        `The end, after ${formatCount(cursor.seen, "document")}`
      ) : (
        <>
          {formatNumber(cursor.seen)} of {formatNumber(cursor.total)}
          <button type="button" class="small" onClick={loadMore}>
            Load more
          </button>
        </>
      )}
    </div>
  );
}

export function Table({ view, ...paging }: Props) {
  const { pages } = paging.rows;
  const { columns, timeField } = view;
  const scroller = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => scroller.current?.scrollTo({ top: 0 }), [pages]);
  const widths = useMemo(() => widthsOf(columns, pages[0] ?? []), [columns, pages]);
  // The widest column takes the room that is left.
  const widest = widths.lastIndexOf(Math.max(...widths));
  const least = widths.reduce(
    (sum, width, at) => sum + (at === widest ? 0 : width),
    NARROWEST_REST,
  );
  return (
    <div ref={scroller} class="explore-table">
      <table style={{ minWidth: `calc(${least}ch + 36px + ${timeField ? TIME_WIDTH : "0px"})` }}>
        <thead>
          <tr>
            <th>
              <span class="unseen">Details</span>
            </th>
            {timeField && <Heading name={timeField} view={view} width={TIME_WIDTH} />}
            {columns.map((name, at) => (
              <Heading
                key={name}
                name={name}
                view={view}
                width={at === widest ? undefined : `${widths[at]}ch`}
              />
            ))}
            {columns.length === 0 && (
              <th>
                <div>
                  <span>Document</span>
                </div>
              </th>
            )}
          </tr>
        </thead>
        {pages.map((hits, at) => (
          <Page key={at} hits={hits} view={view} />
        ))}
      </table>
      <End {...paging} />
    </div>
  );
}
