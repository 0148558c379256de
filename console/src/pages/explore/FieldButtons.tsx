import { addFilter } from "../../scope/filters";
import { Icon, type IconName } from "../../ui/Icon";
import { filterValue, textOf, type Value } from "./hit";
import { toggleColumn, type View } from "./view";

export function IconButton(props: { icon: IconName; label: string; onClick: () => void }) {
  const { icon, label, onClick } = props;
  return (
    <button type="button" class="quiet small" title={label} aria-label={label} onClick={onClick}>
      <Icon name={icon} />
    </button>
  );
}

export function FilterButtons({ field, value }: { field: string; value: Value }) {
  const wanted = filterValue(value);
  if (wanted === undefined) return null;
  const what = `${field}: ${textOf(value).slice(0, 100)}`;
  const filter = { field, value: wanted };
  return (
    <>
      <IconButton icon="plus" label={`Only ${what}`} onClick={() => addFilter(filter)} />
      <IconButton
        icon="minus"
        label={`Without ${what}`}
        onClick={() => addFilter({ ...filter, negated: true })}
      />
    </>
  );
}

export function ColumnButton({ view, name }: { view: View; name: string }) {
  if (name === view.timeField) return null;
  const isShown = view.columns.includes(name);
  return (
    <IconButton
      icon={isShown ? "close" : "columns"}
      label={`${isShown ? "Remove" : "Add"} the column ${name}`}
      onClick={() => toggleColumn(view, name)}
    />
  );
}
