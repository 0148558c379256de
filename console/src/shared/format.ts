// Figures and times for people, in the browser's language and time zone.

const plain = new Intl.NumberFormat(undefined, { maximumFractionDigits: 2 });
const short = new Intl.NumberFormat(undefined, { notation: "compact", maximumFractionDigits: 1 });
const rough = new Intl.NumberFormat(undefined, { maximumSignificantDigits: 3 });

export const TIME_ZONE = new Intl.DateTimeFormat().resolvedOptions().timeZone;

export const formatNumber = (value: number) => plain.format(value);
export const formatCompact = (value: number) => short.format(value);
export const formatCount = (count: number, one: string, many = `${one}s`) =>
  `${formatNumber(count)} ${count === 1 ? one : many}`;

function inUnits(value: number, units: [size: number, name: string][]): string {
  const [size, name] = units.findLast(([size], at) => at === 0 || size <= value) ?? [1, ""];
  return `${rough.format(value / size)} ${name}`;
}

export const formatBytes = (bytes: number) =>
  inUnits(
    bytes,
    ["B", "KB", "MB", "GB", "TB"].map((name, power) => [1024 ** power, name]),
  );

export const formatMillis = (millis: number) =>
  inUnits(millis, [
    [0.001, "µs"],
    [1, "ms"],
    [1000, "s"],
    [60_000, "min"],
    [3_600_000, "h"],
    [86_400_000, "d"],
  ]);

/** Such as 2026-03-01 14:05:09, with the milliseconds if it is `precise`. */
export function formatTime(epochMillis: number, precise = false): string {
  const local = new Date(epochMillis - new Date(epochMillis).getTimezoneOffset() * 60_000);
  if (Number.isNaN(local.getTime())) return String(epochMillis);
  return local
    .toISOString()
    .replace("T", " ")
    .slice(0, precise ? -1 : -5);
}
