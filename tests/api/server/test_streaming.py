"""Large replies, on one node and on three: right in little memory, and tidy however they end."""

import gzip
import json
import zlib
from contextlib import ExitStack, contextmanager
from http.client import HTTPException
from pathlib import Path

import pytest

from harness import Server, ndjson, until
from harness.cluster import Cluster
from harness.streaming import Download

MB = 1 << 20
SETTINGS = {"node.processors": 2, "http.stall_timeout": "1h"}
PROPERTIES = {"n": {"type": "long"}, "group": {"type": "keyword"}, "words": {"type": "text"},
              "blob": {"type": "object", "enabled": False},
              "parts": {"type": "nested", "properties": {"k": {"type": "long"}}}}
LIMIT = {"indices.breaker.single_request.limit": "8mb"}
BIG = [{"n": n, "group": "all", "words": f"word {n}", "parts": [{"k": n}],
        "blob": f"{n:04}" * 50_000} for n in range(100)]
GIANT = {"n": len(BIG), "blob": "g" * 7 * MB}
SMALL = [{"n": n * 1237 % 3000, "words": f"word {n}", "parts": [{"k": n}],
          "blob": "s" * (90_000 if n % 211 == 0 else n % 300)} for n in range(3000)]
EVERYTHING = {"size": 200, "sort": "n"}
WITH_PARTS = {"highlight": {"fields": {"words": {}}}, "fields": ["n"], "query": {"bool": {"must": [
    {"match": {"words": "word"}},
    {"nested": {"path": "parts", "query": {"match_all": {}}, "inner_hits": {}}}]}}}

# Over the small documents each of these takes far longer than any test, or gives 300 MB.
SLOW = "long s = 0; for (int i = 0; i < 900000; i++) s += i ^ doc['n'].value; return s > 0"
STAGES = {
    "ranking": {"query": {"script": {"script": SLOW}}},
    "first chunk": {"size": 3000, "_source": False, "script_fields": {"f": {"script": SLOW}}},
    "stream": {"size": 3000, "sort": "n", "_source": True, "script_fields": {"f": {"script": {
        "source": "params.padding", "params": {"padding": "p" * 100_000}}}}},
}
each_stage = pytest.mark.parametrize("stage", STAGES)


class Site:
    """Requests go to the first node."""

    def __init__(self, nodes, cluster):
        self.nodes, self.cluster, self.front = nodes, cluster, nodes[0]
        self.client = self.front.client
        for index, documents in (("big", BIG), ("giant", [GIANT]), ("small", SMALL)):
            self.load(index, documents)
        self.idle = {node: self.held(node) for node in nodes}

    def load(self, index, documents):
        self.client.create(index, PROPERTIES, number_of_shards=3, number_of_replicas=0)
        self.settle()
        self.client.load(index, documents)
        self.client.post(f"/{index}/_flush")

    def settle(self):
        if self.cluster:
            self.cluster.wait_for_green()

    def revive(self, node):
        node.client.close()
        node.start()
        self.settle()

    @staticmethod
    def stats(node, metric):
        return next(iter(node.client.get(f"/_nodes/_local/stats/{metric}")["nodes"].values()))

    def held(self, node):
        stats = self.stats(node, "breaker,indices")
        return (stats["breakers"]["request"]["estimated_size_in_bytes"],
                stats["indices"]["search"]["open_contexts"])

    def tasks(self):
        listed = self.client.get("/_tasks", actions="*read/search", group_by="none")["tasks"]
        return [f"{task['node']}:{task['id']}" for task in listed]

    def is_idle(self, node):
        size, contexts = self.held(node)
        return size <= self.idle[node][0] and contexts == 0

    def await_idle(self, nodes=None):
        until(lambda: all(map(self.is_idle, self.nodes if nodes is None else nodes)))

    def ranked(self, index):
        return self.client.get(f"/{index}/_stats/search")["_all"]["total"]["search"]["query_total"]

    @contextmanager
    def search_until(self, stage, index="small", params="", **options):
        """A search that has reached the stage, and stays there."""
        before = self.ranked(index)
        target = f"/{index}/_search?allow_partial_search_results=false&{params}"
        with Download(self.front.port, target, STAGES[stage], **options) as download:
            until(self.tasks)
            if stage == "first chunk":
                until(lambda: self.ranked(index) > before)
            if stage == "stream":
                assert download.reply.status == 200
            yield download

    @contextmanager
    def using(self, settings):
        self.client.put("/_cluster/settings", {"transient": settings})
        try:
            yield
        finally:
            self.client.put("/_cluster/settings", {"transient": dict.fromkeys(settings)})

    def shard_elsewhere(self):
        """A node other than the first, and a preference for a shard of `small` that it has."""
        if not self.cluster:
            pytest.skip("needs a second node")
        return next((node, f"preference=_shards:{shard}") for shard in range(3)
                    if (node := self.cluster.primary("small", shard)) is not self.front)


