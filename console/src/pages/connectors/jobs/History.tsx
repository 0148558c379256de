import { useState } from "preact/hooks";
import { formatNumber } from "../../../shared/format";
import { link, useRoute } from "../../../shared/route";
import { Pager } from "../Pager";
import { COUNTERS, countOf, type Job } from "../records";
import { Status } from "../Status";
import { durationOf, kindOf, startOf } from "./words";

const PAGE_SIZE = 10;

export function History({ jobs, shown }: { jobs: Job[]; shown: Job }) {
  const { params } = useRoute();
  const [from, setFrom] = useState(0);
  return (
    <section class="card connectors-history">
      <header>
        <h2 class="grow">Jobs</h2>
        <Pager of="jobs" from={from} size={PAGE_SIZE} count={jobs.length} move={setFrom} />
      </header>
      <div class="scrolls">
        <table>
          <thead>
            <tr>
              <th>Started</th>
              <th>Kind</th>
              <th>Status</th>
              {["took", ...COUNTERS].map((heading) => (
                <th key={heading} class="number">
                  {heading}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {jobs.slice(from, from + PAGE_SIZE).map((job) => (
              <tr key={job.id} aria-current={job === shown}>
                <td>
                  <a
                    href={link("connectors", { job: job.id }, params)}
                    onClick={() => document.querySelector("main")?.scrollTo(0, 0)}
                  >
                    {startOf(job)}
                  </a>
                </td>
                <td>{kindOf(job)}</td>
                <td>
                  <Status status={job.status} />
                </td>
                <td class="number">{durationOf(job)}</td>
                {COUNTERS.map((counter) => (
                  <td key={counter} class={countOf(job, counter) ? "number" : "number muted"}>
                    {formatNumber(countOf(job, counter))}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </section>
  );
}
