"""Nodes against a real etcd. tests/unit/cluster/etcd_*_test.c try the store alone."""

import base64
import json
import random
import socket
import threading
from contextlib import ExitStack, suppress

import pytest

from harness import ServerError
from harness.etcd import PASSWORD, Etcd
from harness.waiting import until

PREFIX = "/trawl/trawl/keys/"
SCRIPT = {"script": {"lang": "painless", "source": "1"}}


@pytest.fixture
def start_etcd():
    """Name it before `start_server`, so that the nodes stop first."""
    with ExitStack() as stack:
        yield lambda *args, **options: stack.enter_context(Etcd(*args, **options))


def change_metadata(node, name):
    until(lambda: node.client.request("PUT", f"/_scripts/{name}", SCRIPT).status == 200)


def has_script(node, name):
    return node.client.request("GET", f"/_scripts/{name}").status == 200


def has_document(node, index, key):
    return node.client.request("GET", f"/{index}/_doc/{key}").status == 200


def test_a_node_outlives_the_leaders_of_etcd(start_etcd, start_server):
    etcd = start_etcd(3)
    leader = etcd.leader()
    node = start_server("--etcd", ",".join(
        member.url for member in sorted(etcd.members, key=lambda member: member is not leader)))
    leader.pause()
    change_metadata(node, "paused")
    leader.resume()
    etcd.wait()
    etcd.leader().kill()
    change_metadata(node, "killed")
    assert has_script(node, "paused") and has_script(node, "killed")
    until(lambda: etcd.keys(PREFIX + "node/"))
    node.stop()
    until(lambda: not etcd.keys(PREFIX + "node/"))


def test_tls_and_authentication(start_etcd, start_server, tmp_path):
    etcd = start_etcd(tls=True, auth=True)
    node = start_server(settings=etcd.settings)
    etcd.kill()  # Which voids its tokens.
    etcd.start()
    change_metadata(node, "again")
    for path in ("/_cluster/settings?include_defaults=true", "/_nodes", "/_cluster/state"):
        assert PASSWORD.encode() not in node.client.request("GET", path).body
    assert PASSWORD not in node.log

    (tmp_path / "password").write_text(PASSWORD + "\r\n")
    by_file = {"etcd.password": "", "etcd.password_file": tmp_path / "password"}
    assert has_script(start_server(settings=etcd.settings | by_file), "again")
    for wrong, reason in [
        ({"etcd.password": "wrong"}, "authentication failed"),
        ({"etcd.username": "", "etcd.password": ""}, "asks for a login"),
        ({"etcd.ssl.certificate_authorities": "", "etcd.startup_timeout": "1s"}, "cannot join"),
    ]:
        with pytest.raises(ServerError, match=reason):
            start_server(settings=etcd.settings | wrong)


class Relay:
    """Passes connections on to a port, and can swallow what its watches receive."""

    def __init__(self, port):
        self.port, self.watches, self.muted = port, [], []
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self.listener.getsockname()[1]}"
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self):
        with suppress(OSError):
            while True:
                near = self.listener.accept()[0]
                far = socket.create_connection(("127.0.0.1", self.port))
                for ends in ((near, far), (far, near)):
                    threading.Thread(target=self.pump, args=ends, daemon=True).start()

    def pump(self, source, sink):
        with suppress(OSError), source:
            while data := source.recv(65536):
                if b"/v3/watch" in data:
                    self.watches.append(source)
                if sink not in self.muted:
                    sink.sendall(data)
            sink.shutdown(socket.SHUT_RDWR)


def test_a_silent_and_compacted_watch_recovers(start_etcd, start_server):
    etcd = start_etcd()
    relay = Relay(etcd.members[0].port)
    with relay.listener:
        writer, reader = start_server("--etcd", etcd.urls), start_server("--etcd", relay.url)
        change_metadata(writer, "old")
        until(lambda: has_script(reader, "old") and relay.watches)
        relay.muted += relay.watches
        writer.client.delete("/_scripts/old")
        change_metadata(writer, "new")
        etcd.compact()
        until(lambda: has_script(reader, "new"))
        assert not has_script(reader, "old")
        reader.stop()


def test_a_full_etcd_refuses_changes_until_it_has_room(start_etcd, start_server):
    etcd = start_etcd(1, "--quota-backend-bytes=1000000")
    node = start_server("--etcd", etcd.urls)

    def grow():
        noise = base64.b64encode(random.randbytes(200_000)).decode()
        reply = node.client.request("PUT", "/_component_template/t?master_timeout=100ms",
                                    {"template": {}, "_meta": {"noise": noise}})
        return reply.status != 200 and reply
    refused = until(grow)
    assert refused.status == 503 and b"disarm its alarm" in refused.body
    etcd.compact()
    etcd.call("maintenance/defragment", {})
    for alarm in etcd.call("maintenance/alarm", {})["alarms"]:
        etcd.call("maintenance/alarm", {"action": "DEACTIVATE", **alarm})
    change_metadata(node, "after")


