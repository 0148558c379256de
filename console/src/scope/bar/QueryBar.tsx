import { useState } from "preact/hooks";
import { useLoad } from "../../shared/load";
import type { ScopeState } from "../useScope";
import { Combobox } from "./Combobox";
import {
  type Completion,
  fieldCompletions,
  hasListedValues,
  valueCompletions,
  type Word,
  wordAt,
} from "./completion";

interface Props {
  state: ScopeState;
  text: string;
  onInput: (text: string) => void;
  onEnter: () => void;
}

const TYPING_PAUSE = 100;

function useCompletions({ scope, fields }: ScopeState, word?: Word): Completion[] {
  const field = fields.find(({ name }) => name === word?.field);
  const key = scope && field && hasListedValues(field) ? JSON.stringify([scope.index, word]) : null;
  const { data } = useLoad(key, async (signal) => {
    await new Promise((resume) => setTimeout(resume, TYPING_PAUSE));
    if (!scope || !field || !word) return undefined;
    return { field, values: await valueCompletions(scope, field.name, word.prefix, signal) };
  });
  if (!word) return [];
  if (word.field === undefined) return fieldCompletions(fields, word.prefix, ":");
  if (word.field === "_exists_") return fieldCompletions(fields, word.prefix, " ");
  if (!data || data.field !== field) return [];
  return data.values.filter(({ text }) => text.startsWith(word.prefix));
}

export function QueryBar({ state, text, onInput, onEnter }: Props) {
  // Absent while the bar is not being typed in.
  const [caret, setCaret] = useState<number>();
  const word = caret === undefined ? undefined : wordAt(text.slice(0, caret));
  const completions = useCompletions(state, word);

  function follow(input: HTMLInputElement) {
    setCaret(input.selectionStart ?? undefined);
    onInput(input.value);
  }
  function complete({ insert }: Completion, input: HTMLInputElement) {
    if (!word || caret === undefined) return;
    input.setRangeText(insert, word.start, caret, "end");
    follow(input);
  }
  return (
    <Combobox
      name="q"
      label="Query"
      icon="search"
      placeholder='Search: words, "a phrase", field:value, field:>100'
      value={text}
      choices={completions}
      staysOpen
      onFocus={follow}
      onInput={follow}
      onPick={complete}
      onEnter={() => {
        setCaret(undefined);
        onEnter();
      }}
      onBlur={() => setCaret(undefined)}
    />
  );
}
