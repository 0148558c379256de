"""Who may do what, on one node and through a cluster."""

import re

import pytest

from harness import until
from harness.client import ndjson
from harness.connectors import Connector
from harness.secure import SecureCluster, SecureServer

SPREAD = {"number_of_shards": 2, "number_of_replicas": 0}
STREAM_TEMPLATE = {"index_patterns": ["*-stream"], "data_stream": {},
                   "template": {"settings": {"number_of_replicas": 0}}}
POINT = {"@timestamp": "2024-01-01T00:00:00Z"}

# The routes that any user may call, and why.
FOR_ANY_USER = {
    "/_cat": "lists only paths",
    "/_routes": "lists only paths and their parameters",
    "/_cat/tasks": "shows only the caller's own",
    "/_tasks": "shows and cancels only the caller's own",
    "/_reindex/{task_id}/_rethrottle": "paces only the caller's own",
    "/_update_by_query/{task_id}/_rethrottle": "paces only the caller's own",
    "/_delete_by_query/{task_id}/_rethrottle": "paces only the caller's own",
    "/_security/_authenticate": "tells callers who they are",
    "/_security/user/_has_privileges": "tells callers what they may do",
    "/_security/user/{user}/_has_privileges": "the same, and only for their own name",
    "/_security/user/_privileges": "tells callers what they may do",
    "/_security/user/_password": "changes the caller's own",
    "/_security/user/{username}/_password": "the same; another's needs manage_security",
    "/_security/api_key": "reading: the handler takes one of several privileges, or a key's own id",
}


def grant(names, *privileges, **more):
    return {"names": names.split(","), "privileges": list(privileges), **more}


class World:
    """`mine` and `secret` have documents of several tenants, and are only read."""

    def __init__(self, nodes):
        self.entry, self.far_end = nodes[0], nodes[-1]
        self.admin = admin = self.entry.client
        for index in ("mine", "secret"):
            admin.create(index, {"tenant": {"type": "keyword"}, index: {"type": "text"}}, **SPREAD)
            admin.load(index, [{"tenant": "ab"[n % 2], index: "some words", "n": n}
                               for n in range(8)])
        admin.post("/_aliases", {"actions": [
            {"add": {"index": "secret", "alias": f"tenant-{name}",
                     "filter": {"term": {"tenant": name}}}} for name in "ab"]})
        admin.put("/_index_template/streams", STREAM_TEMPLATE)
        for stream in ("my-stream", "secret-stream"):
            admin.post(f"/{stream}/_doc", POINT, refresh=True)

    def key(self, *grants, cluster=()):
        return self.entry.as_key({"role": {"cluster": list(cluster), "indices": list(grants)}})

    def elsewhere(self, client):
        """The same caller, on another node if there is one."""
        return self.far_end.connect_with(client.authorization)

    def backing(self, stream):
        return self.admin.get(f"/_data_stream/{stream}")["data_streams"][0]["indices"][0][
            "index_name"]


@pytest.fixture(scope="module")
def alone():
    with SecureServer() as server:
        yield World([server])


@pytest.fixture(scope="module")
def clustered():
    with SecureCluster(2) as cluster:
        yield World(cluster.nodes)


@pytest.fixture(params=["alone", "clustered"])
def world(request):
    world = request.getfixturevalue(request.param)
    yield world
    world.entry.check()
    world.far_end.check()


def refused(client, method, path, body=None, **params):
    error = client.error(403, method, path, body, **params)
    assert error["type"] == "security_exception"
    return error["reason"]


def indices_hit(client, expression, **params):
    reply = client.search(expression, {"size": 100}, **params)
    return {hit["_index"] for hit in reply["hits"]["hits"]}


def statuses(reply):
    return [next(iter(item.values()))["status"] for item in reply["items"]]


def requests_of(route):
    path = re.sub(r"\{\w+\}", "x", route["path"])
    return [(method, path) for method in route["methods"].split(",")]


def test_every_route_needs_a_login_and_a_privilege(alone):
    routes = alone.admin.get("/_security/privilege/_routes")["routes"]
    assert len(routes) > 250
    stranger, nobody = alone.entry.connect_with(None), alone.key()
    open_paths = set()
    for route in routes:
        privileges = route.get("cluster", route.get("index"))
        assert privileges != [], f"no privilege opens {route}"
        for method, path in requests_of(route):
            assert stranger.request(method, path).status == 401, (method, path)
            if privileges:
                assert nobody.request(method, path).status == 403, (method, path)
        if not privileges:
            open_paths.add(re.sub(r"^/_tasks/.*", "/_tasks", route["path"]))
    assert open_paths == set(FOR_ANY_USER)


def test_any_user_may_list_the_routes_with_their_parameters(alone):
    listed = alone.key().get("/_routes")
    assert [(",".join(route["methods"]), route["path"]) for route in listed["routes"]] == [
        (route["methods"], route["path"])
        for route in alone.admin.get("/_security/privilege/_routes")["routes"]]
    params = {route["path"]: route["params"] for route in listed["routes"]}
    assert "size" in params["/{index}/_search"] and params["/_routes"] == []
    assert "filter_path" in listed["common_params"]


