import { useState } from "preact/hooks";
import { path, put, request } from "../../../shared/api";
import { go, link } from "../../../shared/route";
import { Icon } from "../../../ui/Icon";
import { Confirm } from "../Confirm";
import { type Configuration, type Connector, nameOf } from "../records";
import { ConfigurationFields } from "./ConfigurationFields";
import { Form } from "./Form";
import { ScheduleForm } from "./ScheduleForm";
import { type Edits, editedFields } from "./values";

interface ConfigurationProps {
  configuration: Configuration;
  update: (part: string, body: object) => Promise<void>;
}

function ConfigurationForm({ configuration, update }: ConfigurationProps) {
  const [edits, setEdits] = useState<Edits>(new Map());
  async function save() {
    const values = editedFields(configuration, edits).map(([name, { value }]) => [name, value]);
    await update("_configuration", { values: Object.fromEntries(values) });
    setEdits(new Map());
  }
  return (
    <Form
      title="Source"
      action="Save the source"
      failure="The source's settings were not saved"
      isEdited={edits.size > 0}
      save={save}
    >
      {Object.keys(configuration).length === 0 && (
        <p class="muted">The service that runs this connector has not named any settings.</p>
      )}
      <ConfigurationFields configuration={configuration} edits={edits} onEdits={setEdits} />
    </Form>
  );
}

function Removal({ connector }: { connector: Connector }) {
  const [asks, setAsks] = useState(false);
  async function remove() {
    const params = { hard: true, delete_sync_jobs: true };
    await request("DELETE", path`/_connector/${connector.id}`, { params });
    go(link("connectors"), true);
  }
  return (
    <section class="card padded row connectors-head">
      <div>
        <h2>Delete this connector</h2>
        <p class="muted">Its index stays, and is no longer kept up to date.</p>
      </div>
      <button type="button" class="danger" onClick={() => setAsks(true)}>
        <Icon name="trash" />
        Delete…
      </button>
      {asks && (
        <Confirm
          question={`Delete the connector ${nameOf(connector)}?`}
          answer="Yes, delete it"
          act={remove}
          onClose={() => setAsks(false)}
        >
          <p>
            Its settings, secrets and jobs go for good, and a running job stops. Its index and the
            documents in it stay.
          </p>
        </Confirm>
      )}
    </section>
  );
}

export function Settings({
  connector,
  onChange,
}: {
  connector: Connector;
  onChange: () => Promise<void>;
}) {
  async function update(part: string, body: object) {
    await put(path`/_connector/${connector.id}/${part}`, { body });
    await onChange();
  }
  return (
    <>
      <ConfigurationForm configuration={connector.configuration} update={update} />
      <ScheduleForm scheduling={connector.scheduling} update={update} />
      <Removal connector={connector} />
    </>
  );
}
