"""Administrative requests give the whole cluster's answer from any node."""

import pytest

from harness.waiting import until

DOCUMENTS = {str(number): {"n": number} for number in range(60)}


def cat(client, table, **params):
    return client.get(f"/_cat/{table}", format="json", **params)


def fill(cluster, name="books", shards=3, replicas=1):
    """Nothing is refreshed, and nothing moves between two reports."""
    cluster.client.put(f"/{name}", {"settings": {
        "number_of_shards": shards, "number_of_replicas": replicas, "refresh_interval": -1,
        "routing.rebalance.enable": "none"}})
    cluster.wait_for_green(name)
    write(cluster.client, name, DOCUMENTS)


def write(client, name, documents):
    lines = [line for key, source in documents.items()
             for line in ({"index": {"_id": key}}, source)]
    assert not client.bulk(name, lines)["errors"]


def copies(client, path):
    shards = client.get(path)["indices"]["books"]["shards"]
    return [copy for shard in shards.values() for copy in shard]


def test_upkeep_reaches_every_copy(cluster):
    fill(cluster)
    all_six = {"_shards": {"total": 6, "successful": 6, "failed": 0}}
    assert cluster[0].client.post("/books/_refresh") == all_six
    write(cluster.client, "books", {f"more{key}": value for key, value in DOCUMENTS.items()})
    assert cluster[1].client.post("/books/_refresh") == all_six
    assert all(copy["num_search_segments"] > 1 for copy in copies(cluster.client, "/_segments"))
    assert cluster[2].client.post("/books/_forcemerge", max_num_segments=1) == all_six
    assert cluster[0].client.post("/books/_flush") == all_six
    assert cluster[1].client.post("/books/_cache/clear") == all_six
    merged = copies(cluster[1].client, "/_segments")
    assert [copy["num_search_segments"] for copy in merged] == [1] * 6
    assert {copy["routing"]["node"] for copy in merged} == {node.id for node in cluster}
    rows = cat(cluster[2].client, "segments")
    for kind in "pr":
        assert sum(int(row["docs.count"]) for row in rows if row["prirep"] == kind) == 120


def test_figures_are_the_same_from_every_node(cluster):
    fill(cluster)
    cluster.client.post("/books/_refresh")
    for node in cluster:
        client = node.client
        stats = client.get("/books/_stats")["_all"]
        assert (stats["primaries"]["docs"]["count"], stats["total"]["docs"]["count"]) == (60, 120)
        size = stats["total"]["store"]["size_in_bytes"]
        [row] = cat(client, "indices", bytes="b")
        assert (row["docs.count"], int(row["store.size"])) == ("60", size)
        assert int(row["pri.store.size"]) == stats["primaries"]["store"]["size_in_bytes"] < size
        whole = client.get("/_cluster/stats")
        assert whole["indices"]["docs"]["count"] == 60
        assert whole["indices"]["store"]["size_in_bytes"] == size
        assert whole["indices"]["shards"] == {"total": 6, "primaries": 3, "replication": 1}
        assert whole["indices"]["mappings"]["field_types"] == [
            {"name": "long", "count": 1, "index_count": 1}]
        assert whole["nodes"]["count"]["total"] == 3
        assert sum(int(row["disk.indices"]) for row in cat(client, "allocation", bytes="b")) == size


def test_each_copy_is_shown_on_its_node(cluster):
    fill(cluster)
    client = cluster[1].client
    client.post("/books/_refresh")
    rows = cat(client, "shards", h="shard,prirep,state,docs,id,seq_no.max")
    assert {(int(row["shard"]), row["prirep"] == "p", row["id"]) for row in rows} == {
        (shard, route["primary"], route["node"])
        for shard in range(3) for route in cluster.routes("books", shard)}
    assert all(int(row["seq_no.max"]) + 1 == int(row["docs"]) for row in rows)
    for copy in copies(client, "/_stats?level=shards"):
        assert copy["seq_no"]["max_seq_no"] + 1 == copy["docs"]["count"]
    # The global checkpoint is a lower bound, which catches up.
    until(lambda: all(copy["seq_no"]["global_checkpoint"] == copy["seq_no"]["max_seq_no"]
                      for copy in copies(client, "/_stats?level=shards")
                      if copy["routing"]["primary"]))
    for node_id, node in client.get("/_nodes/stats/indices/docs")["nodes"].items():
        assert node["indices"]["docs"]["count"] == sum(
            int(row["docs"]) for row in rows if row["id"] == node_id)
    stores = client.get("/_shard_stores", status="all")["indices"]["books"]["shards"]["0"]["stores"]
    assert [store["allocation"] for store in stores] == ["primary", "replica"]


