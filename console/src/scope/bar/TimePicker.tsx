import { useEffect, useRef, useState } from "preact/hooks";
import { formatTime, TIME_ZONE } from "../../shared/format";
import { setParams, useRoute } from "../../shared/route";
import type { Range } from "../../shared/scope";
import { Icon } from "../../ui/Icon";
import { isTimeField } from "../fields";
import { ALL_TIME, formatRange, setRange, UNITS, zoomOut } from "../range";
import type { ScopeState } from "../useScope";

const QUICK = new Map([
  ["now-15m", "Last 15 minutes"],
  ["now-1h", "Last hour"],
  ["now-6h", "Last 6 hours"],
  ["now-24h", "Last 24 hours"],
  ["now-7d", "Last 7 days"],
  ["now-30d", "Last 30 days"],
  ["now-365d", "Last year"],
  [ALL_TIME, "All time"],
]);

function AbsoluteRange({ span, onDone }: { span?: Range; onDone: () => void }) {
  const local = (millis: number) => formatTime(millis).replace(" ", "T");
  const [from, setFrom] = useState(local(span?.from ?? Date.now() - UNITS.d));
  const [to, setTo] = useState(local((span?.to ?? Date.now()) + UNITS.s - 1));
  const range = { from: Date.parse(from), to: Date.parse(to) };
  const isBackwards = range.from >= range.to;
  const end = (label: string, value: string, set: (value: string) => void) => (
    <label class="field">
      <span>{label}</span>
      <input
        name={label.toLowerCase()}
        type="datetime-local"
        step={1}
        max="9999-12-30T23:59:59"
        required
        value={value}
        onInput={(event) => set(event.currentTarget.value)}
      />
    </label>
  );
  function submit(event: SubmitEvent) {
    event.preventDefault();
    setRange(range);
    onDone();
  }
  return (
    <form class="stack" onSubmit={submit}>
      {end("From", from, setFrom)}
      {end("To", to, setTo)}
      <div class="row">
        <small class="muted grow" role="status">
          {isBackwards ? "It must end after it starts." : `Times in ${TIME_ZONE}`}
        </small>
        <button type="submit" class="primary" disabled={isBackwards}>
          Apply
        </button>
      </div>
    </form>
  );
}

export function TimePicker({ state }: { state: ScopeState }) {
  const { scope, fields, timeField } = state;
  const { params } = useRoute();
  const [isOpen, setOpen] = useState(false);
  const whole = useRef<HTMLDivElement>(null);
  const opener = useRef<HTMLButtonElement>(null);
  function close() {
    setOpen(false);
    opener.current?.focus();
  }
  useEffect(() => {
    if (!isOpen) return;
    const listening = new AbortController();
    const leave = (event: Event) => whole.current?.contains(event.target as Node) || setOpen(false);
    addEventListener("pointerdown", leave, listening);
    addEventListener("focusin", leave, listening);
    addEventListener("keydown", ({ key }) => key === "Escape" && close(), listening);
    return () => listening.abort();
  }, [isOpen]);

  const range = scope?.range;
  const quick = scope && !range ? ALL_TIME : params.has("to") ? "" : (params.get("from") ?? "");
  const title =
    scope && !timeField
      ? "No time field"
      : (QUICK.get(quick) ?? (range ? formatRange(range) : "Time range"));
  return (
    <div class="scope-time" ref={whole}>
      <button
        type="button"
        ref={opener}
        aria-haspopup="dialog"
        aria-expanded={isOpen}
        disabled={!timeField}
        onClick={() => setOpen(!isOpen)}
      >
        <Icon name="clock" />
        <span>{title}</span>
        <Icon name="down" />
      </button>
      <button
        type="button"
        title="Zoom out"
        aria-label="Zoom out"
        disabled={!range}
        onClick={() => range && zoomOut(range)}
      >
        <Icon name="zoomOut" />
      </button>
      {isOpen && (
        <div class="scope-popup" role="dialog" aria-label="Time range">
          <div class="scope-quick">
            {[...QUICK].map(([from, label]) => (
              <button
                key={from}
                type="button"
                aria-pressed={from === quick}
                onClick={() => {
                  setParams({ from, to: undefined });
                  close();
                }}
              >
                {label}
              </button>
            ))}
          </div>
          <div class="stack padded">
            <label class="field">
              <span>Time field</span>
              <select
                name="time"
                value={timeField ?? params.get("time") ?? ""}
                onChange={(event) => setParams({ time: event.currentTarget.value })}
              >
                {fields.filter(isTimeField).map(({ name }) => (
                  <option key={name} value={name}>
                    {name}
                  </option>
                ))}
              </select>
            </label>
            <AbsoluteRange key={scope?.key} span={scope?.span} onDone={close} />
          </div>
        </div>
      )}
    </div>
  );
}
