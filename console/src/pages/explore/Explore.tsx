import { ScopeBar } from "../../scope/ScopeBar";
import { useScope } from "../../scope/useScope";
import { Empty } from "../../ui/Empty";
import { Problem } from "../../ui/Problem";
import { Loader } from "../load/Loader";
import "./explore.css";
import { Results } from "./Results";
import "./table.css";

export default function Explore() {
  const state = useScope();
  if (state.noIndices) {
    return (
      <div class="page narrow">
        <h1 class="unseen">Explore</h1>
        <Loader>
          <Empty icon="search" title="There is nothing to explore yet">
            <p>Load the sample or a file of your own to begin.</p>
          </Empty>
        </Loader>
      </div>
    );
  }
  return (
    <div class="page explore">
      <h1 class="unseen">Explore</h1>
      <ScopeBar state={state} />
      {state.error && (
        <Problem
          error={state.error}
          title="These indices cannot be searched"
          advice="Check the indices, the filters and the range."
          retry={state.refresh}
        />
      )}
      {state.scope && <Results key={state.scope.index} scope={state.scope} />}
    </div>
  );
}
