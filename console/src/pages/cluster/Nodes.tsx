import { formatMillis, formatNumber } from "../../shared/format";
import { Meter } from "../../ui/Meter";
import { useWatched } from "./Panel";
import type { Disk, NodesReply } from "./replies";
import { BreakerUsage, toneOf, Usage } from "./Usage";

export const byName = new Intl.Collator(undefined, { numeric: true }).compare;

export const nodesOf = (reply?: NodesReply) =>
  Object.entries(reply?.nodes ?? {})
    .map(([id, node]) => ({ id, ...node }))
    .sort((a, b) => byName(a.name, b.name));

function DiskUsage({ disk }: { disk: Disk }) {
  const { total_in_bytes: total, available_in_bytes: free } = disk;
  const low = disk.low_watermark_free_space_in_bytes ?? 0;
  const high = disk.high_watermark_free_space_in_bytes ?? 0;
  const used = total - free;
  return (
    <Usage label="Disk" used={used} limit={total} tone={toneOf(used, total - low, total - high)} />
  );
}

export function Nodes({ reply }: { reply: NodesReply }) {
  const leader = useWatched<{ id: string }[]>("/_cat/master?format=json").data?.[0]?.id;
  return (
    <div class="scrolls">
      <table class="cluster-table">
        <thead>
          <tr>
            <th>Node</th>
            <th class="cluster-wide">Address</th>
            <th>Machine's CPU</th>
            <th>Memory</th>
            <th>Disk</th>
            <th class="number">Copies</th>
            <th class="number">Up for</th>
          </tr>
        </thead>
        <tbody>
          {nodesOf(reply).map(({ id, os: { cpu }, breakers, fs, ...node }) => (
            <tr key={id}>
              <td>
                <strong>{node.name}</strong> {id === leader && <span class="badge">leader</span>}
              </td>
              <td class="mono muted cluster-wide">{node.transport_address}</td>
              <td>
                <div class="cluster-usage">
                  {cpu.percent}%
                  <Meter label="CPU" share={cpu.percent / 100} tone={toneOf(cpu.percent / 100)} />
                </div>
              </td>
              <td>
                {breakers.parent && <BreakerUsage label="Memory" breaker={breakers.parent} />}
              </td>
              <td>{fs.data[0] && <DiskUsage disk={fs.data[0]} />}</td>
              <td class="number">{formatNumber(node.allocations.shards)}</td>
              <td class="number">{formatMillis(node.process.uptime_in_millis)}</td>
            </tr>
          ))}
          {reply._nodes.failures?.map(({ node_id, reason }) => (
            <tr key={node_id}>
              <td class="mono">{node_id}</td>
              <td colSpan={6}>
                <span class="badge bad">no answer</span> {reason}
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