def test_a_change_of_500_keys_is_one_commit(start_etcd, start_server):
    etcd = start_etcd()
    node = start_server("--etcd", etcd.urls)
    node.client.put("/wide", {"settings": {"number_of_shards": 500, "number_of_replicas": 0}},
                    wait_for_active_shards=0)
    index = etcd.keys(PREFIX + "index/")[PREFIX + "index/wide"]
    routes = etcd.keys(PREFIX + "shard/wide/").values()
    assert [route["create_revision"] for route in routes] == [index["create_revision"]] * 500
    node.client.delete("/wide")
    assert not etcd.keys(PREFIX + "shard/")


def test_a_single_node_becomes_the_first_of_a_cluster(start_etcd, start_server, tmp_path):
    etcd = start_etcd()
    for name in ("first", "second"):
        node = start_server(data=tmp_path / name)
        node.client.load(name, {"1": {"n": 1}})
        node.stop()
    node = start_server("--etcd", etcd.urls, data=tmp_path / "first")
    until(lambda: has_document(node, "first", "1"))
    node.stop()
    with pytest.raises(ServerError, match="Start the node with --etcd"):
        start_server(data=tmp_path / "first")
    with pytest.raises(ServerError, match="is a single node's"):
        start_server("--etcd", etcd.urls, data=tmp_path / "second")
    assert has_document(start_server(data=tmp_path / "second"), "second", "1")


@pytest.mark.parametrize("loss, reason", [(Etcd.wipe, "etcd is empty"), (Etcd.restore, "backup")])
def test_a_halted_cluster_is_recovered(start_etcd, start_server, trawl, loss, reason):
    etcd = start_etcd()
    node = start_server("--etcd", etcd.urls, "--cluster-name", "shop")
    etcd.back_up()
    change_metadata(node, "kept")
    node.client.create("books", number_of_replicas=0)
    term = node.client.put("/books/_doc/1", {"n": 1})["_primary_term"]
    loss(etcd)
    until(lambda: "the cluster has halted" in node.log)
    assert reason in node.client.error(503, "PUT", "/_scripts/lost", SCRIPT)["reason"]
    assert reason in node.client.error(503, "PUT", "/books/_doc/lost", {"n": 0})["reason"]
    assert has_document(node, "books", "1")
    assert node.client.search("books")["_shards"]["failed"] == 0

    command = ["recover", "--etcd", etcd.urls, "--cluster-name", "shop", node.data]
    assert trawl(*command).returncode == 1  # The node still has the folder.
    node.stop()
    with pytest.raises(ServerError, match="trawl recover"):
        node.start()
    assert "Rebuilt" in trawl(*command).stderr
    assert "as it is" in trawl(*command).stderr
    node.start()
    until(lambda: has_document(node, "books", "1"))
    assert has_script(node, "kept")
    assert node.client.put("/books/_doc/2", {"n": 2})["_primary_term"] > term + 1000


def test_recovery_keeps_a_stale_copy_from_leading(start_etcd, start_server, trawl):
    etcd = start_etcd()
    stale, newest = (start_server("--etcd", etcd.urls) for _ in range(2))

    def copies_in_sync():
        route = etcd.keys(PREFIX + "shard/")[PREFIX + "shard/books/0"]
        return sum(copy.get("in_sync", False)
                   for copy in json.loads(base64.b64decode(route["value"]))["copies"])

    newest.client.create("books", number_of_replicas=1)
    until(lambda: copies_in_sync() == 2)
    stale.stop()
    until(lambda: newest.client.request("PUT", "/books/_doc/1", {"n": 1}).status in (200, 201))
    newest.stop()
    etcd.wipe()
    for node in (stale, newest):
        assert "Rebuilt" in trawl("recover", "--etcd", etcd.urls, node.data).stderr
    assert copies_in_sync() == 1
    stale.start()
    newest.start()
    until(lambda: copies_in_sync() == 2)
    newest.stop()
    until(lambda: has_document(stale, "books", "1"))


def test_a_node_says_what_it_waits_for(start_server):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(ServerError, match=r"(?s)waiting up to 0\.2 s for etcd.*cannot join"):
            start_server("--etcd", f"http://127.0.0.1:{closed.getsockname()[1]}",
                         settings={"etcd.startup_timeout": "200ms"})
