import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import "uplot/dist/uPlot.min.css";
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
  series: Series[];
  kind?: PlotKind;
  /** In pixels. Without it, the plot fills a flex column. */
  height?: number;
}

/** Dragging across it sets the scope's range. */
export function TimePlot({ label, times, interval, series, kind = "bars", height }: Props) {
  const target = useRef<HTMLDivElement>(null);
  const theme = useTheme();
  const [area, setArea] = useState<Record<string, string>>();
  const drawing = useMemo(() => {
    const ends = times.slice(-1).map((last) => bucketEnd(last, interval));
    return { edges: [...times, ...ends], series, kind };
  }, [times, interval, series, kind]);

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
