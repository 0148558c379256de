import { ScopeBar } from "../../scope/ScopeBar";
import { useScope } from "../../scope/useScope";
import { Problem } from "../../ui/Problem";
import { NoIndices } from "../load/NoIndices";
import "./explore.css";
import { Results } from "./Results";
import "./table.css";

export default function Explore() {
  const state = useScope();
  if (state.noIndices) return <NoIndices page="Explore" />;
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
