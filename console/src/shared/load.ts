import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";

export interface Loaded<T> {
  /** The last result, which stays while the next one loads. */
  data?: T;
  error?: Error;
  loading: boolean;
  reload: () => void;
}

export const asError = (thrown: unknown) =>
  thrown instanceof Error ? thrown : new Error(String(thrown));

/**
 * Runs `load` whenever `key` changes, and cancels the run before. A null key loads nothing. With
 * `everyMillis` it also runs again that long after each end, while the tab is visible.
 */
export function useLoad<T>(
  key: string | null,
  load: (signal: AbortSignal) => Promise<T>,
  everyMillis?: number,
): Loaded<T> {
  const [round, setRound] = useState(0);
  const [outcome, setOutcome] = useState<{ key?: string; round?: number; data?: T; error?: Error }>(
    {},
  );
  const latest = useRef(load);
  latest.current = load;

  useLayoutEffect(() => {
    if (key === null) return;
    const run = new AbortController();
    const settle = (result: { data?: T; error?: Error }) =>
      run.signal.aborted || setOutcome({ key, round, ...result });
    latest.current(run.signal).then(
      (data) => settle({ data }),
      (error: unknown) => settle({ error: asError(error) }),
    );
    return () => run.abort();
  }, [key, round]);

  const loading = key !== null && (outcome.key !== key || outcome.round !== round);
  const reload = () => setRound((count) => count + 1);
  useEffect(() => {
    if (!everyMillis || outcome.round !== round) return;
    const timer = setInterval(() => document.hidden || setRound(round + 1), everyMillis);
    return () => clearInterval(timer);
  }, [everyMillis, outcome, round]);

  if (key === null) return { loading, reload };
  return {
    data: outcome.data,
    error: outcome.key === key ? outcome.error : undefined,
    loading,
    reload,
  };
}

/** For what a button does. `run` resolves to whether it worked. */
export function useAction() {
  const [state, setState] = useState<{ busy: boolean; error?: Error }>({ busy: false });
  async function run(action: () => Promise<unknown>): Promise<boolean> {
    setState({ busy: true });
    const error = await action().then(() => undefined, asError);
    setState({ busy: false, error });
    return !error;
  }
  return { ...state, run };
}
