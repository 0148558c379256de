import { useState } from "preact/hooks";
import { formatNumber } from "../../shared/format";
import type { Range } from "../../shared/scope";
import { formatRange, setRange } from "../range";
import { colourOf, type Drawing, type Series } from "./drawing";

interface Props {
  label: string;
  drawing: Drawing;
  /** Where the plot lies within its axes. */
  area: Record<string, string>;
}

/** A shorter drag, in pixels, is a click or a tap. */
const LEAST_DRAG = 6;

export function formatValue(value?: number | null): string {
  if (typeof value !== "number") return "–";
  return Math.abs(value) < 1 ? String(Number(value.toPrecision(3))) : formatNumber(value);
}

export function Swatch({ series, place }: { series: Series; place: number }) {
  return <i class="plot-swatch" style={{ background: `var(${colourOf(series, place)})` }} />;
}

/** Lies over a plot, to read its buckets and zoom by mouse, touch or keyboard. */
export function Pointer({ label, drawing: { edges, series }, area }: Props) {
  // Both are shares of the width.
  const [pointed, setPointed] = useState<number>();
  const [grabbed, setGrabbed] = useState<number>();
  const [start = 0] = edges;
  const length = (edges.at(-1) ?? 0) - start;
  const last = edges.length - 2;
  const timeAt = (share: number) => start + share * length;
  const shareOf = (time: number) => (time - start) / length;
  const bucket = (at: number): Range => ({ from: edges[at] ?? 0, to: edges[at + 1] ?? 0 });
  const between = (one: number, other: number): Range => ({
    from: timeAt(Math.min(one, other)),
    to: timeAt(Math.max(one, other)),
  });
  const at =
    pointed === undefined
      ? -1
      : Math.min(
          last,
          edges.findLastIndex((edge) => edge <= timeAt(pointed)),
        );
  const dragged =
    grabbed !== undefined &&
    pointed !== undefined &&
    grabbed !== pointed &&
    between(grabbed, pointed);
  const marked = dragged || (at >= 0 && bucket(at));

  function place(event: PointerEvent) {
    const { left, width } = (event.currentTarget as HTMLElement).getBoundingClientRect();
    return { share: Math.min(Math.max((event.clientX - left) / width, 0), 1), width };
  }
  function clear() {
    setGrabbed(undefined);
    setPointed(undefined);
  }
  function grab(event: PointerEvent) {
    if (event.button !== 0) return;
    (event.currentTarget as HTMLElement).setPointerCapture(event.pointerId);
    setGrabbed(place(event).share);
    setPointed(place(event).share);
  }
  function release(event: PointerEvent) {
    const { share, width } = place(event);
    setGrabbed(undefined);
    if (grabbed === undefined || Math.abs(share - grabbed) * width < LEAST_DRAG) return;
    clear();
    setRange(between(grabbed, share));
  }
  function onKeyDown(event: KeyboardEvent) {
    const next = { ArrowLeft: at < 0 ? last : at - 1, ArrowRight: at + 1, Home: 0, End: last }[
      event.key
    ];
    if (next !== undefined) {
      const { from, to } = bucket(Math.min(Math.max(next, 0), last));
      setPointed(shareOf((from + to) / 2));
      event.preventDefault();
    } else if (event.key === "Enter" && at >= 0) {
      clear();
      setRange(bucket(at));
    } else if (event.key === "Escape") {
      clear();
    }
  }

  const percent = (share: number) => `${100 * share}%`;
  const reading = (at: number) =>
    series.map(({ name, values }) => `${name}: ${formatValue(values[at])}`);
  return (
    <div
      class="plot-pointer"
      style={area}
      role="slider"
      tabIndex={0}
      aria-label={`${label}. Arrows read a bucket, and Enter zooms into it.`}
      aria-valuemin={0}
      aria-valuemax={last}
      aria-valuenow={Math.max(at, 0)}
      aria-valuetext={[formatRange(bucket(Math.max(at, 0))), ...reading(Math.max(at, 0))].join(
        ", ",
      )}
      onPointerDown={grab}
      onPointerMove={(event) => setPointed(place(event).share)}
      onPointerUp={release}
      onPointerCancel={clear}
      onPointerLeave={(event) => event.pointerType === "touch" || clear()}
      onBlur={clear}
      onKeyDown={onKeyDown}
    >
      {marked && pointed !== undefined && (
        <>
          <div
            class={dragged ? "plot-band dragged" : "plot-band"}
            style={{ left: percent(shareOf(marked.from)), right: percent(1 - shareOf(marked.to)) }}
          />
          <div
            class="plot-readout"
            style={{ "--at": percent(pointed) }}
            data-side={pointed < 0.5 ? "right" : "left"}
          >
            <strong>{formatRange(marked)}</strong>
            {!dragged &&
              series.map((one, place) => (
                <p key={place}>
                  <Swatch series={one} place={place} />
                  <span>{one.name}</span>
                  <b>{formatValue(one.values[at])}</b>
                </p>
              ))}
          </div>
        </>
      )}
    </div>
  );
}
