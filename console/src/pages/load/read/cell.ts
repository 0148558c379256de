// The ways to read a CSV cell. Each gives JSON text, or nothing if the cell does not fit.

export type Reading = (cell: string) => string | undefined;

const FLOAT_MAX = 3.4028234663852886e38;

function numberWith(mark: string, group: string): Reading {
  const whole = `0|[1-9]\\d*|[1-9]\\d{0,2}(?:[${group}\\xa0\\u202f]\\d{3})+`;
  const pattern = new RegExp(`^(-?)(${whole})?(?:[${mark}](\\d+))?([eE][+-]?\\d+)?$`);
  return (cell) => {
    if (/^[1-9]\d{0,17}$/.test(cell)) return cell;
    let text = cell.replace(/[！-～]/g, (wide) => wide.normalize("NFKC")).replaceAll("−", "-");
    // Accountants write -5.25 as (5.25) or 5.25-. Without decimals these may be codes.
    if (text.includes(mark)) text = text.replace(/^\((.*)\)$|^(.*)-$/, "-$1$2");
    const [, sign, digits, fraction, exponent = ""] = pattern.exec(text) ?? [];
    // Without a fraction or a sign, 12e3 is more likely a code.
    if (!fraction && (!digits || /^e\d/i.test(exponent))) return undefined;
    const number = `${sign}${digits?.replace(/\D/g, "") ?? 0}${fraction ? `.${fraction}` : ""}${exponent}`;
    const fits = hasFraction(number)
      ? Math.abs(Number(number)) <= FLOAT_MAX
      : BigInt.asIntN(64, BigInt(number)) === BigInt(number);
    return fits ? number : undefined;
  };
}

export const hasFraction = (number: string) => /[.e]/i.test(number);

const MONTHS =
  "january february march april may june july august september october november december".split(
    " ",
  );
const [DAY, MONTH, YEAR] = ["(?<day>\\d\\d?)", "(?<month>\\d\\d?)", "(?<year>[1-9]\\d{3})"];
const NAME = "(?<month>[A-Za-z]{3,9})";
const UNMISTAKABLE = [
  `${YEAR}([-/.])${MONTH}\\2${DAY}`,
  `${DAY}( *|-)${NAME}( *|-)${YEAR}`,
  `${NAME} *${DAY},? +${YEAR}`,
];
const TIME =
  /^[T ] *(\d\d?):([0-5]?\d)(?::([0-5]?\d))? *([AaPp][Mm])?(\.\d{1,9})? ?(UTC|Z|[+-]\d\d(?::?[0-5]\d)?)?$/;

const twoDigits = (value: number | string) => String(value).padStart(2, "0");

function readTime(text: string): string | undefined {
  const [, hours, minutes = 0, seconds = 0, half, fraction = "", zone = ""] = TIME.exec(text) ?? [];
  let hour = Number(hours);
  if (!(half ? hour >= 1 && hour <= 12 : hour < 24)) return undefined;
  if (half) hour = (hour % 12) + (/p/i.test(half) ? 12 : 0);
  return `T${[hour, minutes, seconds].map(twoDigits).join(":")}${fraction}${zone.replace("UTC", "Z")}`;
}

function monthNumber(text: string): number {
  const name = text.toLowerCase();
  return Number(text) || MONTHS.findIndex((full) => name === full || name === full.slice(0, 3)) + 1;
}

function dateWith(order: string): Reading {
  const patterns = [...UNMISTAKABLE, order].map((day) => new RegExp(`^${day}(?<rest>.*)$`));
  return (cell) => {
    const parts = patterns.find((pattern) => pattern.test(cell))?.exec(cell)?.groups;
    if (!parts) return undefined;
    const [year, month, day] = [
      Number(parts.year),
      monthNumber(parts.month ?? ""),
      Number(parts.day),
    ];
    const time = parts.rest && readTime(parts.rest);
    const exists = new Date(Date.UTC(year, month - 1, day)).getUTCMonth() === month - 1;
    if (!exists || time === undefined) return undefined;
    return `"${year}-${twoDigits(month)}-${twoDigits(day)}${time}"`;
  };
}

export const withPoint = numberWith(".", ",");
export const withComma = numberWith(",", ".");
export const dayFirst = dateWith(`${DAY}([-/.])${MONTH}\\2${YEAR}`);
export const monthFirst = dateWith(`${MONTH}([-/])${DAY}\\2${YEAR}`);
export const asBoolean: Reading = (cell) =>
  /^(true|false)$/i.test(cell) ? cell.toLowerCase() : undefined;
