import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { formatBytes } from "../../shared/format";
import { useAction } from "../../shared/load";
import { Icon } from "../../ui/Icon";
import { Problem } from "../../ui/Problem";
import { choose, forgetJob, type Job, start, useJob } from "./job";
import "./load.css";
import { Report } from "./Report";

async function chooseSample() {
  const { default: text } = await import("../../../../examples/books.ndjson");
  choose(new File([text], "books.ndjson"));
}

function Choice() {
  const [isOver, setOver] = useState(false);
  const input = useRef<HTMLInputElement>(null);
  const action = useAction();
  function take(files?: FileList | null) {
    const [file, ...more] = files ?? [];
    if (more.length) action.run(() => Promise.reject(new Error("Drop one file at a time.")));
    else if (file) choose(file);
  }
  function onDrag(event: DragEvent) {
    event.preventDefault();
    setOver(event.type === "dragover");
    if (event.type === "drop") take(event.dataTransfer?.files);
  }
  // On the whole window, since a file that missed the box would replace the page.
  useEffect(() => {
    const shown = new AbortController();
    for (const type of ["dragover", "dragleave", "drop"] as const) {
      addEventListener(type, onDrag, { signal: shown.signal });
    }
    return () => shown.abort();
  }, []);
  return (
    <>
      <section class={`load-drop ${isOver ? "over" : ""}`}>
        <Icon name="upload" />
        <h2>Drop a file here</h2>
        <p class="muted">NDJSON, a JSON array or CSV, gzipped or not</p>
        <div class="row">
          <button type="button" class="primary" onClick={() => input.current?.click()}>
            Choose a file
          </button>
          <button type="button" disabled={action.busy} onClick={() => action.run(chooseSample)}>
            Load the sample
          </button>
        </div>
        <input ref={input} type="file" hidden onChange={() => take(input.current?.files)} />
      </section>
      {action.error && <Problem error={action.error} title="Nothing was chosen" />}
    </>
  );
}

function Naming({ job }: { job: Job }) {
  const [index, setIndex] = useState(job.index);
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => input.current?.focus(), []);
  const isTaken = job.stage === "exists" && index === job.index;
  function submit(event: SubmitEvent) {
    event.preventDefault();
    start(job.file, index, false);
  }
  return (
    <form
      class="load-body"
      onSubmit={submit}
      onKeyDown={(event) => event.key === "Escape" && forgetJob()}
    >
      <label class="field">
        <span>Name of the new index</span>
        <input
          ref={input}
          name="index"
          value={index}
          onInput={(event) => setIndex(event.currentTarget.value)}
          pattern="[^_.<A-Z\s][^A-Z\s]*"
          title="Lower case, with no spaces, and not starting with _ or a dot"
          autocomplete="off"
          autocapitalize="off"
          spellcheck={false}
          required
        />
      </label>
      {isTaken && (
        <p class="load-notice" role="alert">
          <strong>{index}</strong> already exists. Give another name, or add to it. Documents that
          it already has would then be there twice.
        </p>
      )}
      <div class="row">
        <button type="submit" class="primary" disabled={isTaken}>
          Load
        </button>
        {isTaken && (
          <button type="button" onClick={() => start(job.file, index, true)}>
            Add to it
          </button>
        )}
        <button type="button" class="quiet" onClick={forgetJob}>
          Cancel
        </button>
      </div>
    </form>
  );
}

/** Loads the sample or a file. Its children are shown until one is chosen. */
export function Loader({ children }: { children?: ComponentChildren }) {
  const job = useJob();
  return (
    <div class="load stack">
      {job ? (
        <section class="card">
          <header>
            <h2 class="grow">{job.file.name}</h2>
            <span class="muted">{formatBytes(job.file.size)}</span>
          </header>
          {job.stage === "chosen" || job.stage === "exists" ? (
            <Naming job={job} />
          ) : (
            <Report job={job} />
          )}
        </section>
      ) : (
        <>
          {children}
          <Choice />
        </>
      )}
    </div>
  );
}
