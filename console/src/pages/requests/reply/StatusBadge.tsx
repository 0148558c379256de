const NAMES: Record<number, string> = {
  200: "OK",
  201: "Created",
  400: "Bad request",
  403: "Forbidden",
  404: "Not found",
  405: "Method not allowed",
  409: "Conflict",
  413: "Too large",
  429: "Too many requests",
  503: "Unavailable",
};

export function StatusBadge({ status }: { status: number }) {
  const tone = status < 400 ? "good" : status < 500 ? "warn" : "bad";
  return <span class={`badge ${tone}`}>{`${status} ${NAMES[status] ?? ""}`.trim()}</span>;
}