def test_every_route_with_an_index_refuses_a_forbidden_one_whether_or_not_it_exists(alone):
    neighbour = alone.key(grant("mine", "all"))
    tried = 0
    for route in alone.admin.get("/_security/privilege/_routes")["routes"]:
        if "index" not in route or route["path"].endswith("/_bulk"):
            continue
        for name in ("secret", "absent", "tenant-a", "secret-stream", "%3Csecret%3E"):
            path = re.sub(r"(?<=_data_stream/)\{name\}|\{index\}", name, route["path"])
            if path == route["path"]:
                continue
            for method, target in requests_of({**route, "path": path}):
                body = {} if method == "PUT" and route["path"].startswith("/_data_stream/{name}/") \
                    else None
                assert neighbour.request(method, target, body).status == 403, (method, target)
                tried += 1
    assert tried > 400


def test_a_privilege_opens_its_routes_and_no_others(alone):
    routes = [route for route in alone.admin.get("/_security/privilege/_routes")["routes"]
              if "cluster" in route and route["methods"] == "GET" and "{" not in route["path"]]
    for privilege in ("monitor", "read_pipeline", "read_ilm", "read_security", "manage_ml"):
        client = alone.key(cluster=[privilege])
        for route in routes:
            status = client.request("GET", route["path"]).status
            assert (status != 403) == (privilege in route["cluster"]), (privilege, route)
    refused(alone.key(cluster=["manage"]), "GET", "/_security/role")
    assert "[monitor,manage,all]" in refused(alone.key(), "GET", "/_cluster/health")


def test_wildcards_reach_only_what_is_granted(world):
    reader = world.key(grant("mine,my-*", "read", "monitor", "view_index_metadata"))
    backing = world.backing("my-stream")
    for expression in ("*", "_all", "m*,s*", "*,-secret"):
        assert indices_hit(reader, expression) == {"mine", backing}
    assert reader.get("/_count")["count"] == 9
    assert indices_hit(reader, "mine,secret,absent", ignore_unavailable=True) == {"mine"}
    assert indices_hit(reader, backing) == {backing}
    assert indices_hit(reader, "mine,-tenant*") == {"mine"}
    assert "on indices [secret]" in refused(reader, "GET", "/mine,secret/_search")
    refused(reader, "GET", f"/{world.backing('secret-stream')}/_search")
    for path in ("/_cat/indices", "/_cat/shards", "/_cat/segments", "/_cat/recovery", "/_stats",
                 "/_mapping", "/_settings", "/_alias", "/_resolve/index/*", "/_segments",
                 "/_field_caps?fields=*", "/_data_stream", "/_data_stream/_stats", "/_all",
                 "/_search_shards", "/_recovery", "/_mapping/field/*", "/*/_ilm/explain"):
        text = reader.request("GET", path).body.decode()
        assert "mine" in text or "my-stream" in text or "data_stream_count" in text, path
        assert "secret" not in text and "tenant-" not in text, path
    assert reader.get("/_cat/aliases", format="json") == []
    assert not reader.get("/_resolve/cluster/ten*")["(local)"]["matching_indices"]


def test_patterns(alone):
    for pattern in ("m?ne", "/m(i|a)ne/", "/.*ine&~(s.*)/", "mi\\ne", "*ne"):
        assert indices_hit(alone.key(grant(pattern, "read")), "*") == {"mine"}
    dated = alone.key(grant("day-2*", "read"))
    dated.error(404, "GET", "/%3Cday-%7Bnow%2Fd%7D%3E/_search")
    assert "[night-2" in refused(dated, "GET", "/%3Cnight-%7Bnow%2Fd%7D%3E/_search")


@pytest.mark.parametrize("role, words", [
    ({"cluster": ["cluster:monitor/*"]}, "unknown cluster privilege [cluster:monitor/*]"),
    ({"indices": [grant("a", "reed")]}, "unknown index privilege [reed]"),
    ({"indices": [grant("/a(/", "read")]}, "invalid pattern [/a(/]"),
    ({"indices": [grant("/a", "read")]}, "must end with '/'"),
    ({"indices": [{"names": ["a"]}]}, "[privileges]"),
    ({"indices": [grant("a", "read", querry={})]}, "[querry]"),
    ({"remote_indices": [grant("a", "read")]}, "[clusters]"),
    ({"run_as": ["other"]}, "[run_as]"),
    ({"indices": [grant(",".join(f"a{n}?" for n in range(101)), "read")]}, "at most [100]"),
])
def test_bad_roles(alone, role, words):
    assert words in alone.admin.error(400, "PUT", "/_security/role/bad", role)["reason"]


def test_a_grant_on_an_alias_keeps_its_filter(world):
    tenant = world.key(grant("tenant-a", "read", "view_index_metadata"))
    for expression in ("tenant-a", "*", "tenant-*"):
        assert sorted(tenant.ids(expression)) == ["0", "2", "4", "6"]
    refused(tenant, "GET", "/secret/_search")
    assert list(tenant.get("/tenant-a")["secret"]["aliases"]) == ["tenant-a"]
    assert list(tenant.get("/_alias")["secret"]["aliases"]) == ["tenant-a"]
    assert tenant.get("/_resolve/index/*")["indices"] == []
    like = {"more_like_this": {"like": [{"_id": "0"}], "min_term_freq": 1, "min_doc_freq": 1,
                               "fields": ["secret"]}}
    assert sorted(tenant.ids("tenant-a", {"query": like})) == ["2", "4", "6"]
    found = tenant.post("/tenant-a/_mget", {"ids": list("0123")})["docs"]
    assert [doc["found"] for doc in found] == [True, False, True, False]
    everything = tenant.search("tenant-a", {"aggs": {"all": {"global": {}}}})
    assert everything["aggregations"]["all"]["doc_count"] == 4


