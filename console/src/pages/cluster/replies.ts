// What the page reads of the monitoring APIs.

export interface Health {
  cluster_name: string;
  status: "green" | "yellow" | "red";
  number_of_nodes: number;
  active_primary_shards: number;
  active_shards: number;
  relocating_shards: number;
  initializing_shards: number;
  unassigned_shards: number;
  unassigned_primary_shards: number;
  delayed_unassigned_shards: number;
  metadata_store?: { status: string; reason: string };
}

export interface Disk {
  total_in_bytes: number;
  available_in_bytes: number;
  low_watermark_free_space_in_bytes?: number;
  high_watermark_free_space_in_bytes?: number;
}

export interface Breaker {
  limit_size_in_bytes: number;
  estimated_size_in_bytes: number;
  tripped: number;
}

export interface NodeStats {
  name: string;
  transport_address: string;
  os: { cpu: { percent: number } };
  process: { uptime_in_millis: number };
  fs: { data: Disk[] };
  breakers: Record<string, Breaker>;
  allocations: { shards: number };
}

export interface NodesReply {
  _nodes: { failures?: { node_id: string; reason: string }[] };
  nodes: Record<string, NodeStats>;
}

export interface Explanation {
  index: string;
  shard: number;
  primary: boolean;
  allocate_explanation?: string;
  unassigned_info?: { details?: string };
  node_allocation_decisions?: { node_name: string; deciders?: { explanation: string }[] }[];
}

export interface Task {
  node: string;
  id: number;
  action: string;
  description?: string;
  parent_task_id?: string;
  status?: Partial<
    Record<"total" | "updated" | "created" | "deleted" | "noops" | "version_conflicts", number>
  >;
  running_time_in_nanos: number;
  memory_in_bytes: number;
  cancellable: boolean;
  cancelled?: boolean;
}

export interface Remote {
  connected: boolean;
  seeds?: string[];
  proxy_address?: string;
  skip_unavailable: boolean;
  link: { down: boolean; round_trip_in_nanos?: number; bytes_per_second?: number };
}

export interface Skew {
  shards: { shard: number; docs: number; heaviest_routing: { value: string; docs: number }[] }[];
}
