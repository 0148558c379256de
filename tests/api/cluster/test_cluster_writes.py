"""Any node takes any write or get, wherever the shards are."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.client import ndjson
from harness.waiting import until

KEYWORD = {"type": "keyword"}
FIELD_ROUTED = {"number_of_shards": 6, "routing_field": "tenant"}


def create(cluster, index, properties=None, **settings):
    cluster.client.create(index, properties, **settings)
    cluster.wait_for_green(index)


def bystander(cluster, index):
    """A node that has no copy of the index's only shard."""
    return cluster.others(cluster.primary(index), *cluster.replicas(index))[0]


def outcomes(reply):
    return [next(iter(item.values())) for item in reply["items"]]


def primary_docs(client, index):
    client.post(f"/{index}/_refresh")
    return client.get(f"/{index}/_stats/docs")["_all"]["primaries"]["docs"]["count"]


def random_actions(rng, count):
    for serial in range(count):
        address = {"_id": str(rng.randrange(40))}
        yield from rng.choice([
            ({"index": address}, {"n": serial}),
            ({"create": address}, {"n": serial}),
            ({"index": address}, {"n": "no number"}),
            ({"index": {**address, "version": serial, "version_type": "external"}}, {"n": 0}),
            ({"update": {**address, "_source": ["n"]}}, {"doc": {"n": serial % 3, "other": 1}}),
            ({"update": address}, {"script": "ctx._source.n += 1", "upsert": {"n": 0}}),
            ({"delete": address},),
        ])


def test_bulks_and_gets_answer_as_on_one_node(cluster, client):
    create(cluster, "items", {"n": {"type": "long"}}, number_of_shards=5)
    client.create("items", {"n": {"type": "long"}}, number_of_shards=5)
    rng = random.Random(7)

    def essence(item):
        error = item.get("error", {})
        return ({key: item.get(key) for key in ("_id", "status", "result", "_version", "_seq_no")},
                item.get("get", {}).get("_source"), error.get("type"), error.get("reason"))

    wanted = {"ids": [str(number) for number in range(45)]}
    for node in cluster:
        lines = list(random_actions(rng, 300))
        items = outcomes(node.client.bulk("items", lines))
        alone = outcomes(client.bulk("items", lines))
        assert list(map(essence, items)) == list(map(essence, alone))
        written = [item for item in items if item.get("result", "noop") != "noop"]
        assert {tuple(item["_shards"].values()) for item in written} == {(2, 2, 0)}
        for reader in cluster:
            assert reader.client.post("/items/_mget", wanted) == client.post("/items/_mget", wanted)


def test_a_node_without_a_copy_takes_every_kind_of_request(cluster):
    cluster.client.put("/books", {"mappings": {
        "dynamic_templates": [{"exact": {"mapping": KEYWORD}}],
        "_source": {"excludes": ["secret"]},
        "properties": {"secret": {**KEYWORD, "store": True}, "title": {"type": "text"}}}})
    cluster.wait_for_green("books")
    client = bystander(cluster, "books").client

    made = client.post("/books/_doc", {"title": "high tide", "secret": "s"}, refresh=True)
    path = f"/books/_doc/{made['_id']}"
    assert client.get(path)["_source"] == {"title": "high tide"}
    assert client.get(path, stored_fields="secret")["fields"] == {"secret": ["s"]}
    assert client.get(path, realtime=False)["found"]
    assert client.request("GET", "/books/_doc/absent").status == 404
    client.error(409, "GET", path, version=5)
    client.error(409, "PUT", path, {}, if_seq_no=9, if_primary_term=made["_primary_term"])
    vectors = client.get(f"/books/_termvectors/{made['_id']}", fields="title")["term_vectors"]
    assert list(vectors["title"]["terms"]) == ["high", "tide"]
    assert vectors["title"]["field_statistics"]["doc_count"] == 1

    client.bulk("books", [{"index": {"dynamic_templates": {"code": "exact"}}}, {"code": 12}])
    assert client.get("/books/_mapping")["books"]["mappings"]["properties"]["code"] == KEYWORD


def test_mget_of_large_documents_keeps_its_order(cluster):
    create(cluster, "large", {"text": {"type": "object", "enabled": False}}, number_of_shards=3,
           number_of_replicas=0)
    documents = {str(n): {"text": [str(n) * (150_000 if n % 4 else 10)]} for n in range(40)}
    cluster.client.load("large", documents, refresh=False)
    ids = [*documents, "absent", "3"]
    docs = cluster.client.post("/large/_mget", {"ids": ids})["docs"]
    assert [doc.get("_source") for doc in docs] == [documents.get(key) for key in ids]


