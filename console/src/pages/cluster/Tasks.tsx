import { path, post } from "../../shared/api";
import { formatBytes, formatMillis, formatNumber } from "../../shared/format";
import { useAction } from "../../shared/load";
import { Meter } from "../../ui/Meter";
import { Problem } from "../../ui/Problem";
import { Panel, Remark, useWatched } from "./Panel";
import type { NodesReply, Task } from "./replies";

const SHOWN = 50;

const idOf = (task: Task) => `${task.node}:${task.id}`;

function Progress({ status = {} }: Pick<Task, "status">) {
  const { total, updated = 0, created = 0, deleted = 0, noops = 0, version_conflicts = 0 } = status;
  if (!total) return null;
  const done = updated + created + deleted + noops + version_conflicts;
  return (
    <div class="cluster-usage">
      {formatNumber(done)} <span class="muted">of {formatNumber(total)}</span>
      <Meter label="Progress" share={done / total} />
    </div>
  );
}

async function cancel(task: Task) {
  const reply = await post<Partial<Record<"node_failures" | "task_failures", unknown[]>>>(
    path`/_tasks/${idOf(task)}/_cancel`,
  );
  const failure = reply.node_failures?.[0] ?? reply.task_failures?.[0];
  if (failure) throw new Error(JSON.stringify(failure));
}

export function Tasks({ nodes }: { nodes?: NodesReply }) {
  const source = useWatched<{ tasks: Task[] }>("/_tasks?detailed&group_by=none");
  const action = useAction();
  const tasks = (source.data?.tasks ?? [])
    .filter((task) => !task.parent_task_id && !task.action.startsWith("cluster:monitor/"))
    .sort((a, b) => b.running_time_in_nanos - a.running_time_in_nanos);
  const tools = tasks.length > SHOWN && (
    <span class="muted">
      The oldest {SHOWN} of {formatNumber(tasks.length)}
    </span>
  );
  const rows = tasks.slice(0, SHOWN).map((task) => (
    <tr key={idOf(task)}>
      <td>
        <div class="cluster-task" title={task.description}>
          {task.description}
        </div>
        <span class="mono muted">{task.action}</span>
      </td>
      <td>{nodes?.nodes[task.node]?.name ?? task.node}</td>
      <td>
        <Progress status={task.status} />
      </td>
      <td class="number">{formatMillis(task.running_time_in_nanos / 1e6)}</td>
      <td class="number">{formatBytes(task.memory_in_bytes)}</td>
      <td class="number">
        {task.cancellable && (
          <button
            type="button"
            class="small danger"
            disabled={task.cancelled}
            onClick={() => action.run(() => cancel(task)).then(source.reload)}
          >
            {task.cancelled ? "Cancelling…" : "Cancel"}
          </button>
        )}
      </td>
    </tr>
  ));
  return (
    <Panel title="Running tasks" source={source} tools={tools}>
      {() => (
        <>
          {action.error && (
            <div class="padded">
              <Problem
                error={action.error}
                title="The task was not cancelled"
                advice="It may have ended already."
              />
            </div>
          )}
          {rows.length ? (
            <div class="scrolls">
              <table class="cluster-table">
                <thead>
                  <tr>
                    <th>Task</th>
                    <th>Node</th>
                    <th>Progress</th>
                    <th class="number">Running for</th>
                    <th class="number">Memory</th>
                    <th aria-label="Cancel" />
                  </tr>
                </thead>
                <tbody>{rows}</tbody>
              </table>
            </div>
          ) : (
            <Remark>
              Nothing is running. Searches, bulks and reindexing show here while they do.
            </Remark>
          )}
        </>
      )}
    </Panel>
  );
}