def test_rollover_counts_the_primaries_of_every_node(cluster):
    fill(cluster, "logs-1")
    cluster.client.put("/logs-1/_alias/logs")
    cluster.client.post("/logs/_refresh")
    for node in cluster:
        reply = node.client.post("/logs/_rollover", {
            "conditions": {"max_docs": 60, "min_docs": 61}}, dry_run=True)
        assert reply["conditions"] == {"[max_docs: 60]": True, "[min_docs: 61]": False}


def test_a_stream_is_measured_from_a_node_without_its_shard(cluster):
    client = cluster.client
    client.put("/_index_template/events", {
        "index_patterns": ["events"], "data_stream": {},
        "template": {"settings": {"number_of_replicas": 0}}})
    client.post("/events/_doc", {"@timestamp": "2030-01-01"}, refresh=True)
    answers = [node.client.get("/_data_stream/_stats")["data_streams"] for node in cluster]
    client.delete("/_data_stream/events")
    client.delete("/_index_template/events")
    assert answers[0] == answers[1] == answers[2]
    assert answers[0][0]["maximum_timestamp"] == 1893456000000
    assert answers[0][0]["store_size_bytes"] > 0


def test_recovery_shows_what_a_new_replica_was_sent(cluster):
    client = cluster.client
    client.put("/books", {"settings": {"number_of_replicas": 0}})
    write(client, "books", DOCUMENTS)
    client.post("/books/_flush")
    write(client, "books", {"late": {"n": 0}})
    client.put("/books/_settings", {"number_of_replicas": 1})
    cluster.wait_for_green("books")
    first, second = client.get("/books/_recovery")["books"]["shards"]
    assert (first["type"], second["type"], second["stage"]) == ("EMPTY_STORE", "PEER", "DONE")
    assert second["source"]["id"] == first["target"]["id"] == cluster.primary("books").id
    size = second["index"]["size"]
    assert size["total_in_bytes"] == size["recovered_in_bytes"] > 0
    assert second["index"]["files"]["recovered"] >= 1
    assert second["translog"]["recovered"] == 1
    assert cat(client, "recovery", bytes="b")[1]["bytes_recovered"] == str(size["total_in_bytes"])
    assert client.get("/_recovery", active_only=True) == {}


def test_clients_can_sniff_the_nodes(cluster):
    nodes = cluster.client.get("/_nodes/_all/http")["nodes"]
    assert {key: node["http"]["publish_address"] for key, node in nodes.items()} == {
        node.id: f"127.0.0.1:{node.client.port}" for node in cluster}
    assert not any("os" in node for node in nodes.values())
    pids = {row["name"]: int(row["pid"]) for row in cat(cluster[2].client, "nodes", h="name,pid")}
    assert pids == {node.name: node.process.pid for node in cluster}
    leaders = [row["name"] for row in cat(cluster[1].client, "nodes") if row["master"] == "*"]
    assert leaders == [cluster.leader().name]


def test_node_filters(cluster):
    def names(filters):
        return sorted(node["name"] for node in
                      cluster[1].client.get(f"/_nodes/{filters}/process")["nodes"].values())

    assert names("_local") == ["node1"]
    assert names("_master") == [cluster.leader().name]
    assert names(f"*0,{cluster[2].id}") == ["node0", "node2"]
    assert names("_all,master:false,_local") == ["node1"]
    assert names("nobody") == []


def test_node_stats_are_measured(cluster):
    client = cluster.client
    before = client.get("/_info/http")["http"]["total_opened"]
    with cluster[2].connect() as other:
        nodes = other.get("/_nodes/stats")["nodes"]
    assert client.get("/_info/http")["http"]["total_opened"] == before + 1
    for node in cluster:
        stats = nodes[node.id]
        disk = stats["fs"]["data"][0]
        assert disk["path"] == str(node.data.resolve())
        assert (disk["low_watermark_free_space_in_bytes"]
                > disk["high_watermark_free_space_in_bytes"])
        assert 0 < disk["available_in_bytes"] <= disk["total_in_bytes"]
        resident = stats["process"]["mem"]["resident_in_bytes"]
        assert 0 < resident < stats["os"]["mem"]["total_in_bytes"]
        assert stats["transport"]["rx_count"] > 0
        assert stats["thread_pool"]["cpu"]["active"] >= 1
        assert stats["discovery"]["holds_lease"]
    # The nodes share one machine, which counts once.
    assert client.get("/_cluster/stats")["nodes"]["fs"]["total_in_bytes"] == disk["total_in_bytes"]


