import { useId, useState } from "preact/hooks";
import type { Configuration, ConfigurationField } from "../records";
import { type Edits, textOf } from "./values";

/** Optional, but what most people look for. The other optional fields are folded away. */
const COMMON = ["pattern", "password", "schema", "tables", "ssl_enabled", "buckets", "endpoint"];

const LOCAL_PATH = "An absolute path on the server, under its setting connectors.allowed_paths.";
const HINTS = new Map([
  ["directory", LOCAL_PATH],
  ["path", LOCAL_PATH],
  ["pattern", "The files to take, such as **/*.md. ** takes all."],
  ["buckets", "One on each line, or * for all."],
  ["endpoint", "Leave it empty for Amazon."],
]);

interface FieldProps {
  name: string;
  field: ConfigurationField;
  edit?: string | boolean;
  /** Undefined takes the edit back. */
  onEdit: (edit?: string | boolean) => void;
}

// No input has a name, so that not even a form submitted without its script puts a value in a URL.
function Secret({ field, edit, onEdit }: FieldProps) {
  const id = useId();
  const isStored = Boolean(field.value);
  const isRemoved = edit === "";
  return (
    <div class="field">
      <span>
        <label for={id}>{field.label}</label>
      </span>
      <div class="row">
        <input
          id={id}
          class="grow"
          type="password"
          autocomplete="new-password"
          required={field.required && !isStored}
          placeholder={
            isRemoved ? "Removed when you save" : isStored ? "Stored. Type to replace it" : ""
          }
          value={textOf(edit)}
          onInput={(event) => onEdit(event.currentTarget.value || undefined)}
        />
        {isStored && !field.required && (
          <button type="button" onClick={() => onEdit(isRemoved ? undefined : "")}>
            {isRemoved ? "Keep" : "Remove"}
          </button>
        )}
      </div>
    </div>
  );
}

function Switch({ field, edit, onEdit }: FieldProps) {
  return (
    <label class="connectors-switch">
      <input
        type="checkbox"
        checked={textOf(edit ?? field.value ?? field.default_value) === "true"}
        onChange={(event) => onEdit(event.currentTarget.checked)}
      />
      {field.label}
    </label>
  );
}

function Text({ name, field, edit, onEdit }: FieldProps) {
  const hint = field.tooltip ?? HINTS.get(name) ?? (field.type === "list" && "One on each line.");
  const fallback = textOf(field.default_value);
  const id = useId();
  const shared = {
    id,
    required: field.required && !fallback,
    placeholder: fallback,
    value: textOf(edit ?? field.value),
    spellcheck: false,
    autocomplete: "off",
    autocapitalize: "off",
    onInput: (event: { currentTarget: { value: string } }) => onEdit(event.currentTarget.value),
  } as const;
  const hasLines = field.type === "list" || field.display === "textarea" || name === "ssl_ca";
  return (
    <label class="field" for={id}>
      <span>{field.label}</span>
      {hasLines ? (
        <textarea rows={2} {...shared} />
      ) : (
        <input inputMode={field.type === "int" ? "numeric" : undefined} {...shared} />
      )}
      {hint && <small class="muted">{hint}</small>}
    </label>
  );
}

interface Props {
  configuration: Configuration;
  edits: Edits;
  onEdits: (edits: Edits) => void;
}

export function ConfigurationFields({ configuration, edits, onEdits }: Props) {
  const fields = Object.entries(configuration).sort(
    ([, a], [, b]) => (a.order ?? 0) - (b.order ?? 0),
  );
  const common = fields.filter(([name, field]) => field.required || COMMON.includes(name));
  const rare = fields.filter((entry) => !common.includes(entry));
  const [isOpen, setOpen] = useState(rare.some(([, field]) => textOf(field.value) !== ""));

  function control([name, field]: [string, ConfigurationField]) {
    const Control = field.sensitive ? Secret : field.type === "bool" ? Switch : Text;
    function onEdit(edit?: string | boolean) {
      const next = new Map(edits);
      if (edit === undefined) next.delete(name);
      else next.set(name, edit);
      onEdits(next);
    }
    return (
      <div key={name} data-field={name}>
        <Control name={name} field={field} edit={edits.get(name)} onEdit={onEdit} />
      </div>
    );
  }
  return (
    <>
      <div class="connectors-fields">{common.map(control)}</div>
      {rare.length > 0 && (
        <details
          class="connectors-more"
          open={isOpen}
          onToggle={(event) => setOpen(event.currentTarget.open)}
        >
          <summary>More options</summary>
          <div class="connectors-fields">{rare.map(control)}</div>
        </details>
      )}
    </>
  );
}
