// JSON whose numbers keep their digits. One that a double would change stays as the text it was,
// and JSON.stringify writes it back unchanged.

export interface ExactNumber {
  readonly rawJSON: string;
}

const raw = JSON as {
  rawJSON?: (text: string) => ExactNumber;
  isRawJSON?: (value: unknown) => boolean;
};

export const isExactNumber = (value: unknown): value is ExactNumber =>
  raw.isRawJSON?.(value) ?? false;

function keepDigits(_: string, value: unknown, context?: { source: string }) {
  if (typeof value !== "number") return value;
  if (context && raw.rawJSON) {
    return String(value) === context.source ? value : raw.rawJSON(context.source);
  }
  if (Math.abs(value) <= Number.MAX_SAFE_INTEGER) return value;
  throw new Error("This browser would round an integer beyond 2^53. Use a newer one.");
}

export const parseExact = <T>(text: string): T => JSON.parse(text, keepDigits);