@pytest.fixture(scope="module", params=[1, 3], ids=["one node", "three nodes"])
def running_site(request):
    if request.param == 1:
        with Server(settings=SETTINGS) as server:
            yield Site([server], None)
    else:
        with Cluster(3, settings=SETTINGS) as cluster:
            yield Site(cluster.nodes, cluster)


@pytest.fixture
def site(running_site):
    """After each test, every node has let go of all that it held."""
    yield running_site
    running_site.await_idle()
    assert not running_site.tasks()
    for node in running_site.nodes:
        node.check()


def sources(hits):
    return [hit["_source"] for hit in hits["hits"]["hits"]]


def expect_cut_off(download):
    """The transport must say so, and what did arrive must be no JSON."""
    body = bytearray()
    with pytest.raises((OSError, HTTPException)):
        while piece := download.reply.read1(MB):
            body += piece
    if body.startswith(b"\x1f\x8b"):
        inflater = zlib.decompressobj(wbits=31)
        body = inflater.decompress(body)
        assert not inflater.eof
    with pytest.raises(json.JSONDecodeError):
        json.loads(body)


def expect_failure(download, stage, status, kind):
    if stage == "stream":
        expect_cut_off(download)
    else:
        assert download.reply.status == status
        assert kind in download.reply.read().decode()


def test_each_kind_of_reply_is_larger_than_the_memory_for_it(site):
    client = site.client
    with site.using(LIMIT):
        assert sources(client.search("big", EVERYTHING)) == BIG
        assert sources(client.search("big", EVERYTHING, pretty=True)) == BIG
        assert client.search("big", EVERYTHING, filter_path="hits.hits._source") == {
            "hits": {"hits": [{"_source": source} for source in BIG]}}
        packed = client.request("POST", "/big/_search", EVERYTHING,
                                headers={"Accept-Encoding": "gzip"})
        assert sources(json.loads(gzip.decompress(packed.body))) == BIG
        with Download(site.front.port, "/big/_search", EVERYTHING, version="1.0") as download:
            assert sources(json.load(download.reply)) == BIG

        first = client.search("big", {"size": 50, "sort": "n"}, scroll="1m")
        second = client.post("/_search/scroll", {"scroll_id": first["_scroll_id"]})
        assert sources(first) + sources(second) == BIG
        point = client.open_point_in_time("big")
        assert sources(client.post("/_search", {**EVERYTHING, "pit": {"id": point}})) == BIG
        client.close_point_in_time(point)

        searches = [{}, EVERYTHING, {}, {"size": 1, "sort": "n"}]
        replies = client.post("/big/_msearch", ndjson(searches))
        assert list(map(sources, replies["responses"])) == [BIG, BIG[:1]]
        found = client.post("/big/_mget", {"ids": list(range(len(BIG)))})["docs"]
        assert [doc["_source"] for doc in found] == BIG


