"""What is left after SIGKILL, and what a damaged file does."""

import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import HttpError, ndjson, until

WRITERS, IDS_PER_WRITER, KILLS = 3, 150, 12


class Writer:
    """Writes ids of its own, and knows which values each may have. None is a missing document."""

    def __init__(self, number):
        self.random = random.Random(number)
        self.allowed = {f"{number}-{n}": {None} for n in range(IDS_PER_WRITER)}
        self.generated = set()
        self.value = 0

    def step(self, client):
        lines, values = [{"index": {"_index": "events"}}, {"n": 0}], {}
        for key in self.random.sample(sorted(self.allowed), self.random.choice([1, 5, 60])):
            self.value += 1
            source = {"n": self.value, "text": self.random.randbytes(200).hex(" ", 4)}
            values[key], more = self.random.choice([
                (None, [{"delete": {"_id": key}}]),
                (self.value, [{"index": {"_id": key}}, source]),
                (self.value, [{"update": {"_id": key}}, {"doc": source, "doc_as_upsert": True}])])
            self.allowed[key].add(values[key])
            lines += more
        reply = client.bulk("books", lines)
        assert not reply["errors"], reply
        self.generated.add(reply["items"][0]["index"]["_id"])
        self.allowed.update({key: {value} for key, value in values.items()})

    def check(self, stored, events):
        for key, allowed in self.allowed.items():
            assert stored.get(key) in allowed, key
            self.allowed[key] = {stored.get(key)}
        assert self.generated <= events


def repeat_until_killed(server, killing, step):
    try:
        with server.connect() as client:
            while True:
                step(client)
    except OSError:
        assert killing.is_set()


def test_no_acknowledged_write_is_lost_to_a_kill(start_server):
    server = start_server(settings={"indices.memory.index_buffer_size": "2mb"})
    server.client.create("books", number_of_shards=2, refresh_interval="10ms",
                         **{"translog.flush_threshold_size": "200kb"})
    server.client.create("events")
    writers = [Writer(number) for number in range(WRITERS)]
    chance = random.Random(0)

    def upkeep(client):
        client.post(chance.choice(["/_refresh", "/_flush", "/_forcemerge?max_num_segments=1"]))

    for _ in range(KILLS):
        killing = threading.Event()
        with ThreadPoolExecutor(WRITERS + 1) as pool:
            running = [pool.submit(repeat_until_killed, server, killing, step)
                       for step in [upkeep] + [writer.step for writer in writers]]
            try:
                until(lambda: all(writer.generated for writer in writers))
                time.sleep(chance.uniform(0.02, 0.4))
            finally:
                killing.set()
                server.kill()
            for thread in running:
                thread.result()
        server.start()
        hits = server.client.search("books", {"size": 10000, "_source": "n"})["hits"]["hits"]
        stored = {hit["_id"]: hit["_source"]["n"] for hit in hits}
        assert len(stored) == len(hits)
        events = server.client.ids("events", {"size": 10000})
        assert len(set(events)) == len(events)
        for writer in writers:
            writer.check(stored, set(events))


def test_replay_keeps_a_document_that_the_mapping_would_now_refuse(start_server):
    server = start_server()
    source = {"title": "kept", "about": {"pages": "many", "year": 1999}, "other": 1}
    server.client.put("/books", {"mappings": {"dynamic": False, "properties": {
        "title": {"type": "keyword"}, "about": {"properties": {"year": {"type": "long"}}}}}})
    server.client.put("/books/_doc/1", source)
    server.client.put("/books/_mapping", {"dynamic": "strict", "properties": {
        "about": {"properties": {"pages": {"type": "long"}}}}})
    server.kill()
    client = server.start().client
    assert client.get("/books/_source/1") == source
    assert client.count("books", {"term": {"title": "kept"}}) == 1
    assert client.count("books", {"term": {"about.year": 1999}}) == 1


