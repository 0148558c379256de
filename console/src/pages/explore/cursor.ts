// Pages through a point in time, so that no write can make a page skip or repeat a document.

import { type Coverage, gapsOf } from "../../scope/Incomplete";
import { path, post, requestOk, send } from "../../shared/api";
import { parseExact } from "../../shared/exact";
import { LOGGING_OUT } from "../../shared/session";
import type { Hit, Value } from "./hit";

const KEEP_ALIVE = "15m";
/** Parsing much more at once would freeze the page, so pages of large documents are shorter. */
const PAGE_CHARACTERS = 8 << 20;

interface Reply extends Coverage {
  pit_id?: string;
  took: number;
  hits: { total?: { value: number }; hits: Hit[] };
}

/** Undefined, with the rest unread, if the body is longer. */
async function readAtMost(response: Response, most: number): Promise<string | undefined> {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let text = "";
  while (reader) {
    const { done, value } = await reader.read();
    if (done) break;
    text += value;
    if (text.length > most) return void reader.cancel();
  }
  return text;
}

export class Cursor {
  total = 0;
  seen = 0;
  done = false;
  /** The server's time for the first page. */
  tookMillis = 0;
  /** The last reply that left out a shard or a cluster. */
  incomplete?: Coverage;
  private pointInTime?: string;
  private after?: Value[];
  private fitting = Number.POSITIVE_INFINITY;

  /** The point in time is closed after the last page, by `signal`, or with the tab or login. */
  constructor(
    private readonly index: string,
    private readonly search: object,
    private readonly signal: AbortSignal,
  ) {
    signal.addEventListener("abort", this.close);
    for (const end of ["pagehide", LOGGING_OUT]) addEventListener(end, this.close, { signal });
  }

  readonly close = () => {
    const id = this.pointInTime;
    this.pointInTime = undefined;
    // If this fails, the keep-alive ends it.
    if (id) send("DELETE", "/_pit", { body: { id }, keepalive: true }).catch(() => {});
  };

  /** One call at a time. After a failure, the same page can be asked for again. */
  async next(most: number): Promise<Hit[]> {
    if (this.seen === 0 && !this.pointInTime) await this.open();
    const size = Math.min(most, this.fitting);
    const body = await readAtMost(await this.ask(size), size > 1 ? PAGE_CHARACTERS : Infinity);
    if (body === undefined) {
      this.fitting = Math.ceil(size / 8);
      return this.next(most);
    }
    const reply = parseExact<Reply>(body);
    this.signal.throwIfAborted();
    const { hits, total } = reply.hits;
    if (total) [this.total, this.tookMillis] = [total.value, reply.took];
    this.note(reply);
    this.pointInTime = reply.pit_id ?? this.pointInTime;
    this.after = hits.at(-1)?.sort;
    this.seen += hits.length;
    this.fitting = Math.ceil((hits.length * PAGE_CHARACTERS) / 2 / body.length);
    this.done = hits.length < size || (this.seen >= this.total && !this.incomplete);
    if (this.done) this.close();
    return hits;
  }

  private async open() {
    // It is not cancelled, since only its reply says what to close.
    const reply = await post<Coverage & { id: string }>(path`/${this.index}/_pit`, {
      params: { keep_alive: KEEP_ALIVE, allow_partial_search_results: true },
    });
    this.pointInTime = reply.id;
    this.note(reply);
    if (this.signal.aborted) this.close();
    this.signal.throwIfAborted();
  }

  private ask(size: number) {
    const body = {
      ...this.search,
      size,
      pit: { id: this.pointInTime, keep_alive: KEEP_ALIVE },
      search_after: this.after,
      track_total_hits: this.seen === 0,
    };
    return requestOk("POST", "/_search", { body, signal: this.signal });
  }

  private note(reply: Coverage) {
    if (gapsOf(reply).length > 0) this.incomplete = reply;
  }
}
