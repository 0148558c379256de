import { link } from "../../shared/route";
import { Loader } from "./Loader";

export default function Load() {
  return (
    <div class="page load load-page">
      <div>
        <h1>Load data</h1>
        <p class="muted">Each record of a file becomes a document of a new index.</p>
      </div>
      <Loader />
      <p class="muted">
        For ids from a field, dumps or many files, run <code>trawl load</code>. To keep up with a
        folder, a bucket or a database, create a <a href={link("connectors")}>connector</a>.
      </p>
    </div>
  );
}
