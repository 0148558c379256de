import { path, put } from "../../../shared/api";
import { formatNumber } from "../../../shared/format";
import { useAction } from "../../../shared/load";
import { Icon } from "../../../ui/Icon";
import { Meter } from "../../../ui/Meter";
import { Problem } from "../../../ui/Problem";
import { COUNTERS, type Connector, countOf, hasEnded, type Job } from "../records";
import { Status } from "../Status";
import { durationOf, kindOf, MEANINGS, notesOn, startOf } from "./words";

function adviceFor({ status, error }: Job): string {
  if (status !== "error") return "The job tries again by itself.";
  if (error?.includes("[connectors.allowed_paths]"))
    return "A connector reads only the folders that the server allows. Restart Trawl with that setting on every node and sync again, or choose another path under Settings.";
  return "Check the source and the connector's settings, then sync again.";
}

function Counts({ job }: { job: Job }) {
  return (
    <dl class="connectors-counts">
      {COUNTERS.map((counter) => (
        <div key={counter} class={`connectors-${counter}`} data-none={countOf(job, counter) === 0}>
          <dt>{counter}</dt>
          <dd class="connectors-count">{formatNumber(countOf(job, counter))}</dd>
          <dd class="muted">{MEANINGS[counter]}</dd>
        </div>
      ))}
    </dl>
  );
}

function Shares({ job }: { job: Job }) {
  const present = COUNTERS.filter((counter) => countOf(job, counter) > 0);
  return (
    <div class="connectors-shares" aria-hidden="true">
      {present.map((counter) => (
        <span
          key={counter}
          class={`connectors-${counter}`}
          style={{ flexGrow: countOf(job, counter) }}
        />
      ))}
    </div>
  );
}

interface Props {
  job: Job;
  connector: Connector;
  showsError: boolean;
  onChange: () => void;
}

export function JobCard({ job, connector, showsError, onChange }: Props) {
  const cancelling = useAction();
  const isOver = hasEnded(job.status);
  const cancel = () => put(path`/_connector/_sync_job/${job.id}/_cancel`).finally(onChange);
  const facts = [startOf(job), durationOf(job), job.worker_hostname && `on ${job.worker_hostname}`];
  return (
    <section class="card connectors-job">
      <header>
        <h2>{kindOf(job)}</h2>
        <span role="status">
          <Status status={job.status} />
        </span>
        <span class="muted connectors-facts">{facts.filter(Boolean).join(" · ")}</span>
        {!isOver && (
          <button
            type="button"
            class="small danger"
            disabled={cancelling.busy || job.status === "canceling"}
            onClick={() => cancelling.run(cancel)}
          >
            <Icon name="stop" />
            Cancel
          </button>
        )}
      </header>
      <div class="stack padded">
        {cancelling.error && !isOver && (
          <Problem error={cancelling.error} title="The job was not cancelled" />
        )}
        {job.error && showsError && (
          <Problem
            error={new Error(job.error)}
            title={job.status === "error" ? "The job failed" : "An attempt failed"}
            advice={job.status === "canceled" ? undefined : adviceFor(job)}
          />
        )}
        {isOver ? <Shares job={job} /> : <Meter label="The job is under way" />}
        <Counts job={job} />
        {notesOn(job, connector).map((note) => (
          <p key={note} class="muted connectors-text">
            {note}
          </p>
        ))}
      </div>
    </section>
  );
}
