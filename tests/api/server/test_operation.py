"""Metrics, the slow log, the forms of the log, and the disk's flood stage."""

import json
import random
import re

import pytest

from harness import Server, until
from harness.cluster import Cluster
from harness.etcd import encode
from harness.secure import SecureServer

MARK = "cluster.routing.allocation.disk.watermark."
BLOCK = "index.blocks.read_only_allow_delete"
FORGERY = 'x" shard=9\n2030-01-01T00:00:00.000Z ERROR forged\r\x1b[2J\\'
SAMPLE = re.compile(r'(\w+)(?:\{((?:\w+="(?:[^"\\\n]|\\["\\n])*",?)+)\})? (\S+)')


@pytest.fixture(scope="module")
def json_server():
    with Server(settings={"log.format": "json"}) as server:
        yield server


@pytest.fixture
def own(json_server):
    """A client of a server that only this file uses."""
    client = json_server.client
    yield client
    client.put("/_cluster/settings", {"persistent": {"cluster.routing.*": None}})
    client.delete_all_indices()


def scrape(client, **params):
    """Each sample by its name and labels. Every line must be well formed, and no series twice."""
    reply = client.request("GET", "/_prometheus/metrics", **params)
    assert reply.status == 200 and reply.headers["content-type"].startswith("text/plain")
    samples, families = {}, []
    for line in reply.text.removesuffix("\n").split("\n"):
        if line.startswith("# TYPE "):
            families.append(line.split()[2])
        elif not line.startswith("# HELP "):
            name, labels, value = SAMPLE.fullmatch(line).groups()
            key = name.removeprefix("trawl_") + (f"{{{labels}}}" if labels else "")
            assert name.startswith(families[-1]) and key not in samples
            samples[key] = float(value)
    assert len(families) == len(set(families))
    empty = {family for family in families
             if not any(f"trawl_{key}".startswith(family) for key in samples)}
    assert all(family.startswith(("trawl_pipeline_", "trawl_http_request")) for family in empty)
    return samples


def events(server, index):
    lines = [json.loads(line) for line in server.log.removesuffix("\n").split("\n")]
    return [line for line in lines if line.get("index") == index]


def test_metrics_agree_with_the_statistics(own):
    own.create("a", number_of_shards=2, number_of_replicas=0)
    own.load("a", [{"n": n} for n in range(7)])
    own.search("a")
    metrics = scrape(own, level="indices")
    [stats] = own.get("/_nodes/stats")["nodes"].values()
    assert metrics["documents"] == metrics['index_documents{index="a"}'] == 7
    assert metrics["queries_total"] == stats["indices"]["search"]["query_total"] == 2
    assert metrics["disk_bytes"] == stats["fs"]["total"]["total_in_bytes"]
    assert (metrics['breaker_limit_bytes{breaker="parent"}']
            == stats["breakers"]["parent"]["limit_size_in_bytes"])
    assert metrics['cluster_status{status="green"}'] == metrics["node_is_leader"] == 1
    assert metrics["cluster_active_copies"] == 2
    assert not any(name.startswith("index_") for name in scrape(own))


def test_requests_are_counted_by_route_and_not_by_path(own):
    own.put("/a/_doc/0", {})
    for number in range(5):
        own.request("GET", f"/a/_source/{number}")
        own.request("GET", f"/no/such/{number}/path")
    assert own.request("GET", "/_cluster/health", wait_for_nodes=2, timeout="30ms").status == 408
    metrics = scrape(own)
    route = 'method="GET",route="/{index}/_source/{id}"'
    assert metrics[f'http_requests_total{{{route},status="200"}}'] == 1
    assert metrics[f'http_requests_total{{{route},status="404"}}'] == 4
    assert metrics['http_requests_total{method="GET",route="none",status="400"}'] == 5
    buckets = [value for name, value in metrics.items() if f"_bucket{{{route}" in name]
    assert buckets == sorted(buckets) and buckets[-1] == 5
    assert metrics[f"http_request_duration_seconds_count{{{route}}}"] == 5
    health = 'method="GET",route="/_cluster/health"'
    assert metrics[f'http_request_duration_seconds_bucket{{{health},le="0.025"}}'] == 0
    assert metrics[f"http_request_duration_seconds_sum{{{health}}}"] > 0.025


def test_labels_are_escaped(own):
    own.put("/_ingest/pipeline/a%22%7D%5C%0Ab", {"processors": []})
    assert scrape(own)[r'pipeline_documents_total{pipeline="a\"}\\\nb"}'] == 0


