// Filters in the URL, each as its JSON, and the queries that they stand for.
import { currentRoute, setParams } from "../shared/route";
import type { Field, Filter } from "../shared/scope";

export function readFilter(text: string): Filter | undefined {
  try {
    const { field, value, negated } = JSON.parse(text);
    const isValue = value === null || ["string", "number", "boolean"].includes(typeof value);
    return typeof field === "string" && isValue ? { field, value, negated } : undefined;
  } catch {
    return undefined;
  }
}

const writeFilter = ({ field, value, negated }: Filter) =>
  JSON.stringify({ field, value, negated: negated || undefined });

const written = () => currentRoute().params.getAll("filter");

/** It takes the place of a filter for the same value, negated or not. */
export function addFilter(filter: Filter) {
  const texts = written();
  const at = texts
    .map(readFilter)
    .findIndex((other) => other?.field === filter.field && other.value === filter.value);
  texts[at < 0 ? texts.length : at] = writeFilter(filter);
  setParams({ filter: texts });
}

export function removeFilter(at: number) {
  setParams({ filter: written().toSpliced(at, 1) });
}

export function filterQuery({ field, value }: Filter, fields: Field[]): object {
  if (value === null) return { exists: { field } };
  const type = fields.find(({ name }) => name === field)?.type ?? "";
  const mayBeAnalyzed = /text|search_as_you_type|conflict/.test(type);
  return { [mayBeAnalyzed ? "match_phrase" : "term"]: { [field]: value } };
}
