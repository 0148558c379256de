import { addFilter } from "../../scope/filters";
import { formatValue, Swatch } from "../../scope/plot/Pointer";
import { formatNumber } from "../../shared/format";
import { Icon } from "../../ui/Icon";
import type { Drawn, Line } from "./search";

interface Props {
  drawn: Drawn;
  hidden: string[];
  onToggle: (name: string) => void;
}

function FilterButton({ line: { name, filter }, negated }: { line: Line; negated: boolean }) {
  const label = `${negated ? "Leave out" : "Only"} ${name}`;
  if (!filter) return null;
  return (
    <button
      type="button"
      class="quiet small"
      title={label}
      aria-label={label}
      onClick={() => addFilter({ ...filter, negated })}
    >
      <Icon name={negated ? "minus" : "plus"} />
    </button>
  );
}

export function Legend({ drawn: { plan, lines }, hidden, onToggle }: Props) {
  const isMeasured = !!plan.metric.takes;
  return (
    <table class="chart-legend" aria-label="Legend">
      <thead>
        <tr>
          <th>{plan.split?.name ?? "Series"}</th>
          {isMeasured && <th class="number">Whole range</th>}
          <th class="number">Documents</th>
          {plan.split && (
            <th>
              <span class="unseen">Filters</span>
            </th>
          )}
        </tr>
      </thead>
      <tbody>
        {lines.map((line) => (
          <tr key={line.colour}>
            <td>
              <button
                type="button"
                class="chart-name"
                title={`${line.name}\nShow or hide`}
                aria-pressed={!hidden.includes(line.name)}
                onClick={() => onToggle(line.name)}
              >
                <Swatch series={line} place={line.colour} />
                <span>{line.name}</span>
              </button>
            </td>
            {isMeasured && <td class="number">{formatValue(line.overall)}</td>}
            <td class="number">{formatNumber(line.documents)}</td>
            {plan.split && (
              <td class="number">
                <FilterButton line={line} negated={false} />
                <FilterButton line={line} negated />
              </td>
            )}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
