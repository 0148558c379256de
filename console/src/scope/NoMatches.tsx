import { setParams } from "../shared/route";
import type { Scope } from "../shared/scope";
import { Empty } from "../ui/Empty";
import { ALL_TIME } from "./range";

export function NoMatches({ scope, title }: { scope: Scope; title?: string }) {
  return (
    <Empty icon="search" title={title ?? "No documents match"}>
      <p>Change the query or the filters{scope.range && ", or widen the time range"}.</p>
      {scope.range && (
        <button type="button" onClick={() => setParams({ from: ALL_TIME, to: undefined })}>
          Search all time
        </button>
      )}
    </Empty>
  );
}
