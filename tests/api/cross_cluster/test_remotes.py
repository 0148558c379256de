"""Remote clusters: settings, connections, credentials, and the APIs that list their contents."""

import json
import secrets

import pytest

from harness import Server, ServerError, until
from harness.etcd import free_port
from harness.link import Link
from harness.remotes import add_remote, configure

FAR_FIELDS = {
    "a": {"n": {"type": "long", "meta": {"unit": "ms"}}, "k": {"type": "keyword", "index": False},
          "o": {"properties": {"t": {"type": "text"}}}},
    "b": {"n": {"type": "double"}, "k": {"type": "keyword", "doc_values": False}}}
NEAR_FIELDS = {"n": {"type": "long", "meta": {"unit": "s"}}, "only": {"type": "ip"}}


def transport_port(server):
    [node] = server.client.get("/_nodes")["nodes"].values()
    return int(node["transport"]["publish_address"].rsplit(":")[-1])


def info(client, alias="eu"):
    return client.get("/_remote/info")[alias]


def await_connection(client, alias, connected=True):
    until(lambda: info(client, alias)["connected"] == connected)


def resolved(client, expression):
    return [index["name"] for index in client.get(f"/_resolve/index/{expression}")["indices"]]


@pytest.fixture(scope="module")
def far():
    with Server("--transport-port", "0") as server:
        for name, fields in FAR_FIELDS.items():
            server.client.create(name, fields)
        server.client.put("/a/_alias/first")
        server.client.load("a", [{"n": 1}])
        server.client.load("b", [{"n": 50}])
        yield server


@pytest.fixture
def near(client):
    yield client
    client.put("/_cluster/settings", {"persistent": {"cluster.remote.*": None}})
    assert client.get("/_remote/info") == {}


@pytest.fixture
def link(far):
    with Link(transport_port(far)) as link:
        yield link


def test_a_single_node_opens_a_transport_port_only_when_given_one(client, far):
    [node] = client.get("/_nodes")["nodes"].values()
    assert "publish_address" not in node["transport"]
    assert transport_port(far) > 0


def test_remotes_come_from_the_config_and_change_live(start_server, far):
    address = f"127.0.0.1:{transport_port(far)}"
    server = start_server(settings={"cluster.remote.eu.seeds": address})
    client = server.client
    await_connection(client, "eu")
    assert info(client) | {"link": None} == {
        "connected": True, "mode": "sniff", "seeds": [address], "num_nodes_connected": 1,
        "max_connections_per_cluster": 3, "initial_connect_timeout": "30s",
        "skip_unavailable": True, "link": None}
    configure(client, "us", mode="proxy", proxy_address=address, proxy_socket_connections=4)
    assert info(client, "us")["connected"]
    until(lambda: info(client, "us")["num_proxy_sockets_connected"] == 4)
    server.restart()
    assert resolved(client, "*:a") == ["eu:a", "us:a"]
    configure(client, "us", mode=None, proxy_address=None, proxy_socket_connections=None)
    assert list(client.get("/_remote/info")) == ["eu"]


@pytest.mark.parametrize("settings, words", [
    ({"eu.seeds": "127.0.0.1"}, "HOST:PORT"),
    ({"eu.seeds": "user@127.0.0.1/x:1"}, "HOST:PORT"),
    ({"eu.seeds": "far.invalid:9300"}, "needs TLS and a credential"),
    ({"e.u.seeds": "127.0.0.1:1"}, "[e.u] is no alias"),
    ({"eu.proxy_address": "127.0.0.1:1"}, "required=PROXY"),
    ({"eu.skip_unavailable": False}, "not enabled"),
    ({"eu.colour": "red"}, "not recognized"),
    ({"eu.credentials": "secret"}, "not recognized"),
    ({"eu.credentials_file": "file"}, "not dynamically updateable"),
    ({"eu.ssl.certificate_authorities": "file"}, "not dynamically updateable"),
])
def test_bad_settings_are_refused(near, settings, words):
    body = {"persistent": {f"cluster.remote.{name}": value for name, value in settings.items()}}
    assert words in near.error(400, "PUT", "/_cluster/settings", body)["reason"]
    assert near.get("/_cluster/settings")["persistent"] == {}


