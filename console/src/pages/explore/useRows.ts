import { useEffect, useState } from "preact/hooks";
import { asError, useLoad } from "../../shared/load";
import type { Scope } from "../../shared/scope";
import { Cursor } from "./cursor";
import { flatten, type Hit } from "./hit";
import { HIGHLIGHT } from "./marks";
import type { View } from "./view";

const PAGE_ROWS = 50;

export interface Rows {
  cursor: Cursor;
  pages: Hit[][];
  loadingMore?: boolean;
  /** Of the page after the last. */
  error?: Error;
}

/** Columns that the source lacks, such as aliases. Only adding one of those searches again. */
function useFetchedColumns(columns: string[]) {
  const [fetched, setFetched] = useState<string[]>([]);
  function notice(hits: Hit[]) {
    const unknown = columns.filter((column) => !fetched.includes(column));
    const sources = unknown.length > 0 ? hits.map((hit) => flatten(hit._source)) : [];
    const absent = unknown.filter((column) => !sources.some((source) => source.has(column)));
    if (hits.length > 0 && absent.length > 0) setFetched([...fetched, ...absent]);
  }
  return [fetched, notice] as const;
}

export function useRows(scope: Scope, { columns, sort, timeField }: View) {
  const [fetched, notice] = useFetchedColumns(columns);
  const time = timeField ? [{ field: timeField, format: "strict_date_optional_time" }] : [];
  const search = { query: scope.query, sort, fields: [...fetched, ...time], highlight: HIGHLIGHT };
  const loaded = useLoad<Rows>(JSON.stringify([scope.key, sort, fetched]), async (signal) => {
    const cursor = new Cursor(scope.index, search, signal);
    try {
      return { cursor, pages: [await cursor.next(PAGE_ROWS)] };
    } catch (error) {
      cursor.close();
      throw error;
    }
  });
  const rows = loaded.data;
  useEffect(() => notice(rows?.pages[0] ?? []), [rows, columns]);

  const [, redraw] = useState({});
  async function loadMore() {
    if (!rows || loaded.loading || rows.loadingMore || rows.cursor.done) return;
    [rows.loadingMore, rows.error] = [true, undefined];
    redraw({});
    try {
      rows.pages.push(await rows.cursor.next(PAGE_ROWS));
    } catch (error) {
      rows.error = asError(error);
    }
    rows.loadingMore = false;
    redraw({});
  }
  return { ...loaded, loadMore };
}
