"""Reads each copy of each shard by itself."""

import time
from collections.abc import Iterable, Sequence
from typing import Any

from harness.cluster import Cluster, Node
from harness.faults.checker import check_copies
from harness.faults.history import Copy, Document, stamp_of

PAGE_SIZE = 5000
SETTLING_ROUNDS = 10


def read_copy(node: Node, index: str, shard: int, fields: Sequence[str]) -> Copy:
    def search(body: Any) -> Any:
        return node.client.search(index, body, preference=f"_shards:{shard}|_only_nodes:{node.id}",
                                  allow_partial_search_results=False)

    copy = Copy(index, shard, node.name, [])
    body: dict[str, Any] = {"size": PAGE_SIZE, "version": True, "seq_no_primary_term": True,
                            "sort": ["_id"]}
    while hits := search(body)["hits"]["hits"]:
        copy.documents += [(hit["_id"], Document(stamp_of(hit), hit["_version"], hit["_source"]))
                           for hit in hits]
        body["search_after"] = hits[-1]["sort"]
    if fields:
        filters = {name: {"exists": {"field": name}} for name in fields}
        reply = search({"size": 0, "aggs": {"by": {"filters": {"filters": filters}}}})
        copy.field_counts = {name: bucket["doc_count"]
                             for name, bucket in reply["aggregations"]["by"]["buckets"].items()}
    return copy


def read_index(cluster: Cluster, index: str, fields: Sequence[str]) -> list[Copy]:
    cluster.client.post(f"/{index}/_refresh")
    shards = cluster.state()["routing_table"]["indices"][index]["shards"]
    nodes = {node.id: node for node in cluster.running}
    return [read_copy(nodes[route["node"]], index, int(shard), fields)
            for shard, routes in shards.items() for route in routes]


def read_copies(cluster: Cluster, indices: Iterable[str], fields: Sequence[str] = ()) -> list[Copy]:
    """Waits for green. Writes whose clients gave up may still be on their way, so copies that
    differ are read again for a while."""
    for _ in range(SETTLING_ROUNDS):
        cluster.wait_for_green()
        copies = [copy for index in indices for copy in read_index(cluster, index, fields)]
        if not any(check_copies(copies)):
            break
        time.sleep(0.5)
    return copies