@pytest.mark.parametrize("policy", ["true", "wait_for"])
def test_a_refresh_reaches_the_replicas(cluster, policy):
    create(cluster, "seen", {"n": {"type": "long"}},
           refresh_interval="-1" if policy == "true" else "50ms")
    holders = [cluster.primary("seen"), *cluster.replicas("seen")]
    for number, node in enumerate(cluster):
        node.client.put(f"/seen/_doc/{number}", {"n": number}, refresh=policy)
        for holder in holders:
            assert holder.client.get(f"/seen/_doc/{number}", realtime=False)["found"]


def test_a_preference_chooses_the_copy_of_a_get(cluster):
    create(cluster, "picked")
    holders = [cluster.primary("picked"), *cluster.replicas("picked")]
    outsider = bystander(cluster, "picked")
    outsider.client.put("/picked/_doc/1", {})

    def gets():
        shards = outsider.client.get("/picked/_stats/get", level="shards")["indices"]["picked"]
        return {copy["routing"]["node"]: copy["get"]["total"] for copy in shards["shards"]["0"]}

    for holder in holders:
        before = gets()
        assert outsider.client.get("/picked/_doc/1", preference=f"_only_nodes:{holder.id}")["found"]
        assert gets() == {**before, holder.id: before[holder.id] + 1}
    for preference in ("_only_local", "_shards:1", "_unheard_of"):
        outsider.client.error(400, "GET", "/picked/_doc/1", preference=preference)


def test_by_query_writes_to_every_node(cluster):
    create(cluster, "from", {"n": {"type": "long"}}, number_of_shards=3, number_of_replicas=0)
    create(cluster, "to", {"n": {"type": "long"}}, number_of_shards=4)
    first, second, third = (node.client for node in cluster)
    first.load("from", [{"n": n} for n in range(500)])
    copying = {"source": {"index": "from", "size": 70}, "dest": {"index": "to"}}
    task = first.post("/_reindex", copying, refresh=True, wait_for_completion=False)["task"]
    assert second.get(f"/_tasks/{task}", wait_for_completion=True)["response"]["created"] == 500
    assert second.post("/to/_update_by_query", {"script": "ctx._source.n += 100"},
                       refresh=True)["updated"] == 500
    assert third.post("/to/_delete_by_query", {"query": {"range": {"n": {"lt": 300}}}},
                      refresh=True)["deleted"] == 200
    assert [node.client.count("to") for node in cluster] == [300] * 3


def test_waiting_for_active_copies(cluster):
    create(cluster, "careful", number_of_replicas=0)
    client = bystander(cluster, "careful").client
    two = {"write.wait_for_active_shards": 2}
    assert "shard copies [1]" in client.error(400, "PUT", "/careful/_settings", two)["reason"]
    client.put("/careful/_settings",
               {**two, "number_of_replicas": 1, "routing.allocation.enable": "primaries"})
    error = client.error(503, "PUT", "/careful/_doc/1", {}, timeout="50ms")
    assert "Not enough active copies" in error["reason"]
    assert client.put("/careful/_doc/1", {}, wait_for_active_shards=1)["result"] == "created"
    with ThreadPoolExecutor() as pool, cluster[0].connect() as writer:
        waiting = pool.submit(writer.put, "/careful/_doc/2", {})
        client.put("/careful/_settings", {"routing.allocation.enable": "all"})
        assert waiting.result()["_shards"]["successful"] == 2
    client.error(400, "PUT", "/careful/_settings", {"write.wait_for_active_shards": "some"})
    client.error(400, "PUT", "/careful/_settings", {"number_of_replicas": 0})
    client.error(400, "PUT", "/careless", {"settings": {"write.wait_for_active_shards": 3}})


