import { address } from "../../../shared/api";
import type { Caller } from "../caller";
import type { Request } from "./parse";

/** For a POSIX shell, in which nothing between single quotes is special. */
const quoted = (text: string) => `'${text.replaceAll("'", "'\\''")}'`;

/** The login is never in it: curl asks for the password, or the shell supplies the key. */
export function asCurl({ method, target, body, contentType }: Request, caller: Caller): string {
  const lines = [
    `curl ${method === "HEAD" ? "--head" : `-X ${method}`} ${quoted(address(target).href)}`,
  ];
  if (caller.api_key) lines.push('-H "Authorization: ApiKey $TRAWL_API_KEY"');
  else if (caller.username) lines.push(`-u ${quoted(caller.username)}`);
  if (body) lines.push(`-H 'Content-Type: ${contentType}'`, `--data-binary ${quoted(body)}`);
  return lines.join(" \\\n  ");
}
