import { useLayoutEffect, useState } from "preact/hooks";
import { setParams, useRoute } from "../shared/route";
import { Icon } from "../ui/Icon";
import "./bar/bar.css";
import { FilterPills } from "./bar/FilterPills";
import { IndexPicker } from "./bar/IndexPicker";
import { QueryBar } from "./bar/QueryBar";
import { TimePicker } from "./bar/TimePicker";
import type { ScopeState } from "./useScope";

interface Props {
  state: ScopeState;
  /** Whether the page's own results are loading. */
  busy?: boolean;
}

/** It leaves `state.error` for the page to show. */
export function ScopeBar({ state, busy }: Props) {
  const applied = useRoute().params.get("q") ?? "";
  const [draft, setDraft] = useState(applied);
  useLayoutEffect(() => setDraft(applied), [applied]);
  const isEdited = draft.trim() !== applied.trim();
  const run = () => (isEdited ? setParams({ q: draft.trim() }) : state.refresh());
  return (
    <search class="scope-bar">
      <IndexPicker index={state.index} />
      <QueryBar state={state} text={draft} onInput={setDraft} onEnter={run} />
      <TimePicker state={state} />
      <button
        type="button"
        class={isEdited ? "scope-run primary" : "scope-run"}
        aria-label={isEdited ? "Search" : "Refresh"}
        aria-busy={busy || state.loading}
        onClick={run}
      >
        <Icon name={isEdited ? "search" : "sync"} />
        <span>{isEdited ? "Search" : "Refresh"}</span>
      </button>
      <FilterPills />
    </search>
  );
}