@pytest.mark.parametrize("path", ["/_nodes/stats/jvm", "/_nodes/jvm", "/_info/jvm",
                                  "/_nodes/stats/indices/jvm"])
def test_a_metric_that_is_not_measured_is_refused(client, path):
    assert "[jvm]" in client.error(400, "GET", path)["reason"]


def test_tasks_are_reached_from_any_node(cluster):
    fill(cluster, shards=1, replicas=2)
    owner, other, third = (node.client for node in cluster)
    owner.post("/books/_refresh")

    def start():
        return owner.post("/books/_update_by_query", wait_for_completion=False, scroll_size=10,
                          requests_per_second=0.001, conflicts="proceed")["task"]

    task = start()
    assert task in other.get("/_tasks", actions="*byquery")["nodes"][cluster[0].id]["tasks"]
    assert [row["node"] for row in cat(third, "tasks", actions="*byquery")] == ["node0"]
    assert other.get("/_tasks", actions="*byquery", nodes="_local")["nodes"] == {}
    assert not other.get(f"/_tasks/{task}")["completed"]
    other.error(504, "GET", f"/_tasks/{task}", wait_for_completion=True, timeout="20ms")
    third.post(f"/_update_by_query/{task}/_rethrottle", requests_per_second=-1)
    assert other.get(f"/_tasks/{task}", wait_for_completion=True)["response"]["updated"] == 60

    task = start()
    assert third.post(f"/_tasks/{task}/_cancel", wait_for_completion=True)["nodes"]
    assert other.get(f"/_tasks/{task}")["response"]["canceled"]
    [failure] = other.post(f"/_tasks/{task}/_cancel")["node_failures"]
    assert failure["caused_by"]["type"] == "resource_not_found_exception"


def test_a_silent_node_is_reported_and_not_left_out(start_cluster):
    cluster = start_cluster(2, settings={"cluster.lease": "60s", "node.attr.zone": "west"})
    fill(cluster, shards=2, replicas=0)
    client = cluster[0].client
    client.put("/books/_alias/shelf")
    assert len(client.get("/_nodes/zone:w*")["nodes"]) == 2
    assert [row["value"] for row in cat(client, "nodeattrs")] == ["west", "west"]
    lost = cluster[1].id
    cluster[1].kill()
    reply = client.request("POST", "/books/_refresh")
    assert reply.status == 503
    counts = client.get("/books/_stats")["_shards"]
    assert counts["successful"] == 1
    assert [failure["node"] for failure in counts["failures"]] == [lost]
    assert cat(client, "indices")[0]["docs.count"] is None
    client.error(503, "POST", "/shelf/_rollover/next", {"conditions": {"max_docs": 60}})
    nodes = client.get("/_nodes/stats/os")
    assert [failure["node_id"] for failure in nodes["_nodes"]["failures"]] == [lost]
    assert list(nodes["nodes"]) == [cluster[0].id]
    assert client.get("/_tasks")["node_failures"][0]["node_id"] == lost
    client.error(503, "GET", f"/_tasks/{lost}:1")


def test_every_listed_table_answers(client):
    paths = [path for path in client.request("GET", "/_cat").body.decode().splitlines()[1:]
             if "{" not in path]
    assert {"/_cat/shards", "/_cat/nodes"} < set(paths)
    client.load("books", DOCUMENTS)
    for path in paths:
        columns = client.request("GET", path, help=True).body.decode().splitlines()
        for row in client.get(path, format="json", h="*"):
            assert list(row) == [line.split()[0] for line in columns]


def test_component_templates_are_counted(client):
    client.put("/_component_template/part", {"version": 2, "template": {
        "settings": {"number_of_shards": 1}, "mappings": {"properties": {
            "a": {"type": "long"}, "b": {"properties": {"c": {"type": "long"}}}}}}})
    client.put("/_index_template/whole", {"index_patterns": ["whole-*"], "composed_of": ["part"]})
    rows = cat(client, "component_templates/pa*")
    client.delete("/_index_template/whole")
    client.delete("/_component_template/part")
    assert rows == [{"name": "part", "version": "2", "alias_count": "0", "mapping_count": "2",
                     "settings_count": "1", "metadata_count": "0", "included_in": "[whole]"}]
