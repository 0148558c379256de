import type { ComponentChildren } from "preact";
import { get } from "../../shared/api";
import { formatCount, formatNumber } from "../../shared/format";
import { useLoad } from "../../shared/load";
import { link } from "../../shared/route";
import { REFRESH_MILLIS } from "./Panel";
import type { Explanation, Health } from "./replies";

export const TONES = { green: "good", yellow: "warn", red: "bad" } as const;
const EXPLAIN = "/_cluster/allocation/explain";

/** It opens in the editor, unsent. */
function Request({ text, children }: { text: string; children: ComponentChildren }) {
  return <a href={link("requests", { request: text })}>{children}</a>;
}

function Cause() {
  const { data } = useLoad(
    EXPLAIN,
    (signal) => get<Explanation>(EXPLAIN, { signal }),
    REFRESH_MILLIS,
  );
  if (!data) return null;
  const verdicts = data.node_allocation_decisions?.flatMap(({ deciders = [] }) => deciders) ?? [];
  const reasons = new Set([
    data.unassigned_info?.details,
    ...verdicts.map((rule) => rule.explanation),
  ]);
  return (
    <p class="muted">
      {data.primary ? "The primary" : "A replica"} of shard {data.shard} of {data.index}:{" "}
      {[...reasons].filter(Boolean).slice(0, 3).join("; ") || data.allocate_explanation}.{" "}
      <Request text={`GET ${EXPLAIN}`}>See each node's verdict</Request>
    </p>
  );
}

function Remedy({ health }: { health: Health }) {
  const copies = formatCount(health.unassigned_shards, "replica has", "replicas have");
  if (health.unassigned_primary_shards) {
    return (
      <>
        <p>
          <strong>
            {formatCount(health.unassigned_primary_shards, "shard has", "shards have")} no primary,
            so some documents cannot be read or written.
          </strong>{" "}
          Start any node that has stopped. If a copy has failed, mend the cause and{" "}
          <Request text="POST /_cluster/reroute?retry_failed">retry it</Request>.
        </p>
        <Cause />
      </>
    );
  }
  if (health.delayed_unassigned_shards) {
    return (
      <p>
        <strong>A node has left, and {copies} no place.</strong> Start it again, or wait: after a
        delay its copies are made on the other nodes, if they have room.
      </p>
    );
  }
  if (!health.unassigned_shards) {
    return <p>Copies are recovering. This needs nothing from you.</p>;
  }
  if (health.number_of_nodes === 1) {
    return (
      <p>
        <strong>All documents are available, but a single node holds no replicas.</strong> Add a
        node, or{" "}
        <Request text={'PUT /*/_settings\n{"number_of_replicas": 0}'}>ask for none</Request>.
      </p>
    );
  }
  return (
    <>
      <p>
        <strong>All documents are available, but {copies} no place yet.</strong> If that lasts, add
        a node, free some disk, or lower <code>number_of_replicas</code>.
      </p>
      <Cause />
    </>
  );
}

export function HealthView({ health }: { health: Health }) {
  const store = health.metadata_store;
  const figures = {
    Nodes: health.number_of_nodes,
    Primaries: health.active_primary_shards,
    Replicas: health.active_shards - health.active_primary_shards,
    Recovering: health.initializing_shards,
    Moving: health.relocating_shards,
    Unassigned: health.unassigned_shards,
  };
  return (
    <>
      <dl class="cluster-figures">
        {Object.entries(figures).map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{formatNumber(value)}</dd>
          </div>
        ))}
      </dl>
      {store && (
        <p class="cluster-advice bad">
          <strong>{store.reason}.</strong>{" "}
          {store.status === "halted"
            ? "Rebuild the metadata from the nodes' disks with trawl recover."
            : "Start etcd, or mend the way to it. Until then, failovers and new fields wait."}
        </p>
      )}
      {health.unassigned_shards + health.initializing_shards > 0 && (
        <div class={`cluster-advice ${TONES[health.status]}`}>
          <Remedy health={health} />
        </div>
      )}
    </>
  );
}
