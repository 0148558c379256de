// Only finds where records end. The server parses them, so no number is rounded on the way.
import { type Bytes, checkRecordSize, type Entry, NeedsCommand } from "./entry";
import { Fractions } from "./fractions";

const [NEWLINE, SPACE, QUOTE, BACKSLASH, COMMA, OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] =
  new TextEncoder().encode('\n "\\,[]{}');
const decoder = new TextDecoder("utf-8", { fatal: true });

/** The pieces of a record, which may span chunks. */
class Pieces {
  private pieces: Uint8Array[] = [];
  size = 0;
  line = 1;

  add(piece: Uint8Array) {
    this.pieces.push(piece);
    this.size += piece.length;
    checkRecordSize(this.size, this.line);
  }

  private joined(): Uint8Array | undefined {
    if (this.pieces.length <= 1) return this.pieces[0];
    const whole = new Uint8Array(this.size);
    let at = 0;
    for (const piece of this.pieces) {
      whole.set(piece, at);
      at += piece.length;
    }
    return whole;
  }

  end(last: Uint8Array, entries: Entry[]) {
    this.add(last);
    const { line } = this;
    try {
      const json = decoder.decode(this.joined()).trim().replace(/\n\s*/g, " ");
      if (json) entries.push({ line, json });
    } catch {
      entries.push({ line, reason: "the text is not UTF-8" });
    }
    this.pieces = [];
    this.size = 0;
  }
}

async function* readLines(bytes: Bytes): AsyncGenerator<Entry[]> {
  const record = new Pieces();
  const entries: Entry[] = [];
  for await (const chunk of bytes()) {
    let start = 0;
    for (let end = chunk.indexOf(10); end >= 0; end = chunk.indexOf(10, start)) {
      record.end(chunk.subarray(start, end), entries);
      record.line++;
      start = end + 1;
    }
    record.add(chunk.subarray(start));
    yield entries.splice(0);
  }
  record.end(new Uint8Array(), entries);
  yield entries;
}

/** The items of an array, or indented objects one after another. */
async function* readValues(bytes: Bytes): AsyncGenerator<Entry[]> {
  const record = new Pieces();
  const entries: Entry[] = [];
  let [line, depth] = [1, 0];
  let [inList, inRecord, inString, escaped] = [false, false, false, false];

  /** Returns what is wrong with the chunk, if anything. */
  function scan(chunk: Uint8Array): string | undefined {
    let start = 0;
    const endAt = (end: number) => {
      if (inRecord) record.end(chunk.subarray(start, end), entries);
      inRecord = false;
    };
    for (let at = 0; at < chunk.length; at++) {
      const byte = chunk[at] as number;
      if (inString) {
        if (byte === NEWLINE) return "a string is not closed";
        inString = byte !== QUOTE || escaped;
        escaped = byte === BACKSLASH && !escaped;
        continue;
      }
      if (byte === NEWLINE) line++;
      if (byte <= (SPACE as number)) continue;
      const opens = byte === OPEN_OBJECT || byte === OPEN_LIST;
      const closes = byte === CLOSE_OBJECT || byte === CLOSE_LIST;
      if (depth === 0 && (opens || closes || byte === COMMA)) {
        endAt(at);
        if (byte === COMMA) continue;
        if (byte === (inList ? CLOSE_LIST : OPEN_LIST)) {
          inList = !inList;
          continue;
        }
        if (closes) return `unexpected '${String.fromCharCode(byte)}'`;
      }
      if (!inRecord) [inRecord, start, record.line] = [true, at, line];
      inString = byte === QUOTE;
      if (opens) depth++;
      if (closes && --depth === 0) endAt(at + 1);
    }
    if (inRecord) record.add(chunk.subarray(start));
    return undefined;
  }

  for await (const chunk of bytes()) {
    const fault = scan(chunk);
    yield entries.splice(0);
    if (fault) throw new Error(`Line ${line}: ${fault}.`);
  }
  if (depth || inString) throw new Error(`Line ${record.line}: the file ends inside this record.`);
  if (inList) throw new Error(`Line ${line}: the file ends before the array's closing ']'.`);
  record.end(new Uint8Array(), entries);
  yield entries;
}

/** A CSV header may be like [name],[age]. */
export const looksLikeJson = (head: string) => /^\s*($|\{|\[\s*($|[{[\]"]))/.test(head);

/** A broken first line is followed by a record, where an indented record goes on with a member. */
function spansLines(head: string): boolean {
  const [, first = "", next = ""] = /^([{[][^\n]*)\s*(\S?)/m.exec(head.trimStart()) ?? [];
  return first.startsWith("[") || first.trimEnd().endsWith("[") || next === '"' || next === "}";
}

function refuseOtherKinds(firstRecord: string) {
  let record: Record<string, unknown>;
  try {
    record = Object(JSON.parse(firstRecord));
  } catch {
    return; // The server says what is wrong with it.
  }
  if ("_source" in record) {
    throw new NeedsCommand("This is a dump, whose ids and routing the console cannot restore.");
  }
  const action = record.index ?? record.create;
  if (
    Object.keys(record).length === 1 &&
    /^\{\}$|^\{.*"_(id|index)":/.test(JSON.stringify(action))
  ) {
    throw new Error("The file has bulk actions, not documents. POST it to /INDEX/_bulk.");
  }
}

async function* readRecords(bytes: Bytes, head: string): AsyncGenerator<Entry[]> {
  let first: Entry | undefined;
  for await (const entries of spansLines(head) ? readValues(bytes) : readLines(bytes)) {
    if (!first) {
      first = entries[0];
      if (first && "json" in first) refuseOtherKinds(first.json);
    }
    yield entries;
  }
}

export async function* readJson(
  bytes: Bytes,
  head: string,
  isNew: boolean,
): AsyncGenerator<Entry[]> {
  // The fields of an index that exists may be keywords, in which 10.0 is not 10.
  if (!isNew) return yield* readRecords(bytes, head);
  const fractions = new Fractions();
  try {
    for await (const entries of readRecords(bytes, head)) {
      for (const entry of entries) if ("json" in entry) fractions.survey(entry.json);
    }
  } catch {
    // The second pass comes upon the fault again, after the records before it.
  }
  for await (const entries of readRecords(bytes, head)) {
    yield entries.map((entry) =>
      "json" in entry ? { ...entry, json: fractions.apply(entry.json) } : entry,
    );
  }
}
