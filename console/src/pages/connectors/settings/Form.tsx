import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { useAction } from "../../../shared/load";
import { Problem } from "../../../ui/Problem";
import "./settings.css";

interface Props {
  title: string;
  /** The words on its button. */
  action: string;
  /** What to say if `save` fails. */
  failure: string;
  /** Whether there is anything to save. */
  isEdited: boolean;
  save: () => Promise<unknown>;
  children: ComponentChildren;
}

export function Form({ title, action, failure, isEdited, save, children }: Props) {
  const saving = useAction();
  const [wasSaved, setSaved] = useState(false);
  async function submit(event: SubmitEvent) {
    event.preventDefault();
    setSaved(await saving.run(save));
  }
  return (
    <form class="card connectors-form" onSubmit={submit}>
      <header>
        <h2>{title}</h2>
      </header>
      <div class="stack padded">
        {children}
        {saving.error && (
          <Problem error={saving.error} title={failure} advice="Correct that, and try again." />
        )}
        <div class="row">
          <button type="submit" class="primary" disabled={saving.busy || !isEdited}>
            {action}
          </button>
          <span role="status">
            {wasSaved && !isEdited && <span class="badge good">Saved</span>}
          </span>
        </div>
      </div>
    </form>
  );
}
