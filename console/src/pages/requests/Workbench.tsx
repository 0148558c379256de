import { useMemo, useState } from "preact/hooks";
import { asError } from "../../shared/load";
import { Icon } from "../../ui/Icon";
import type { Caller } from "./caller";
import { exchange } from "./exchange";
import { History } from "./History";
import { openNotebook } from "./notebook";
import { MODIFIER, type Outcome, OutcomeView } from "./Outcome";
import { methodForBody } from "./routes";
import { asCurl } from "./text/curl";
import { parseRequest, type Request } from "./text/parse";
import { useEditor } from "./useEditor";

export function Workbench({ caller }: { caller: Caller }) {
  const notebook = useMemo(() => openNotebook(caller), [caller]);
  const [outcome, setOutcome] = useState<Outcome>({ is: "none" });
  const [showsHistory, setShowsHistory] = useState(false);
  const { host, editor, isKept } = useEditor(notebook, () => withCurrent(send));
  const isBusy = outcome.is === "waiting";

  async function withCurrent(act: (request: Request, text: string) => Promise<Outcome>) {
    if (isBusy || !editor.current) return;
    setShowsHistory(false);
    try {
      const { text, line } = editor.current.current();
      setOutcome(await act(parseRequest(text, line), text));
    } catch (error) {
      setOutcome({ is: "failure", title: "The request cannot be sent", error: asError(error) });
    }
  }

  async function send(request: Request, text: string): Promise<Outcome> {
    const method = request.body
      ? await methodForBody(request.method, request.target)
      : request.method;
    const run = new AbortController();
    setOutcome({ is: "waiting", run });
    try {
      const reply = await exchange({ ...request, method }, run.signal);
      notebook.remember(text, reply.status);
      return { is: "reply", reply };
    } catch (error) {
      if (run.signal.aborted) return { is: "cancelled" };
      return { is: "failure", title: "No whole reply came", error: asError(error) };
    }
  }

  async function copy(request: Request): Promise<Outcome> {
    const command = asCurl(request, caller);
    // Over plain HTTP from another machine, a page has no clipboard.
    const isCopied = await navigator.clipboard?.writeText(command).then(
      () => true,
      () => false,
    );
    return { is: "curl", command, isCopied };
  }

  function pick(text: string) {
    setShowsHistory(false);
    editor.current?.append(text);
  }

  return (
    <div class="requests">
      <section class="card requests-pane" aria-label="Editor">
        <header>
          <button
            type="button"
            class="primary"
            title={`Send the request at the cursor (${MODIFIER} Enter)`}
            aria-disabled={isBusy}
            onClick={() => withCurrent(send)}
          >
            <Icon name="play" /> Send
          </button>
          <span class="grow" />
          <button type="button" class="quiet" onClick={() => editor.current?.tidy()}>
            <Icon name="code" /> Indent
          </button>
          <button
            type="button"
            class="quiet"
            aria-disabled={isBusy}
            onClick={() => withCurrent(copy)}
          >
            <Icon name="copy" /> Copy as curl
          </button>
          <button
            type="button"
            class="quiet"
            aria-pressed={showsHistory}
            onClick={() => setShowsHistory(!showsHistory)}
          >
            <Icon name="clock" /> History
          </button>
        </header>
        <div ref={host} class="requests-code requests-editor" />
        {!isKept && <footer>This text is too long for the browser to keep after a reload.</footer>}
      </section>
      <section class="card requests-pane" aria-label={showsHistory ? "History" : "Reply"}>
        {showsHistory ? (
          <History
            key={outcome}
            notebook={notebook}
            onPick={pick}
            onClose={() => setShowsHistory(false)}
          />
        ) : (
          <OutcomeView outcome={outcome} />
        )}
      </section>
    </div>
  );
}