def test_expressions_are_dealt_to_their_clusters(near, far):
    near.create("a")
    for alias in ("eu", "eu2", "us"):
        add_remote(near, alias, transport_port(far))
    for expression, names in {
            "us:b,a,eu:a": ["a", "eu:a", "us:b"], "eu*:*,eu:-a": ["eu:b", "eu2:a", "eu2:b"],
            "-e*:*,*:a": ["us:a"], "none*:a": [], "us:%3Ca%3E": ["us:a"],
            "a,%3Cx%7Bnow%7Byyyy%7C%2B01:00%7D%7D*%3E": ["a"]}.items():
        assert resolved(near, expression) == names, expression
    assert near.get("/_resolve/index/us:first")["aliases"] == [
        {"name": "us:first", "indices": ["a"]}]
    for expression, status, words in [
            ("asia:a", 404, "no such remote cluster: [asia]"), (":a", 400, "remote part is empty"),
            ("*:a,-eu:a", 400, "specify the '*' wildcard"), ("eu:a,-eu:*", 400, "excludes all"),
            ("a,-eu:*", 400, "exclude cluster [eu] failed"), ("eu:c", 404, "no such index [c]"),
            ("eu:us:a", 400, "not supported in this context")]:
        assert words in near.error(status, "GET", f"/_resolve/index/{expression}")["reason"]


@pytest.mark.parametrize("request_line", [
    "GET /eu:a", "DELETE /eu:a", "GET /eu:a/_mapping", "GET /eu:*/_settings", "GET /eu:a/_doc/1",
    "POST /eu:a/_refresh", "GET /eu:a/_stats", "GET /_cat/indices/eu:a", "GET /_data_stream/eu:*",
    "GET /eu:a/_validate/query", "GET /eu:a/_search_shards", "GET /_cluster/health/eu:a",
    "GET /eu:a/_alias", "GET /eu:a/_termvectors/1", "POST /eu:a/_update_by_query"])
def test_other_apis_refuse_a_remote_index(near, far, request_line):
    add_remote(near, "eu", transport_port(far))
    error = near.error(400, *request_line.split())
    assert "Cross-cluster calls are not supported" in error["reason"]


@pytest.mark.parametrize("params, body", [
    ({}, None), ({"include_unmapped": True}, None), ({"include_empty_fields": False}, None),
    ({"types": "long,keyword", "filters": "-parent"}, None),
    ({}, {"index_filter": {"range": {"n": {"gt": 10}}}})])
def test_field_caps_are_those_of_one_cluster(near, far, params, body):
    near.create("z", NEAR_FIELDS)
    for name, fields in FAR_FIELDS.items():
        near.create(f"eu-{name}", fields)
    near.load("eu-a", [{"n": 1}])
    near.load("eu-b", [{"n": 50}])
    add_remote(near, "eu", transport_port(far))
    across = near.post("/z,eu:*/_field_caps", body, fields="*", **params)
    alone = near.post("/z,eu-*/_field_caps", body, fields="*", **params)
    assert "eu:b" in across["indices"]
    assert json.loads(json.dumps(across).replace("eu:", "eu-")) == alone


def test_a_failed_cluster_is_named(near, far):
    near.create("z", NEAR_FIELDS)
    add_remote(near, "eu", transport_port(far))
    configure(near, "us", seeds=f"127.0.0.1:{free_port()}")
    caps = near.get("/z,eu:c,us:a/_field_caps", fields="n")
    assert caps["indices"] == ["z"] and caps["failed_indices"] == 2
    assert [(each["indices"], each["failure"]["error"]["type"]) for each in caps["failures"]] == [
        (["eu:c"], "index_not_found_exception"), (["us:a"], "node_not_connected_exception")]
    assert near.error(404, "GET", "/eu:c/_field_caps", fields="n")["reason"] == "no such index [c]"
    assert near.get("/_resolve/index/*:a")["failures"][0]["indices"] == ["us:a"]
    version = near.get("/")["version"]
    assert near.get("/_resolve/cluster/x*,*:a") == {
        "(local)": {"connected": True, "skip_unavailable": False, "matching_indices": False,
                    "version": version},
        "eu": {"connected": True, "skip_unavailable": False, "matching_indices": True,
               "version": version},
        "us": {"connected": False, "skip_unavailable": True}}
    assert near.get("/_resolve/cluster/eu:c")["eu"]["error"] == "no such index [c]"
    assert near.get("/_resolve/cluster")["eu"] == {
        "connected": True, "skip_unavailable": False, "version": version}


