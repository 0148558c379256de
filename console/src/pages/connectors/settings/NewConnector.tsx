import { useState } from "preact/hooks";
import { get, post } from "../../../shared/api";
import { useLoad } from "../../../shared/load";
import { go, link, useRoute } from "../../../shared/route";
import { Icon } from "../../../ui/Icon";
import { Problem } from "../../../ui/Problem";
import type { Configuration, ServiceTypes } from "../records";
import { sourceOf } from "../sources";
import { ConfigurationFields } from "./ConfigurationFields";
import { Form } from "./Form";
import { type Edits, editedFields } from "./values";

function SourceForm({ type, configuration }: { type: string; configuration: Configuration }) {
  const [index, setIndex] = useState("");
  const [name, setName] = useState("");
  const [edits, setEdits] = useState<Edits>(new Map());
  // One request holds it all, so a refusal leaves nothing. The server's id replaces no connector.
  async function create() {
    const body = {
      service_type: type,
      index_name: index.trim(),
      name: name.trim() || index.trim(),
      configuration: Object.fromEntries(editedFields(configuration, edits)),
    };
    const { id } = await post<{ id: string }>("/_connector", { body });
    go(link("connectors", { connector: id }), true);
  }
  return (
    <Form
      title={sourceOf(type).title}
      action="Create the connector"
      failure="The connector was not created"
      isEdited
      save={create}
    >
      <div class="connectors-fields">
        <label class="field" data-field="index_name">
          <span>Index</span>
          <input
            required
            autocapitalize="off"
            spellcheck={false}
            value={index}
            onInput={(event) => setIndex(event.currentTarget.value)}
          />
          <small class="muted">In lower case. The first sync creates it if it is missing.</small>
        </label>
        <label class="field" data-field="name">
          <span>Name</span>
          <input
            placeholder={index || "The same as the index"}
            value={name}
            onInput={(event) => setName(event.currentTarget.value)}
          />
        </label>
      </div>
      <ConfigurationFields configuration={configuration} edits={edits} onEdits={setEdits} />
    </Form>
  );
}

export function NewConnector() {
  const { params } = useRoute();
  const { data, error, reload } = useLoad("sources", (signal) =>
    get<ServiceTypes>("/_connector/_service_types", { signal }),
  );
  const types = Object.entries(data ?? {});
  const chosen = types.find(([type]) => type === params.get("source"));
  return (
    <>
      <div>
        <h1>New connector</h1>
        <p class="muted">Choose where its documents come from.</p>
      </div>
      {error && <Problem error={error} title="The sources could not be listed" retry={reload} />}
      <nav class="connectors-sources" aria-label="Sources">
        {types.map(([type]) => {
          const { title, icon, about } = sourceOf(type);
          return (
            <a
              key={type}
              class="card"
              href={link("connectors", { source: type }, params)}
              aria-label={title}
              aria-current={type === chosen?.[0]}
            >
              <Icon name={icon} />
              <strong>{title}</strong>
              <small class="muted">{about}</small>
            </a>
          );
        })}
      </nav>
      {chosen && (
        <SourceForm key={chosen[0]} type={chosen[0]} configuration={chosen[1].configuration} />
      )}
    </>
  );
}
