import { ApiError } from "../../shared/api";
import { Problem } from "../../ui/Problem";
import { Budgets } from "./Budgets";
import "./cluster.css";
import { HealthView, TONES } from "./Health";
import { Nodes } from "./Nodes";
import { Panel, REFRESH_MILLIS, useWatched } from "./Panel";
import { Remotes } from "./Remotes";
import type { Health, NodesReply, Remote } from "./replies";
import { ShardMap } from "./ShardMap";
import { Tasks } from "./Tasks";

export default function Cluster() {
  const health = useWatched<Health>("/_cluster/health");
  const nodes = useWatched<NodesReply>("/_nodes/stats/os,process,fs,breaker,allocations");
  const remotes = useWatched<Record<string, Remote>>("/_remote/info");
  const status = health.data?.status;
  return (
    <div class="page narrow cluster">
      <div class="row">
        <h1>Cluster</h1>
        <span class="grow muted">{health.data?.cluster_name}</span>
        <span class="muted">Refreshes every {REFRESH_MILLIS / 1000} s</span>
      </div>
      {health.error instanceof ApiError && health.error.status === 0 && (
        <Problem error={health.error} title="The server cannot be reached" retry={health.reload} />
      )}
      <Panel
        title="Health"
        source={health}
        tools={
          status && (
            <span class={`badge ${TONES[status]}`} role="status">
              {status}
            </span>
          )
        }
      >
        {(data) => <HealthView health={data} />}
      </Panel>
      <Panel title="Nodes" source={nodes}>
        {(reply) => <Nodes reply={reply} />}
      </Panel>
      <ShardMap nodes={nodes.data} />
      <Tasks nodes={nodes.data} />
      <Panel title="Memory budgets" source={nodes}>
        {(reply) => <Budgets reply={reply} />}
      </Panel>
      <Panel title="Remote clusters" source={remotes}>
        {(data) => <Remotes remotes={data} />}
      </Panel>
    </div>
  );
}
