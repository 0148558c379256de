// Reads CSV twice: once to learn the columns' types, and once to make documents.
import { withPoint } from "./cell";
import { Column } from "./column";
import type { Bytes, Entry } from "./entry";
import { findLayout, type Row, readRows } from "./rows";

const TOTAL = "(totals?|subtotal|sum|summe|gesamt|totale|totaal|summa|suma)";
const TOTAL_LABEL = new RegExp(`^${TOTAL}( |:?$)| ${TOTAL}:?$`, "i");

/** As a document, a spreadsheet's row of totals would double every sum. */
const isTotal = ({ cells }: Row, columns: Column[]) =>
  TOTAL_LABEL.test(cells.find((cell) => cell.trim())?.trim() ?? "") &&
  cells.some((cell, at) => columns[at]?.holdsSum(cell));

function columnsOf({ cells, line }: Row): Column[] {
  if (cells.every(withPoint)) {
    throw new Error(`Line ${line} should name the columns, but has only numbers. Add a header.`);
  }
  const seen = new Set<string>();
  return cells.map((cell, at) => {
    const name = cell.trim() || `column_${at + 1}`;
    if (seen.has(name)) throw new Error(`Line ${line}: two columns are named [${name}].`);
    seen.add(name);
    return new Column(name);
  });
}

export async function* readCsv(
  bytes: Bytes,
  head: string,
  note: (text: string) => void,
): AsyncGenerator<Entry[]> {
  const layout = findLayout(head);
  const { headerLine } = layout;
  if (headerLine > 1) note(`Line ${headerLine} was taken as the header.`);
  let columns: Column[] = [];
  // Files that were joined have their header in the middle too.
  const isHeader = ({ cells, line }: Row) =>
    line === headerLine ||
    (cells.length === columns.length &&
      cells.length > 1 &&
      cells.every((cell, at) => cell.trim() === columns[at]?.name));
  // A table that was copied out of Markdown ends with one. Its first is taken for a title.
  const isFence = ({ cells }: Row) =>
    columns.length > 1 && cells.length === 1 && cells[0] === "```";
  const totals = new Set<number>();
  const isRecord = (row: Row) => !isHeader(row) && !isFence(row) && !totals.has(row.line);

  let surveyed = 0;
  for await (const rows of readRows(bytes, layout)) {
    for (const row of rows) {
      if (row.line === headerLine) columns = columnsOf(row);
      if (!isRecord(row) || row.cells.length > columns.length) continue;
      if (surveyed > 1 && isTotal(row, columns)) {
        totals.add(row.line);
        for (const column of columns) column.beginGroup();
        continue;
      }
      surveyed++;
      for (const [at, cell] of row.cells.entries()) columns[at]?.survey(cell, row.line);
    }
  }
  const [firstTotal] = totals;
  if (firstTotal) note(`Rows of totals were left out: ${totals.size}, from line ${firstTotal}.`);
  const hasCommas = columns.some((column) => column.hasDecimalCommas);
  for (const column of columns) {
    const remark = column.settle(layout.delimiter, hasCommas);
    if (remark) note(remark);
  }

  function entryOf({ cells, line }: Row): Entry {
    if (cells.length > columns.length) {
      const reason = `the row has ${cells.length} cells, but the header on line ${headerLine} has ${columns.length}`;
      return { line, reason };
    }
    return {
      line,
      json: `{${cells.map((cell, at) => columns[at]?.member(cell)).filter(Boolean)}}`,
    };
  }
  for await (const rows of readRows(bytes, layout)) {
    yield rows.filter(isRecord).map(entryOf);
  }
}
