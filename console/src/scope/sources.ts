// What can be searched: data streams, aliases and indices, here or on a remote cluster.
import { get, path } from "../shared/api";
import { PRIVATE_PREFIX } from "../shared/session";

export interface Source {
  name: string;
  kind: "data stream" | "alias" | "index";
}

type Resolved = Record<
  "indices" | "aliases" | "data_streams",
  { name: string; data_stream?: string }[]
>;

export async function loadSources(pattern: string, signal: AbortSignal): Promise<Source[]> {
  const found = await get<Resolved>(path`/_resolve/index/${pattern}`, { signal });
  const named = (list: Resolved["indices"], kind: Source["kind"]) =>
    list
      .filter(({ name, data_stream }) => !data_stream && !/(^|:)\./.test(name))
      .map(({ name }) => ({ name, kind }));
  return [
    ...named(found.data_streams, "data stream"),
    ...named(found.aliases, "alias"),
    ...named(found.indices, "index"),
  ];
}

const KEY = `${PRIVATE_PREFIX}index`;

export const rememberIndex = (index: string) => localStorage.setItem(KEY, index);

/** The one chosen last, if it is still there. Empty if there is none at all. */
export async function loadFirstIndex(signal: AbortSignal): Promise<string> {
  const names = (await loadSources("*", signal)).map(({ name }) => name);
  return names.find((name) => name === localStorage.getItem(KEY)) ?? names[0] ?? "";
}