def test_a_torn_tail_and_stray_files_are_dropped(start_server):
    server = start_server()
    server.client.load("books", [{"n": 1}])
    server.kill()
    [log] = server.data.glob("indices/*/0/log-*")
    with log.open("ab") as file:
        file.write(b"\x20\0\0\0half a record")
    strays = [log.with_name(name) for name in ["segment-99", "manifest.tmp", "log-0"]]
    for stray in strays:
        stray.write_bytes(b"left by a crash")
    server.start().client.put("/books/_doc/1", {"n": 2})
    assert not any(stray.exists() for stray in strays)
    server.kill()
    assert server.start().client.ids("books") == ["0", "1"]


def test_a_flush_leaves_only_what_the_manifest_names(start_server):
    server = start_server()
    for n in range(3):
        server.client.load("books", {n: {}})
        server.client.post("/books/_flush")
    server.client.post("/books/_forcemerge", max_num_segments=1)
    server.client.post("/books/_flush")
    names = sorted(path.name.split("-")[0] for path in server.data.glob("indices/*/0/*"))
    assert names == ["log", "manifest", "segment"]


def test_a_quiet_shard_flushes_and_merges_by_itself(client):
    for n in range(2):
        client.load("books", {n: {}})

    def is_tidy():
        stats = client.get("/books/_stats")["_all"]["primaries"]
        return (stats["translog"]["operations"], stats["segments"]["count"]) == (0, 1)

    until(is_tidy)
    assert client.ids("books") == ["0", "1"]


def test_a_limit_on_merged_segments_holds_until_it_is_lifted(client):
    def segments():
        return client.get("/books/_stats")["_all"]["primaries"]["segments"]["count"]

    limit = "index.merge.policy.max_merged_segment"
    client.create("books", **{limit: "1b"})
    for n in range(8):
        client.load("books", {n: {}})
    client.post("/books/_forcemerge")
    assert segments() == 8
    client.put("/books/_settings", {limit: None})
    until(lambda: segments() == 1)


def flip_middle(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 0x40
    path.write_bytes(content)


def cut_end(path):
    path.write_bytes(path.read_bytes()[:-3])


@pytest.mark.parametrize("harm", [flip_middle, cut_end, lambda path: path.unlink()])
@pytest.mark.parametrize("name", ["log-*", "manifest", "segment-*"])
def test_a_damaged_file_is_an_error_that_names_the_shard(start_server, name, harm):
    server = start_server()
    server.client.load("books", {"flushed": {"n": 1}})
    server.client.post("/books/_flush")
    server.client.load("books", {"logged": {"text": "longer than the header " * 9}})
    [victim] = server.data.glob(f"indices/*/0/{name}")
    server.client.load("sound", [{}])
    server.kill()
    harm(victim)
    client = server.start().client
    with pytest.raises(HttpError) as failure:
        client.get("/books/_doc/flushed")
    error = failure.value.response.json["error"]
    assert failure.value.response.status >= 500
    assert (error["index"], error["shard"]) == ("books", "0")
    assert client.request("POST", "/books/_search").status >= 500
    assert client.count("sound") == 1


def test_a_restart_begins_a_new_term(start_server):
    server = start_server()
    assert server.client.put("/a/_doc/1", {})["_primary_term"] == 1
    server.kill()
    server.start()
    assert server.client.get("/a/_doc/1")["_primary_term"] == 1
    assert server.client.put("/a/_doc/2", {})["_primary_term"] == 2


def test_remembered_deletions_count_against_the_memory_limit(start_server):
    client = start_server(settings={"indices.breaker.total.limit": "8mb",
                                    "indices.breaker.total.use_real_memory": False}).client
    client.create("a")
    statuses = set()
    for bulk in range(40):
        lines = [{"delete": {"_id": f"{bulk}-{n:0400}"}} for n in range(1000)]
        reply = client.request("POST", "/a/_bulk", ndjson(lines))
        statuses |= {item["delete"]["status"] for item in reply.json.get("items", [])}
        statuses.add(reply.status)
    assert 429 in statuses
