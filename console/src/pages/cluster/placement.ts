// The rows of _cat/shards, by index and node.
import { byName } from "./Nodes";

export const COPIES =
  "/_cat/shards?format=json&bytes=b&h=index,shard,prirep,state,docs,store,id,node";

export interface Copy {
  index: string;
  shard: string;
  prirep: "p" | "r";
  state: string;
  docs: string | null;
  store: string | null;
  id: string | null;
  node: string | null;
}

export interface PlacedIndex {
  name: string;
  /** By the node's id. Unassigned copies are under "". */
  places: Map<string, Copy[]>;
  health: "green" | "yellow" | "red";
  bytes: number;
  /** Absent while a primary has no count. */
  docs?: number;
  /** As _shard_skew gives it, which would search every shard at each refresh. */
  skew?: number;
}

export const isActive = (copy: Copy) => copy.state === "STARTED" || copy.state === "RELOCATING";
export const bytesOf = (copies: Copy[]) =>
  copies.reduce((sum, copy) => sum + Number(copy.store), 0);

function grouped(copies: Copy[], keyOf: (copy: Copy) => string): Map<string, Copy[]> {
  const groups = new Map<string, Copy[]>();
  for (const copy of copies) {
    const group = groups.get(keyOf(copy));
    if (group) group.push(copy);
    else groups.set(keyOf(copy), [copy]);
  }
  return groups;
}

function summarize(name: string, copies: Copy[]): PlacedIndex {
  const primaries = copies.filter((copy) => copy.prirep === "p");
  const counts = primaries.map((copy) => Number(copy.docs ?? Number.NaN));
  const docs = counts.reduce((sum, count) => sum + count, 0);
  return {
    name,
    places: grouped(copies, (copy) => (copy.state === "UNASSIGNED" ? "" : (copy.id ?? ""))),
    health: copies.every(isActive) ? "green" : primaries.every(isActive) ? "yellow" : "red",
    bytes: bytesOf(copies),
    docs: Number.isNaN(docs) ? undefined : docs,
    skew: docs && counts.length > 1 ? (Math.max(...counts) * counts.length) / docs : undefined,
  };
}

export function placementOf(copies: Copy[]) {
  const indices = [...grouped(copies, (copy) => copy.index)].map((entry) => summarize(...entry));
  return indices.sort((a, b) => byName(a.name, b.name));
}

const GRAVITY = { green: 0, yellow: 1, red: 2 };

/** Ties stay in the order of their names. */
export const ORDERS: Record<string, (a: PlacedIndex, b: PlacedIndex) => number> = {
  health: (a, b) => GRAVITY[b.health] - GRAVITY[a.health],
  name: () => 0,
  size: (a, b) => b.bytes - a.bytes,
  skew: (a, b) => (b.skew ?? 0) - (a.skew ?? 0),
};
