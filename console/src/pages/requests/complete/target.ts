import type { Completion } from "@codemirror/autocomplete";
import { findRoute, isParameter, opensWith, routeTable, segmentsOf } from "../routes";
import type { Names } from "./names";

/** The options stand for `word`, which ends at the cursor. */
export interface Offer {
  word: string;
  options: Completion[];
}

async function parameters(method: string, typed: string): Promise<Offer | undefined> {
  const { routes, common_params } = await routeTable();
  const given = typed.split(/[?&]/).slice(1);
  const word = given.pop() ?? "";
  const route = findRoute(routes, method, typed);
  if (!route || word.includes("=")) return undefined;
  const names = new Set([...route.params, ...common_params]);
  for (const pair of given) names.delete(pair.split("=")[0] ?? "");
  const options = [...names].map((label) => ({
    label,
    boost: Number(route.params.includes(label)),
  }));
  return { word, options };
}

/** Each route's literal segments from here up to its next parameter, and indices where one fits. */
async function paths(method: string, typed: string, names: Names): Promise<Offer> {
  const { routes } = await routeTable();
  const word = typed.slice(Math.max(typed.lastIndexOf("/"), typed.lastIndexOf(",")) + 1);
  const given = segmentsOf(typed.slice(0, typed.lastIndexOf("/") + 1));
  const options = new Map<string, Completion>();
  let takesIndex = false;
  for (const { methods, path } of routes) {
    const pattern = segmentsOf(path);
    if (!methods.includes(method) || !opensWith(pattern, given)) continue;
    const rest = pattern.slice(given.length);
    takesIndex ||= rest[0] === "{index}";
    const stop = rest.findIndex(isParameter);
    const label = rest.slice(0, stop < 0 ? undefined : stop).join("/");
    if (!label || (stop >= 0 && options.has(label))) continue;
    const detail = stop < 0 ? undefined : `/${rest.slice(stop).join("/")}`;
    options.set(label, {
      label,
      detail,
      apply: detail && `${label}/`,
      boost: label === "_search" ? 1 : -label.length,
    });
  }
  return { word, options: [...(takesIndex ? await names.indices() : []), ...options.values()] };
}

export const completeTarget = (method: string, typed: string, names: Names) =>
  typed.includes("?") ? parameters(method, typed) : paths(method, typed, names);
