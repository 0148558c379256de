import { columnValues, flatten, type Hit, textOf, type Value } from "../hit";

/** Takes pages of hits, and gives the file only once it has them all. */
export interface FileWriter {
  add(hits: Hit[]): void;
  /** About what the file would have now, in bytes. */
  size(): number;
  finish(): Blob;
}

function sourceOf(hit: Hit): object {
  if (!hit._source) throw new Error(`The index ${hit._index} does not give its documents' source.`);
  return hit._source;
}

export function ndjsonWriter(): FileWriter {
  const parts: Blob[] = [];
  return {
    add(hits) {
      parts.push(new Blob([hits.map((hit) => `${JSON.stringify(sourceOf(hit))}\n`).join("")]));
    },
    size: () => parts.reduce((sum, part) => sum + part.size, 0),
    finish: () => new Blob(parts, { type: "application/x-ndjson" }),
  };
}

const FORMULA = /^[\t\r\n]|^[\s\0]*[=+\-@＝＋－＠]/;

/** The apostrophe makes a spreadsheet take the cell for text. */
const quote = (text: string) => `"${FORMULA.test(text) ? "'" : ""}${text.replaceAll('"', '""')}"`;

function csvCell(values: Value[]): string {
  if (values.length > 1) return quote(JSON.stringify(values));
  const [value = null] = values;
  if (value === null) return "";
  return typeof value === "string" ? quote(value) : textOf(value);
}

/** With no `chosen` columns, each field of any document is one. */
export function csvWriter(chosen?: string[]): FileWriter {
  const columns = new Set(chosen);
  // A later page may bring new columns, so lines are filled up at the end.
  const pages: { lines: string[]; width: number }[] = [];
  let [rows, cellCharacters] = [0, 0];
  return {
    add(hits) {
      const read = hits.map((hit) => [hit, flatten(chosen ? hit._source : sourceOf(hit))] as const);
      if (!chosen)
        for (const [, source] of read) for (const name of source.keys()) columns.add(name);
      const names = [...columns];
      const lines = read.map(([hit, source]) =>
        names.map((name) => csvCell(columnValues(hit, source, name))).join(","),
      );
      pages.push({ lines, width: Math.max(1, names.length) });
      rows += lines.length;
      for (const line of lines) cellCharacters += line.length - names.length;
    },
    size: () => cellCharacters + rows * (columns.size + 2),
    finish() {
      const parts = pages.map(({ lines, width }) => {
        const end = `${",".repeat(Math.max(0, columns.size - width))}\r\n`;
        // Readers drop a line that is blank.
        return new Blob([lines.map((line) => (line || '""') + end).join("")]);
      });
      // Excel reads UTF-8 only after a byte order mark.
      const header = `\ufeff${[...columns].map(quote).join(",")}\r\n`;
      return new Blob([header, ...parts], { type: "text/csv" });
    },
  };
}
