import { formatCount, formatNumber } from "../../shared/format";
import { link } from "../../shared/route";
import { Meter } from "../../ui/Meter";
import { Problem } from "../../ui/Problem";
import { choose, forgetJob, type Job } from "./job";
import { NeedsCommand, shellWord } from "./read/entry";

function commandFor({ file, index }: Job, flags: string): string {
  const server = new URL("..", location.href).href.replace(/\/$/, "");
  const words = [index, file.name.replace(/^-/, "./-"), "--url", server].map(shellWord);
  return `trawl load ${words.join(" ")} ${flags}`.trim();
}

function Failure({ job, error }: { job: Job; error: Error }) {
  const flags = error instanceof NeedsCommand ? error.flags : [];
  const advice = flags.length
    ? `Load it with ${flags.length > 1 ? "the command that fits" : "this command"}${job.loaded ? ", into an empty index" : ""}:`
    : "Check the name and the file.";
  return (
    <>
      <Problem
        error={error}
        title={job.loaded ? "The load stopped part-way" : "The file was not loaded"}
        advice={advice}
      />
      {flags.map((flag) => (
        <pre key={flag} class="load-command">
          {commandFor(job, flag)}
        </pre>
      ))}
    </>
  );
}

function Refusals({ job }: { job: Job }) {
  const shown = job.refusals.toSorted((a, b) => a.line - b.line);
  return (
    <div class="load-refusals scrolls">
      <table>
        <thead>
          <tr>
            <th class="number">Line</th>
            <th>
              Why it was refused{shown.length < job.refused && ` (${shown.length} are shown)`}
            </th>
          </tr>
        </thead>
        <tbody>
          {shown.map((refusal) => (
            <tr key={refusal}>
              <td class="number">{formatNumber(refusal.line)}</td>
              <td class="mono">{refusal.reason}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

function summaryOf({ stage, loaded, index, error }: Job): string {
  if (stage === "reading") return "Reading the file…";
  const count = `${formatCount(loaded, "document")} loaded into ${index}`;
  return stage === "stopped" && !error ? `Stopped, with ${count}` : count;
}

export function Report({ job }: { job: Job }) {
  return (
    <>
      <div class="load-body">
        {(job.loaded > 0 || job.refused > 0 || !job.error) && (
          <div class="row" role="status" aria-busy={Boolean(job.stop)}>
            <strong class="grow">{summaryOf(job)}</strong>
            {job.refused > 0 && <span class="badge bad">{formatNumber(job.refused)} refused</span>}
            {job.stage === "done" && !job.refused && <span class="badge good">Done</span>}
          </div>
        )}
        {job.stop && (
          <Meter label="Progress" share={job.stage === "sending" ? job.share : undefined} />
        )}
        {job.stop && job.waiting && <p class="load-notice">Waiting for room: {job.waiting}</p>}
        {job.notes.map((note) => (
          <p key={note} class="muted">
            {note}
          </p>
        ))}
        {job.error && <Failure job={job} error={job.error} />}
        {job.stop ? (
          <div class="row">
            <button type="button" onClick={job.stop}>
              Stop
            </button>
          </div>
        ) : (
          <div class="row">
            {job.loaded > 0 ? (
              <a
                class="button primary"
                href={link("explore", { index: job.index })}
                onClick={forgetJob}
              >
                Explore it
              </a>
            ) : (
              <button type="button" onClick={() => choose(job.file, job.index)}>
                Back
              </button>
            )}
            <button type="button" onClick={forgetJob}>
              Load another file
            </button>
          </div>
        )}
      </div>
      {job.refused > 0 && <Refusals job={job} />}
    </>
  );
}
