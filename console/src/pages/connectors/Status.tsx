import { type Connector, hasEnded, type JobStatus } from "./records";

const LOOKS: Record<JobStatus | Connector["status"], [words: string, tone: string]> = {
  created: ["Waiting for its service", ""],
  needs_configuration: ["Needs settings", "warn"],
  configured: ["Ready", ""],
  connected: ["Connected", "good"],
  pending: ["Waiting", ""],
  in_progress: ["Running", "connectors-live"],
  suspended: ["Paused", "warn"],
  canceling: ["Cancelling", "warn"],
  completed: ["Completed", "good"],
  canceled: ["Cancelled", ""],
  error: ["Failed", "bad"],
};

export function Status({ status }: { status: keyof typeof LOOKS }) {
  const [words, tone] = LOOKS[status];
  return <span class={`badge ${tone}`}>{words}</span>;
}

export function ConnectorStatus({ connector }: { connector: Connector }) {
  const sync = connector.last_sync_status;
  return <Status status={sync && !hasEnded(sync) ? sync : connector.status} />;
}
