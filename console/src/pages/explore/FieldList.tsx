import { useState } from "preact/hooks";
import { formatCount, formatNumber } from "../../shared/format";
import type { Field, Scope } from "../../shared/scope";
import { Icon } from "../../ui/Icon";
import { ColumnButton } from "./FieldButtons";
import type { Hit } from "./hit";
import { TopValues } from "./TopValues";
import type { View } from "./view";

const MOST_LISTED = 200;

export function FieldList(props: { scope: Scope; view: View; firstRows: Hit[] }) {
  const { view } = props;
  const [sought, setSought] = useState("");
  const [opened, setOpened] = useState<string>();
  const [isUnfolded, setUnfolded] = useState(false);
  const part = sought.trim().toLowerCase();
  const found = view.fields.listed.filter(({ name }) => name.toLowerCase().includes(part));
  const isColumn = ({ name }: Field) => view.columns.includes(name);
  const ordered = [...found.filter(isColumn), ...found.filter((field) => !isColumn(field))];
  return (
    <aside class="card explore-fields" aria-label="Fields">
      <button
        type="button"
        class="quiet explore-unfold"
        aria-expanded={isUnfolded}
        onClick={() => setUnfolded(!isUnfolded)}
      >
        <Icon name={isUnfolded ? "down" : "right"} />
        {formatCount(view.fields.listed.length, "field")}
      </button>
      <input
        type="search"
        placeholder="Find a field"
        aria-label="Find a field"
        value={sought}
        onInput={(event) => setSought(event.currentTarget.value)}
      />
      <ul>
        {ordered.slice(0, MOST_LISTED).map((field) => (
          <li key={field.name} class={isColumn(field) ? "explore-chosen" : undefined}>
            <div class="explore-field">
              <button
                type="button"
                title={field.name}
                aria-label={`Top values of ${field.name}`}
                aria-expanded={field.name === opened}
                onClick={() => setOpened(field.name === opened ? undefined : field.name)}
              >
                <span>{field.name}</span>
                <small>{field.type}</small>
              </button>
              <ColumnButton view={view} name={field.name} />
            </div>
            {field.name === opened && <TopValues name={field.name} {...props} />}
          </li>
        ))}
        {found.length === 0 && <li class="muted padded">No field has such a name.</li>}
        {found.length > MOST_LISTED && (
          <li class="muted padded">
            {formatNumber(found.length - MOST_LISTED)} more. Type part of a name to find one.
          </li>
        )}
      </ul>
    </aside>
  );
}