def test_an_alias_does_not_widen_a_role_query(world):
    low = {"range": {"n": {"lt": 4}}}
    both = world.key(grant("tenant-a", "read", query=low))
    assert both.request("GET", "/tenant-a/_doc/1").status == 404
    assert sorted(both.ids("tenant-a")) == ["0", "2"]
    either = world.key(grant("tenant-a", "read"), grant("secret", "read", query=low))
    assert sorted(either.ids("secret")) == ["0", "1", "2", "3", "4", "6"]


def test_a_keys_own_query_cannot_probe_what_its_owner_may_not_see(world):
    owner = world.entry.as_user("fickle", {"cluster": ["manage_own_api_key"], "indices": [
        grant("secret", "read", query={"term": {"tenant": "a"}}, field_security={"grant": ["n"]})]})

    def seen(query, owner):
        key = world.entry.as_key({"own": {"indices": [grant("secret", "read", query=query)]}},
                                 owner=owner)
        ids = sorted(key.ids("secret"))
        assert key.post("/secret/_mget", {"ids": ["0"]})["docs"][0]["found"] == ("0" in ids)
        return ids

    hidden = {"match": {"secret": "words"}}
    assert len(seen(hidden, world.admin)) == 8
    assert seen(hidden, owner) == []
    for excluded in (hidden, {"exists": {"field": "tenant"}}, {"term": {"unmapped": 1}},
                     {"query_string": {"query": "secret:words"}}):
        assert seen({"bool": {"must_not": excluded}}, owner) == []
    assert seen({"bool": {"must_not": {"term": {"n": 2}}}}, owner) == ["0", "4", "6"]
    assert seen({"range": {"n": {"lt": 4}}}, owner) == ["0", "2"]
    fails_on_hidden = {"script": {"script": "1 / (doc['n'].value - 1) < 9"}}
    assert seen(fails_on_hidden, owner) == ["0", "2", "4", "6"]


def test_names_in_the_bodies_of_reads(world):
    reader = world.key(grant("mine", "read"), cluster=["manage"])
    docs = {"docs": [{"_index": name, "_id": "0"} for name in ("mine", "secret", "absent")]}
    for path in ("/_mget", "/_mtermvectors"):
        own, *others = reader.post(path, docs)["docs"]
        assert own["found"]
        assert [doc["error"]["type"] for doc in others] == ["security_exception"] * 2
    for path, body in (("/_msearch", {}), ("/_msearch/template", {"source": {}})):
        lines = [line for name in ("mine", "secret", "*") * 8 for line in ({"index": name}, body)]
        responses = reader.post(path, ndjson(lines))["responses"]
        assert [response["status"] for response in responses] == [200, 403, 200] * 8
    lookup = {"terms": {"tenant": {"index": "secret", "id": "0", "path": "tenant"}}}
    like = {"more_like_this": {"like": [{"_index": "secret", "_id": "0"}]}}
    for query in (lookup, like):
        refused(reader, "POST", "/mine/_search", {"query": query})
        refused(reader, "POST", "/mine/_search/template", {"source": {"query": query}})
        refused(reader, "POST", "/mine/_explain/0", {"query": query})
        refused(reader, "POST", "/mine/_async_search", {"query": query},
                wait_for_completion_timeout="30s")
        refused(reader, "POST", "/mine/_pit", {"index_filter": query}, keep_alive="1m")
    refused(reader, "POST", "/mine/_search", {"indices_boost": [{"secret": 2}]})
    script = {"script": {"source": "true"}, "context": "filter"}
    for name, status in (("mine", 200), ("secret", 403), ("absent", 403)):
        body = {**script, "context_setup": {"index": name, "document": {}}}
        assert reader.request("POST", "/_scripts/painless/_execute", body).status == status


def test_each_write_needs_its_own_privilege(world):
    world.admin.create("written", **SPREAD)
    lines = [{"index": {}}, {}, {"create": {"_id": "x"}}, {}, {"index": {"_id": "x"}}, {},
             {"update": {"_id": "x"}}, {"doc": {"a": 1}}, {"delete": {"_id": "x"}}]
    for privilege, expected in {
        "write": [201, 201, 200, 200, 200], "index": [201, 201, 200, 200, 403],
        "create": [201, 409, 200, 403, 403], "create_doc": [201, 409, 403, 403, 403],
        "delete": [403, 403, 403, 403, 200],
    }.items():
        assert statuses(world.key(grant("written", privilege)).bulk("written", lines)) == expected
    adder = world.key(grant("written,my-stream,new-*", "create_doc"))
    refused(adder, "PUT", "/written/_doc/y", {})
    adder.put("/written/_doc/y", {}, op_type="create")
    names = ("secret", "written", "absent", "new-1", "secret-stream", "<secret>")
    reply = adder.bulk("secret", [line for name in names
                                  for line in ({"create": {"_index": name}}, POINT)])
    assert statuses(reply) == [403, 201, 403, 403, 403, 403]
    assert "auto_configure" in reply["items"][3]["create"]["error"]["reason"]
    refused(adder, "POST", "/new-stream/_doc", POINT)
    maker = world.key(grant("new-*", "create_doc", "auto_configure"))
    maker.post("/new-stream/_doc", POINT)
    refused(maker, "PUT", "/new-2")
    world.admin.put("/new-stream/_alias/inlet", {"is_write_index": True})
    world.key(grant("inlet", "create_doc")).post("/inlet/_doc", POINT)


