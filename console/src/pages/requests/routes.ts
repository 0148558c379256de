// The server's own route table.
import { get } from "../../shared/api";

export interface Route {
  methods: string[];
  /** Such as `/{index}/_doc/{id}`. */
  path: string;
  params: string[];
}

interface Table {
  common_params: string[];
  routes: Route[];
}

let table: Table | undefined;

export async function routeTable(): Promise<Table> {
  table ??= await get<Table>("/_routes");
  return table;
}

export const segmentsOf = (target: string) =>
  (target.split("?")[0] ?? "").split("/").filter(Boolean);

export const isParameter = (segment: string) => segment.startsWith("{");

/** Whether the pattern begins with these segments. No index name opens with an underscore. */
export const opensWith = (pattern: string[], given: string[]) =>
  given.every((segment, at) => {
    const wanted = pattern[at] ?? "";
    return isParameter(wanted) ? at > 0 || !/^_(?!all)/.test(segment) : wanted === segment;
  });

function unescaped(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    return segment;
  }
}

/** As the server chooses: an earlier literal segment wins over a parameter. */
export function findRoute(routes: Route[], method: string, target: string): Route | undefined {
  const given = segmentsOf(target).map(unescaped);
  const rank = ({ path }: Route) =>
    segmentsOf(path).reduce((bits, segment) => bits * 2 + Number(!isParameter(segment)), 0);
  return routes
    .filter(({ methods, path }) => {
      const pattern = segmentsOf(path);
      return (
        methods.includes(method) && pattern.length === given.length && opensWith(pattern, given)
      );
    })
    .sort((one, other) => rank(other) - rank(one))[0];
}

/** A browser sends no body with a GET. POST stands in only if it reaches the very same route. */
export async function methodForBody(method: string, target: string): Promise<string> {
  if (method !== "GET" && method !== "HEAD") return method;
  const { routes } = await routeTable();
  const route = findRoute(routes, method, target);
  if (method === "GET" && route && route === findRoute(routes, "POST", target)) return "POST";
  throw new Error(
    `A browser cannot send a body with ${method}, and POST does not mean the same on this path. ` +
      "Remove the body, or copy the request as curl.",
  );
}
