/** A record of a file: a document on one line of JSON, or the reason why it is none. */
export type Entry = Doc | Refusal;

export interface Doc {
  line: number;
  json: string;
}

export interface Refusal {
  line: number;
  reason: string;
}

/** The file from its start, unpacked. Each call reads it again. */
export type Bytes = () => AsyncGenerator<Uint8Array>;

/** A file that is beyond the console. `trawl load` reads it with one of these flags. */
export class NeedsCommand extends Error {
  constructor(
    reason: string,
    readonly flags = [""],
  ) {
    super(reason);
  }
}

export const shellWord = (text: string) =>
  /^[\w./:-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;

const RECORD_MAX_MB = 100;

export function checkRecordSize(size: number, line: number) {
  if (size <= RECORD_MAX_MB << 20) return;
  throw new Error(
    `Line ${line}: the record is larger than ${RECORD_MAX_MB} MB. Is a quote or a bracket left open?`,
  );
}
