import { get } from "../../shared/api";
import { authorization } from "../../shared/session";
import { routeTable } from "./routes";

/** Empty on a server with no login. */
export interface Caller {
  username?: string;
  api_key?: { id: string };
}

export async function loadCaller(signal: AbortSignal): Promise<Caller> {
  // A server that wants a login refuses this, before anything is typed.
  await routeTable();
  return authorization() ? get("/_security/_authenticate", { signal }) : {};
}
