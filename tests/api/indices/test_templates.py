"""Templates and the cluster's settings. They outlast indices, so each test has its own server."""


def fields(**types):
    return {"properties": {name: {"type": kind} for name, kind in types.items()}}


def test_composition(start_server):
    server = start_server()
    client = server.client
    client.put("/_template/old", {"index_patterns": "*", "mappings": fields(legacy="long")})
    client.put("/_template/older", {"index_patterns": "*", "order": -1,
                                    "mappings": fields(legacy="ip", more="ip")})
    client.put("/_component_template/base", {"template": {
        "settings": {"number_of_shards": 2, "refresh_interval": "5s"},
        "mappings": {"_meta": {"a": 1}, **fields(**{"user.id": "long", "user.name": "keyword"})}}})
    client.put("/_index_template/logs", {
        "index_patterns": "logs-*", "composed_of": ["base", "later"],
        "ignore_missing_component_templates": ["later"],
        "template": {"aliases": {"{index}-view": {}}, "mappings": {
            "_meta": {"b": 2}, "properties": {"user": fields(id="keyword")}}}})
    server.kill()
    server.start()
    client = server.client
    client.put("/logs-1", {"settings": {"refresh_interval": None}})
    made = client.get("/logs-1")["logs-1"]
    assert made["mappings"] == {"_meta": {"a": 1, "b": 2},
                                "properties": {"user": fields(id="keyword", name="keyword")}}
    assert made["aliases"] == {"logs-1-view": {}}
    assert made["settings"]["index"]["number_of_shards"] == "2"
    assert "refresh_interval" not in made["settings"]["index"]
    simulated = client.post("/_index_template/_simulate_index/logs-1")["template"]
    assert (simulated["mappings"], simulated["aliases"]) == (made["mappings"], made["aliases"])
    client.put("/other/_doc/1", {})
    assert client.get("/other")["other"]["mappings"] == fields(legacy="long", more="ip")

    assert "same priority" in client.error(
        400, "PUT", "/_index_template/rival", {"index_patterns": "*-1"})["reason"]
    assert "still in use" in client.error(400, "DELETE", "/_component_template/base")["reason"]
    client.error(400, "PUT", "/_component_template/later",
                 {"template": {"mappings": fields(x="no_such_type")}})


def test_a_leaf_hides_the_layers_below_it_however_it_is_spelt(start_server):
    client = start_server().client
    layers = [{"a": fields(hidden="long"), "b": fields(c="long", kept="long")},
              {"a": {"type": "long"}, "b.c": {"type": "ip"}},
              {"a": fields(x="long")}, {"a": fields(y="long"), "b": fields(d="long")}]
    for number, layer in enumerate(layers):
        client.put(f"/_component_template/{number}",
                   {"template": {"mappings": {"properties": layer}}})
    client.put("/_index_template/all", {"index_patterns": "a", "composed_of": list("0123")})
    client.put("/a")
    assert client.get("/a")["a"]["mappings"]["properties"] == {
        "a": fields(x="long", y="long"), "b": fields(c="ip", d="long", kept="long")}


def test_cluster_settings_and_automatic_creation(start_server):
    server = start_server()
    server.client.put("/_cluster/settings", {
        "persistent": {"action.auto_create_index": "-app-secret*,+app-*"},
        "transient": {"action.auto_create_index": False, "search.max_buckets": 1}})
    server.client.error(404, "PUT", "/app-1/_doc/1", {})
    server.client.put("/_index_template/free", {"index_patterns": "f*", "allow_auto_create": True})
    server.client.load("free", {"1": {"n": 1}, "2": {"n": 2}})
    two_buckets = {"aggs": {"n": {"terms": {"field": "n"}}}}
    server.client.error(400, "POST", "/free/_search", two_buckets)
    server.client.put("/_cluster/settings",
                      {"transient": {"search.allow_expensive_queries": False}})
    server.client.load("free", {"3": {"word": "sea"}})
    for query in ({"prefix": {"word": "s"}}, {"query_string": {"query": "s*"}}):
        server.client.error(400, "POST", "/free/_search", {"query": query})
    for bad in ({"http.port": 1}, {"no.such": 1}, {"search.max_buckets": "many"}):
        server.client.error(400, "PUT", "/_cluster/settings", {"persistent": bad})
    server.kill()
    server.start()
    client = server.client
    client.search("free", two_buckets)
    client.put("/app-1/_doc/1", {})
    for name in ("app-secret", "other"):
        client.error(404, "PUT", f"/{name}/_doc/1", {})
    client.put("/_cluster/settings", {"persistent": {"action.*": None}})
    assert client.get("/_cluster/settings") == {"persistent": {}, "transient": {}}
    client.put("/other/_doc/1", {})