def test_a_pipeline_cannot_lead_elsewhere(world):
    for name, field in (("move", "_index"), ("name", "_id")):
        world.admin.put(f"/_ingest/pipeline/{name}", {"processors": [
            {"set": {"field": field, "value": "{{to}}"}}]})
    world.admin.create("piped", **SPREAD)
    adder = world.key(grant("piped", "create_doc"))
    lines = [line for name in ("piped", "secret", "absent") * 2
             for line in ({"index": {}}, {"to": name, "padding": "x" * 70_000})]
    assert statuses(adder.bulk("piped", lines, pipeline="move")) == [201, 403, 403] * 2
    refused(adder, "POST", "/piped/_doc", {"to": "1"}, pipeline="name")
    refused(adder, "POST", "/_ingest/_simulate", {"docs": [{"_index": "secret", "_source": {}}]})
    moved = adder.post("/_ingest/piped/_simulate", {"docs": [{"_source": {"to": "secret"}}]},
                       pipeline="move")
    assert moved["docs"][0]["doc"]["error"]["type"] == "security_exception"


def test_reindex_and_by_query(world):
    copier = world.key(grant("mine", "read"), grant("copy", "write", "auto_configure"))

    def job(source, destination, **more):
        return {"source": {"index": source}, "dest": {"index": destination}, **more}

    for body in (job("secret", "copy"), job("mine", "secret"), job("mine", "absent")):
        refused(copier, "POST", "/_reindex", body, wait_for_completion=False)
    for api in ("_update_by_query", "_delete_by_query"):
        refused(copier, "POST", f"/mine/{api}", {"query": {"match_all": {}}})
    assert copier.post("/_reindex", job("*", "copy"))["created"] == 8
    astray = job("mine", "copy", script={"source": "ctx._index = 'secret'"})
    task = copier.post("/_reindex", astray, wait_for_completion=False, slices=2)["task"]
    result = world.elsewhere(copier).get(f"/_tasks/{task}", wait_for_completion=True)
    assert {failure["status"] for failure in result["response"]["failures"]} == {403}
    assert "owner" not in result
    for other in (world.key(), world.key(cluster=["monitor"])):
        world.elsewhere(other).error(404, "GET", f"/_tasks/{task}")
    assert world.admin.get(f"/_tasks/{task}")["completed"]

    everything = world.key(grant("*", "all"))
    assert "restricted indices [.tasks]" in refused(everything, "GET", f"/.tasks/_doc/{task}")
    assert not everything.get("/.t*/_mapping", expand_wildcards="all")
    refused(everything, "PUT", "/.connector-notes")
    trusted = world.key(grant("*", "read", allow_restricted_indices=True))
    assert trusted.get(f"/.tasks/_doc/{task}")["found"]


def test_a_running_task_is_its_owners(world):
    owner = world.key(grant("mine", "read"), grant("slow", "write", "auto_configure"))
    body = {"source": {"index": "mine", "size": 1}, "dest": {"index": "slow"}}
    task = owner.post("/_reindex", body, wait_for_completion=False,
                      requests_per_second=0.001)["task"]
    other, watcher = world.elsewhere(world.key()), world.elsewhere(world.key(cluster=["monitor"]))

    def listed(client):
        return client.get("/_tasks", actions="*reindex", detailed=True, group_by="none")["tasks"]

    assert listed(other) == []
    other.error(404, "GET", f"/_tasks/{task}")
    assert ["description" in entry for entry in listed(watcher)] == [False]
    for client in (other, watcher):
        assert client.post("/_tasks/_cancel", actions="*reindex")["nodes"] == {}
        assert client.post(f"/_tasks/{task}/_cancel")["node_failures"]
        assert client.post(f"/_reindex/{task}/_rethrottle", requests_per_second=-1)["nodes"] == {}
    own = world.elsewhere(owner)
    assert [entry["cancelled"] for entry in listed(own)] == [False]
    assert own.post(f"/_tasks/{task}/_cancel")["nodes"]
    until(lambda: not listed(own))