def test_hits_within_hits_and_aggregations_are_streamed_too(site):
    client = site.client
    with site.using(LIMIT):
        lists = [{"name": "all", "size": 100, "sort": "n"}, {"name": "none", "size": 0},
                 {"name": "last", "size": 1, "sort": {"n": "desc"}}]
        head, = client.search("big", {"sort": "n", "collapse": {
            "field": "group", "inner_hits": lists}})["hits"]["hits"]
        assert {name: sources(found) for name, found in head["inner_hits"].items()} == {
            "all": BIG, "none": [], "last": BIG[-1:]}

        hits = client.search("big", {**EVERYTHING, **WITH_PARTS})["hits"]["hits"]
        assert [(hit["_source"], hit["highlight"]["words"], sources(hit["inner_hits"]["parts"]))
                for hit in hits] == [
            (doc, [f"<em>word</em> {doc['n']}"], doc["parts"]) for doc in BIG]

    body = {"size": 1, "aggs": {"by": {"histogram": {"field": "n", "interval": 10}, "aggs": {
        "top": {"top_hits": {"size": 10, "sort": "n"}}, "sum": {"sum": {"field": "n"}}}}}}
    with site.using(LIMIT):
        if site.cluster:  # Those of other nodes come inside their partial results.
            client.error(429, "POST", "/big/_search", body, allow_partial_search_results=False)
        else:
            client.search("big", body)
    buckets = client.search("big", body)["aggregations"]["by"]["buckets"]
    assert [(sources(bucket["top"]), bucket["sum"]["value"]) for bucket in buckets] == [
        (BIG[n:n + 10], 10 * n + 45) for n in range(0, 100, 10)]


@pytest.mark.parametrize("chunk, window", [("256kb", 3), ("16kb", 1)])
def test_a_long_page_is_its_short_pages_joined(site, chunk, window):
    with site.using({"search.fetch.chunk_size": chunk,
                     "search.fetch.max_in_flight_chunks": window}):
        assert sources(site.client.search("small", {"size": 3000, "sort": "n"})) == sorted(
            SMALL, key=lambda doc: doc["n"])

        def page(start, size):
            body = {**WITH_PARTS, "from": start, "size": size, "sort": "n"}
            return site.client.search("small", body)["hits"]["hits"]

        assert page(5, 1000) == [hit for start in range(5, 1000, 100) for hit in page(start, 100)]
        assert sources(site.client.search("big,giant", {**EVERYTHING, "from": 98})) == [
            *BIG[98:], GIANT]


def test_a_short_page_of_heavy_hits_is_its_single_hits_joined(site):
    weight = "long s = 0; for (int i = 0; i < 20000; i++) s += i ^ doc['n'].value; return s"
    body = {**WITH_PARTS, "sort": "n", "script_fields": {"f": {"script": weight}}, "_source": True}

    def page(start, size):
        return site.client.search("small", {**body, "from": start, "size": size})["hits"]["hits"]

    singles = [page(start, 1)[0] for start in range(30)]
    assert page(0, 30) == singles
    first = site.client.search("small", {**body, "size": 15}, scroll="1m")
    scroll = {"scroll_id": first["_scroll_id"]}
    second = site.client.post("/_search/scroll", {**scroll, "scroll": "1m"})
    site.client.delete("/_search/scroll", scroll)
    assert first["hits"]["hits"] + second["hits"]["hits"] == singles


def test_the_chunk_size_decides_what_is_sent_whole(site):
    def is_streamed():
        body = {"size": 2, "sort": "n"}
        return "transfer-encoding" in site.client.request("POST", "/big/_search", body).headers

    with site.using({"search.fetch.chunk_size": "1mb"}):
        assert not is_streamed()
    with site.using({"search.fetch.chunk_size": "100kb"}):
        assert is_streamed()


def test_reindex_ends_its_batches_by_bytes(site):
    site.client.create("copy", PROPERTIES, number_of_replicas=0)
    done = site.client.post("/_reindex", {"source": {"index": "big"}, "dest": {"index": "copy"}})
    assert (done["created"], done["batches"]) == (len(BIG), 3)
    site.client.delete("/copy")


def test_unread_streams_hold_little_memory_and_no_slot(site):
    def sent():
        return [site.stats(node, "transport")["transport"]["tx_size_in_bytes"] // MB
                for node in site.nodes]

    before = sent()
    with ExitStack() as streams:
        for _ in range(SETTINGS["node.processors"] + 1):
            streams.enter_context(site.search_until("stream"))
        until(lambda: sent() == (site.client.search("big", EVERYTHING, _source=False), sent())[1])
        assert site.client.count("small") == len(SMALL)
        for node, earlier, now in zip(site.nodes, before, sent(), strict=True):
            assert MB < site.held(node)[0] < 16 * MB
            assert now - earlier < 150  # Of 300, and kernels buffer some.


