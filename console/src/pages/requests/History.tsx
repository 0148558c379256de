import { useEffect, useState } from "preact/hooks";
import { formatTime } from "../../shared/format";
import { Empty } from "../../ui/Empty";
import { Icon } from "../../ui/Icon";
import type { Notebook } from "./notebook";
import { StatusBadge } from "./reply/StatusBadge";

interface Props {
  notebook: Notebook;
  onPick: (text: string) => void;
  onClose: () => void;
}

export function History({ notebook, onPick, onClose }: Props) {
  const [entries, setEntries] = useState(notebook.history);
  useEffect(() => {
    const onKey = (event: KeyboardEvent) => event.key === "Escape" && onClose();
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, [onClose]);
  function clear() {
    notebook.forgetHistory();
    setEntries([]);
  }
  return (
    <>
      <header>
        <h2 class="grow">History</h2>
        <button type="button" class="quiet" disabled={!entries.length} onClick={clear}>
          <Icon name="trash" /> Clear
        </button>
        <button type="button" class="quiet" aria-label="Close the history" onClick={onClose}>
          <Icon name="close" />
        </button>
      </header>
      <div class="requests-history scrolls grow">
        {entries.map(({ text, at, status }) => (
          <button key={text} type="button" title="Add to the editor" onClick={() => onPick(text)}>
            <code>{text.split("\n", 1)}</code>
            <StatusBadge status={status} />
            <code class="muted">{text.replace(/^.*/, "").slice(0, 400)}</code>
            <time class="muted">{formatTime(at)}</time>
          </button>
        ))}
        {!entries.length && (
          <Empty icon="clock" title="No requests yet">
            <p>What you send is listed here.</p>
          </Empty>
        )}
      </div>
      <footer>Kept in this browser, without passwords and secrets, until you log out.</footer>
    </>
  );
}