def test_new_names_for_old_documents(alone):
    admin = alone.admin
    admin.put("/own-1", {"aliases": {"own": {"is_write_index": True}, "their-name": {}}})
    admin.create("own-frozen", **{"index.blocks.write": True})
    admin.create("own-series", {"host": {"type": "keyword", "time_series_dimension": True}}, **{
        "mode": "time_series", "routing_path": ["host"], "blocks.write": True,
        "time_series.start_time": "2024-01-01T00:00:00Z",
        "time_series.end_time": "2024-01-02T00:00:00Z"})
    manager = alone.key(grant("own*", "manage"), grant("wide*", "all"))

    def alias(verb, index, name):
        return "POST", "/_aliases", {"actions": [{verb: {"index": index, "alias": name}}]}

    def modify(stream, index):
        return "POST", "/_data_stream/_modify", {"actions": [
            {"add_backing_index": {"data_stream": stream, "index": index}}]}

    manager.put("/_data_stream/wide-stream")
    for request in (
        alias("add", "secret", "own-x"), alias("add", "secret-stream", "own-x"),
        alias("add", "own-1", "foreign"), alias("add", "own-1", "wide"),
        alias("remove", "own-1", "their-name"), alias("remove", "secret", "own-x"),
        ("POST", "/_aliases", {"actions": [{"remove_index": {"index": "secret"}}]}),
        ("PUT", "/own-1/_alias/foreign"), ("PUT", "/own-2", {"aliases": {"foreign": {}}}),
        ("POST", "/own/_rollover/foreign"),
        ("POST", "/own/_rollover", {"aliases": {"foreign": {}}}),
        ("POST", "/own-frozen/_clone/foreign"), ("POST", "/own-frozen/_clone/wide-copy"),
        ("POST", "/own-frozen/_clone/own-copy", {"aliases": {"wide": {}}}),
        ("POST", "/own-series/_downsample/foreign", {"fixed_interval": "1h"}),
        modify("wide-stream", "secret"), modify("secret-stream", "own-frozen"),
        modify("wide-stream", "own-frozen"), ("POST", "/_data_stream/_migrate/tenant-a"),
    ):
        refused(manager, *request)
    limited = alone.key(grant("own-1", "all", query={"match_none": {}}), grant("own-x", "all"))
    assert "sees only part" in refused(limited, *alias("add", "own-1", "own-x"))

    manager.call(*alias("add", "*n-1", "own-x"))
    manager.post("/own-frozen/_clone/own-copy")
    manager.post("/own-series/_downsample/own-hourly", {"fixed_interval": "1h"})
    assert manager.post("/own/_rollover")["new_index"] == "own-000002"
    manager.call(*alias("remove", "own-1", "*"))
    assert list(admin.get("/own-1")["own-1"]["aliases"]) == ["their-name"]


@pytest.mark.parametrize("loss", ["read", "write", "key"])
def test_a_running_job_loses_what_its_starter_loses(alone, loss):
    grants = {"read": grant("mine", "read"), "write": grant("slow-*", "write", "auto_configure")}

    def owner_with(names):
        return alone.entry.as_user("fickle", {"cluster": ["manage_own_api_key"],
                                              "indices": [grants[name] for name in names]})

    starter = alone.entry.as_key(owner=owner_with(grants), name=f"job-{loss}")
    body = {"source": {"index": "mine", "size": 1}, "dest": {"index": f"slow-{loss}"}}
    task = starter.post("/_reindex", body, wait_for_completion=False, refresh=True,
                        requests_per_second=0.001)["task"]
    until(lambda: alone.admin.get(f"/_tasks/{task}")["task"]["status"]["created"] == 1)
    owner_with(set(grants) - {loss})
    if loss == "key":
        alone.admin.delete("/_security/api_key", {"name": "job-key"})
    alone.admin.post(f"/_reindex/{task}/_rethrottle", requests_per_second=-1)
    result = alone.admin.get(f"/_tasks/{task}", wait_for_completion=True)
    assert "security_exception" in str(result)
    assert alone.admin.count(f"slow-{loss}") == 1
    alone.admin.delete(f"/slow-{loss}")


def test_a_template_reaches_no_further_than_its_author(alone):
    author = alone.key(grant("own-*,peephole", "all"), grant("managed-*", "manage"),
                       cluster=["manage_index_templates", "manage_ilm"])
    aliased, governed = {"aliases": {"peephole": {}}}, {"settings": {"lifecycle.name": "brief"}}

    def template(pattern, recipe, **more):
        return {"index_patterns": [pattern], "priority": 1, "template": recipe, **more}

    for recipe in (aliased, governed, {"aliases": {"own-{index}": {}}}):
        assert "[their-*]" in refused(author, "PUT", "/_index_template/t",
                                      template("their-*", recipe))
        refused(author, "PUT", "/_template/t", {"index_patterns": ["their-*"], **recipe})
        refused(author, "PUT", "/_component_template/logs@custom", {"template": recipe})
        author.put("/_component_template/part", {"template": recipe})
        refused(author, "PUT", "/_index_template/t", template("o*", {}, composed_of=["part"]))
        author.put("/_index_template/t", template("own-*", recipe))
    assert "more privileges" in refused(author, "PUT", "/_index_template/t",
                                        template("managed-*", aliased))
    refused(author, "PUT", "/_index_template/t",
            template("their-*", {"lifecycle": {"data_retention": "1s"}}, data_stream={}))
    author.put("/_index_template/t", template("their-*", {"settings": {"number_of_shards": 2}}))

    policy = {"policy": {"phases": {"delete": {"min_age": "0s", "actions": {"delete": {}}}}}}
    alone.admin.put("/_index_template/t", template("their-*", governed))
    assert "[their-*]" in refused(author, "PUT", "/_ilm/policy/brief", policy)
    alone.admin.delete("/_index_template/t")
    author.put("/_ilm/policy/brief", policy)


