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

/** In epoch milliseconds. `to` is not included. */
export interface Range {
  from: number;
  to: number;
}

export interface Scope {
  /** An expression, such as `logs-*,europe:logs`. */
  index: string;
  fields: Field[];
  timeField?: string;
  /** With `now` resolved. Absent for all time. */
  range?: Range;
  /** What a plot covers: the range, or else the times of the data. Absent if there are none. */
  span?: Range;
  /** The query bar, the filters and the range, as one query. */
  query: object;
  /** Changes whenever results must be loaded again: a key for useLoad. */
  key: string;
}
