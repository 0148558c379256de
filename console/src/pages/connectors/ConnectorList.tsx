import { useState } from "preact/hooks";
import { get } from "../../shared/api";
import { formatNumber, formatTime } from "../../shared/format";
import { useLoad } from "../../shared/load";
import { link } from "../../shared/route";
import { Empty } from "../../ui/Empty";
import { Icon } from "../../ui/Icon";
import { Problem } from "../../ui/Problem";
import { Pager } from "./Pager";
import { type Connector, type Listing, nameOf } from "./records";
import { ConnectorStatus } from "./Status";
import { describeSchedule } from "./settings/schedule";
import { originOf, sourceOf } from "./sources";

const PAGE_SIZE = 25;
const REFRESH_MILLIS = 2000;

function LastSync({ connector }: { connector: Connector }) {
  if (!connector.last_synced) return <span class="muted">Never synced</span>;
  const counts = `${formatNumber(connector.last_indexed_document_count ?? 0)} written, ${formatNumber(connector.last_deleted_document_count ?? 0)} deleted`;
  return (
    <>
      {formatTime(Date.parse(connector.last_synced))}
      <p class="muted">{connector.last_sync_status === "canceled" ? "Cancelled" : counts}</p>
    </>
  );
}

function Row({ connector }: { connector: Connector }) {
  const source = sourceOf(connector.service_type);
  return (
    <tr>
      <td class="connectors-text">
        <a class="connectors-name" href={link("connectors", { connector: connector.id })}>
          {nameOf(connector)}
        </a>
        <p class="muted">{[source.title, originOf(connector)].filter(Boolean).join(" · ")}</p>
      </td>
      <td class="connectors-wide connectors-text mono">{connector.index_name}</td>
      <td class="connectors-wide">{describeSchedule(connector.scheduling)}</td>
      <td>
        <ConnectorStatus connector={connector} />
      </td>
      <td>
        <LastSync connector={connector} />
      </td>
    </tr>
  );
}

export function ConnectorList() {
  const [from, setFrom] = useState(0);
  const [query, setQuery] = useState("");
  const { data, error, loading, reload } = useLoad(
    `${from} ${query}`,
    async (signal) => {
      const params = { from, size: PAGE_SIZE, query: query || undefined };
      return { query, ...(await get<Listing<Connector>>("/_connector", { params, signal })) };
    },
    REFRESH_MILLIS,
  );
  const hasNone = data?.count === 0 && !data.query;
  const create = (
    <a class="button primary" href={link("connectors", { new: "1" })}>
      <Icon name="plus" />
      New connector
    </a>
  );
  return (
    <>
      <div class="row">
        <h1 class="grow">Connectors</h1>
        {!hasNone && create}
      </div>
      {error && <Problem error={error} title="The connectors could not be listed" retry={reload} />}
      {hasNone && (
        <section class="card">
          <Empty icon="sync" title="No connectors yet">
            <p>
              A connector keeps an index equal to a folder, a database or a bucket. After its first
              sync, it reads only what has changed.
            </p>
            {create}
          </Empty>
        </section>
      )}
      {data && !hasNone && (
        <section class="card" aria-busy={loading}>
          <header>
            <span class="grow">
              <input
                type="search"
                aria-label="Find by name or index"
                placeholder="Find by name or index"
                value={query}
                onInput={(event) => {
                  setQuery(event.currentTarget.value);
                  setFrom(0);
                }}
              />
            </span>
            <Pager of="connectors" from={from} size={PAGE_SIZE} count={data.count} move={setFrom} />
          </header>
          {data.count === 0 ? (
            <Empty icon="search" title="No connector matches">
              <p>Try a shorter part of the name. Letter case counts.</p>
            </Empty>
          ) : (
            <div class="scrolls">
              <table class="connectors-list">
                <thead>
                  <tr>
                    <th>Connector</th>
                    <th class="connectors-wide">Index</th>
                    <th class="connectors-wide">Schedule</th>
                    <th>Status</th>
                    <th>Last sync</th>
                  </tr>
                </thead>
                <tbody>
                  {data.results.map((connector) => (
                    <Row key={connector.id} connector={connector} />
                  ))}
                </tbody>
              </table>
            </div>
          )}
        </section>
      )}
    </>
  );
}
