import { INTERVALS } from "../../scope/histogram";
import { setParams } from "../../shared/route";
import type { Field, Range } from "../../shared/scope";
import { isSplittable, METRICS, type Settings, suits, TOPS } from "./plan";

type Option = [value: string, label: string];

interface Props {
  settings: Settings;
  fields: Field[];
  span?: Range;
}

export function Controls({ settings, fields, span }: Props) {
  const takes = (metric: string) => METRICS.find(({ name }) => name === metric)?.takes;
  const namesOf = (fits: (field: Field) => boolean) =>
    fields.filter(fits).map(({ name }): Option => [name, name]);
  const fits = takes(settings.metric);

  function change(name: keyof Settings, value: string) {
    // The field stays if the new metric can be taken of it.
    const stays =
      name !== "metric" ||
      fields.some((field) => field.name === settings.field && takes(value)?.(field));
    setParams({ field: stays ? settings.field : undefined, [name]: value });
  }
  function select(name: keyof Settings, label: string, options: Option[]) {
    const value = settings[name];
    const isListed = options.some(([listed]) => listed === value);
    return (
      <label class={`field chart-${name}`} key={name}>
        <span>{label}</span>
        <select
          name={name}
          value={value}
          onChange={(event) => change(name, event.currentTarget.value)}
        >
          {!isListed && <option value={value}>{value}</option>}
          {options.map(([value, label]) => (
            <option key={value} value={value}>
              {label}
            </option>
          ))}
        </select>
      </label>
    );
  }
  const intervals = INTERVALS.filter(
    (one) => one.name === settings.interval || (span && suits(one, span)),
  );
  return (
    <div class="chart-controls">
      {select(
        "metric",
        "Metric",
        METRICS.map(({ name, label }) => [name, label]),
      )}
      {settings.metric === "percentiles" && (
        <label class="field chart-percent">
          <span>Percent</span>
          <input
            key={settings.percent}
            name="percent"
            type="number"
            min={0}
            max={100}
            step="any"
            defaultValue={settings.percent}
            onChange={(event) => change("percent", event.currentTarget.value)}
          />
        </label>
      )}
      {fits && select("field", "Of", namesOf(fits))}
      {select("split", "Split by", [["", "Nothing"], ...namesOf(isSplittable)])}
      {settings.split &&
        select(
          "top",
          "Top",
          TOPS.map((top) => [top, top]),
        )}
      {select("interval", "Per", [
        ["", "Automatic"],
        ...intervals.map(({ name, label }): Option => [name, label]),
      ])}
      {select("style", "As", [
        ["bars", "Bars"],
        ["lines", "Lines"],
      ])}
    </div>
  );
}