def test_a_restore_shows_nothing_new_to_its_starter(tmp_path):
    with SecureServer(settings={"path.repo": tmp_path}) as server:
        admin = server.client
        admin.put("/_index_template/streams", STREAM_TEMPLATE)
        for name in ("mine", "secret", "my-stream", "secret-stream"):
            admin.post(f"/{name}/_doc", POINT)
        admin.put("/_snapshot/r", {"type": "fs", "settings": {"location": "r"}})
        admin.put("/_snapshot/r/s", wait_for_completion=True)
        operator = server.as_key({"role": {"cluster": ["manage"], "indices": [
            grant("mine,my-stream,open-*", "read")]}})

        def status(index, prefix):
            return operator.request("POST", "/_snapshot/r/s/_restore", {
                "indices": index, "rename_pattern": "(.+)", "rename_replacement": prefix + "$1"},
                wait_for_completion=True).status

        assert [status(name, "open-") for name in ("secret", "secret-stream")] == [403, 403]
        assert [status(name, "open-") for name in ("mine", "my-stream")] == [200, 200]
        assert status("secret", "closed-") == 200


def test_one_user_cannot_take_the_room_for_all_keys(alone):
    hoarder = alone.entry.as_user("fickle", {"cluster": ["manage_own_api_key"]})
    large = {"name": "large", "metadata": {"padding": "x" * 500_000}}
    for _ in range(12):
        last = hoarder.post("/_security/api_key", large)["id"]
    assert "[1000] active" in hoarder.error(400, "POST", "/_security/api_key", large)["reason"]
    small = hoarder.post("/_security/api_key", {"name": "large"})["id"]
    hoarder.error(400, "PUT", f"/_security/api_key/{small}", {"metadata": large["metadata"]})
    alone.admin.post("/_security/api_key", large)
    hoarder.delete("/_security/api_key", {"ids": [last], "owner": True})
    hoarder.post("/_security/api_key", large)
    alone.admin.delete("/_security/api_key", {"name": "large"})


def test_statistics_name_no_hidden_field(world):
    words = {"type": "text", "fielddata": True}
    world.admin.create("sized", {"shown": words, "hidden": words}, **SPREAD)
    world.admin.load("sized", [{"shown": "a", "hidden": "b"}] * 8)
    world.admin.search("sized", {"sort": ["shown", "hidden"]})
    watcher = world.key(grant("sized", "read", "monitor", field_security={"grant": ["shown"]}))
    for client, names in ((world.admin, {"shown", "hidden"}), (watcher, {"shown"})):
        reply = client.get("/sized/_stats/fielddata", fields="*")
        assert set(reply["_all"]["total"]["fielddata"]["fields"]) == names
    world.admin.delete("/sized")


def test_a_narrow_key_makes_no_name_that_its_owner_gains_by(alone):
    owner = alone.entry.as_user("fickle", {"cluster": ["manage_own_api_key"], "indices": [
        grant("secret", "manage"), grant("peephole", "all")]})
    key = alone.entry.as_key({"less": {"indices": [grant("*", "manage")]}}, owner=owner)
    for client in (owner, key):
        assert "more privileges" in refused(client, "PUT", "/secret/_alias/peephole")


def test_a_policy_governs_only_what_its_author_manages(alone):
    def policy(age):
        return {"policy": {"phases": {"delete": {"min_age": age, "actions": {"delete": {}}}}}}

    author = alone.key(grant("governed-own", "manage"), cluster=["manage_ilm"])
    author.put("/_ilm/policy/aging", policy("100d"))
    author.create("governed-own", **{"lifecycle.name": "aging"})
    author.put("/_ilm/policy/aging", policy("90d"))
    alone.admin.create("governed-theirs", **{"lifecycle.name": "aging"})
    assert "[governed-theirs]" in refused(author, "PUT", "/_ilm/policy/aging", policy("0s"))
    assert alone.admin.get("/_ilm/policy/aging")["aging"]["version"] == 2
    alone.admin.delete("/governed-own,governed-theirs")


def test_an_error_does_not_name_a_forbidden_index(alone):
    alone.admin.put("/_index_template/shared", {
        "index_patterns": ["shared-*"], "priority": 1, "template": {
            "aliases": {"shared": {"is_write_index": True}}}})
    alone.admin.put("/shared-theirs")
    error = alone.key(grant("shared-new", "all")).error(400, "PUT", "/shared-new")
    assert "more than one write index" in error["reason"] and "theirs" not in error["reason"]


def test_a_connector_writes_only_where_its_maker_may(alone):
    cluster = ["manage_connector"]
    writer = alone.key(grant("synced", "write", "auto_configure"), cluster=cluster)
    other = alone.key(cluster=cluster)
    connector = {"index_name": "synced", "service_type": "outside"}
    refused(other, "PUT", "/_connector/c", connector)
    writer.put("/_connector/c", connector)
    refused(writer, "PUT", "/_connector/c/_index_name", {"index_name": "secret"})
    refused(other, "PUT", "/_connector/c/_scheduling",
            {"scheduling": {"full": {"enabled": True, "interval": "0 0 0 * * ?"}}})
    job = {"id": "c", "job_type": "full", "trigger_method": "on_demand"}
    refused(other, "POST", "/_connector/_sync_job", job)
    writer.post("/_connector/_sync_job", job)
    other.put("/_connector/c/_name", {"name": "renamed"})
    other.get("/_connector/c/_failures")
    other.delete("/_connector/c", delete_sync_jobs=True)