@pytest.mark.parametrize("shards", [1, 4])
def test_points_are_routed_downsampled_and_deleted(cluster, shards):
    create(cluster, "cpu", {
        "@timestamp": {"type": "date"}, "host": {**KEYWORD, "time_series_dimension": True},
        "load": {"type": "long", "time_series_metric": "gauge"},
    }, mode="time_series", routing_path=["host"], number_of_shards=shards, number_of_replicas=0)
    client = cluster.others(cluster.primary("cpu"))[0].client
    points = [{"@timestamp": f"2024-01-01T00:{minute:02}:00Z", "host": f"h{host}", "load": minute}
              for minute in range(30) for host in range(12)]
    lines = [line for point in [*points, points[0], {"host": "h"}]
             for line in ({"create": {}}, point)]
    items = outcomes(client.bulk("cpu", lines))
    assert [item["status"] for item in items] == [201] * len(points) + [409, 400]
    ids = [item["_id"] for item in items[:len(points)]]
    docs = client.post("/cpu/_mget", {"ids": ids})["docs"]
    assert [doc["_source"]["load"] for doc in docs] == [point["load"] for point in points]
    again = [{"delete": {"_id": ids[5]}}, {"create": {}}, points[5]]
    assert [item["status"] for item in outcomes(client.bulk("cpu", again))] == [200, 201]

    client.put("/cpu/_block/write")
    client.post("/cpu/_downsample/coarse", {"fixed_interval": "10m"})
    assert primary_docs(client, "coarse") == 3 * 12


def test_resizing_reads_shards_of_other_nodes(cluster):
    create(cluster, "source", number_of_shards=4, number_of_replicas=0)
    client, rng = cluster.client, random.Random(3)
    documents = {str(n): {"noise": rng.randbytes(8000).hex()} for n in range(600)}
    client.put("/source/_mapping", {"dynamic": False})
    client.load("source", documents)
    client.bulk("source", [{"delete": {"_id": str(n)}} for n in range(0, 600, 7)])
    client.put("/source/_block/write")
    wanted = {"ids": list(documents)}
    expected = [None if int(key) % 7 == 0 else documents[key] for key in documents]
    resizes = [("clone", 4), ("shrink", 1), ("split", 8)]
    for node, (verb, count) in zip(cluster, resizes, strict=True):
        node.client.post(f"/source/_{verb}/{verb}", {"settings": {"number_of_shards": count}})
        docs = client.post(f"/{verb}/_mget", wanted)["docs"]
        assert [doc.get("_source") for doc in docs] == expected


def test_a_block_ends_the_writes_of_all_nodes(cluster):
    create(cluster, "blocked", number_of_shards=3)
    started = threading.Barrier(4)

    def write_until_refused(node):
        with node.connect() as client:
            started.wait()
            count = 0
            while True:
                statuses = [item["status"]
                            for item in outcomes(client.bulk("blocked", [{"index": {}}, {}] * 200))]
                count += statuses.count(201)
                if set(statuses) != {201}:
                    assert set(statuses) <= {201, 403}
                    return count

    with ThreadPoolExecutor(3) as pool:
        writers = [pool.submit(write_until_refused, node) for node in cluster]
        started.wait()
        until(lambda: primary_docs(cluster.client, "blocked") > 1000)
        cluster.client.put("/blocked/_block/write")
        at_block = primary_docs(cluster.client, "blocked")
        assert sum(writer.result() for writer in writers) == at_block


def test_a_routing_field_finds_ids_on_any_node(cluster):
    create(cluster, "orders", {"tenant": KEYWORD}, **FIELD_ROUTED)
    first, second, third = (node.client for node in cluster)
    first.load("orders", [{"tenant": f"t{n % 9}"} for n in range(9000)], refresh=False)
    assert third.get("/orders/_doc/8999")["_routing"] == "t8"
    assert "cannot change" in second.error(400, "PUT", "/orders/_doc/1", {"tenant": "x"})["reason"]
    second.error(409, "PUT", "/orders/_create/1", {"tenant": "x"})
    assert third.post("/orders/_update/2", {"doc": {"paid": True}})["result"] == "updated"
    moves = [line for n in range(30)
             for line in ({"delete": {"_id": str(n)}}, {"index": {"_id": str(n)}}, {"tenant": "x"})]
    assert not second.bulk("orders", [*moves, {"index": {}}, {"tenant": "y"}])["errors"]
    docs = first.post("/orders/_mget", {"ids": [str(n) for n in range(31)]})["docs"]
    assert [doc["_routing"] for doc in docs] == ["x"] * 30 + ["t3"]
    assert primary_docs(third, "orders") == 9001

    first.put("/orders/_doc/v", {"tenant": "t0"}, version=7, version_type="external")
    second.delete("/orders/_doc/v", version=8, version_type="external")
    for tenant in range(9):
        third.error(409, "PUT", "/orders/_doc/v", {"tenant": f"t{tenant}"}, version=8,
                    version_type="external")


