"""Creating, describing, changing and deleting indices."""

import threading

import pytest


def test_an_index_shows_what_it_was_created_with(client):
    client.create("a", {"n": {"type": "long"}}, number_of_shards=3, refresh_interval="5s")
    index = client.get("/a")["a"]
    assert index["mappings"] == {"properties": {"n": {"type": "long"}}}
    settings = index["settings"]["index"]
    assert (settings["number_of_shards"], settings["refresh_interval"]) == ("3", "5s")
    assert client.request("HEAD", "/a").status == 200
    assert client.error(400, "PUT", "/a")["type"] == "resource_already_exists_exception"
    client.delete("/a")
    assert client.request("HEAD", "/a").status == 404
    assert client.error(404, "GET", "/a")["index"] == "a"


@pytest.mark.parametrize("name",
                         ["Upper", "_a", "a%20b", "a%2Fb", "..", "a%23", "%C3%89", "x" * 256])
def test_a_bad_name_is_refused(client, name):
    assert client.error(400, "PUT", f"/{name}")["type"] == "invalid_index_name_exception"


@pytest.mark.parametrize("settings, named", [
    ({"nonsense": 1}, "index.nonsense"),
    ({"number_of_shards": 0}, "index.number_of_shards"),
    ({"uuid": "x"}, "index.uuid"),
    ({"refresh_interval": "soon"}, "index.refresh_interval"),
])
def test_a_bad_setting_is_named(client, settings, named):
    assert named in client.error(400, "PUT", "/a", {"settings": settings})["reason"]
    assert client.get("/_all") == {}


def test_only_dynamic_settings_change(client):
    client.create("a", number_of_shards=2)
    client.put("/a/_settings", {"index": {"max_result_window": 5}})
    assert "Result window" in str(client.error(400, "GET", "/a/_search", size=6))
    client.put("/a/_settings", {"index.max_result_window": None})
    client.search("a", size=6)
    refusal = client.error(400, "PUT", "/a/_settings", {"number_of_shards": 1})
    assert "non dynamic" in refusal["reason"]
    client.put("/a/_settings", {"index.*": None})
    assert client.get("/a/_settings")["a"]["settings"]["index"]["number_of_shards"] == "2"


def test_expressions(client):
    for name in ["log-1", "log-2", "other"]:
        client.create(name)
    client.create("log-secret", hidden=True)
    assert list(client.get("/log-*")) == ["log-1", "log-2"]
    assert list(client.get("/*,-log-1")) == ["log-2", "other"]
    assert "log-secret" in client.get("/log-*", expand_wildcards="all")
    assert list(client.get("/other,absent", ignore_unavailable=True)) == ["other"]
    client.error(404, "GET", "/absent*", allow_no_indices=False)
    assert "Wildcard" in client.error(400, "DELETE", "/log-*")["reason"]


def test_health_counts_replicas_as_unassigned(client):
    client.create("alone", number_of_shards=2, number_of_replicas=0)
    assert client.get("/_cluster/health", wait_for_status="green")["active_shards"] == 2
    client.create("copied")
    reply = client.request("GET", "/_cluster/health", wait_for_status="green", timeout="30ms")
    assert (reply.status, reply.json["status"], reply.json["timed_out"]) == (408, "yellow", True)
    assert reply.json["unassigned_shards"] == 1


def test_stats_and_cat_agree(client):
    client.create("a", number_of_shards=2)
    client.load("a", [{"n": n} for n in range(10)])
    client.load("b", [{"n": 1}])
    client.delete("/a/_doc/0", refresh=True)
    client.post("/a/_forcemerge", max_num_segments=1)
    client.search("a")
    stats = client.get("/a/_stats")["indices"]["a"]["primaries"]
    assert (stats["docs"]["count"], stats["docs"]["deleted"]) == (9, 0)
    assert (stats["segments"]["count"], stats["search"]["query_total"]) == (2, 2)
    rows = client.get("/_cat/indices", format="json", bytes="b", s="docs.count:desc")
    assert [row["index"] for row in rows] == ["a", "b"]
    assert int(rows[0]["store.size"]) == stats["store"]["size_in_bytes"]
    table = client.request("GET", "/_cat/indices", v=True, h="index,docs.count")
    assert table.body == b"index docs.count\na              9\nb              1\n"


def test_metadata_survives_a_restart_and_deletion_removes_files(start_server, tmp_path):
    server = start_server(data=tmp_path)
    with server.connect() as client:
        client.create("kept", {"k": {"type": "keyword"}}, number_of_shards=2)
        client.load("kept", [{"k": "x", "added": 1.5}])
        client.load("gone", [{"n": 1}])
        client.delete("/gone")
        before = client.get("/_all"), client.get("/")["cluster_uuid"]
    assert len(list((tmp_path / "indices").iterdir())) == 1
    server.restart()
    with server.connect() as client:
        assert (client.get("/_all"), client.get("/")["cluster_uuid"]) == before


def test_unknown_routes_and_parameters_are_named(client):
    assert "/_nonsense/x" in client.error(400, "GET", "/_nonsense/x")
    assert "GET" in client.error(405, "DELETE", "/_cluster/health")
    assert "[colour]" in client.error(400, "GET", "/_search", colour="red")["reason"]


@pytest.mark.concurrent
def test_an_index_may_be_deleted_while_in_use(server):
    statuses = set()
    stop = threading.Event()

    def use():
        with server.connect() as client:
            while not stop.is_set():
                statuses.add(client.request("POST", "/busy/_doc", {"n": 1}, refresh=True).status)
                statuses.add(client.request("GET", "/busy/_search", scroll="1s").status)

    users = [threading.Thread(target=use) for _ in range(2)]
    for user in users:
        user.start()
    with server.connect() as client:
        deletions = 0
        while deletions < 15:
            deletions += client.request("DELETE", "/busy").status == 200
    stop.set()
    for user in users:
        user.join()
    assert 201 in statuses and not statuses & {400, 500}
