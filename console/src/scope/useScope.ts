import { useEffect, useMemo } from "preact/hooks";
import { TIME_ZONE } from "../shared/format";
import { asError, useLoad } from "../shared/load";
import { setParams, useRoute } from "../shared/route";
import type { Field, Filter, Range, Scope } from "../shared/scope";
import { filterQuery, readFilter } from "./filters";
import { rangeQuery, readRange } from "./range";
import { loadFirstIndex } from "./sources";
import { loadSurvey, type Survey } from "./survey";

export interface ScopeState {
  /** Absent while another index loads, and after an error. */
  scope?: Scope;
  error?: Error;
  noIndices: boolean;
  loading: boolean;
  /** Asks for the fields again and moves `now`, which gives the scope a new key. */
  refresh: () => void;
  /** These three are known even if the rest of the URL is at fault. */
  index: string;
  fields: Field[];
  timeField?: string;
}

function filtersOf(params: URLSearchParams): Filter[] {
  return params.getAll("filter").map((text) => {
    const filter = readFilter(text);
    if (!filter) throw new Error(`The filter ${text} cannot be read. Remove it.`);
    return filter;
  });
}

function queryOf({ fields, timeField }: Survey, params: URLSearchParams, range?: Range): object {
  const text = params.get("q")?.trim();
  const filters = filtersOf(params);
  const queries = (negated: boolean) =>
    filters.filter((one) => !!one.negated === negated).map((one) => filterQuery(one, fields));
  const clauses = Object.entries({
    must: text
      ? [{ query_string: { query: text, default_operator: "AND", time_zone: TIME_ZONE } }]
      : [],
    filter: [...(timeField && range ? [rangeQuery(timeField, range)] : []), ...queries(false)],
    must_not: queries(true),
  }).filter(([, list]) => list.length > 0);
  return clauses.length > 0 ? { bool: Object.fromEntries(clauses) } : { match_all: {} };
}

let scopesMade = 0;

function scopeOf(survey: Survey, params: URLSearchParams): Scope {
  const { index, fields, timeField } = survey;
  const from = timeField && params.get("from");
  const range = from ? readRange(from, params.get("to") ?? "now", Date.now()) : survey.defaultRange;
  const query = queryOf(survey, params, range);
  const span = range ?? survey.extent;
  return { index, fields, timeField, range, span, query, key: String(++scopesMade) };
}

export function useScope(): ScopeState {
  const { params } = useRoute();
  const asked = params.get("index");
  const first = useLoad(asked ? null : "first", loadFirstIndex);
  const index = asked || first.data || "";
  useEffect(() => {
    if (index && !asked) setParams({ index }, true);
  }, [index, asked]);

  const time = params.get("time") || null;
  const subject = JSON.stringify([index, time]);
  const loaded = useLoad(index ? subject : null, async (signal) => ({
    subject,
    survey: await loadSurvey(index, time, signal),
  }));
  const survey = loaded.data?.subject === subject ? loaded.data.survey : undefined;

  const choices = JSON.stringify(["q", "from", "to", "filter"].map((name) => params.getAll(name)));
  const made = useMemo((): Pick<ScopeState, "scope" | "error"> => {
    try {
      return { scope: survey && scopeOf(survey, params) };
    } catch (error) {
      return { error: asError(error) };
    }
  }, [survey, choices]);

  return {
    scope: made.scope,
    error: first.error ?? loaded.error ?? made.error,
    noIndices: first.data === "",
    loading: first.loading || loaded.loading,
    refresh: index ? loaded.reload : first.reload,
    index,
    fields: survey?.fields ?? [],
    timeField: survey?.timeField,
  };
}
