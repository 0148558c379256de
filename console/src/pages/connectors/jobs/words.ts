// What a job is and did, in words.
import { formatCount, formatMillis, formatTime } from "../../../shared/format";
import { type Connector, type Counter, countOf, type Job } from "../records";

export const JOB_TYPES: Record<Job["job_type"], string> = {
  full: "Full sync",
  incremental: "Incremental sync",
  shallow: "Shallow sync",
  access_control: "Access control sync",
};

export function kindOf(job: Job): string {
  const notes = [
    job.force && "forced",
    job.confirm_deletes && "deletes confirmed",
    job.trigger_method === "scheduled" && "scheduled",
  ];
  return [job.dry_run ? "Dry run" : JOB_TYPES[job.job_type], ...notes].filter(Boolean).join(", ");
}

export const startOf = (job: Job) => formatTime(Date.parse(job.started_at ?? job.created_at));

/** By the server's clock alone, since the browser's may differ. */
export function durationOf({ started_at, completed_at, last_seen }: Job): string {
  if (!started_at) return "";
  return formatMillis(Math.max(1, Date.parse(completed_at ?? last_seen) - Date.parse(started_at)));
}

export const MEANINGS: Record<Counter, string> = {
  added: "New in the source",
  changed: "Written again",
  skipped: "No work needed",
  excluded: "By a rule or pipeline",
  deleted: "Gone or excluded",
  failed: "Next sync tries again",
};

function whySkipped(job: Job, { mode, fields }: Connector["change_detection"]): string {
  if (job.force) return "this job wrote the same before it was interrupted";
  if (job.job_type === "shallow") return "the source gives the same timestamp as at the last sync";
  const evidence =
    mode === "fields"
      ? `the fields that tell a change (${fields.join(", ")})`
      : "the source's copy";
  return `nothing has changed since the last write, in ${evidence} or in the connector's settings, rules and pipelines`;
}

/** What the counts alone do not say. */
export function notesOn(job: Job, connector: Connector): string[] {
  const skipped = countOf(job, "skipped");
  const notes = [
    job.status === "pending" &&
      "It waits for an older job of this connector, or for a node or an outside service to take it.",
    job.status === "canceled" &&
      !job.dry_run &&
      "What it had written stays, and the next sync does the rest.",
    job.dry_run &&
      "Nothing is written: the counts say what a sync would do. A dry run downloads nothing, so it cannot foresee every failure.",
    skipped > 0 &&
      `${formatCount(skipped, "document")} skipped without a download, because ${whySkipped(job, connector.change_detection)}.`,
    job.job_type === "incremental" &&
      "An incremental sync lists only what has changed since the last one, and leaves deletes to a full sync.",
    job.indexed_document_count > countOf(job, "added") + countOf(job, "changed") &&
      `Its service reports ${formatCount(job.indexed_document_count, "document")} written, without telling added from changed.`,
  ];
  return notes.filter((note) => note !== false);
}
