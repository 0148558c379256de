// Delivers one batch of documents, however often the server asks to wait or to send less.
import { ApiError, type Cause, path, post, reasonOf } from "../../shared/api";
import type { Doc, Refusal } from "./read/entry";

const FIRST_PAUSE_MILLIS = 20;
const LONGEST_PAUSE_MILLIS = 2000;
const PATIENCE_MILLIS = 120_000;

export interface Tally {
  loaded: (count: number) => void;
  refused: (refusal: Refusal) => void;
  /** With the server's reason while it takes nothing, and then without. */
  waiting: (reason?: string) => void;
}

interface Result {
  status: number;
  error?: Cause;
}

/** It takes no signal: the reply is the only way to know what a bulk has written. */
async function write(index: string, docs: Doc[]): Promise<Result[]> {
  const { items } = await post<{ items: { index: Result }[] }>(path`/${index}/_bulk`, {
    body: docs.map(({ json }) => `{"index":{}}\n${json}\n`).join(""),
    contentType: "application/x-ndjson",
    params: { filter_path: "items.*.status,items.*.error" },
  });
  if (items.length !== docs.length) throw new Error("The reply does not account for every record.");
  return items.map((item) => item.index);
}

export async function deliver(index: string, docs: Doc[], tally: Tally, signal: AbortSignal) {
  let [pending, size] = [docs, docs.length];
  let [pause, lastProgress] = [FIRST_PAUSE_MILLIS, Date.now()];
  while (pending.length) {
    signal.throwIfAborted();
    const sent = pending.slice(0, size);
    let again: Doc[] = [];
    let overload: string | undefined;
    try {
      let loaded = 0;
      for (const [at, { status, error = {} }] of (await write(index, sent)).entries()) {
        const doc = sent[at] as Doc;
        if (status < 300) loaded++;
        else if (status !== 429) tally.refused({ line: doc.line, reason: reasonOf(error) });
        else {
          again.push(doc);
          overload = reasonOf(error);
        }
      }
      tally.loaded(loaded);
    } catch (error) {
      if (!(error instanceof ApiError) || ![413, 429].includes(error.status)) throw error;
      size = Math.ceil(sent.length / 2);
      if (error.status === 429) overload = error.message;
      if (overload !== undefined || sent.length > 1) again = sent;
      else tally.refused({ line: (sent[0] as Doc).line, reason: error.message });
    }
    pending = again.concat(pending.slice(sent.length));
    if (again.length < sent.length) {
      [size, pause, lastProgress] = [2 * size, FIRST_PAUSE_MILLIS, Date.now()];
    }
    tally.waiting(overload);
    if (overload === undefined) continue;
    if (Date.now() - lastProgress > PATIENCE_MILLIS) throw new ApiError(429, "", overload);
    await new Promise((resolve) => setTimeout(resolve, pause));
    pause = Math.min(2 * pause, LONGEST_PAUSE_MILLIS);
  }
}