def test_a_trip_has_its_status_until_the_first_byte(site):
    client = site.client
    with site.using(LIMIT):
        unparsable = {"query": {"terms": {"n": [1] * 400_000}}}
        for index, body in (("small", unparsable), ("giant", {})):
            assert "circuit_breaking_exception" in str(
                client.error(429, "POST", f"/{index}/_search", body))
        for options in ({}, {"version": "1.0"}, {"headers": {"Connection": "close"}},
                        {"headers": {"Accept-Encoding": "gzip"}},
                        {"version": "1.0", "headers": {"Accept-Encoding": "gzip"}}):
            with Download(site.front.port, "/big,giant/_search", {**EVERYTHING, "from": 90},
                          **options) as download:
                expect_cut_off(download)
        for target, body in (("_search?pretty&filter_path=hits.total", EVERYTHING),
                             ("_search?scroll=1m", {"size": 200, "sort": "n"}),
                             ("_msearch", ndjson([{}, {**EVERYTHING, "from": 90}]))):
            with Download(site.front.port, f"/big,giant/{target}", body) as download:
                expect_cut_off(download)


def test_a_timeout_has_its_status(site):
    site.client.error(504, "POST", "/small/_search", {"sort": "n"}, timeout="0ms",
                      allow_partial_search_results=False)


@each_stage
def test_cancelling_lets_go_even_if_the_client_does_not_read(site, stage):
    with site.search_until(stage) as download:
        site.client.post(f"/_tasks/{site.tasks()[0]}/_cancel")
        site.await_idle()
        expect_failure(download, stage, 400, "task_cancelled_exception")


@pytest.mark.parametrize("stage, params", [*((stage, "") for stage in STAGES),
                                           ("ranking", "scroll=1h"), ("stream", "scroll=1h")])
def test_a_client_that_leaves_takes_its_search_along(site, stage, params):
    with site.search_until(stage, params=params):
        assert not site.is_idle(site.front)


def test_a_stalled_client_is_dropped(site):
    def restart(timeout):
        site.front.stop()
        site.front.settings["http.stall_timeout"] = timeout
        site.revive(site.front)

    restart("500ms")
    try:
        with ExitStack() as stack:
            downloads = [stack.enter_context(Download(
                site.front.port, "/small/_search", STAGES["stream"], version=version))
                for version in ("1.0", "1.1")]
            assert [download.reply.status for download in downloads] == [200, 200]
            site.await_idle()
            for download in downloads:
                expect_cut_off(download)
    finally:
        restart(SETTINGS["http.stall_timeout"])


@each_stage
def test_the_death_of_a_data_node_fails_the_search(site, stage):
    victim, preference = site.shard_elsewhere()
    try:
        with site.search_until(stage, params=preference) as download:
            victim.kill()
            expect_failure(download, stage, 503, "search_phase_execution_exception")
        site.await_idle(site.cluster.running)
    finally:
        site.revive(victim)


@each_stage
def test_the_death_of_the_coordinator_frees_the_others(site, stage):
    try:
        with site.search_until(stage, version="1.0") as download:
            site.front.kill()
            expect_cut_off(download)
        site.await_idle(site.nodes[1:])
    finally:
        site.revive(site.front)


def test_a_frozen_coordinator_loses_its_streams_with_its_lease(site):
    victim, preference = site.shard_elsewhere()
    with site.search_until("stream", params=preference) as download:
        site.front.pause()
        try:
            site.await_idle([victim])
        finally:
            site.front.resume()
        expect_cut_off(download)
    site.settle()


@each_stage
def test_a_search_outlives_its_index_and_then_lets_its_files_go(site, stage):
    site.load("doomed", SMALL[:400])
    uuid = site.client.get("/doomed")["doomed"]["settings"]["index"]["uuid"]

    def is_mapped():
        return any(uuid in Path(f"/proc/{node.pid}/maps").read_text() for node in site.nodes)

    with site.search_until(stage, "doomed") as download:
        site.client.delete("/doomed")
        assert site.tasks() and is_mapped()
        if stage == "stream":
            assert len(sources(json.load(download.reply))) == 400
    until(lambda: not is_mapped())
