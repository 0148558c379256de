// The load that is under way. It lives outside the page, so it goes on while another is shown.
import { ApiError, path, post, put } from "../../shared/api";
import { asError } from "../../shared/load";
import { createStore } from "../../shared/store";
import { deliver, type Tally } from "./bulk";
import type { Doc, Refusal } from "./read/entry";
import { readFile } from "./read/file";

const BATCH_CHARACTERS = 4 << 20;
const BATCH_DOCS = 20_000;
const KEPT_REFUSALS = 100;

export interface Job {
  file: File;
  index: string;
  /** "exists" is "chosen" with a name that turned out to be taken. */
  stage: "chosen" | "exists" | "reading" | "sending" | "done" | "stopped";
  share: number;
  loaded: number;
  refused: number;
  /** The first few. */
  refusals: Refusal[];
  notes: string[];
  waiting?: string;
  error?: Error;
  stop?: () => void;
}

const store = createStore<Job | undefined>(undefined);
export const useJob = store.useValue;
export const forgetJob = () => store.set(undefined);

addEventListener("beforeunload", (event) => store.get()?.stop && event.preventDefault());

function indexNameFor(file: File): string {
  const stem = file.name.toLowerCase().replace(/(\.\w+)?(\.gz)?$/, "");
  return stem.replace(/[^\p{L}\p{N}_.]+/gu, "-").replace(/^[-_.]+|-$/g, "") || "data";
}

function fresh(file: File, index: string, stage: Job["stage"]): Job {
  return { file, index, stage, share: 0, loaded: 0, refused: 0, refusals: [], notes: [] };
}

export function choose(file: File, index = indexNameFor(file)) {
  store.set(fresh(file, index, "chosen"));
}

async function* batchesOf(
  job: Job,
  isNew: boolean,
  tally: Tally,
  signal: AbortSignal,
): AsyncGenerator<Doc[]> {
  const batch: Doc[] = [];
  let characters = 0;
  const note = (text: string) => job.notes.push(text);
  const progress = (share: number) => store.set({ ...Object.assign(job, { share }) });
  try {
    for await (const entries of readFile(job.file, isNew, { signal, note, progress })) {
      for (const entry of entries) {
        if ("reason" in entry) {
          tally.refused(entry);
          continue;
        }
        batch.push(entry);
        characters += entry.json.length;
        if (characters < BATCH_CHARACTERS && batch.length < BATCH_DOCS) continue;
        characters = 0;
        yield batch.splice(0);
      }
    }
  } catch (error) {
    // All that comes before a fault in the file is loaded.
    if (batch.length) yield batch;
    throw error;
  }
  if (batch.length) yield batch;
}

async function send(job: Job, mayAdd: boolean, signal: AbortSignal) {
  const tally: Tally = {
    loaded(count) {
      job.loaded += count;
    },
    refused(refusal) {
      if (job.refused++ < KEPT_REFUSALS) job.refusals.push(refusal);
    },
    waiting: (waiting) => store.set({ ...Object.assign(job, { waiting }) }),
  };
  // The next batch is read while one is on its way.
  let delivery = Promise.resolve();
  try {
    for await (const batch of batchesOf(job, !mayAdd, tally, signal)) {
      await delivery;
      signal.throwIfAborted();
      // Only now, so that a file that cannot be read leaves no index.
      if (job.stage === "reading" && !mayAdd) await put(path`/${job.index}`);
      job.stage = "sending";
      delivery = deliver(job.index, batch, tally, signal);
      delivery.catch(() => {}); // It is awaited later.
    }
  } finally {
    await delivery;
  }
  if (!job.loaded && !job.refused) throw new Error(`${job.file.name} has no records.`);
}

/** Without `mayAdd`, an index of that name is left alone. */
export async function start(file: File, index: string, mayAdd: boolean) {
  const run = new AbortController();
  const job: Job = { ...fresh(file, index, "reading"), stop: () => run.abort() };
  store.set({ ...job });
  const failure = await send(job, mayAdd, run.signal).then(() => undefined, asError);
  if (failure instanceof ApiError && failure.type === "resource_already_exists_exception") {
    return store.set(fresh(file, index, "exists"));
  }
  if (failure instanceof ApiError && failure.status === 0 && job.stage === "sending") {
    job.notes.push("The last batch got no reply, so it may have been written too.");
  }
  if (job.loaded) {
    await post(path`/${index}/_refresh`).catch(() =>
      job.notes.push("The index could not be refreshed, so searches may lag behind."),
    );
  }
  const error = failure?.name === "AbortError" ? undefined : failure;
  store.set({ ...job, stage: failure ? "stopped" : "done", error, stop: undefined });
}