def test_the_search_slow_log(json_server, own):
    own.create("slow", number_of_shards=2)
    own.load("slow", {str(n): {"title": "sea"} for n in range(9)})
    own.search("slow")
    assert events(json_server, "slow") == []
    own.put("/slow/_settings", {"search.slowlog.threshold": {
        "query": {"warn": "1h", "info": "0ms", "debug": "0ms"}, "fetch.trace": "0ms"}})
    body = {"query": {"match": {"title": f"sea {FORGERY}"}}}
    own.search("slow", json.dumps(body, indent=2).encode(), size=4)
    logged = events(json_server, "slow")
    queries = [line for line in logged if line["message"] == "slow query"]
    fetches = [line for line in logged if line["message"] == "slow fetch"]
    assert sorted((line["shard"], line["log.level"]) for line in queries) == [(0, "INFO"),
                                                                              (1, "INFO")]
    assert sum(line["hits"] for line in queries) == 9
    assert sum(line["hits"] for line in fetches) == 4 and fetches[0]["log.level"] == "TRACE"
    for line in logged:
        assert line["event.dataset"] == "trawl.search_slowlog" and line["took_nanos"] > 0
        assert json.loads(line["source"]) == body and "\n" not in line["source"]
        assert json.loads(line["parameters"]) == {"size": "4"}
    own.put("/slow/_settings", {"search.slowlog.threshold": {"query.*": None, "fetch.trace": -1}})
    own.search("slow")
    assert events(json_server, "slow") == logged


@pytest.mark.parametrize("index, options, source", [
    ("usual", {}, '{"a":"éé"}'), ("raw", {"reformat": False}, '{ "a":\n"éé" }'),
    ("cut", {"source": 7}, '{"a":"é'), ("bare", {"source": False}, None)])
def test_the_indexing_slow_log(json_server, own, index, options, source):
    own.put(f"/{index}", {"settings": {"indexing.slowlog": {"threshold.index.warn": 0, **options}}})
    own.put(f"/{index}/_doc/1", '{ "a":\n"éé" }'.encode(), routing="r")
    own.error(409, "PUT", f"/{index}/_create/1", {})
    own.delete(f"/{index}/_doc/1")
    [line] = events(json_server, index)
    assert (line["log.level"], line["id"], line["routing"]) == ("WARN", "1", "r")
    assert line.get("source") == source


def test_points_of_a_time_series_are_logged(json_server, own):
    own.put("/points", {
        "settings": {"mode": "time_series", "routing_path": ["host"],
                     "indexing.slowlog.threshold.index.warn": 0},
        "mappings": {"properties": {"host": {"type": "keyword", "time_series_dimension": True}}}})
    written = own.post("/points/_doc", {"@timestamp": "2024-01-01T00:00:00Z", "host": "a"})
    [line] = events(json_server, "points")
    assert line["id"] == written["_id"] and 0 < line["took_nanos"] < 60e9


def test_a_monitoring_key_scrapes_and_the_slow_log_names_its_user():
    with SecureServer() as server:
        server.client.put("/a", {"settings": {"search.slowlog": {"threshold.query.warn": 0,
                                                                 "include.user": True}}})
        monitor = server.as_key({"monitor": {"cluster": ["monitor"]}})
        reader = server.as_key({"reader": {"indices": [{"names": ["a"], "privileges": ["read"]}]}})
        assert scrape(monitor)["copies"] == scrape(monitor)["cluster_active_copies"] >= 1
        reader.error(403, "GET", "/_prometheus/metrics")
        reader.search("a")
        key = reader.get("/_security/_authenticate")["api_key"]["id"]
        assert f'user.name="elastic" api_key.id="{key}"' in server.log


@pytest.mark.parametrize("name, value", [
    ("indexing.slowlog.source", "some"), ("search.slowlog.threshold.query.warn", "soon"),
    ("search.slowlog.threshold.query.fatal", "1s"), ("blocks.flooded_nodes", "a")])
def test_bad_index_settings_are_named(client, name, value):
    assert name in str(client.error(400, "PUT", "/a", {"settings": {name: value}}))


def test_text_cannot_forge_a_line_or_a_field(server, client):
    client.put("/forge", {"settings": {"indexing.slowlog.threshold.index.info": "0ms"}})
    earlier = len(server.log)
    client.bulk("forge", [{"index": {"_id": FORGERY}}, {}])
    [line] = server.log[earlier:].splitlines()
    assert re.fullmatch(r'\S+ INFO  slow write index="forge" shard=0 took_millis=\d+ '
                        r'took_nanos=\d+ id=(.*) source="\{\}"', line)[1] == (
        r'"x\" shard=9\x0a2030-01-01T00:00:00.000Z ERROR forged\x0d\x1b[2J\\"')


def test_a_failure_to_start_is_json_too(trawl):
    result = trawl("serve", "-E", "log.format=json", "-E", "no.such=1")
    line = json.loads(result.stderr)
    assert result.returncode == 1 and line["log.level"] == "ERROR" and "no.such" in line["message"]


def set_marks(client, low, high, flood):
    client.put("/_cluster/settings", {"persistent": {
        f"{MARK}low": low, f"{MARK}high": high, f"{MARK}flood_stage": flood}})


def is_blocked(client, index):
    return BLOCK in client.get(f"/{index}/_settings", flat_settings=True)[index]["settings"]


