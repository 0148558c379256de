// A TimePlot's options for uPlot.
import uPlot from "uplot";
import { formatCompact, formatNumber } from "../../shared/format";
import { UNITS } from "../range";

export interface Series {
  name: string;
  /** One for each bucket. */
  values: (number | null)[];
  /** Which --series-N it is drawn in; its place by default. */
  colour?: number;
}

/** Bars of several series are stacked; grouped ones stand side by side. */
export type PlotKind = "bars" | "grouped" | "lines";

export interface Drawing {
  /** The start of each bucket, and the end of the last. */
  edges: number[];
  series: Series[];
  kind: PlotKind;
}

export const colourOf = (series: Series, place: number) =>
  `--series-${(series.colour ?? place) % 8}`;

// For each least step between ticks: the label, and the labels at a new year and a new day.
const TICKS = [
  [365 * UNITS.d, "{YYYY}"],
  [28 * UNITS.d, "{MMM}", "\n{YYYY}"],
  [UNITS.d, "{MMM} {D}", "\n{YYYY}"],
  [UNITS.m, "{HH}:{mm}", "\n{MMM} {D}, {YYYY}", "\n{MMM} {D}"],
  [UNITS.s, "{HH}:{mm}:{ss}", "\n{MMM} {D}, {YYYY}", "\n{MMM} {D}"],
  [1, "{HH}:{mm}:{ss}.{fff}", "\n{MMM} {D}, {YYYY}", "\n{MMM} {D}"],
].map(([step = 1, label = null, year = null, day = null]) => [
  step,
  label,
  year,
  null,
  day,
  null,
  null,
  null,
  1,
]);

const WHOLE_STEPS = Array.from({ length: 32 }, (_, power) =>
  [1, 2, 5].map((digit) => digit * 10 ** power),
).flat();

/** Where each bar ends. Negative values are stacked downwards. */
function stackedTops(series: Series[]): Series["values"][] {
  const above: number[] = [];
  const below: number[] = [];
  return series.map(({ values }) =>
    values.map((value, at) => {
      if (value === null) return null;
      const stack = value < 0 ? below : above;
      stack[at] = (stack[at] ?? 0) + value;
      return stack[at];
    }),
  );
}

/** uPlot's own bars have one width, and months or days of changing length do not. */
function bars({ edges, series, kind }: Drawing): uPlot.Series.PathBuilder {
  return (plot, number) => {
    const fill = new Path2D();
    const x = (at: number) => Math.round(plot.valToPos(edges[at] ?? 0, "x", true));
    const y = (value: number) => Math.round(plot.valToPos(value, "y", true));
    const [place, places] = kind === "grouped" ? [number - 1, series.length] : [0, 1];
    series[number - 1]?.values.forEach((value, at) => {
      if (!value) return;
      const top = plot.data[number]?.[at] ?? 0;
      const room = x(at + 1) - x(at);
      const gap = room < 4 ? 0 : Math.max(1, Math.round(room / 10));
      const width = Math.max(room - gap, 1) / places;
      // A lone document must not vanish beside a million.
      const height = y(top) - y(top - value) || (top === value ? -Math.sign(value) : 0);
      fill.rect(x(at) + Math.floor(gap / 2) + place * width, y(top - value), width, height);
    });
    return { fill };
  };
}

function labelsOf(ticks: number[]): string[] {
  const short = ticks.map(formatCompact);
  const step = (ticks[1] ?? 1) - (ticks[0] ?? 0);
  if (step < 0.01) return ticks.map(String);
  const isExact = ticks.every((tick) =>
    Math.abs(tick) < 1000 ? step % 1 === 0 : Number(tick.toPrecision(2)) === tick,
  );
  return isExact ? short : ticks.map(formatNumber);
}

/** Points of a line that have no neighbour to be joined to. */
const loneValues = (values: Series["values"]) =>
  values.flatMap((value, at) =>
    value !== null && (values[at - 1] ?? values[at + 1] ?? null) === null ? [at] : [],
  );

export function draw(drawing: Drawing, target: HTMLElement, onDraw: (plot: uPlot) => void): uPlot {
  const { edges, series, kind } = drawing;
  const style = getComputedStyle(target);
  const colour = (name: string) => style.getPropertyValue(name);
  const axis = { stroke: colour("--muted"), font: `11px ${style.fontFamily}`, gap: 4 };
  const line = { stroke: colour("--line"), width: 1 };
  const isWhole = series.every(({ values }) =>
    values.every((value) => Number.isInteger(value ?? 0)),
  );
  const options: uPlot.Options = {
    width: target.clientWidth,
    height: target.clientHeight,
    ms: 1,
    padding: [10, 20, 0, 0],
    legend: { show: false },
    cursor: { show: false },
    select: { show: false, left: 0, top: 0, width: 0, height: 0 },
    hooks: { draw: [onDraw] },
    scales: {
      x: { range: () => [edges[0] ?? 0, edges.at(-1) ?? 1] },
      y: {
        range: (_, least, most) =>
          least || most ? [Math.min(least, 0) * 1.05, Math.max(most, 0) * 1.05] : [0, 1],
      },
    },
    axes: [
      {
        ...axis,
        size: 38,
        space: 90,
        lineGap: 1.25,
        values: TICKS,
        grid: { show: false },
        ticks: { ...line, size: 4 },
      },
      {
        ...axis,
        space: target.clientHeight < 200 ? 24 : 48,
        grid: line,
        ticks: { show: false },
        values: (_, ticks) => labelsOf(ticks),
        size: (_, labels) => 16 + 6.5 * Math.max(3, ...(labels ?? []).map(({ length }) => length)),
        ...(isWhole && { incrs: WHOLE_STEPS }),
      },
    ],
    series: [
      {},
      ...series.map((one, place): uPlot.Series => {
        const ink = colour(colourOf(one, place));
        if (kind !== "lines")
          return { fill: ink, width: 0, paths: bars(drawing), points: { show: false } };
        const points = { show: false, fill: ink, size: 5, filter: loneValues(one.values) };
        return { stroke: ink, width: 1.75, points };
      }),
    ],
  };
  const middles = edges.slice(1).map((end, at) => (end + (edges[at] ?? end)) / 2);
  const heights = kind === "bars" ? stackedTops(series) : series.map(({ values }) => values);
  return new uPlot(options, [middles, ...heights], target);
}
