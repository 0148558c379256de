import { useLoad } from "../../shared/load";
import { Problem } from "../../ui/Problem";
import { loadCaller } from "./caller";
import "./requests.css";
import { Workbench } from "./Workbench";

export default function Requests() {
  const { data, error, reload } = useLoad("caller", loadCaller);
  return (
    <>
      <h1 class="unseen">Requests</h1>
      {data && <Workbench caller={data} />}
      {error && (
        <div class="page">
          <Problem error={error} title="Your requests could not be opened" retry={reload} />
        </div>
      )}
    </>
  );
}
