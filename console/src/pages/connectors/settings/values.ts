// Between a configuration's values and what its form holds.
import type { Configuration, ConfigurationField, Value } from "../records";

/** What was typed or ticked, by field. A field that is absent is left as it is. */
export type Edits = Map<string, string | boolean>;

export const textOf = (value?: Value) =>
  Array.isArray(value) ? value.join("\n") : String(value ?? "");

function typedValue({ type, sensitive }: ConfigurationField, edit: string | boolean): Value {
  if (typeof edit === "boolean") return edit;
  const text = sensitive ? edit : edit.trim();
  if (!text) return null;
  if (type === "list")
    return text
      .split("\n")
      .map((line) => line.trim())
      .filter(Boolean);
  // Anything else goes as text, for the server to refuse by name.
  return type === "int" && /^\d{1,15}$/.test(text) ? Number(text) : text;
}

export function editedFields(configuration: Configuration, edits: Edits) {
  return Object.entries(configuration).flatMap(([name, field]) => {
    const edit = edits.get(name);
    return edit === undefined
      ? []
      : [[name, { ...field, value: typedValue(field, edit) }] as const];
  });
}
