import { useRoute } from "../../../shared/route";
import { Empty } from "../../../ui/Empty";
import { type Connector, hasEnded, type Job, type JobOptions } from "../records";
import { DeleteGuard, wasStoppedByGuard } from "./DeleteGuard";
import { Failures } from "./Failures";
import { History } from "./History";
import { JobCard } from "./JobCard";
import "./jobs.css";

interface Props {
  connector: Connector;
  /** Newest first. */
  jobs: Job[];
  start: (options: JobOptions) => Promise<void>;
  onChange: () => void;
}

export function Activity({ connector, jobs, start, onChange }: Props) {
  const chosen = useRoute().params.get("job");
  const shown =
    jobs.find((job) => job.id === chosen) ??
    jobs.findLast((job) => !hasEnded(job.status)) ??
    jobs[0];
  // A stopped job's question is out of date after another sync, or after new settings, which clear
  // the connector's error.
  const lastSync = jobs.find((job) => !job.dry_run && job.job_type === shown?.job_type);
  const stopped = connector.error && lastSync && wasStoppedByGuard(lastSync) ? lastSync : undefined;
  return (
    <>
      {stopped && (
        <DeleteGuard key={stopped.id} job={stopped} connector={connector} start={start} />
      )}
      {shown ? (
        <JobCard
          key={shown.id}
          job={shown}
          connector={connector}
          showsError={shown !== stopped}
          onChange={onChange}
        />
      ) : (
        <section class="card">
          <Empty icon="play" title="No jobs yet">
            <p>
              Sync reads the source into the index. Dry run only counts what a sync would do, and is
              a safe way to try the settings.
            </p>
          </Empty>
        </section>
      )}
      <Failures id={connector.id} ended={jobs.filter((job) => hasEnded(job.status))} />
      {shown && <History jobs={jobs} shown={shown} />}
    </>
  );
}
