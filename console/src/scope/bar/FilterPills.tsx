import { setParams, useRoute } from "../../shared/route";
import type { Filter } from "../../shared/scope";
import { Icon } from "../../ui/Icon";
import { addFilter, readFilter, removeFilter } from "../filters";

const wordsOf = ({ field, value }: Filter) =>
  value === null ? `${field} exists` : `${field}: ${value === "" ? '""' : value}`;

function Pill({ text, onRemove }: { text: string; onRemove: () => void }) {
  const filter = readFilter(text);
  const words = filter ? wordsOf(filter) : text;
  return (
    <li class={!filter || filter.negated ? "scope-pill bad" : "scope-pill"}>
      <button
        type="button"
        title={`${words}\n${filter?.negated ? "Include" : "Exclude"} these instead`}
        aria-label={`Negate ${words}`}
        aria-pressed={!!filter?.negated}
        disabled={!filter}
        onClick={() => filter && addFilter({ ...filter, negated: !filter.negated })}
      >
        {filter?.negated && <b>NOT </b>}
        <span>{words}</span>
      </button>
      <button type="button" title="Remove" aria-label={`Remove ${words}`} onClick={onRemove}>
        <Icon name="close" />
      </button>
    </li>
  );
}

export function FilterPills() {
  const texts = useRoute().params.getAll("filter");
  if (texts.length === 0) return null;
  return (
    <ul class="scope-pills" aria-label="Filters">
      {texts.map((text, at) => (
        // By place, so that a pill keeps the focus when it is negated.
        <Pill key={at} text={text} onRemove={() => removeFilter(at)} />
      ))}
      {texts.length > 1 && (
        <li>
          <button type="button" class="quiet small" onClick={() => setParams({ filter: [] })}>
            Remove all
          </button>
        </li>
      )}
    </ul>
  );
}
