import { formatCount } from "../shared/format";
import { Problem } from "../ui/Problem";

type Failures = { reason?: { reason?: string } }[];

/** The members of a search's reply that tell of what it left out. */
export interface Coverage {
  timed_out?: boolean;
  _shards?: { failed: number; failures?: Failures };
  _clusters?: { details?: Record<string, { status: string; failures?: Failures }> };
}

export function gapsOf({ timed_out, _shards, _clusters }: Coverage): string[] {
  const because = (what: string, failures?: Failures) =>
    [what, failures?.[0]?.reason?.reason].filter(Boolean).join(": ");
  const gaps = Object.entries(_clusters?.details ?? {})
    .filter(([, { status }]) => status === "skipped" || status === "failed")
    .map(([name, { failures }]) => because(`The cluster ${name} is left out`, failures));
  if (_shards?.failed) {
    gaps.push(because(`${formatCount(_shards.failed, "shard")} failed`, _shards.failures));
  }
  if (timed_out) gaps.push("The search ran out of time");
  return gaps;
}

/** Shows nothing for a complete reply. */
export function Incomplete({ reply }: { reply: Coverage }) {
  const gaps = gapsOf(reply);
  if (gaps.length === 0) return null;
  return (
    <Problem
      error={new Error(gaps.join(". "))}
      title="These results are incomplete"
      advice="Look at the Cluster page, or choose fewer indices."
    />
  );
}
