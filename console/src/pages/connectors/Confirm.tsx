import type { ComponentChildren } from "preact";
import { useAction } from "../../shared/load";
import { Dialog } from "../../ui/Dialog";
import { Problem } from "../../ui/Problem";

interface Props {
  question: string;
  /** The words on the button that does it. */
  answer: string;
  act: () => Promise<unknown>;
  onClose: () => void;
  children: ComponentChildren;
}

/** Asks before something that cannot be undone. The focus starts on the harmless answer. */
export function Confirm({ question, answer, act, onClose, children }: Props) {
  const action = useAction();
  return (
    <Dialog label={question} class="connectors-dialog" onClose={onClose}>
      {(close) => (
        <div class="stack">
          <h2>{question}</h2>
          {children}
          {action.error && <Problem error={action.error} title="That did not work" />}
          <div class="row">
            <button type="button" onClick={close}>
              No, go back
            </button>
            <button
              type="button"
              class="danger"
              disabled={action.busy}
              onClick={async () => (await action.run(act)) && close()}
            >
              {answer}
            </button>
          </div>
        </div>
      )}
    </Dialog>
  );
}