def test_a_flooded_disk_blocks_writes_until_it_has_room(json_server, own):
    noise = random.Random(1)
    own.load("a", {str(n): {"text": noise.randbytes(2000).hex()} for n in range(200)})
    own.post("/a/_forcemerge", max_num_segments=1)
    own.delete("/a/_doc/0", refresh=True)
    own.put("/b")
    own.put("/held", {"settings": {BLOCK: True}})
    set_marks(own, "900tb", "900tb", "900tb")
    until(lambda: is_blocked(own, "a"))
    refusal = str(own.error(429, "PUT", "/a/_doc/1", {}))
    assert "cluster_block_exception" in refusal and "flood-stage watermark" in refusal
    assert own.count("a") == 199 and scrape(own)["cluster_flooded_indices"] == 3
    assert "too full to merge" in own.request("POST", "/a/_forcemerge", max_num_segments=1).text
    own.delete("/b")

    own.put("/a/_settings", {BLOCK: None})
    until(lambda: is_blocked(own, "a"))
    # Between the flood stage and the high watermark, the block stays, even over a restart.
    set_marks(own, "900tb", "900tb", "1b")
    json_server.restart()
    until(lambda: own.request("POST", "/a/_forcemerge", max_num_segments=1).status == 200)
    assert is_blocked(own, "a")
    set_marks(own, "1b", "1b", "1b")
    until(lambda: not is_blocked(own, "a"))
    own.put("/a/_doc/1", {})
    assert "blocks" not in own.get("/a/_settings")["a"]["settings"]["index"]
    assert is_blocked(own, "held")


def test_headroom_caps_a_share(own):
    def kept_free(settings):
        own.put("/_cluster/settings", {"persistent": settings})
        [node] = own.get("/_nodes/stats/fs")["nodes"].values()
        [disk] = node["fs"]["data"]
        return disk["flood_stage_free_space_in_bytes"], disk["total_in_bytes"]

    flood = f"{MARK}flood_stage"
    assert kept_free({flood: "99%", f"{flood}.max_headroom": "1kb"})[0] == 1024
    free, total = kept_free({f"{flood}.max_headroom": "-1"})
    assert free == pytest.approx(total / 100)
    for wrong in [{flood: "80%"}, {flood: "1kb", f"{flood}.max_headroom": "1kb"}]:
        assert flood in str(own.error(400, "PUT", "/_cluster/settings", {"persistent": wrong}))


@pytest.fixture(scope="module")
def pair():
    with Cluster(2) as cluster:
        yield cluster


def test_the_node_that_fetches_logs_it(pair):
    client = pair[0].client
    client.put("/far", {"settings": {"number_of_replicas": 0,
                                     "routing.allocation.require._name": "node1",
                                     "search.slowlog.threshold.fetch.warn": 0}})
    client.load("far", [{}] * 5)
    page = client.search("far", size=3, scroll="1m")
    client.post("/_search/scroll", {"scroll_id": page["_scroll_id"]})
    assert re.findall(r"slow fetch .* hits=(\d+)", pair[1].log) == ["3", "2"]
    assert "slow fetch" not in pair[0].log


def test_a_change_waits_no_longer_than_its_master_timeout(pair):
    [leader] = [key for key in pair.etcd.keys("/") if key.endswith("/leader")]
    lock = leader.removesuffix("leader") + "lock"
    pair.etcd.put(lock, "another node's session")
    with pair[0].connect() as client:
        client.timeout = 20  # The default wait is 30 s.
        refusal = client.error(503, "PUT", "/late", master_timeout="50ms")
    pair.etcd.call("kv/deleterange", {"key": encode(lock)})
    assert "held its lock" in str(refusal)


def test_one_flooded_node_blocks_only_its_indices(pair):
    client = pair[0].client
    client.create("both", number_of_replicas=1)
    client.put("/apart", {"settings": {"number_of_replicas": 0,
                                       "routing.allocation.require._name": "node0"}})
    pair.wait_for_green()
    pair[1].settings[f"{MARK}flood_stage"] = "0.0001%"
    pair[1].restart()
    until(lambda: is_blocked(client, "both"))
    client.error(429, "PUT", "/both/_doc/1", {})
    client.put("/apart/_doc/1", {})
    pair[1].stop()
    until(lambda: not is_blocked(client, "both"))
    client.put("/both/_doc/1", {})


def test_more_columns_and_tables(client):
    client.load("a", [{}, {}])
    assert client.get("/_cat/indices/a", format="json", h="pri.indexing.index_total,qcm") == [
        {"pri.indexing.index_total": "2", "qcm": "0b"}]
    [node] = client.get("/_cat/nodes", format="json", h="uptime,shards", time="ms")
    assert int(node["uptime"]) > 0 and int(node["shards"]) >= 1
    assert client.request("GET", "/_cat/pending_tasks", v=True).text.split() == [
        "insertOrder", "timeInQueue", "priority", "source"]
