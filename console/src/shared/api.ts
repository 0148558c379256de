// Every call to the server. The console uses the public REST API alone, under the user's login.
import { authorization, loginRefused } from "./session";

export class ApiError extends Error {
  constructor(
    /** 0 if no reply came. */
    readonly status: number,
    readonly type: string,
    reason: string,
  ) {
    super(reason);
  }
}

export interface Call {
  /** A string or a Blob is sent as it is, and anything else as JSON. */
  body?: unknown;
  params?: Record<string, string | number | boolean | undefined>;
  contentType?: string;
  signal?: AbortSignal;
  /** Sent even if the tab is closing. */
  keepalive?: boolean;
}

/** A browser resolves dots, and the server takes a first segment such as `_scripts` for an API. */
function segment(name: string, isFirst: boolean): string {
  if (/^\.\.?$/.test(name) || (isFirst && /^_(?!all$)\w*$/.test(name))) {
    throw new Error(`"${name}" is not a valid name.`);
  }
  return encodeURIComponent(name);
}

/** Escapes each value as one segment: path`/${index}/_search`. */
export function path(parts: TemplateStringsArray, ...values: (string | number)[]): string {
  const segments = values.map((value, at) => segment(String(value), at === 0 && parts[0] === "/"));
  return String.raw(parts, ...segments);
}

/** Relative to the page, so that it works behind a proxy's prefix, and never names another host. */
export function address(target: string, params: Call["params"] = {}): URL {
  const url = new URL(`../${target.replace(/^[/\\]+/, "")}`, location.href);
  for (const [name, value] of Object.entries(params)) {
    if (value !== undefined) url.searchParams.set(name, String(value));
  }
  return url;
}

/** The reply, whatever its status. */
export async function send(method: string, target: string, call: Call = {}): Promise<Response> {
  const { body, signal, keepalive } = call;
  const headers = new Headers({ "X-Requested-With": "console" });
  const login = authorization();
  if (login) headers.set("Authorization", login);
  if (body !== undefined) headers.set("Content-Type", call.contentType ?? "application/json");
  const isRaw = body === undefined || typeof body === "string" || body instanceof Blob;
  const response = await fetch(address(target, call.params), {
    method,
    headers,
    signal,
    keepalive,
    body: isRaw ? body : JSON.stringify(body),
    cache: "no-store",
  }).catch((error: unknown) => {
    throw signal?.aborted ? error : new ApiError(0, "no_reply", "The server did not answer.");
  });
  // A late refusal says nothing about a login that has been given since.
  if (response.status === 401 && login === authorization()) loginRefused();
  return response;
}

export interface Cause {
  type?: string;
  reason?: string;
  caused_by?: Cause;
}

export function reasonOf({ reason, caused_by }: Cause): string {
  const cause = caused_by?.reason ?? "";
  return reason?.includes(cause) ? reason : [reason, cause].filter(Boolean).join(": ");
}

function refusal(status: number, text: string): ApiError {
  let error: Cause | string | undefined;
  try {
    error = JSON.parse(text).error;
  } catch {
    // A proxy's page, say.
  }
  if (typeof error !== "object") return new ApiError(status, "", error ?? `Status ${status}`);
  return new ApiError(status, error.type ?? "", reasonOf(error));
}

/** A reply that is a success. Otherwise it throws an ApiError. */
export async function requestOk(method: string, target: string, call?: Call): Promise<Response> {
  const response = await send(method, target, call);
  if (!response.ok) throw refusal(response.status, await response.text());
  return response;
}

export async function requestText(method: string, target: string, call?: Call): Promise<string> {
  return (await requestOk(method, target, call)).text();
}

export async function request<T>(method: string, target: string, call?: Call): Promise<T> {
  return JSON.parse(await requestText(method, target, call));
}

export const get = <T>(target: string, call?: Call) => request<T>("GET", target, call);
export const post = <T>(target: string, call?: Call) => request<T>("POST", target, call);
export const put = <T>(target: string, call?: Call) => request<T>("PUT", target, call);