def test_calls_find_open_connections_even_after_a_break(near, link):
    add_remote(near, "eu", link.port)
    for breaks in (True, False):
        until(lambda: info(near)["num_proxy_sockets_connected"] >= 18)
        with link.counting() as traffic:
            assert resolved(near, "eu:a") == ["eu:a"]
        assert traffic.connections == 0
        if breaks:
            with link.failing("down"):
                await_connection(near, "eu", connected=False)
                near.error(503, "GET", "/_resolve/index/eu:a")


def test_replies_over_a_long_link_are_compressed(near, far):
    far.client.create("wide", {f"field-{n}": {"type": "keyword"} for n in range(900)})
    with Link(transport_port(far), round_trip_seconds=0.02) as link:
        add_remote(near, "eu", link.port)
        assert info(near)["link"]["round_trip_in_nanos"] >= 19e6
        sizes = {}
        for compress in ("auto", "false"):
            configure(near, "eu", **{"transport.compress": compress})
            with link.counting() as traffic:
                assert len(near.get("/eu:wide/_field_caps", fields="field-*")["fields"]) == 900
            sizes[compress] = traffic.reply_bytes
    far.client.delete("/wide")
    assert sizes["auto"] * 4 < sizes["false"]


def test_a_silent_remote_meets_its_deadline_and_is_then_known_to_be_down(near, link):
    add_remote(near, "eu", link.port)
    configure(near, "eu", deadline="20ms")
    with link.failing("hung"):
        assert "deadline of [20ms]" in near.error(504, "GET", "/_resolve/index/eu:a")["reason"]
        configure(near, "eu", deadline=None)
        until(lambda: info(near)["link"]["down"])
        assert "is down" in near.error(503, "GET", "/_resolve/index/eu:a")["reason"]
    await_connection(near, "eu")
    assert resolved(near, "eu:a") == ["eu:a"]


def test_sniffing_outlives_the_seed(near, start_cluster):
    cluster = start_cluster(2)
    cluster.client.create("a", number_of_replicas=1)
    add_remote(near, "eu", cluster[0].transport_port, sniff=True)
    until(lambda: info(near)["num_nodes_connected"] == 2)
    cluster[0].kill()
    until(lambda: info(near)["num_nodes_connected"] == 1)
    assert [resolved(near, "eu:a") for _ in range(4)] == [["eu:a"]] * 4


def test_with_tls_only_a_secret_for_remotes_is_accepted(start_server, trawl, tmp_path):
    for folder in ("certs", "other"):
        assert trawl("certificates", folder).returncode == 0
    certs, secret = tmp_path / "certs", secrets.token_hex(16)
    (tmp_path / "all").write_text(f"{secrets.token_hex(16)}\r\n{secret}\r\n")
    (tmp_path / "mine").write_text(secret + "\n")
    tls = {"transport.port": 0, "transport.ssl.directory": certs}
    with pytest.raises(ServerError, match="own secret"):
        start_server(settings={**tls, "transport.ssl.remote_secrets_file": certs / "secret"})
    far = start_server(settings={**tls, "transport.ssl.remote_secrets_file": tmp_path / "all"})
    address = f"127.0.0.1:{transport_port(far)}"
    settings = {"cluster.remote.plain.seeds": address}
    for alias, credential, authority in [("eu", "mine", "certs"), ("own", "certs/secret", "certs"),
                                         ("stranger", "mine", "other")]:
        settings |= {
            f"cluster.remote.{alias}.seeds": address,
            f"cluster.remote.{alias}.credentials_file": tmp_path / credential,
            f"cluster.remote.{alias}.ssl.certificate_authorities": tmp_path / authority / "ca.crt"}
    server = start_server(settings=settings)
    clusters = server.client.get("/_resolve/cluster")
    assert [alias for alias in clusters if clusters[alias]["connected"]] == ["eu"]
    assert "remote_secrets_file" in clusters["own"]["error"]
    assert info(server.client)["cluster_credentials"] == "::es_redacted::"
    shown = [each.client.get(path) for each in (server, far)
             for path in ("/_cluster/settings?include_defaults=true", "/_nodes", "/_remote/info")]
    assert secret not in json.dumps(shown) + server.log + far.log
