import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { formatCount, formatNumber } from "../../../shared/format";
import { asError } from "../../../shared/load";
import { save } from "../../../shared/save";
import type { Scope } from "../../../shared/scope";
import { Dialog } from "../../../ui/Dialog";
import { Icon } from "../../../ui/Icon";
import { Meter } from "../../../ui/Meter";
import { Problem } from "../../../ui/Problem";
import { Cursor } from "../cursor";
import type { View } from "../view";
import { csvWriter, ndjsonWriter } from "./formats";
import { collectAll, LIMITS } from "./run";

interface Progress {
  running?: Cursor;
  outcome?: string;
  error?: Error;
}

function useExport(scope: Scope, { columns, sort, timeField }: View) {
  const [progress, setProgress] = useState<Progress>({});
  const run = useRef<AbortController>(null);
  const cancel = () => run.current?.abort();
  useLayoutEffect(() => cancel, []);

  async function start(format: "csv" | "ndjson") {
    const own = new AbortController();
    run.current = own;
    const hasColumns = format === "csv" && columns.length > 0;
    const fields = hasColumns ? [...(timeField ? [timeField] : []), ...columns] : undefined;
    const cursor = new Cursor(scope.index, { query: scope.query, sort, fields }, own.signal);
    const report = () => setProgress({ running: cursor });
    report();
    try {
      const writer = format === "csv" ? csvWriter(fields) : ndjsonWriter();
      const name = scope.index.replace(/[^\p{L}\p{N}]+/gu, "-").replace(/^-|-$/g, "") || "export";
      save(await collectAll(cursor, writer, report), `${name.slice(0, 100)}.${format}`);
      setProgress({ outcome: `Saved ${formatCount(cursor.seen, "document")}.` });
    } catch (error) {
      const cancelled = { outcome: "Cancelled. No file was saved." };
      setProgress(own.signal.aborted ? cancelled : { error: asError(error) });
    }
    own.abort();
  }
  return { ...progress, start, cancel };
}

interface Props {
  scope: Scope;
  view: View;
}

function ExportDialog({ scope, view, onClose }: Props & { onClose: () => void }) {
  const { running, outcome, error, start, cancel } = useExport(scope, view);
  return (
    <Dialog label="Export" class="explore-export" onClose={onClose}>
      {(close) => (
        <div class="stack">
          <h2>Export all matches</h2>
          <p class="muted">In the table's order, up to {LIMITS}.</p>
          <div class="explore-formats">
            <button type="button" disabled={!!running} onClick={() => start("csv")}>
              CSV
            </button>
            <p>
              {view.columns.length > 0 ? "The table's columns" : "A column for each field"}. Text
              that looks like a formula gets an apostrophe in front.
            </p>
            <button type="button" disabled={!!running} onClick={() => start("ndjson")}>
              NDJSON
            </button>
            <p>Whole documents, one on each line.</p>
          </div>
          {running && (
            <Meter
              label="Exported"
              share={running.seen ? running.seen / running.total : undefined}
            />
          )}
          {error && (
            <Problem
              error={error}
              title="The export failed, and no file was saved"
              advice="Narrow the indices, the query or the time, and export again."
            />
          )}
          <div class="row">
            <span class="grow" role="status">
              {running?.seen
                ? `${formatNumber(running.seen)} of ${formatNumber(running.total)}`
                : outcome}
            </span>
            <button type="button" onClick={running ? cancel : close}>
              {running ? "Cancel" : "Close"}
            </button>
          </div>
        </div>
      )}
    </Dialog>
  );
}

export function Export(props: Props) {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <button type="button" class="small" onClick={() => setOpen(true)}>
        <Icon name="download" /> Export
      </button>
      {isOpen && <ExportDialog {...props} onClose={() => setOpen(false)} />}
    </>
  );
}
