import { ApiError } from "../shared/api";
import { Icon } from "./Icon";

function adviceFor(error: Error, forBadRequest?: string): string | undefined {
  if (!(error instanceof ApiError)) return forBadRequest;
  if (error.status === 0) return "Check that Trawl is running and can be reached, then try again.";
  if (error.status === 403) return "Ask an administrator for a role that allows this.";
  if (error.status === 429) return "The server is short of room. Ask for less, or wait a moment.";
  if (error.status >= 500) return "Look at the Cluster page and the server's log, then try again.";
  if (error.type === "index_not_found_exception") return "Choose another index.";
  return forBadRequest;
}

interface Props {
  error: Error;
  /** What failed, such as "The search failed". */
  title: string;
  /** What to do next if the request itself was at fault. */
  advice?: string;
  retry?: () => void;
}

export function Problem({ error, title, advice, retry }: Props) {
  return (
    <div class="problem" role="alert">
      <Icon name="alert" />
      <div>
        <strong>{title}</strong>
        <p class="reason">{error.message}</p>
        <p>{adviceFor(error, advice)}</p>
      </div>
      {retry && (
        <button type="button" onClick={retry}>
          Try again
        </button>
      )}
    </div>
  );
}
