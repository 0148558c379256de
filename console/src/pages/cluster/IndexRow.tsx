import { useState } from "preact/hooks";
import { get, path } from "../../shared/api";
import { formatBytes, formatCount, formatNumber } from "../../shared/format";
import { useLoad } from "../../shared/load";
import { link } from "../../shared/route";
import { Icon } from "../../ui/Icon";
import { Meter } from "../../ui/Meter";
import { Problem } from "../../ui/Problem";
import { TONES } from "./Health";
import { bytesOf, type Copy, type PlacedIndex } from "./placement";
import type { Skew } from "./replies";

const SHOWN_COPIES = 24;
const UNEVEN = 1.5;

function CopyMark({ copy }: { copy: Copy }) {
  const role = copy.prirep === "p" ? "primary" : "replica";
  const state = { STARTED: "", UNASSIGNED: "unassigned" }[copy.state] ?? "moving";
  const size = copy.store && `, ${formatBytes(Number(copy.store))}`;
  const label = `Shard ${copy.shard}, ${role}, ${copy.state.toLowerCase()}${size ?? ""}`;
  return (
    <span class={`cluster-copy ${role} ${state}`} role="img" title={label} aria-label={label}>
      {copy.shard}
    </span>
  );
}

function Copies({ copies }: { copies: Copy[] }) {
  return (
    <div class="cluster-copies">
      {copies.slice(0, SHOWN_COPIES).map((copy, at) => (
        <CopyMark key={at} copy={copy} />
      ))}
      {copies.length > SHOWN_COPIES && <span>+{copies.length - SHOWN_COPIES}</span>}
      {copies.some((copy) => copy.store) && (
        <span class="muted">{formatBytes(bytesOf(copies))}</span>
      )}
    </div>
  );
}

function ShardLoads({ index: { name, docs, places } }: { index: PlacedIndex }) {
  const { data, error, reload } = useLoad(`${docs} ${name}`, (signal) =>
    get<{ indices: Record<string, Skew> }>(path`/${name}/_shard_skew?size=3`, { signal }),
  );
  if (error) {
    return (
      <Problem
        error={error}
        title="The shards could not be counted"
        advice="The index must be open."
        retry={reload}
      />
    );
  }
  const shards = data?.indices[name]?.shards;
  if (!shards) return <p class="muted">Counting…</p>;
  const most = Math.max(1, ...shards.map((shard) => shard.docs));
  const primaries = [...places.values()].flat().filter((copy) => copy.prirep === "p");
  const sizes = new Map(primaries.map((copy) => [Number(copy.shard), Number(copy.store)]));
  return (
    <div class="stack">
      <ul class="cluster-loads">
        {shards.map(({ shard, docs, heaviest_routing: heaviest }) => (
          <li key={shard}>
            <span>Shard {shard}</span>
            <Meter label="Documents" share={docs / most} />
            <span class="number">{formatCount(docs, "document")}</span>
            <span class="number">{formatBytes(sizes.get(shard) ?? 0)}</span>
            <span class="muted">
              {heaviest.length > 0 && "Heaviest routing: "}
              {heaviest.map(({ value, docs }) => `${value} (${formatNumber(docs)})`).join(", ")}
            </span>
          </li>
        ))}
      </ul>
      <p>
        <a href={link("explore", { index: name })}>Explore this index</a>
      </p>
    </div>
  );
}

export function IndexRow({ index, places }: { index: PlacedIndex; places: string[] }) {
  const [isOpen, setOpen] = useState(false);
  const { name, health, docs, bytes, skew } = index;
  return (
    <>
      <tr>
        <td>
          <button
            type="button"
            class="quiet small cluster-index"
            aria-label={name}
            aria-expanded={isOpen}
            title={name}
            onClick={() => setOpen(!isOpen)}
          >
            <Icon name={isOpen ? "down" : "right"} />
            <span>{name}</span>
          </button>{" "}
          {health !== "green" && <span class={`badge ${TONES[health]}`}>{health}</span>}
        </td>
        <td class="number">{docs === undefined ? "–" : formatNumber(docs)}</td>
        <td class="number">{formatBytes(bytes)}</td>
        <td class="number">
          {skew ? (
            <span class={skew >= UNEVEN ? "badge warn" : ""}>{formatNumber(skew)}</span>
          ) : (
            "–"
          )}
        </td>
        {places.map((id) => (
          <td key={id} class="cluster-place">
            <Copies copies={index.places.get(id) ?? []} />
          </td>
        ))}
      </tr>
      {isOpen && (
        <tr>
          <td class="cluster-detail" colSpan={4 + places.length}>
            <ShardLoads index={index} />
          </td>
        </tr>
      )}
    </>
  );
}
