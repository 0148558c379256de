// The page and its state, kept after the `#`, so that queries reach no log on the way.
import { createStore } from "./store";

export interface Route {
  page: string;
  params: URLSearchParams;
}

/** An absent or empty value removes the parameter; a list repeats it. */
export type Params = Record<string, string | string[] | undefined>;

function current(): Route {
  const [, page = "", query = ""] = /^#\/?([^?]*)\??(.*)$/s.exec(location.hash) ?? [];
  return { page, params: new URLSearchParams(query) };
}

const route = createStore(current());
addEventListener("hashchange", () => route.set(current()));

export const useRoute = route.useValue;
export const currentRoute = route.get;

export function link(page: string, changes: Params = {}, base?: URLSearchParams): string {
  const params = new URLSearchParams(base);
  for (const [name, values] of Object.entries(changes)) {
    params.delete(name);
    for (const value of [values].flat()) if (value) params.append(name, value);
  }
  return `#/${page}?${params}`.replace(/\?$/, "");
}

/** With `replace`, the Back button passes over the present state. */
export function go(target: string, replace = false) {
  history[replace ? "replaceState" : "pushState"](null, "", target);
  route.set(current());
}

export function setParams(changes: Params, replace = false) {
  go(link(route.get().page, changes, route.get().params), replace);
}
