import { useState } from "preact/hooks";
import { formatNumber } from "../../../shared/format";
import { Icon } from "../../../ui/Icon";
import { Confirm } from "../Confirm";
import type { Connector, Job, JobOptions } from "../records";

// A job's error is text alone, so the guard is known by its words.
const STOP = /^this sync would delete (\d+) of the connector's (\d+) documents/;

export const wasStoppedByGuard = (job: Job) => job.status === "error" && STOP.test(job.error ?? "");

interface Props {
  job: Job;
  connector: Connector;
  start: (options: JobOptions) => Promise<void>;
}

export function DeleteGuard({ job, connector, start }: Props) {
  const [asks, setAsks] = useState(false);
  const [, doomed, owned] = STOP.exec(job.error ?? "") ?? [];
  const share = `${formatNumber(Number(doomed))} of ${formatNumber(Number(owned))} documents`;
  return (
    <section class="card connectors-guard" role="alert">
      <Icon name="alert" />
      <div>
        <strong>The sync stopped before deleting {share}</strong>
        <p>
          The source no longer has them, or a rule excludes them. A folder that is not mounted looks
          the same, so check the source first. If it was at fault, mend it and sync again.
        </p>
      </div>
      <button type="button" onClick={() => setAsks(true)}>
        Confirm the deletes…
      </button>
      {asks && (
        <Confirm
          question={`Delete ${share}?`}
          answer="Yes, sync and delete"
          act={() => start({ job_type: job.job_type, confirm_deletes: true })}
          onClose={() => setAsks(false)}
        >
          <p>
            A new sync lists the source again. It deletes every document of this connector that the
            source lacks at that moment, however many there are.
          </p>
          <p>
            {job.job_type === "access_control" ? "These are the identities for" : "They go from"}{" "}
            <code>{connector.index_name}</code>, and come back only if the source has them again.
          </p>
        </Confirm>
      )}
    </section>
  );
}