def test_a_pipeline_cannot_lead_a_sync_elsewhere(tmp_path):
    for name in ("stays", "strays"):
        (tmp_path / f"{name}.txt").write_text(name)
    with SecureServer(settings={"connectors.allowed_paths": tmp_path}) as server:
        admin = server.client
        admin.put("/_ingest/pipeline/move", {"processors": [
            {"set": {"if": "ctx.body == 'strays'", "field": "_index", "value": "foreign"}}]})
        maker = server.as_key({"role": {"cluster": ["manage_connector"],
                                        "indices": [grant("notes", "all")]}})
        connector = Connector(maker, "notes", "dir", {"directory": str(tmp_path)})
        connector.use_pipeline("move")
        job = connector.sync()
        assert (job["added_document_count"], job["failed_document_count"]) == (1, 1)
        assert "[foreign]" in str(maker.get("/_connector/notes/_failures"))
        admin.error(404, "GET", "/foreign")


class Searches:
    """A scroll, a point in time and an asynchronous search of one caller."""

    def __init__(self, client, index="mine"):
        scroll = client.search(index, {"size": 1}, scroll="1m")["_scroll_id"]
        point = client.open_point_in_time(index)
        stored = client.post(f"/{index}/_async_search", keep_on_completion=True,
                             wait_for_completion_timeout="30s")["id"]
        self.uses = [("POST", "/_search/scroll", {"scroll_id": scroll, "scroll": "1m"}),
                     ("POST", "/_search", {"pit": {"id": point}}),
                     ("GET", f"/_async_search/{stored}")]
        self.endings = [("POST", "/_search/scroll", {"scroll_id": scroll}),
                        ("DELETE", "/_search/scroll", {"scroll_id": scroll}),
                        ("DELETE", "/_search/scroll/_all"), ("DELETE", "/_pit", {"id": point}),
                        ("DELETE", f"/_async_search/{stored}")]

    def statuses(self, client):
        return [client.request(*use).status for use in self.uses]

    def end(self, client):
        for ending in self.endings:
            client.request(*ending)


def test_searches_belong_to_their_owner(world):
    owner, other = (world.key(grant("mine", "read")) for _ in range(2))
    searches = Searches(owner)
    for client in (other, world.elsewhere(other), world.admin):
        assert searches.statuses(client) == [404] * 3
    searches.end(other)
    searches.end(world.elsewhere(other))
    assert searches.statuses(world.elsewhere(owner)) == [200] * 3
    searches.end(world.elsewhere(owner))
    assert searches.statuses(owner) == [404] * 3


def test_a_lost_privilege_is_noticed(world):
    def become(*grants):
        return world.elsewhere(world.entry.as_user("fickle", {"indices": list(grants)}))

    searches = Searches(become(grant("mine", "read")))
    assert searches.statuses(become(grant("m*,other", "all"))) == [200] * 3
    assert searches.statuses(become(grant("other", "read"))) == [403] * 3
    assert searches.statuses(become(grant("mine", "read", query={"match_none": {}}))) == [403] * 3

    world.admin.put("/mine/_alias/lent")
    borrower = world.key(grant("lent", "read"))
    searches = Searches(borrower, "lent")
    assert searches.statuses(borrower) == [200] * 3
    world.admin.delete("/mine/_alias/lent")
    assert searches.statuses(borrower) == [403] * 3


def test_a_search_ends_with_its_alias_though_another_remains(world):
    def lend(alias, tenant):
        world.admin.put(f"/mine/_alias/{alias}", {"filter": {"term": {"tenant": tenant}}})

    lend("part-1", "a")
    lend("part-2", "b")
    borrower, holder = world.key(grant("part-*", "read")), world.key(grant("mine,part-*", "read"))
    searches, unharmed = Searches(borrower, "part-*"), Searches(holder, "part-*")
    lend("part-3", "c")
    assert searches.statuses(borrower) == [200] * 3
    lend("part-2", "c")
    assert searches.statuses(world.elsewhere(borrower)) == [403] * 3
    searches = Searches(borrower, "part-*")
    world.admin.delete("/mine/_alias/part-1")
    assert searches.statuses(borrower) == [403] * 3
    world.admin.delete("/mine/_alias/part-*")
    assert unharmed.statuses(holder) == [200] * 3


def test_a_large_role_reaches_other_nodes(clustered):
    names = ",".join(f"one-of-many-indices-{number}" for number in range(3000))
    reader = clustered.key(grant(names + ",mine", "read", query={"term": {"tenant": "b"}}))
    assert sorted(reader.ids("*")) == ["1", "3", "5", "7"]


