// A document as a search returns it, and its values by field.

import { type ExactNumber, isExactNumber } from "../../shared/exact";
import type { Filter } from "../../shared/scope";

export type Value = string | number | boolean | null | ExactNumber;
export type Values = Map<string, Value[]>;

export interface Hit {
  _index: string;
  _id: string;
  _source?: object;
  fields?: Record<string, unknown[]>;
  highlight?: Record<string, string[]>;
  sort: Value[];
}

const LONGEST_FILTER = 1000;

function collect(into: Values, path: string, node: unknown) {
  if (Array.isArray(node)) {
    for (const item of node) collect(into, path, item);
  } else if (typeof node === "object" && node !== null && !isExactNumber(node)) {
    for (const [key, item] of Object.entries(node)) collect(into, `${path}.${key}`, item);
  } else if (!into.get(path)?.push(node as Value)) {
    into.set(path, [node as Value]);
  }
}

/** By dotted name, in the document's order. */
export function flatten(document: object = {}): Values {
  const values: Values = new Map();
  for (const [key, node] of Object.entries(document)) collect(values, key, node);
  return values;
}

/** An alias or a target of `copy_to` is not in the source, and a point is an object there. */
export function columnValues(hit: Hit, source: Values, column: string): Value[] {
  if (column === "_id" || column === "_index") return [hit[column]];
  const fetched = hit.fields && Object.hasOwn(hit.fields, column) ? hit.fields[column] : undefined;
  const asValue = (item: unknown) =>
    item instanceof Object && !isExactNumber(item) ? JSON.stringify(item) : (item as Value);
  return source.get(column) ?? fetched?.map(asValue) ?? [];
}

export const textOf = (value: Value) => (isExactNumber(value) ? value.rawJSON : String(value));

/** Undefined for a null, and for what is too long to keep in the URL. */
export function filterValue(value: Value): NonNullable<Filter["value"]> | undefined {
  if (value === null || textOf(value).length > LONGEST_FILTER) return undefined;
  return isExactNumber(value) ? value.rawJSON : value;
}
