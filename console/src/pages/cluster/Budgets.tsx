import { formatNumber } from "../../shared/format";
import { nodesOf } from "./Nodes";
import type { NodesReply } from "./replies";
import { BreakerUsage } from "./Usage";

const BUDGETS = Object.entries({
  parent: "Everything",
  request: "Running requests",
  inflight_requests: "Request bodies",
  indexing: "Write buffers",
  unattributed: "The rest of the process",
  reserve: "Reserve for monitoring",
});

export function Budgets({ reply }: { reply: NodesReply }) {
  return (
    <div class="scrolls">
      <table class="cluster-table">
        <thead>
          <tr>
            <th>Node</th>
            {BUDGETS.map(([name, meaning]) => (
              <th key={name} title={`The ${name} breaker`}>
                {meaning}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {nodesOf(reply).map((node) => (
            <tr key={node.id}>
              <td>
                <strong>{node.name}</strong>
              </td>
              {BUDGETS.map(([name, meaning]) => {
                const breaker = node.breakers[name];
                return (
                  <td key={name}>
                    {breaker && <BreakerUsage label={meaning} breaker={breaker} />}
                    {breaker && breaker.tripped > 0 && (
                      <span class="badge warn">{formatNumber(breaker.tripped)} refused</span>
                    )}
                  </td>
                );
              })}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
