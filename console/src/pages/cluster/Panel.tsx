import type { ComponentChildren } from "preact";
import { ApiError, get } from "../../shared/api";
import { type Loaded, useLoad } from "../../shared/load";
import { Problem } from "../../ui/Problem";

export const REFRESH_MILLIS = 3000;

/** Each part asks for itself, so one that is forbidden or slow holds up no other. */
export const useWatched = <T,>(target: string) =>
  useLoad(target, (signal) => get<T>(target, { signal }), REFRESH_MILLIS);

interface Props<T> {
  title: string;
  source: Loaded<T>;
  tools?: ComponentChildren;
  children: (data: T) => ComponentChildren;
}

export function Panel<T>({ title, source: { data, error }, tools, children }: Props<T>) {
  const status = error instanceof ApiError && error.status;
  return (
    <section class="card" aria-label={title}>
      <header>
        <h2 class="grow">{title}</h2>
        {data !== undefined && tools}
      </header>
      {data !== undefined ? (
        children(data)
      ) : status === 403 ? (
        <Remark>
          This needs the <code>monitor</code> privilege. Ask an administrator for it.
        </Remark>
      ) : error && status !== 0 ? (
        <div class="padded">
          <Problem error={error} title="This could not be read" />
        </div>
      ) : (
        <Remark>Waiting for the server…</Remark>
      )}
    </section>
  );
}

export function Remark({ children }: { children: ComponentChildren }) {
  return <p class="padded muted">{children}</p>;
}
