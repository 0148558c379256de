// A reply's `profile` as a tree of steps. Any member may have been left out by `filter_path`.
import { formatCount } from "../../../shared/format";

export interface Step {
  title: string;
  detail?: string;
  nanos?: number;
  facts?: string[];
  skips?: { unit: string; skipped: number; total: number }[];
  children: Step[];
}

interface Query {
  type?: string;
  description?: string;
  time_in_nanos?: number;
  breakdown?: Record<string, number>;
}

interface Search {
  query?: Query[];
  strategy?: Record<string, string | number>;
}

interface Shard {
  index?: string;
  cluster?: string;
  shard_id?: number;
  node_id?: string;
  time_in_nanos?: number;
  searches?: Search[];
}

interface Profiled {
  profile?: { shards?: Shard[] };
  response?: Profiled;
  responses?: Profiled[];
}

const PHASES: Record<string, string> = { create_weight: "Preparing", match: "Matching" };

function searchSteps({ query = [], strategy = {} }: Search): Step[] {
  const count = (name: string) => Number(strategy[name] ?? 0);
  const facts = ["ranking", "counting", "aggregating"]
    .filter((name) => (strategy[name] ?? "none") !== "none")
    .map((name) => `${name}: ${String(strategy[name]).replaceAll("_", " ")}`);
  if ("documents_collected" in strategy) {
    facts.push(`${formatCount(count("documents_collected"), "match", "matches")} collected`);
  }
  if (count("threads")) facts.push(formatCount(count("threads"), "thread"));
  const skips = ["segments", "blocks", "documents"]
    .filter((unit) => `${unit}_skipped` in strategy)
    .map((unit) => ({ unit, skipped: count(`${unit}_skipped`), total: count(unit) }));
  if ("series_visited" in strategy) {
    const total = count("series");
    skips.push({ unit: "series", skipped: total - count("series_visited"), total });
  }
  return query.map(({ type, description, time_in_nanos, breakdown = {} }) => ({
    title: String(type ?? "Query"),
    detail: String(description ?? ""),
    nanos: time_in_nanos,
    facts,
    skips: skips.filter(({ total }) => total > 0),
    children: Object.entries(breakdown).map(([phase, nanos]) => ({
      title: String(PHASES[phase] ?? phase),
      nanos,
      children: [],
    })),
  }));
}

function shardStep(shard: Shard): Step {
  const remote = shard.cluster && shard.cluster !== "(local)" ? `${shard.cluster}:` : "";
  return {
    title: `${remote}${shard.index ?? ""} shard ${shard.shard_id ?? ""}`,
    detail: shard.node_id && `node ${shard.node_id}`,
    nanos: shard.time_in_nanos,
    children: (shard.searches ?? []).flatMap(searchSteps),
  };
}

/** The slowest shard comes first. */
export function stepsOf(reply: Profiled): Step[] {
  if (reply.response) return stepsOf(reply.response);
  if (reply.responses) {
    return reply.responses
      .map((response, at) => ({ title: `Search ${at + 1}`, children: stepsOf(response) }))
      .filter(({ children }) => children.length);
  }
  const shards = (reply.profile?.shards ?? []).map(shardStep);
  return shards.sort((one, other) => (other.nanos ?? 0) - (one.nanos ?? 0));
}
