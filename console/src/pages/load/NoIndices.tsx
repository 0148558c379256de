import { Empty } from "../../ui/Empty";
import { Loader } from "./Loader";

/** What a page that needs data shows on an empty server. */
export function NoIndices({ page }: { page: "Explore" | "Chart" }) {
  return (
    <div class="page narrow">
      <h1 class="unseen">{page}</h1>
      <Loader>
        <Empty icon="database" title={`There is nothing to ${page.toLowerCase()} yet`}>
          <p>Load the sample or a file of your own to begin.</p>
        </Empty>
      </Loader>
    </div>
  );
}
