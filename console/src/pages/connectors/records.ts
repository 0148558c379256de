// Connectors and their jobs, as the API gives them.

export type Value = string | number | boolean | string[] | null;

export interface ConfigurationField {
  label: string;
  type?: "str" | "int" | "list" | "bool" | null;
  display?: string | null;
  order?: number | null;
  required?: boolean;
  sensitive?: boolean;
  tooltip?: string | null;
  default_value?: Value;
  value?: Value;
}

export type Configuration = Record<string, ConfigurationField>;
export type ServiceTypes = Record<string, { configuration: Configuration }>;

export interface Schedule {
  enabled: boolean;
  interval: string;
}

export type ScheduledType = "full" | "incremental" | "access_control";

export type JobStatus =
  "pending" | "in_progress" | "suspended" | "canceling" | "completed" | "canceled" | "error";

export interface Connector {
  id: string;
  name: string;
  index_name: string | null;
  service_type: string | null;
  status: "created" | "needs_configuration" | "configured" | "connected" | "error";
  error: string | null;
  configuration: Configuration;
  change_detection: { mode: "default" | "fields" | "off"; fields: string[] };
  scheduling: Record<ScheduledType, Schedule>;
  last_synced: string | null;
  last_sync_status: JobStatus | null;
  last_indexed_document_count?: number | null;
  last_deleted_document_count?: number | null;
}

export interface JobOptions {
  job_type?: ScheduledType | "shallow";
  force?: boolean;
  dry_run?: boolean;
  confirm_deletes?: boolean;
}

export const COUNTERS = ["added", "changed", "skipped", "excluded", "deleted", "failed"] as const;
export type Counter = (typeof COUNTERS)[number];

export interface Job
  extends Required<JobOptions>,
    Record<`${Counter | "indexed"}_document_count`, number> {
  id: string;
  status: JobStatus;
  trigger_method: "on_demand" | "scheduled";
  error: string | null;
  worker_hostname: string | null;
  created_at: string;
  started_at: string | null;
  completed_at: string | null;
  last_seen: string;
}

export interface Listing<T> {
  count: number;
  results: T[];
}

export const nameOf = (connector: Connector) => connector.name || connector.id;
export const countOf = (job: Job, counter: Counter) => job[`${counter}_document_count`];
export const hasEnded = (status: JobStatus) => ["completed", "canceled", "error"].includes(status);
