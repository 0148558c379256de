import { Fragment } from "preact";
import { useMemo, useState } from "preact/hooks";
import { formatTime } from "../../shared/format";
import { Icon } from "../../ui/Icon";
import { Document } from "./Document";
import { columnValues, flatten, type Hit, textOf, type Value, type Values } from "./hit";
import { Marked } from "./Marked";
import { type Marks, marksOf } from "./marks";
import type { View } from "./view";

const CELL_CHARACTERS = 300;
const CELL_VALUES = 10;
const SUMMARY_CHARACTERS = 400;

function Cell({ name, values, marks }: { name: string; values: Value[]; marks: Marks }) {
  return (
    <>
      {values.slice(0, CELL_VALUES).map((value, at) => (
        <Fragment key={at}>
          {at > 0 && ", "}
          <Marked pieces={marks(name, textOf(value))} most={CELL_CHARACTERS} />
        </Fragment>
      ))}
      {values.length > CELL_VALUES && ", …"}
    </>
  );
}

/** As many fields as fit: those that matched, then the message, then the rest. */
function Summary({ source, marks, view }: { source: Values; marks: Marks; view: View }) {
  const matches = (name: string, values: Value[]) =>
    values.slice(0, CELL_VALUES).some((value) => marks(name, textOf(value)).length > 1);
  const ranked: [string, Value[]][][] = [[], [], []];
  for (const field of source) {
    if (field[0] === view.timeField) continue;
    ranked[matches(...field) ? 0 : field[0] === "message" ? 1 : 2]?.push(field);
  }
  const shown = [];
  let room = SUMMARY_CHARACTERS;
  for (const [name, values] of ranked.flat()) {
    if (room <= 0) break;
    room -= name.length + Math.min(textOf(values[0] ?? "").length, CELL_CHARACTERS) + 2;
    shown.push(
      <span key={name} class="explore-pair">
        <b>{name.slice(0, CELL_CHARACTERS)}</b> <Cell
          name={name}
          values={values}
          marks={marks}
        />{" "}
      </span>,
    );
  }
  return <>{shown}</>;
}

function timeOf(hit: Hit, field: string): string {
  const text = hit.fields?.[field]?.[0];
  if (typeof text !== "string") return "";
  return Number.isNaN(Date.parse(text)) ? text : formatTime(Date.parse(text), true);
}

export function Row({ hit, view }: { hit: Hit; view: View }) {
  const [isOpen, setOpen] = useState(false);
  const parts = useMemo(() => ({ source: flatten(hit._source), marks: marksOf(hit) }), [hit]);
  const { columns, timeField } = view;
  return (
    <>
      <tr class="explore-row">
        <td>
          <button
            type="button"
            class="quiet small"
            aria-label="Show the document"
            aria-expanded={isOpen}
            onClick={() => setOpen(!isOpen)}
          >
            <Icon name={isOpen ? "down" : "right"} />
          </button>
        </td>
        {timeField && <td class="explore-time">{timeOf(hit, timeField)}</td>}
        {columns.map((name) => (
          <td key={name} class="explore-cell">
            <div>
              <Cell
                name={name}
                values={columnValues(hit, parts.source, name)}
                marks={parts.marks}
              />
            </div>
          </td>
        ))}
        {columns.length === 0 && (
          <td class="explore-cell">
            <div>
              <Summary {...parts} view={view} />
            </div>
          </td>
        )}
      </tr>
      {isOpen && (
        <tr class="explore-opened">
          <td colSpan={(timeField ? 2 : 1) + (columns.length || 1)}>
            <Document hit={hit} {...parts} view={view} />
          </td>
        </tr>
      )}
    </>
  );
}
