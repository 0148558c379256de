import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import "uplot/dist/uPlot.min.css";
import type { Range } from "../shared/scope";
import { useTheme } from "../shared/theme";
import { bucketEnd, type Interval } from "./histogram";
import { draw, type PlotKind, type Series } from "./plot/drawing";
import { Pointer } from "./plot/Pointer";
import "./plot/plot.css";

interface Props {
  /** What it shows, for those who cannot see it. */
  label: string;
  /** The start of each bucket. It is drawn anew when this or `series` is another array. */
  times: number[];
  interval: Interval;
  /** That of the search. The first and last buckets are cut to it, as their figures are. */
  range?: Range;
  series: Series[];
  kind?: PlotKind;
  /** In pixels. Without it, the plot fills a flex column. */
  height?: number;
}

/** Dragging across it sets the scope's range. */
export function TimePlot({ label, times, interval, range, series, kind = "bars", height }: Props) {
  const target = useRef<HTMLDivElement>(null);
  const theme = useTheme();
  const [area, setArea] = useState<Record<string, string>>();
  const drawing = useMemo(() => {
    const ends = times.slice(-1).map((last) => bucketEnd(last, interval));
    const { from = -Infinity, to = Infinity } = range ?? {};
    const edges = [...times, ...ends].map((edge) => Math.min(Math.max(edge, from), to));
    return { edges, series, kind };
  }, [times, interval, range, series, kind]);

  useLayoutEffect(() => {
    const element = target.current;
    if (!element || drawing.edges.length === 0) return;
    const plot = draw(drawing, element, ({ over: { style } }) =>
      setArea({ left: style.left, top: style.top, width: style.width, height: style.height }),
    );
    const sizes = new ResizeObserver(() => {
      const { clientWidth: width, clientHeight: height } = element;
      if (width !== plot.width || height !== plot.height) plot.setSize({ width, height });
    });
    sizes.observe(element);
    return () => {
      sizes.disconnect();
      plot.destroy();
    };
  }, [drawing, theme]);

  return (
    <div class="plot" style={height ? { height: `${height}px`, flex: "none" } : undefined}>
      <div class="plot-canvas" ref={target} />
      {area && times.length > 0 && <Pointer label={label} drawing={drawing} area={area} />}
    </div>
  );
}
