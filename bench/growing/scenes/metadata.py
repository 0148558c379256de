"""More indices, and more of everything else that a cluster keeps."""

from collections.abc import Callable

from bench.growing.scenes.data import PROPERTIES, records, search_in_every_way
from bench.growing.trial import CONSTANT, Trial, scene
from bench.workload import term
from harness.client import ndjson
from harness.probe import Json
from harness.secure import PASSWORD, basic

FIELD = {"mappings": {"properties": {"key": {"type": "keyword"}}}}


def keep_many(t: Trial, n: int, path: str, body: Callable[[int], Json], listing: bool = True,
              use: Callable[[], None] = lambda: None) -> None:
    """The life of `n` things that have a name each."""
    t.each("put each", n, f"PUT {path}/x#", body)
    t.read("get one", f"GET {path}/x1", job=CONSTANT)
    if listing:
        t.read("list", f"GET {path}")
    use()
    t.read("cluster state", "GET /_cluster/state")
    t.restart()
    t.each("delete each", n, f"DELETE {path}/x#")


@scene(100)
def indices(t: Trial, n: int) -> None:
    t.each("create each", n, "PUT /a#",
           lambda _: {"mappings": {"properties": PROPERTIES}, "aliases": {"a": {}}})
    t.once("bulk over all", "POST /_bulk?refresh", ndjson(
        line for at, record in enumerate(records(5 * n))
        for line in ({"index": {"_index": f"a{at % n}"}}, record)))
    t.once("flush", "POST /_flush")
    t.query("search one", term("key", "k1"), "a1", CONSTANT)
    t.query("search by pattern", term("key", "k1"), "a*")
    t.query("search by name", term("key", "k1"), ",".join(f"a{at}" for at in range(n // 2)))
    search_in_every_way(t)
    t.read("field caps", "GET /a/_field_caps?fields=*")
    t.read("resolve", "GET /_resolve/index/*")
    t.read_every_report("a*")
    t.read("write to one", "PUT /a1/_doc/0", {"n": 1}, CONSTANT)
    t.once("change all settings", "PUT /a/_settings", {"refresh_interval": "2s"})
    t.once("change all mappings", "PUT /a/_mapping", {"properties": {"more": {"type": "long"}}})
    t.once("alias all", "PUT /a*/_alias/b")
    t.send("PUT /_snapshot/r", {"type": "fs", "settings": {"location": str(t.folder)}})
    t.once("snapshot", "PUT /_snapshot/r/s?wait_for_completion")
    t.restart()
    t.send("PUT /_cluster/settings", {"persistent": {"action.destructive_requires_name": False}})
    t.once("close all", "POST /a*/_close")
    t.once("open all", "POST /a*/_open")
    t.each("delete each", n, "DELETE /a#")
    t.once("restore", "POST /_snapshot/r/s/_restore?wait_for_completion")
    t.once("delete all", "DELETE /a*")


@scene(50)
def indices_made_by_a_bulk(t: Trial, n: int) -> None:
    t.once("index", "POST /_bulk", ndjson(
        line for at in range(n) for line in ({"index": {"_index": f"a{at}"}}, {"n": 1})))
    t.restart("replay the logs", crash=True)
    t.server.stop()
    t.command("check", "check", t.server.data)


@scene(200)
def aliases(t: Trial, n: int) -> None:
    def actions(verb: str, **options: Json) -> Json:
        return {"actions": [{verb: {"index": "a", "alias": f"x{at}", **options}}
                            for at in range(5 * n)]}

    t.send("PUT /a", FIELD)
    t.once("add at once", "POST /_aliases", actions("add", filter=term("key", "k")))
    t.query("search one", {"match_all": {}}, "x1", CONSTANT)
    t.query("search a tenth", {"match_all": {}}, "x*0")
    t.read("write to one", "PUT /x1/_doc/0", {"key": "k"}, CONSTANT)
    for path in ("/_alias", "/_alias/x*", "/_cat/aliases", "/_resolve/index/*"):
        t.read(f"GET {path}", f"GET {path}")
    t.restart()
    t.once("remove at once", "POST /_aliases", actions("remove"))
    t.each("add each", n, "PUT /a/_alias/x#")


@scene(200)
def index_templates(t: Trial, n: int) -> None:
    def use() -> None:
        t.once("create an index", "PUT /t1-a")
        t.read("simulate", "POST /_index_template/_simulate_index/t1-b")
        t.read("cat", "GET /_cat/templates")

    keep_many(t, n, "/_index_template",
              lambda at: {"index_patterns": [f"t{at}-*"], "template": FIELD}, use=use)


@scene(100)
def component_templates(t: Trial, n: int) -> None:
    def use() -> None:
        t.once("compose all", "PUT /_index_template/all", {
            "index_patterns": ["a"], "composed_of": [f"x{at}" for at in range(n)],
            "template": {"settings": {"mapping.total_fields.limit": 2 * n}}})
        t.once("create an index", "PUT /a")
        t.send("DELETE /_index_template/all")

    keep_many(t, n, "/_component_template", lambda at: {"template": {"mappings": {
        "properties": {f"f{at}": {"type": "long"}}}}}, use=use)


@scene(300)
def pipelines(t: Trial, n: int) -> None:
    def use() -> None:
        t.send("PUT /a")
        t.once("a bulk through all", "POST /a/_bulk", ndjson(
            line for at in range(n) for line in ({"index": {"pipeline": f"x{at}"}}, {})))
        t.read("write through one", "PUT /a/_doc/0?pipeline=x1", {}, CONSTANT)
        t.read("statistics", "GET /_nodes/stats/ingest")

    keep_many(t, n, "/_ingest/pipeline",
              lambda at: {"processors": [{"set": {"field": "n", "value": at}}]}, use=use)


@scene(1000)
def processors(t: Trial, n: int) -> None:
    def simulate(name: str, steps: list[Json], *sources: Json) -> None:
        t.read(name, "POST /_ingest/pipeline/_simulate", {
            "pipeline": {"processors": steps}, "docs": [{"_source": s} for s in sources]})

    names = [f"f{at}" for at in range(n)]
    simulate("set", [{"set": {"field": name, "value": 1}} for name in names], {})
    simulate("rename", [{"rename": {"field": name, "target_field": f"x{name}"}} for name in names],
             dict.fromkeys(names, 1))
    simulate("remove", [{"remove": {"field": names}}], dict.fromkeys(names, 1))
    simulate("keep", [{"remove": {"keep": names[::2]}}], dict.fromkeys(names, 1))
    simulate("documents", [{"set": {"field": "n", "value": 1}}], *[{"n": 0}] * n)
    simulate("foreach", [{"foreach": {"field": "all", "processor": {
        "uppercase": {"field": "_ingest._value"}}}}], {"all": names})
    simulate("append", [{"append": {"field": "all", "value": names, "allow_duplicates": False}}],
             {"all": names})
    simulate("kv", [{"kv": {"field": "text", "field_split": " ", "value_split": "="}}],
             {"text": " ".join(f"{name}=1" for name in names)})
    simulate("dot_expander", [{"dot_expander": {"field": "*"}}], {f"o.{name}": 1 for name in names})


@scene(300)
def stored_scripts(t: Trial, n: int) -> None:
    keep_many(t, n, "/_scripts", lambda at: {"script": {"lang": "painless", "source": f"{at}"}},
              listing=False)


@scene(200)
def lifecycle_policies(t: Trial, n: int) -> None:
    keep_many(t, n, "/_ilm/policy", lambda _: {"policy": {"phases": {
        "delete": {"min_age": "1d", "actions": {"delete": {}}}}}})


@scene(100)
def connectors(t: Trial, n: int) -> None:
    keep_many(t, n, "/_connector", lambda at: {"index_name": f"a{at}"})


@scene(40)
def backing_indices(t: Trial, n: int) -> None:
    t.send("PUT /_index_template/a", {"index_patterns": ["a"], "data_stream": {}})
    t.send("PUT /_data_stream/a")
    t.each("roll over", n, "POST /a/_rollover")
    t.read("write", "POST /a/_doc", {"@timestamp": 1}, CONSTANT)
    t.query("search", {"match_all": {}})
    t.once("set a lifecycle", "PUT /_data_stream/a/_lifecycle", {"data_retention": "7d"})
    for path in ("/_data_stream", "/_data_stream/_stats", "/a/_lifecycle/explain"):
        t.read(f"GET {path}", f"GET {path}")
    t.once("delete", "DELETE /_data_stream/a")


@scene(30)
def snapshots(t: Trial, n: int) -> None:
    t.load(records(100))
    t.send("PUT /_snapshot/r", {"type": "fs", "settings": {"location": str(t.folder)}})
    for at in range(n):
        t.send(f"PUT /_snapshot/r/s{at}?wait_for_completion")
    # One of these reads the summaries of all the others, since no file lists them.
    t.once("take one more", "PUT /_snapshot/r/last?wait_for_completion")
    t.once("delete one", "DELETE /_snapshot/r/last")
    for path in ("/_snapshot/r/_all", "/_snapshot/r/s1/_status", "/_cat/snapshots"):
        t.read(f"GET {path}", f"GET {path}")
    t.once("verify", "POST /_snapshot/r/_verify_integrity")
    t.once("clean up", "POST /_snapshot/r/_cleanup")
    t.once("delete all", "DELETE /_snapshot/r/*")


@scene(300, secure=True)
def roles(t: Trial, n: int) -> None:
    def use() -> None:
        t.send("PUT /a1", FIELD)
        t.send("PUT /_security/user/u", {"password": PASSWORD,
                                         "roles": [f"x{at}" for at in range(n // 5)]})
        administrator, t.client.authorization = t.client.authorization, basic("u")
        t.query("search with many", {"match_all": {}}, "a1")
        t.read("check privileges", "POST /_security/user/_has_privileges", {
            "index": [{"names": ["a1"], "privileges": ["read"]}]})
        t.read("list privileges", "GET /_security/user/_privileges")
        t.client.authorization = administrator

    keep_many(t, n, "/_security/role",
              lambda at: {"indices": [{"names": [f"a{at}*"], "privileges": ["read"]}]}, use=use)


@scene(3, secure=True)  # Each costs a password hash.
def users(t: Trial, n: int) -> None:
    keep_many(t, n, "/_security/user", lambda _: {"password": PASSWORD, "roles": []})


@scene(300, secure=True)
def api_keys(t: Trial, n: int) -> None:
    t.each("create each", n, "POST /_security/api_key", lambda at: {"name": f"x{at}"})
    t.read("list", "GET /_security/api_key")
    key = t.client.post("/_security/api_key", {"name": "mine"})["encoded"]
    administrator, t.client.authorization = t.client.authorization, f"ApiKey {key}"
    t.read("log in", "GET /_security/_authenticate", job=CONSTANT)
    t.client.authorization = administrator
    t.restart()
    t.once("invalidate all", "DELETE /_security/api_key", {"name": "x*"})
