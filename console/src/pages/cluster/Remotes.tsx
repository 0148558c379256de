import { formatBytes, formatMillis } from "../../shared/format";
import { link } from "../../shared/route";
import { Remark } from "./Panel";
import type { Remote } from "./replies";

const ADD = 'PUT /_cluster/settings\n{"persistent": {"cluster.remote.ALIAS.seeds": ["HOST:PORT"]}}';

function RemoteRow({ alias, remote }: { alias: string; remote: Remote }) {
  const { down, round_trip_in_nanos: nanos, bytes_per_second: speed } = remote.link;
  const isUp = remote.connected && !down;
  return (
    <tr>
      <td>
        <a href={link("explore", { index: `${alias}:*` })}>
          <strong>{alias}</strong>
        </a>
      </td>
      <td>
        <span class={`badge ${isUp ? "good" : "bad"}`}>{isUp ? "connected" : "unreachable"}</span>
        {!isUp && <div class="muted">Check its port and credentials.</div>}
      </td>
      <td class="mono muted">{remote.proxy_address ?? remote.seeds?.join(", ")}</td>
      <td>{remote.skip_unavailable ? "Searches skip it" : "Searches fail"}</td>
      <td class="number">{isUp && nanos ? formatMillis(nanos / 1e6) : "–"}</td>
      <td class="number">{isUp && speed ? `${formatBytes(speed)}/s` : "–"}</td>
    </tr>
  );
}

export function Remotes({ remotes }: { remotes: Record<string, Remote> }) {
  const entries = Object.entries(remotes);
  if (!entries.length) {
    return (
      <Remark>
        There are none. To search another Trawl from here,{" "}
        <a href={link("requests", { request: ADD })}>add it as a remote</a>.
      </Remark>
    );
  }
  return (
    <div class="scrolls">
      <table class="cluster-table">
        <thead>
          <tr>
            <th>Alias</th>
            <th>State</th>
            <th>Address</th>
            <th>If it is down</th>
            <th class="number">Round trip</th>
            <th class="number">Speed</th>
          </tr>
        </thead>
        <tbody>
          {entries.map(([alias, remote]) => (
            <RemoteRow key={alias} alias={alias} remote={remote} />
          ))}
        </tbody>
      </table>
    </div>
  );
}
