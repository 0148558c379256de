import { Empty } from "../../ui/Empty";
import { Meter } from "../../ui/Meter";
import { Problem } from "../../ui/Problem";
import type { Reply } from "./exchange";
import { ReplyView, TextView } from "./reply/ReplyView";

export const MODIFIER = /Mac|iP/.test(navigator.platform) ? "⌘" : "Ctrl";

export type Outcome =
  | { is: "none" | "cancelled" }
  | { is: "waiting"; run: AbortController }
  | { is: "reply"; reply: Reply }
  | { is: "failure"; title: string; error: Error }
  | { is: "curl"; command: string; isCopied: boolean };

const KEYS = [
  [`${MODIFIER} Enter`, "Send the request at the cursor"],
  ["Ctrl Space", "Complete a path, a parameter or a field"],
  [`${MODIFIER} I`, "Indent the request"],
  [`${MODIFIER} /`, "Comment lines out, or back in"],
];

function Help() {
  return (
    <Empty icon="terminal" title="Send a request to see its reply">
      <dl class="requests-keys">
        {KEYS.map(([keys, effect]) => (
          <div key={keys}>
            <dt>
              <kbd>{keys}</kbd>
            </dt>
            <dd>{effect}</dd>
          </div>
        ))}
      </dl>
    </Empty>
  );
}

function Notice({ outcome }: { outcome: Outcome }) {
  switch (outcome.is) {
    case "waiting":
      return (
        <Empty icon="clock" title="Waiting for the reply">
          <Meter label="Waiting" />
        </Empty>
      );
    case "cancelled":
      return (
        <Empty icon="stop" title="Cancelled">
          <p>A write may still go through. The Cluster page shows what is running.</p>
        </Empty>
      );
    case "failure":
      return (
        <div class="padded">
          <Problem error={outcome.error} title={outcome.title} />
        </div>
      );
    default:
      return <Help />;
  }
}

export function OutcomeView({ outcome }: { outcome: Outcome }) {
  if (outcome.is === "reply") return <ReplyView reply={outcome.reply} />;
  if (outcome.is === "curl") {
    return (
      <>
        <header>
          <h2 aria-live="polite">
            {outcome.isCopied ? "Copied as curl" : "Select this and copy it"}
          </h2>
        </header>
        <TextView text={outcome.command} isJson={false} />
      </>
    );
  }
  return (
    <>
      <header>
        <h2 class="grow">Reply</h2>
        {outcome.is === "waiting" && (
          <button type="button" onClick={() => outcome.run.abort()}>
            Cancel
          </button>
        )}
      </header>
      <div class="scrolls grow">
        <Notice outcome={outcome} />
      </div>
    </>
  );
}
