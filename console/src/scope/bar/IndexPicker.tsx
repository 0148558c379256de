import { useEffect, useState } from "preact/hooks";
import { get } from "../../shared/api";
import { asError } from "../../shared/load";
import { currentRoute, go, link } from "../../shared/route";
import { loadSources, rememberIndex, type Source } from "../sources";
import { type Choice, Combobox } from "./Combobox";

/** The sources, after a pattern for each first word that several of them share. */
function choicesOf(sources: Source[]): Choice[] {
  const counts = new Map<string, number>();
  for (const { name } of sources) {
    const stem = /^(.*:)?[^-_.]+[-_.]/.exec(name)?.[0];
    if (stem) counts.set(stem, (counts.get(stem) ?? 0) + 1);
  }
  return [
    ...[...counts]
      .filter(([, count]) => count > 1)
      .map(([stem, count]) => ({ text: `${stem}*`, note: `pattern of ${count}` })),
    ...sources.map(({ name, kind }) => ({ text: name, note: kind })),
  ];
}

/** Each cluster is asked by itself, so that a slow one holds up no other. */
function useChoices(isWanted: boolean) {
  const [byCluster, setByCluster] = useState(new Map<string, Choice[]>([["", []]]));
  const [error, setError] = useState<Error>();
  useEffect(() => {
    if (!isWanted) return;
    const run = new AbortController();
    const { signal } = run;
    const show = (cluster: string, choices: Choice[]) =>
      signal.aborted || setByCluster((known) => new Map(known).set(cluster, choices));
    function listRemote(name: string, isDown?: boolean) {
      const whole = (note: string) => ({ text: `${name}:*`, note });
      show(name, [whole(isDown ? "remote, down" : "remote")]);
      if (isDown) return;
      loadSources(`${name}:*`, signal).then(
        (sources) => show(name, [whole("remote"), ...choicesOf(sources)]),
        () => show(name, [whole("remote, not listed")]),
      );
    }
    setError(undefined);
    loadSources("*", signal).then(
      (sources) => show("", choicesOf(sources)),
      (thrown) => signal.aborted || setError(asError(thrown)),
    );
    get<Record<string, { link?: { down: boolean } }>>("/_remote/info", { signal }).then(
      (remotes) => {
        for (const [name, remote] of Object.entries(remotes)) listRemote(name, remote.link?.down);
      },
      // A user who may not list the remotes can still type one's name.
      () => undefined,
    );
    return () => run.abort();
  }, [isWanted]);
  return { choices: [...byCluster.values()].flat(), error };
}

/** The search and its range stay. What names the old index's fields, such as columns, goes. */
function chooseIndex(index: string) {
  const { page, params } = currentRoute();
  const kept = ["q", "from", "to", "filter"].map((name) => [name, params.getAll(name)]);
  rememberIndex(index);
  go(link(page, { index, ...Object.fromEntries(kept) }));
}

export function IndexPicker({ index }: { index: string }) {
  const [draft, setDraft] = useState<string>();
  const [isFocused, setFocused] = useState(false);
  const { choices, error } = useChoices(isFocused);
  const earlier = (draft ?? "").split(",");
  const parts = (earlier.pop() ?? "").trim().toLowerCase().split("*");

  function choose(names: string[]) {
    const expression = names
      .map((name) => name.trim())
      .filter(Boolean)
      .join();
    setDraft(undefined);
    if (expression) chooseIndex(expression);
  }
  return (
    <Combobox
      name="index"
      label="Indices"
      icon="database"
      placeholder="Index or pattern"
      value={draft ?? index}
      choices={choices.filter(({ text }) =>
        parts.every((part) => text.toLowerCase().includes(part)),
      )}
      hint={error?.message ?? "Or type names and patterns, with commas, and press Enter."}
      onFocus={(input) => {
        setFocused(true);
        if (draft === undefined) input.select();
      }}
      onInput={(input) => setDraft(input.value)}
      onPick={({ text }) => choose([...earlier, text])}
      onEnter={() => choose((draft ?? index).split(","))}
      onBlur={() => {
        setFocused(false);
        setDraft(undefined);
      }}
    />
  );
}
