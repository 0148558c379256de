import { useMemo, useState } from "preact/hooks";
import { formatNumber } from "../../shared/format";
import { link, setParams, useRoute } from "../../shared/route";
import { Icon } from "../../ui/Icon";
import { IndexRow } from "./IndexRow";
import { byName, nodesOf } from "./Nodes";
import { Panel, Remark, useWatched } from "./Panel";
import { COPIES, type Copy, ORDERS, placementOf } from "./placement";
import type { NodesReply } from "./replies";

const PAGE = 15;

/** The id and heading of each column. A node with no copies has one too, if it is known. */
function placesOf(copies: Copy[], nodes?: NodesReply): [string, string][] {
  const names = new Map(nodesOf(nodes).map((node) => [node.id, node.name]));
  for (const { id, node, state } of copies) {
    if (id && state !== "UNASSIGNED" && !names.has(id)) names.set(id, node?.split(" -> ")[0] ?? id);
  }
  const places = [...names].sort((a, b) => byName(a[1], b[1]));
  if (copies.some((copy) => copy.state === "UNASSIGNED")) places.push(["", "Unassigned"]);
  return places;
}

export function ShardMap({ nodes }: { nodes?: NodesReply }) {
  const source = useWatched<Copy[]>(COPIES);
  const { params } = useRoute();
  const [filter, order] = [params.get("filter") ?? "", params.get("order") ?? "health"];
  const [wanted, setFirst] = useState(0);
  const all = useMemo(() => placementOf(source.data ?? []), [source.data]);
  const found = all
    .filter(({ name }) => name.includes(filter.trim().toLowerCase()))
    .sort(Object.hasOwn(ORDERS, order) ? ORDERS[order] : undefined);
  const first = wanted < found.length ? wanted : 0;
  const shown = found.slice(first, first + PAGE);
  const places = placesOf(source.data ?? [], nodes);
  function change(name: string, value: string) {
    setFirst(0);
    setParams({ [name]: value }, true);
  }

  const tools = all.length > 0 && (
    <div class="row">
      <input
        type="search"
        name="filter"
        aria-label="Find an index"
        placeholder="Find an index"
        value={filter}
        onInput={(event) => change("filter", event.currentTarget.value)}
      />
      <select
        aria-label="Order"
        value={order}
        onChange={(event) => change("order", event.currentTarget.value)}
      >
        {Object.keys(ORDERS).map((name) => (
          <option key={name} value={name}>
            By {name}
          </option>
        ))}
      </select>
    </div>
  );
  const table = (
    <>
      <div class="scrolls">
        <table class="cluster-table">
          <thead>
            <tr>
              <th>Index</th>
              <th class="number">Documents</th>
              <th class="number">Size</th>
              <th class="number" title="The fullest shard's documents over the mean. 1 is even.">
                Skew
              </th>
              {places.map(([id, name]) => (
                <th key={id} class="cluster-place">
                  {name}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {shown.map((index) => (
              <IndexRow key={index.name} index={index} places={places.map(([id]) => id)} />
            ))}
          </tbody>
        </table>
      </div>
      <footer class="row muted cluster-footer">
        {["primary", "replica", "moving", "unassigned"].map((kind) => (
          <span key={kind} class="cluster-key">
            <span class={`cluster-copy ${kind}`} />{" "}
            {kind === "moving" ? "moving or recovering" : kind}
          </span>
        ))}
        <span class="grow" />
        {found.length > PAGE && (
          <span class="row">
            {formatNumber(first + 1)} to {formatNumber(first + shown.length)} of{" "}
            {formatNumber(found.length)}
            <button
              type="button"
              class="small"
              aria-label="Previous indices"
              disabled={!first}
              onClick={() => setFirst(first - PAGE)}
            >
              <Icon name="left" />
            </button>
            <button
              type="button"
              class="small"
              aria-label="Next indices"
              disabled={first + PAGE >= found.length}
              onClick={() => setFirst(first + PAGE)}
            >
              <Icon name="right" />
            </button>
          </span>
        )}
      </footer>
    </>
  );
  const nothing = all.length ? (
    <Remark>No index has that in its name.</Remark>
  ) : (
    <Remark>
      There are no indices to show. <a href={link("load")}>Load the sample or a file</a>.
    </Remark>
  );
  return (
    <Panel title="Shards" source={source} tools={tools}>
      {() => (shown.length ? table : nothing)}
    </Panel>
  );
}