def test_racing_nodes_never_make_two_copies_of_an_id(cluster):
    create(cluster, "raced", {"tenant": KEYWORD}, **FIELD_ROUTED)
    rounds, batch, writers = 40, 10, 6
    in_step = threading.Barrier(writers)

    def race(writer):
        with cluster[writer % 3].connect() as client:
            won = []
            for turn in range(rounds):
                lines = [line for n in range(turn * batch, (turn + 1) * batch)
                         for line in ({"create": {"_id": str(n)}}, {"tenant": f"t{writer}-{n}"})]
                in_step.wait(60)
                items = outcomes(client.bulk("raced", lines))
                assert {item["status"] for item in items} <= {201, 409}
                won += [int(item["_id"]) for item in items if item["status"] == 201]
            return won

    with ThreadPoolExecutor(writers) as pool:
        winners = sorted(n for won in pool.map(race, range(writers)) for n in won)
    assert winners == list(range(rounds * batch))
    assert primary_docs(cluster.client, "raced") == rounds * batch


def test_every_node_explains_what_the_leader_met(cluster):
    client = cluster.client
    client.put("/_cluster/settings", {"persistent": {"indices.lifecycle.poll_interval": "1s"}})
    client.put("/_ilm/policy/rolling", {"policy": {"phases": {
        "hot": {"actions": {"rollover": {"max_docs": 1}}}}}})
    create(cluster, "stuck", **{"lifecycle.name": "rolling"})
    for node in cluster:
        until(lambda node=node: node.client.get("/stuck/_ilm/explain", only_errors=True)["indices"])


def test_writes_outlive_a_primary_that_dies_after_taking_them(start_cluster):
    """A paused second replica keeps the primary from answering what it has already shipped."""
    cluster = start_cluster(nodes=4, settings={"cluster.lease": "3s"})
    cluster.client.put("/_ingest/pipeline/count", {"processors": [
        {"script": {"if": "ctx.runs != null", "source": "ctx.runs += 1"}}]})
    create(cluster, "kept", {"n": {"type": "long"}, "runs": {"type": "long"}},
           number_of_replicas=2, final_pipeline="count")
    primary, (witness, paused) = cluster.primary("kept"), cluster.replicas("kept")
    coordinator = bystander(cluster, "kept")
    client = coordinator.client
    client.load("kept", dict.fromkeys(["partial", "scripted", "conditional", "deleted"], {"n": 0}))
    client.load("kept", {"piped": {"runs": 0}})
    stamp = client.get("/kept/_doc/conditional")
    condition = {"if_seq_no": stamp["_seq_no"], "if_primary_term": stamp["_primary_term"]}
    body = ndjson([
        {"index": {}}, {"n": 1},
        {"update": {"_id": "partial"}}, {"doc": {"n": 1}},
        {"delete": {"_id": "deleted"}},
        {"index": {"_id": "twice"}}, {"n": 5},
        {"index": {"_id": "twice"}}, {"n": 1},
        {"index": {"_id": "bad"}}, {"n": "no number"},
        {"update": {"_id": "scripted"}}, {"script": "ctx._source.n += 1"},
        {"index": {"_id": "conditional", **condition}}, {"n": 1},
        {"update": {"_id": "upserted"}}, {"doc": {"n": 2}, "upsert": {"n": 1}},
        {"create": {"_id": "created"}}, {"n": 1},
    ])
    paused.pause()
    with (ThreadPoolExecutor() as pool, coordinator.connect() as writer,
          coordinator.connect() as one):
        reply = pool.submit(writer.post, "/kept/_bulk", body)
        piped = pool.submit(one.request, "POST", "/kept/_update/piped",
                            {"doc": {}, "detect_noop": False})
        until(lambda: witness.client.request("GET", "/kept/_doc/created",
                                             preference="_local").status == 200)
        until(lambda: primary.client.get("/kept/_doc/piped")["_version"] == 2)
        primary.kill()
        paused.resume()
        assert client.get("/kept/_doc/partial")["found"]
        items = outcomes(reply.result())

    assert [item["status"] for item in items] == [201, 200, 404, 200, 200, 400] + [503] * 4
    assert piped.result().status == 503
    assert items[0]["_version"] == 1
    assert all("outcome of this write is unknown" in item["error"]["reason"] for item in items[6:])
    ids = [items[0]["_id"], "partial", "twice", "scripted", "conditional", "upserted", "created"]
    docs = client.post("/kept/_mget", {"ids": ids})["docs"]
    assert [doc["_source"] for doc in docs] == [{"n": 1}] * len(ids)
    assert primary_docs(client, "kept") == len(ids) + 1
