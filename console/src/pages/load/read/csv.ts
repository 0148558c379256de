// Reads CSV twice: once to learn the columns' types, and once to make documents.
import { withPoint } from "./cell";
import { Column } from "./column";
import type { Bytes, Entry } from "./entry";
import { findLayout, type Row, readRows } from "./rows";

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

  for await (const rows of readRows(bytes, layout)) {
    for (const row of rows) {
      if (row.line === headerLine) columns = columnsOf(row);
      if (isHeader(row) || row.cells.length > columns.length) continue;
      for (const [at, cell] of row.cells.entries()) columns[at]?.survey(cell, row.line);
    }
  }
  for (const column of columns) {
    const remark = column.settle(layout.delimiter);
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
    yield rows.filter((row) => !isHeader(row)).map(entryOf);
  }
}
