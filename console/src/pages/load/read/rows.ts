// The rows of a CSV file, and where its table begins.
import Papa from "papaparse";
import { type Bytes, checkRecordSize, NeedsCommand } from "./entry";

const SAMPLE_ROWS = 100;

export interface Row {
  line: number;
  /** Without the empty ones at the end. */
  cells: string[];
  /** Why the cells may be wrong. */
  fault?: string;
}

export interface Layout {
  delimiter: string;
  newline: "\n" | "\r";
  headerLine: number;
}

/** Splits text that comes in pieces. Empty rows are left out. */
function splitter({ delimiter, newline }: Omit<Layout, "headerLine">) {
  const rows: Row[] = [];
  let [text, start, line, unfinished] = ["", 0, 1, 0];

  function step({ data, errors, meta }: Papa.ParseStepResult<string[][]>) {
    const raw = text.slice(start, meta.cursor);
    let fault = errors.length ? "a quote is misplaced, or never closed" : undefined;
    const cells = (data[0] ?? []).map((cell) => {
      const bare = cell.trim();
      if (bare === cell || raw.includes(`"${cell.replaceAll('"', '""')}"`)) return cell;
      if (bare.startsWith('"')) fault = "a space comes before a quote";
      return bare;
    });
    cells.length = cells.findLastIndex((cell) => cell.trim()) + 1;
    if (cells.length) rows.push({ line, cells, fault });
    line += raw.split(newline).length - 1;
    start = meta.cursor;
  }

  const parser = new Papa.Parser({ delimiter, newline, step });
  return (piece: string, isLast: boolean): Row[] => {
    text += piece;
    // An unfinished row is parsed again from its start, so wait until it has doubled.
    if (!isLast && text.length < 2 * unfinished) return [];
    parser.parse(isLast ? text + newline : text, 0, !isLast);
    text = text.slice(start);
    [start, unfinished] = [0, text.length];
    checkRecordSize(unfinished, line);
    return rows.splice(0);
  };
}

export async function* readRows(bytes: Bytes, layout: Layout): AsyncGenerator<Row[]> {
  const decoder = new TextDecoder("utf-8", { fatal: true });
  const split = splitter(layout);
  function rowsOf(chunk?: Uint8Array): Row[] {
    let text: string;
    try {
      text = decoder.decode(chunk, { stream: Boolean(chunk) });
    } catch {
      throw new Error("The text is not UTF-8. Save the file as UTF-8, or convert it with iconv.");
    }
    const rows = split(text, !chunk);
    const faulty = rows.find((row) => row.fault);
    if (faulty) throw new NeedsCommand(`Line ${faulty.line}: ${faulty.fault}.`);
    return rows.filter((row) => row.line >= layout.headerLine);
  }
  for await (const chunk of bytes()) yield rowsOf(chunk);
  yield rowsOf();
}

/** The right separator splits the header, and gives the most rows the same width. */
function judge(rows: Row[]) {
  const counts = new Map<number, number>();
  for (const { cells } of rows) counts.set(cells.length, (counts.get(cells.length) ?? 0) + 1);
  const [width, count] = [...counts].sort((a, b) => b[1] - a[1] || b[0] - a[0])[0] ?? [0, 0];
  // A title is narrower than the table, and is mostly empty or has an empty row below it.
  const isTitle = ({ cells, line }: Row, next?: Row) =>
    next &&
    cells.length < width &&
    (cells.filter(Boolean).length * 2 <= width || next.line > line + 1);
  const header = rows.find((row, at) => !isTitle(row, rows[at + 1]));
  const splitRows = rows.filter(({ cells }) => cells.length > 1).length;
  const score = header && header.cells.length > 1 ? 1 + splitRows + (width > 1 ? count : 0) : 0;
  return { score, width: score && width, headerLine: header?.line ?? 1 };
}

export function findLayout(head: string): Layout {
  const newline: Layout["newline"] = /^[^\n\r]*\r+[^\n\r]/.test(head) ? "\r" : "\n";
  const declared = /^sep=(.)[\r\n]/.exec(head)?.[1];
  return [...(declared ?? ",\t;|")]
    .map((delimiter) => {
      const rows = splitter({ delimiter, newline })(head, true).slice(declared ? 1 : 0);
      return { delimiter, newline, ...judge(rows.slice(0, SAMPLE_ROWS)) };
    })
    .reduce((best, next) =>
      (next.score - best.score || next.width - best.width) > 0 ? next : best,
    );
}
