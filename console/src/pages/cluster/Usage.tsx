import { formatBytes } from "../../shared/format";
import { Meter } from "../../ui/Meter";
import type { Breaker } from "./replies";

export const toneOf = (share: number, warn = 0.75, bad = 0.9) =>
  share >= bad ? "bad" : share >= warn ? "warn" : undefined;

interface Props {
  label: string;
  used: number;
  limit: number;
  tone?: "warn" | "bad";
}

export function Usage({ label, used, limit, tone }: Props) {
  return (
    <div class="cluster-usage">
      {formatBytes(used)} <span class="muted">of {formatBytes(limit)}</span>
      <Meter label={label} share={limit ? used / limit : 0} tone={tone} />
    </div>
  );
}

export function BreakerUsage({ label, breaker }: { label: string; breaker: Breaker }) {
  const { estimated_size_in_bytes: used, limit_size_in_bytes: limit } = breaker;
  return <Usage label={label} used={used} limit={limit} tone={toneOf(used / limit)} />;
}
