import { useState } from "preact/hooks";
import { get, path } from "../../../shared/api";
import { formatCount, formatNumber, formatTime } from "../../../shared/format";
import { useLoad } from "../../../shared/load";
import { Problem } from "../../../ui/Problem";
import { Pager } from "../Pager";
import type { Job, Listing } from "../records";

const PAGE_SIZE = 10;

const STAGES = {
  list: "While listing the source",
  read: "While downloading it or extracting its text",
  pipeline: "In an ingest pipeline",
  index: "While writing to the index",
};

interface Failure {
  id: string;
  stage: keyof typeof STAGES;
  reason: string;
  failed_at: string;
}

/** Read again whenever a job has ended. */
export function Failures({ id, ended }: { id: string; ended: Job[] }) {
  const [from, setFrom] = useState(0);
  const { data, error, reload } = useLoad(`${from} ${ended.map((job) => job.id)}`, (signal) =>
    get<Listing<Failure> & { unlisted_count?: number }>(path`/_connector/${id}/_failures`, {
      params: { from, size: PAGE_SIZE },
      signal,
    }),
  );
  if (error)
    return (
      <Problem error={error} title="The failed documents could not be listed" retry={reload} />
    );
  if (!data?.count) return null;
  const unlisted = data.unlisted_count ?? 0;
  return (
    <section class="card connectors-failures">
      <header>
        <h2>{formatCount(data.count + unlisted, "failed document")}</h2>
        <span class="muted connectors-facts">
          Each sync tries them again.
          {unlisted > 0 && ` Only ${formatNumber(data.count)} are listed.`}
        </span>
        <Pager of="failures" from={from} size={PAGE_SIZE} count={data.count} move={setFrom} />
      </header>
      <table>
        <thead>
          <tr>
            <th>Document</th>
            <th>Stage</th>
            <th>Reason</th>
            <th class="connectors-wide">When</th>
          </tr>
        </thead>
        <tbody>
          {data.results.map((failure) => (
            <tr key={failure.id}>
              <td class="connectors-text mono">{failure.id}</td>
              <td>
                <span class="badge" title={STAGES[failure.stage]}>
                  {failure.stage}
                </span>
              </td>
              <td class="connectors-text">{failure.reason}</td>
              <td class="connectors-wide connectors-time muted">
                {formatTime(Date.parse(failure.failed_at))}
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </section>
  );
}
