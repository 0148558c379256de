// The table's columns and order. In the URL: column (repeated), sort and order.
import { useMemo } from "preact/hooks";
import { setParams, useRoute } from "../../shared/route";
import type { Scope } from "../../shared/scope";
import { Fields } from "./catalogue";

export interface View {
  fields: Fields;
  timeField?: string;
  /** After the time. With none, the table sums up each document. */
  columns: string[];
  sorted?: { column: string; order: "asc" | "desc" };
  /** As a search takes it. */
  sort: object[];
}

export function useView({ fields: all, timeField }: Scope): View {
  const { params } = useRoute();
  const fields = useMemo(() => new Fields(all), [all]);
  const [chosen, sort, order] = [params.getAll("column"), params.get("sort"), params.get("order")];
  return useMemo(() => {
    const columns = [...new Set(chosen)].filter((column) => column !== timeField);
    const column = sort && fields.comparable(sort) ? sort : timeField;
    const field = column && fields.comparable(column);
    if (!field) return { fields, timeField, columns, sort: [{ _score: "desc" }] };
    const sorted = { column, order: column === sort && order === "asc" ? "asc" : "desc" } as const;
    const key = { [field.name]: { order: sorted.order, unmapped_type: field.type } };
    return { fields, timeField, columns, sorted, sort: [key] };
  }, [fields, timeField, JSON.stringify(chosen), sort, order]);
}

export function toggleColumn({ columns, sorted }: View, name: string) {
  if (!columns.includes(name)) return setParams({ column: [...columns, name] });
  const unsorted = sorted?.column === name ? { sort: undefined, order: undefined } : {};
  setParams({ column: columns.filter((column) => column !== name), ...unsorted });
}

export function sortBy({ sorted }: View, column: string) {
  const isDescending = sorted?.column === column && sorted.order === "desc";
  setParams({ sort: column, order: isDescending ? "asc" : "desc" });
}
