import { useMemo } from "preact/hooks";
import { TimePlot } from "../../scope/TimePlot";
import { setParams, useRoute } from "../../shared/route";
import { Legend } from "./Legend";
import { titleOf } from "./plan";
import type { Drawn } from "./search";

/** The plot with its legend. The series that are hidden are in the URL, as `hide`. */
export function Figure({ drawn, style }: { drawn: Drawn; style: string }) {
  const { plan, times, lines, hasOthers } = drawn;
  const hidden = useRoute().params.getAll("hide");
  const series = useMemo(
    () => lines.filter(({ name }) => !hidden.includes(name)),
    [lines, JSON.stringify(hidden)],
  );
  const toggle = (name: string) =>
    setParams(
      {
        hide: hidden.includes(name) ? hidden.filter((other) => other !== name) : [...hidden, name],
      },
      true,
    );
  const notes = [
    plan.tooFine && `The range is too long to be drawn per ${plan.tooFine.label}.`,
    hasOthers && `Only the ${plan.top} values with the most documents are drawn.`,
    plan.metric.caveat,
  ].filter(Boolean);
  const bars = plan.metric.adds ? "bars" : "grouped";
  return (
    <div class="chart-figure">
      <TimePlot
        label={titleOf(plan)}
        times={times}
        interval={plan.interval}
        range={plan.range}
        series={series}
        kind={style === "lines" ? "lines" : bars}
      />
      <aside>
        <Legend drawn={drawn} hidden={hidden} onToggle={toggle} />
        {notes.length > 0 && <p class="muted">{notes.join(" ")}</p>}
      </aside>
    </div>
  );
}
