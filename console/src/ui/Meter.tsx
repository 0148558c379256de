interface Props {
  label: string;
  /** From 0 to 1. Without it, the bar only shows that work is under way. */
  share?: number;
  tone?: "good" | "warn" | "bad";
}

export function Meter({ label, share, tone }: Props) {
  return <progress class={`meter ${tone ?? ""}`} aria-label={label} max={1} value={share} />;
}
