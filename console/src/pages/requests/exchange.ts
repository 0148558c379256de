import { send } from "../../shared/api";
import { type Step, stepsOf } from "./reply/profile";
import { layOut } from "./text/layout";
import type { Request } from "./text/parse";

/** More is left to the download, as laying it out would hold up the page. */
export const SHOWN_BYTES = 2 << 20;
const PROFILED_BYTES = 32 << 20;

export interface Reply {
  /** The method and the target as they were sent. */
  sent: string;
  status: number;
  millis: number;
  body: Blob;
  isJson: boolean;
  shown: string;
  profile: Step[];
}

async function profileIn(body: Blob): Promise<Step[]> {
  const text = body.size <= PROFILED_BYTES ? await body.text() : "";
  try {
    return text.includes('"time_in_nanos"') ? stepsOf(JSON.parse(text)) : [];
  } catch {
    // A document may look like a profile in part.
    return [];
  }
}

export async function exchange(request: Request, signal: AbortSignal): Promise<Reply> {
  const { method, target, contentType } = request;
  const start = performance.now();
  const response = await send(method, target, { body: request.body, contentType, signal });
  const body = await response.blob().catch(() => {
    throw new Error(`The reply, of status ${response.status}, was cut off before its end.`);
  });
  const millis = performance.now() - start;
  const isJson = /json/.test(response.headers.get("Content-Type") ?? "");
  const text = await body.slice(0, SHOWN_BYTES).text();
  return {
    sent: `${method} ${target}`,
    status: response.status,
    millis,
    body,
    isJson,
    shown: isJson ? layOut(text) : text,
    profile: isJson ? await profileIn(body) : [],
  };
}
