import { get, path } from "../shared/api";
import type { Field } from "../shared/scope";

interface Capabilities {
  fields: Record<string, Record<string, Omit<Field, "name">>>;
}

const DATES = ["date", "date_nanos"];
const NUMBERS = /^(byte|short|integer|(unsigned_)?long|double|(half_|scaled_)?float|token_count)$/;
const KEYWORDS = /^((constant_)?keyword|wildcard)$/;

export const isDate = ({ type }: Field) => DATES.includes(type);
export const isNumber = ({ type }: Field) => NUMBERS.test(type);
export const isKeyword = ({ type }: Field) => KEYWORDS.test(type);
export const isTimeField = (field: Field) => isDate(field) && field.aggregatable;

/** In order of name, without objects, metadata, and what only a `nested` query can reach. */
export async function loadFields(index: string, signal: AbortSignal): Promise<Field[]> {
  const { fields } = await get<Capabilities>(path`/${index}/_field_caps`, {
    params: { fields: "*", filters: "-metadata,-parent,-nested" },
    signal,
  });
  return Object.entries(fields)
    .map(([name, byType]) => {
      const [first, ...others] = Object.values(byType) as [Field, ...Field[]];
      const all = [first, ...others];
      const agree = [isDate, isNumber, isKeyword].some((isOfKind) => all.every(isOfKind));
      return {
        name,
        type: agree || others.length === 0 ? first.type : "conflict",
        searchable: all.every((one) => one.searchable),
        aggregatable: all.every((one) => one.aggregatable),
      };
    })
    .sort((one, other) => (one.name < other.name ? -1 : 1));
}
