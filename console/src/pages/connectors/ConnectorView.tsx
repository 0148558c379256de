import { post } from "../../shared/api";
import { useAction } from "../../shared/load";
import { link, setParams, useRoute } from "../../shared/route";
import { Icon } from "../../ui/Icon";
import { Problem } from "../../ui/Problem";
import { Activity } from "./jobs/Activity";
import { hasEnded, type JobOptions, nameOf } from "./records";
import { ConnectorStatus } from "./Status";
import { Settings } from "./settings/Settings";
import { describeSchedule } from "./settings/schedule";
import { originOf, sourceOf } from "./sources";
import { useConnector } from "./useConnector";

const RUNS: { words: string; about: string; options: JobOptions }[] = [
  {
    words: "Dry run",
    about: "Count what a sync would do, and write nothing",
    options: { dry_run: true },
  },
  {
    words: "Force",
    about: "Read and write every document, changed or not",
    options: { force: true },
  },
  { words: "Sync", about: "Bring the index up to date with the source", options: {} },
];

export function ConnectorView({ id }: { id: string }) {
  const { params } = useRoute();
  const { data, error, refresh } = useConnector(id);
  const starting = useAction();
  const problem = error && (
    <Problem
      error={error}
      title="The connector could not be read"
      advice="It may have been deleted. Choose one from the list of all connectors."
      retry={refresh}
    />
  );
  if (!data) {
    return (
      <>
        <h1 class="unseen">Connector</h1>
        {problem}
      </>
    );
  }

  const { connector, jobs } = data;
  const tab = params.get("tab") === "settings" ? "settings" : undefined;
  const isBusy = jobs.some((job) => !hasEnded(job.status) && job.job_type !== "access_control");
  const facts = [sourceOf(connector.service_type).title, originOf(connector)];
  async function start(options: JobOptions) {
    await post("/_connector/_sync_job", { body: { id, ...options } });
    setParams({ tab: undefined, job: undefined }, !tab);
    await refresh();
  }
  return (
    <>
      <div class="row connectors-head">
        <div class="connectors-text">
          <div class="row">
            <h1>{nameOf(connector)}</h1>
            <ConnectorStatus connector={connector} />
          </div>
          <p class="muted">
            {[...facts, describeSchedule(connector.scheduling)].filter(Boolean).join(" · ")}
          </p>
        </div>
        <div class="row">
          {RUNS.map(({ words, about, options }) => (
            <button
              key={words}
              type="button"
              class={words === "Sync" ? "primary" : undefined}
              title={about}
              disabled={isBusy || starting.busy}
              onClick={() => starting.run(() => start(options))}
            >
              {words === "Sync" && <Icon name="sync" />}
              {words}
            </button>
          ))}
        </div>
      </div>
      <nav class="connectors-tabs" aria-label="This connector">
        <a href={link("connectors", { connector: id })} aria-current={!tab && "page"}>
          Activity
        </a>
        <a
          href={link("connectors", { connector: id, tab: "settings" })}
          aria-current={tab && "page"}
        >
          Settings
        </a>
        {connector.index_name && (
          <a href={link("explore", { index: connector.index_name })} class="connectors-explore">
            <Icon name="search" />
            <span>Explore {connector.index_name}</span>
          </a>
        )}
      </nav>
      {problem}
      {starting.error && (
        <Problem
          error={starting.error}
          title="The job did not start"
          advice="Look over the connector's settings, then try again."
        />
      )}
      {tab ? (
        <Settings connector={connector} onChange={refresh} />
      ) : (
        <Activity connector={connector} jobs={jobs} start={start} onChange={refresh} />
      )}
    </>
  );
}
