// An export is put together in the browser, and saved only when it is whole.
import { gapsOf } from "../../../scope/Incomplete";
import { formatBytes, formatNumber } from "../../../shared/format";
import type { Cursor } from "../cursor";
import type { FileWriter } from "./formats";

const MOST_DOCUMENTS = 1_000_000;
const MOST_BYTES = 1 << 30;
const PAGE_DOCUMENTS = 2000;

export const LIMITS = `${formatNumber(MOST_DOCUMENTS)} documents and ${formatBytes(MOST_BYTES)}`;

export async function collectAll(cursor: Cursor, writer: FileWriter, onPage: () => void) {
  try {
    while (!cursor.done) {
      writer.add(await cursor.next(PAGE_DOCUMENTS));
      if (cursor.incomplete) throw new Error(gapsOf(cursor.incomplete).join(". "));
      if (cursor.total > MOST_DOCUMENTS || writer.size() > MOST_BYTES) {
        throw new Error(`An export holds at most ${LIMITS}.`);
      }
      onPage();
    }
  } finally {
    cursor.close();
  }
  if (cursor.seen !== cursor.total) {
    throw new Error(`The server sent ${cursor.seen} of ${cursor.total} documents.`);
  }
  return writer.finish();
}
