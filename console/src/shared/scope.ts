// What Explore and Chart look at. In the URL: index, q, time, from, to, and filter (repeated).

export interface Field {
  name: string;
  /** As _field_caps gives it, or "conflict". */
  type: string;
  searchable: boolean;
  aggregatable: boolean;
}

/** A value of null stands for "has any value". */
export interface Filter {
  field: string;
  value: string | number | boolean | null;
  negated?: boolean;
}

export interface Scope {
  /** An expression, such as `logs-*,europe:logs`. */
  index: string;
  fields: Field[];
  timeField?: string;
  /** In epoch milliseconds, with `now` resolved. Absent for all time. */
  range?: { from: number; to: number };
  /** The query bar, the filters and the range, as one query. */
  query: object;
  /** Changes whenever results must be loaded again: a key for useLoad. */
  key: string;
}
