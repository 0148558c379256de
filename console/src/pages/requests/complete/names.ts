// The indices and fields that the user may see. One who may list none is offered none.
import type { Completion } from "@codemirror/autocomplete";
import { get, path } from "../../../shared/api";

const FRESH_MILLIS = 5000;

type Resolved = Record<"indices" | "aliases" | "data_streams", { name: string }[]>;

async function loadIndices(): Promise<Completion[]> {
  const found = await get<Resolved>("/_resolve/index/*");
  const kinds = { index: found.indices, alias: found.aliases, "data stream": found.data_streams };
  return Object.entries(kinds).flatMap(([detail, items]) =>
    items.map(({ name }) => ({ label: name, detail, boost: 2 })),
  );
}

async function loadFields(index: string): Promise<Completion[]> {
  const { fields } = await get<{ fields: Record<string, object> }>(path`/${index}/_field_caps`, {
    params: { fields: "*" },
  });
  return Object.entries(fields).map(([label, types]) => ({
    label,
    detail: Object.keys(types).join(", "),
    boost: label.startsWith("_") ? -1 : 1,
  }));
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
    indices: () => cached("", loadIndices),
    fields: (index: string) => cached(`/${index}`, () => loadFields(index)),
  };
}

export type Names = ReturnType<typeof createNames>;
