import { useLayoutEffect } from "preact/hooks";
import { formatNumber } from "../../shared/format";
import { Icon } from "../../ui/Icon";

interface Props {
  /** What is paged, in the plural. */
  of: string;
  from: number;
  size: number;
  count: number;
  move: (from: number) => void;
}

export function Pager({ of, from, size, count, move }: Props) {
  const last = Math.max(0, Math.ceil(count / size) - 1) * size;
  // The list may shrink under the page that is shown.
  useLayoutEffect(() => {
    if (from > last) move(last);
  });
  if (count <= size) return null;
  const step = (label: string, icon: "left" | "right", to: number) => (
    <button
      type="button"
      class="quiet small"
      aria-label={`${label} ${of}`}
      disabled={to < 0 || to > last}
      onClick={() => move(to)}
    >
      <Icon name={icon} />
    </button>
  );
  return (
    <span class="row">
      <span class="muted number">
        {formatNumber(from + 1)}–{formatNumber(Math.min(from + size, count))} of{" "}
        {formatNumber(count)}
      </span>
      {step("Previous", "left", from - size)}
      {step("Next", "right", from + size)}
    </span>
  );
}
