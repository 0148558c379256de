import { useRef } from "preact/hooks";
import { ApiError, get, path } from "../../shared/api";
import { useLoad } from "../../shared/load";
import { type Connector, hasEnded, type Job, type Listing } from "./records";

const RUNNING_MILLIS = 250;
const IDLE_MILLIS = 3000;
/** The server keeps up to 100 that have ended, and 100 that have not. */
const JOBS_MAX = 200;

async function load(id: string, signal: AbortSignal) {
  const params = { connector_id: id, size: JOBS_MAX, filter_path: "-results.connector" };
  const jobs = await get<Partial<Listing<Job>>>("/_connector/_sync_job", { params, signal });
  // Second, so that its status is no older than theirs.
  const connector = await get<Connector>(path`/_connector/${id}`, { signal });
  return { connector, jobs: jobs.results ?? [] };
}

/** A connector and its jobs, newest first, kept up to date. */
export function useConnector(id: string) {
  // It outlasts a failed refresh, so that a form keeps what was typed into it.
  const known = useRef<Awaited<ReturnType<typeof load>> | undefined>(undefined);
  const waiting = useRef<(() => void)[]>([]);
  const { error, reload } = useLoad(
    id,
    async (signal) => {
      try {
        known.current = await load(id, signal);
      } finally {
        if (!signal.aborted) for (const resolve of waiting.current.splice(0)) resolve();
      }
    },
    known.current?.jobs.some((job) => !hasEnded(job.status)) ? RUNNING_MILLIS : IDLE_MILLIS,
  );
  /** Resolves once the page has what a change left, so that it never shows the old state again. */
  const refresh = () =>
    new Promise<void>((resolve) => {
      waiting.current.push(resolve);
      reload();
    });
  const isGone = error instanceof ApiError && error.status === 404;
  return { data: isGone ? undefined : known.current, error, refresh };
}
