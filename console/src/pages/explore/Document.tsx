// An opened row: each value with its buttons, or the JSON.
import { useMemo, useState } from "preact/hooks";
import { formatCount } from "../../shared/format";
import { ColumnButton, FilterButtons } from "./FieldButtons";
import { type Hit, textOf, type Value, type Values } from "./hit";
import { Marked } from "./Marked";
import type { Marks, Pieces } from "./marks";
import type { View } from "./view";

const VALUES_AT_ONCE = 200;
const VALUE_CHARACTERS = 2000;
const MORE_CHARACTERS = 50_000;

interface Props {
  hit: Hit;
  source: Values;
  marks: Marks;
  view: View;
}

function ShowMore({ left, unit, show }: { left: number; unit: string; show: () => void }) {
  if (left <= 0) return null;
  return (
    <button type="button" class="small explore-show-more" onClick={show}>
      Show more <span class="muted">{formatCount(left, unit)} left</span>
    </button>
  );
}

function LongText({ pieces, atFirst }: { pieces: Pieces; atFirst: number }) {
  const [most, setMost] = useState(atFirst);
  const left = pieces.reduce((sum, piece) => sum + piece.length, 0) - most;
  return (
    <>
      <Marked pieces={pieces} most={left > 0 ? most : Infinity} />
      <ShowMore left={left} unit="character" show={() => setMost(most + MORE_CHARACTERS)} />
    </>
  );
}

function FieldTable({ hit, source, marks, view }: Props) {
  const [most, setMost] = useState(VALUES_AT_ONCE);
  const lines = useMemo(() => {
    const all: [string, Value[]][] = [["_index", [hit._index]], ["_id", [hit._id]], ...source];
    return all.flatMap(([name, values]) => values.map((value) => ({ name, value })));
  }, [hit, source]);
  return (
    <>
      <dl class="explore-values">
        {lines.slice(0, most).map(({ name, value }, at) => (
          <div key={at}>
            <dt>{name}</dt>
            <dd class="explore-actions">
              {view.fields.canFilter(name) && <FilterButtons field={name} value={value} />}
            </dd>
            <dd class="explore-actions">
              <ColumnButton view={view} name={name} />
            </dd>
            <dd class="mono">
              <LongText pieces={marks(name, textOf(value))} atFirst={VALUE_CHARACTERS} />
            </dd>
          </div>
        ))}
      </dl>
      <ShowMore
        left={lines.length - most}
        unit="value"
        show={() => setMost(most + VALUES_AT_ONCE)}
      />
    </>
  );
}

function Json({ hit: { _index, _id, _source } }: { hit: Hit }) {
  const text = useMemo(
    () => JSON.stringify({ _index, _id, _source }, null, 2),
    [_index, _id, _source],
  );
  return (
    <pre>
      <LongText pieces={[text]} atFirst={MORE_CHARACTERS} />
    </pre>
  );
}

export function Document(props: Props) {
  const [shown, setShown] = useState("Fields");
  return (
    <div class="explore-document">
      <div class="row">
        {["Fields", "JSON"].map((name) => (
          <button
            key={name}
            type="button"
            class="quiet small"
            aria-pressed={name === shown}
            onClick={() => setShown(name)}
          >
            {name}
          </button>
        ))}
      </div>
      {shown === "JSON" ? <Json hit={props.hit} /> : <FieldTable {...props} />}
    </div>
  );
}
