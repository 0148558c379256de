"""The first password, the certificate, and a login across a cluster."""

import hashlib
import os
import re
import signal
import ssl
import subprocess

import pytest

from harness import Server, ServerError, trawl_binary
from harness.certificates import make_certificates
from harness.secure import PASSWORD, SecureCluster, SecureServer, basic, trusting

WHO = "/_security/_authenticate"
NO_PASSWORD = {"ELASTIC_PASSWORD": ""}


def status(server, authorization):
    return server.connect_with(authorization).request("GET", WHO).status


def test_a_service_gets_a_password_file_and_can_reset_it(trawl):
    with SecureServer(tls=True, env=NO_PASSWORD) as server:
        file = server.data / "security/elastic.password"
        first, authority = file.read_text().strip(), server.authority.read_text()
        assert status(server, basic("elastic", first)) == 200
        assert str(file) in server.log and str(server.authority) in server.log
        assert hashlib.sha256(ssl.PEM_cert_to_DER_cert(authority)).hexdigest() in server.log
        assert {path.stat().st_mode & 0o777 for path in file.parent.iterdir()} == {0o600}

        second = trawl("reset-password", "--data", server.data).stdout.strip()
        assert [status(server, basic("elastic", word)) for word in (first, second)] == [401, 200]
        server.stop()
        third = trawl("reset-password", "--data", server.data).stdout.strip()
        server.start()
        assert status(server, basic("elastic", third)) == 200
        assert server.authority.read_text() == authority and not file.exists()
        assert not any(word in server.log for word in (first, second, third))


@pytest.mark.plain
def test_off_loopback_a_terminal_shows_the_password(tmp_path):
    """In a network of its own, which nothing else can reach."""
    isolated = ["unshare", "--map-root-user", "--net"]
    if subprocess.run([*isolated, "ip", "link"], capture_output=True).returncode:
        pytest.skip("this machine gives no network namespace")
    address = 'ip link set lo up && ip address add 192.0.2.1/32 dev lo && exec "$@"'
    screen, terminal = os.openpty()
    with subprocess.Popen([*isolated, "sh", "-c", address, "-", trawl_binary(), "serve", "--host",
                           "0.0.0.0", "--data", tmp_path], env={**os.environ, **NO_PASSWORD},
                          stdout=terminal, stderr=subprocess.PIPE, text=True) as server:
        def call(*arguments):
            return subprocess.run(
                ["nsenter", f"--target={server.pid}", "--user", "--net", "--preserve-credentials",
                 trawl_binary(), "search", "_all", "--ca-cert", tmp_path / "security/http_ca.crt",
                 *arguments], capture_output=True, text=True, env={"PATH": os.environ["PATH"]})

        try:
            log = ""
            while "listening on https://0.0.0.0:9200" not in log:
                log += (line := server.stderr.readline())
                assert line, log
            os.write(terminal, b"end")
            shown = b""
            while not shown.endswith(b"end"):
                shown += os.read(screen, 4096)
            password = re.search(r"\n    (\w{22})\r", shown.decode())[1]
            login = ["--user", f"elastic:{password}"]
            assert call("--url", "https://192.0.2.1:9200", *login).returncode == 0
            assert "missing authentication" in call("--url", "https://192.0.2.1:9200").stderr
            assert "no answer" in call("--url", "http://192.0.2.1:9200", *login).stderr
        finally:
            server.send_signal(signal.SIGTERM)
            log += server.stderr.read()
            os.close(screen)
            os.close(terminal)
    assert password not in log and not (tmp_path / "security/elastic.password").exists()


def test_ones_own_certificate_and_first_password(tmp_path):
    authority, certificate, key, word = (tmp_path / name for name in ("ca.crt", "crt", "key", "pw"))
    make_certificates(authority, certificate, key)
    word.write_bytes(b"\xef\xbb\xbf from a file \r\n")
    settings = {"xpack.security.http.ssl.certificate": certificate,
                "xpack.security.http.ssl.key": key, "bootstrap.password_file": word}
    with SecureServer(settings=settings) as server:
        server.client.tls = ssl.create_default_context(cafile=authority)
        assert status(server, basic("elastic", " from a file ")) == 200
        assert not (server.data / "security").exists()
    with pytest.raises(ServerError, match="certificate and its key cannot be used"):
        with Server(settings={**settings, "xpack.security.http.ssl.key": tmp_path / "ca.key"}):
            pass


def test_a_node_without_the_login_serves_no_other_cluster(tmp_path):
    secret = tmp_path / "secret"
    secret.write_text("a secret that is long enough for another cluster".replace(" ", "-") + "\n")
    with SecureCluster(0) as cluster:
        lax = cluster.add({"xpack.security.enabled": False,
                           "transport.ssl.remote_secrets_file": secret})
        lax.client.create("kept")
        with Server(settings={
            "cluster.remote.far.seeds": f"127.0.0.1:{lax.transport_port}",
            "cluster.remote.far.skip_unavailable": False,
            "cluster.remote.far.credentials_file": secret,
            "cluster.remote.far.ssl.certificate_authorities": cluster.transport_files / "ca.crt",
        }) as near:
            assert near.client.count("far:kept") == 0
            cluster.add()
            assert "has a login" in near.client.error(403, "GET", "/far:kept/_search")["reason"]


def test_a_cluster_has_one_login_one_authority_and_no_side_door():
    with SecureCluster(0, settings={"xpack.security.http.ssl.enabled": True}) as cluster:
        lax = cluster.add({"xpack.security.enabled": False})
        assert lax.connect_with(None).request("GET", "/").status == 200
        nodes = [cluster.add(start=False) for _ in range(2)]
        for node in nodes:
            node.env.update(NO_PASSWORD)
            node.start()
        assert lax.connect_with(None).request("GET", "/").status == 403
        lax.stop()
        with pytest.raises(ServerError, match="has a login, and this node has none"):
            lax.start()

        [file] = [path for node in nodes for path in node.data.glob("security/*.password")]
        first, second = nodes
        second.client.tls = trusting(first.authority.read_text())
        for node in nodes:
            node.client.authorization = basic("elastic", file.read_text().strip())
        first.client.put("/_security/role/r", {"cluster": ["monitor", "manage_own_api_key"]})
        ann = first.as_user("ann", "r")
        key = second.connect_with(first.as_key(owner=ann).authorization)
        assert key.request("GET", "/_cluster/health").status == 200
        first.client.put("/_security/role/r", {})
        assert key.request("GET", "/_cluster/health").status == 403
        first.client.delete("/_security/api_key", {"username": "ann"})
        assert key.request("GET", WHO).status == 401
        assert status(second, basic("ann")) == 200
        ann.post("/_security/user/_password", {"password": "changed"})
        assert status(second, basic("ann")) == 401

        mirrored = b"".join(path.read_bytes() for path in (first.data / "meta").iterdir())
        assert b"BEGIN CERTIFICATE" in mirrored
        assert b"PRIVATE KEY" not in mirrored and PASSWORD.encode() not in mirrored