def test_has_privileges(alone):
    client = alone.key(grant("log-*,/a[0-4]/,my-stream", "read", "create_doc"),
                       grant("/a[5-9]/,log-x*", "read", "write"), grant(".*", "monitor"),
                       cluster=["manage", "manage_ml"])

    def held(name, privilege, **more):
        reply = client.post("/_security/user/_has_privileges",
                            {"index": [grant(name, privilege, **more)]})
        assert reply["has_all_requested"] == reply["index"][name][privilege]
        return reply["has_all_requested"]

    for name in ("log-1", "log-a*", "/a[0-9]/", "log-?", alone.backing("my-stream")):
        assert held(name, "read"), name
    for name in ("log", "log*", "a?", "*", "secret"):
        assert not held(name, "read"), name
    assert held("log-x1", "delete") and not held("log-*", "delete") and not held("log-x1", "all")
    assert held(".t*", "monitor") and not held(".tasks", "monitor")
    assert not held(".t*", "monitor", allow_restricted_indices=True)
    wanted = {"monitor": True, "manage_ml": True, "manage_ccr": False, "all": False,
              "read_security": False, "none": True}
    reply = client.post("/_security/user/_has_privileges", {"cluster": list(wanted)})
    assert reply == {"username": "elastic", "has_all_requested": False, "cluster": wanted,
                     "index": {}, "application": {}}
    for body in ({}, {"cluster": ["fly"]}, {"application": [{"application": "a"}]}):
        client.error(400, "POST", "/_security/user/_has_privileges", body)
    client.error(400, "POST", "/_security/user/other/_has_privileges", {"cluster": ["all"]})


def test_own_and_builtin_privileges(alone):
    user = alone.entry.as_user("fickle", {"cluster": ["monitor"]}, {"indices": [
        grant("a", "read", query='{"match_all":{}}', field_security={"grant": ["x"]})]})
    assert user.get("/_security/user/_privileges") == {
        "cluster": ["monitor"], "global": [], "applications": [], "run_as": [],
        "indices": [grant("a", "read", query=['{"match_all":{}}'], allow_restricted_indices=False,
                          field_security=[{"grant": ["x"]}])]}
    builtin = alone.admin.get("/_security/privilege/_builtin")
    assert "manage_own_api_key" in builtin["cluster"] and "create_doc" in builtin["index"]
    alone.admin.put("/_security/role/each", {"cluster": builtin["cluster"],
                                             "indices": [grant("a", *builtin["index"])]})


def test_cross_cluster_keys(clustered, tmp_path):
    far, settings = clustered.entry, {}

    def cross_cluster_key(**entry):
        return far.client.post("/_security/cross_cluster/api_key",
                               {"name": "near", "access": {"search": [entry]}})

    whole = cross_cluster_key(names=["mine", "my-stream"])
    for alias, credential in {
        "whole": whole["encoded"],
        "part": cross_cluster_key(names=["secret"], query={"term": {"tenant": "a"}},
                                  field_security={"grant": ["n"]})["encoded"],
        "rest": clustered.key(grant("*", "all")).authorization.split()[1],
    }.items():
        (tmp_path / alias).write_text(credential + "\n")
        settings |= {
            f"cluster.remote.{alias}.seeds": f"127.0.0.1:{far.transport_port}",
            f"cluster.remote.{alias}.skip_unavailable": False,
            f"cluster.remote.{alias}.credentials_file": tmp_path / alias,
            f"cluster.remote.{alias}.ssl.certificate_authorities":
                far.settings["transport.ssl.directory"] / "ca.crt"}
    with SecureServer(settings=settings) as near:
        admin = near.client
        assert indices_hit(admin, "whole:*") == {
            "whole:mine", f"whole:{clustered.backing('my-stream')}"}
        refused(admin, "GET", "/whole:secret/_search")
        refused(admin, "GET", "/rest:mine/_search")
        lookup = {"terms": {"tenant": {"index": "whole:secret", "id": "0", "path": "tenant"}}}
        refused(admin, "POST", "/whole:mine/_search", {"query": lookup})
        for path in ("/_resolve/index/whole:*", "/whole:*/_field_caps?fields=*"):
            text = admin.request("GET", path).body.decode()
            assert "whole:mine" in text and "secret" not in text
        hits = admin.search("part:*", {"sort": "n"})["hits"]["hits"]
        assert [hit["_source"] for hit in hits] == [{"n": n} for n in (0, 2, 4, 6)]

        def asker(*grants):
            return near.as_key({"role": {"indices": [grant("*", "all")],
                                         "remote_indices": list(grants)}})

        refused(asker(), "GET", "/whole:mine/_search")
        user = asker(grant("mine,secret", "read", clusters=["wh*"]),
                     grant("*", "read", clusters=["part"], query={"range": {"n": {"lt": 4}}}))
        assert indices_hit(user, "whole:*") == {"whole:mine"}
        refused(user, "GET", "/whole:secret/_search")
        refused(user, "GET", "/whole:my-stream/_search")
        assert sorted(user.ids("part:secret")) == ["0", "2"]
        prober = asker(grant("*", "read", clusters=["part"], query={"match": {"secret": "words"}}))
        assert prober.ids("part:secret") == []

        searches = Searches(user, "whole:mine")
        assert searches.statuses(admin) == [404] * 3
        assert searches.statuses(user) == [200] * 3
        far.client.delete("/_security/api_key", {"ids": [whole["id"]]})
        refused(user, "GET", "/whole:mine/_search")
