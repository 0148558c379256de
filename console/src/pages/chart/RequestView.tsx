import { useRef, useState } from "preact/hooks";
import { link } from "../../shared/route";
import { Dialog } from "../../ui/Dialog";
import { Icon } from "../../ui/Icon";
import type { Search } from "./search";

export function RequestView({ search, onClose }: { search: Search; onClose: () => void }) {
  const text = `POST ${search.target}\n${JSON.stringify(search.body, null, 2)}`;
  const shown = useRef<HTMLPreElement>(null);
  const [outcome, setOutcome] = useState("");

  async function copy() {
    try {
      await navigator.clipboard.writeText(text);
      setOutcome("Copied");
    } catch {
      // Browsers keep the clipboard from pages that came over plain HTTP.
      if (shown.current) getSelection()?.selectAllChildren(shown.current);
      setOutcome("Selected. Copy it with your browser.");
    }
  }
  return (
    <Dialog label="The chart's request" class="chart-request" onClose={onClose}>
      {(close) => (
        <>
          <header>
            <h2 class="grow">The chart's request</h2>
            <button type="button" class="quiet" aria-label="Close" onClick={close}>
              <Icon name="close" />
            </button>
          </header>
          <pre ref={shown}>{text}</pre>
          <footer class="row padded">
            <span class="muted grow" role="status">
              {outcome}
            </span>
            <button type="button" onClick={copy}>
              <Icon name="copy" /> Copy
            </button>
            <a class="button primary" href={link("requests", { request: text })}>
              <Icon name="terminal" /> Open in Requests
            </a>
          </footer>
        </>
      )}
    </Dialog>
  );
}
