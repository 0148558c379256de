// What the page knows of each source beyond its fields. One that is not here still gets a form.
import type { IconName } from "../../ui/Icon";
import type { Connector } from "./records";

interface Source {
  title: string;
  icon: IconName;
  about?: string;
}

const SOURCES = new Map<string | null, Source>([
  ["dir", { title: "Folder", icon: "folder", about: "Text, HTML and PDF files on the server" }],
  ["postgresql", { title: "PostgreSQL", icon: "database", about: "A document for each row" }],
  ["mysql", { title: "MySQL", icon: "database", about: "A document for each row" }],
  ["sqlite", { title: "SQLite", icon: "database", about: "The rows of a file on the server" }],
  ["s3", { title: "S3", icon: "cluster", about: "Objects at Amazon or a compatible store" }],
]);

export const sourceOf = (type: string | null): Source =>
  SOURCES.get(type) ?? { title: type ?? "No source", icon: "sync" };

/** Where the documents come from, in a few words. */
export function originOf({ configuration }: Connector): string {
  return ["directory", "path", "host", "database", "endpoint", "buckets"]
    .map((name) => configuration[name])
    .filter((field) => field?.value && !field.sensitive)
    .map((field) => String(field?.value))
    .join(" · ");
}
