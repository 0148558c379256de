// The indices and fields that the user may see. One who may list none is offered none.
import type { Completion } from "@codemirror/autocomplete";
import { loadFields } from "../../../scope/fields";
import { loadSources } from "../../../scope/sources";

const FRESH_MILLIS = 5000;

const inTime = () => AbortSignal.timeout(FRESH_MILLIS);

async function indices(): Promise<Completion[]> {
  const sources = await loadSources("*", inTime());
  return sources.map(({ name, kind }) => ({ label: name, detail: kind, boost: 2 }));
}

async function fields(index: string): Promise<Completion[]> {
  const found = await loadFields(index, inTime());
  return found.map(({ name, type }) => ({ label: name, detail: type }));
}

export function createNames() {
  const cache = new Map<string, { at: number; names: Promise<Completion[]> }>();
  function cached(key: string, load: () => Promise<Completion[]>) {
    const old = cache.get(key);
    if (old && Date.now() - old.at < FRESH_MILLIS) return old.names;
    const names = load().catch(() => []);
    cache.set(key, { at: Date.now(), names });
    return names;
  }
  return {
    indices: () => cached("", indices),
    fields: (index: string) => cached(`/${index}`, () => fields(index)),
  };
}

export type Names = ReturnType<typeof createNames>;
