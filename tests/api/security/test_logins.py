"""Users, roles, API keys and the checks on a request's headers, over TLS."""

import json
import socket
from base64 import b64encode

import pytest

from harness import encode_request, until
from harness.secure import PASSWORD, SecureServer, basic

WHO, KEYS = "/_security/_authenticate", "/_security/api_key"
OWN_KEYS = {"cluster": ["manage_own_api_key"]}


def reading(*names):
    return {"indices": [{"names": list(names), "privileges": ["read"]}]}


def status(client, path=WHO, **options):
    return client.request("GET", path, **options).status


@pytest.fixture(scope="module")
def secure():
    with SecureServer(tls=True) as server:
        for index in "ab":
            server.client.load(index, [{"n": 1}])
        yield server


@pytest.fixture
def admin(secure):
    return secure.client


def make_key(secure, owner, **fields):
    key = owner.post(KEYS, {"name": "key", **fields})
    return key["id"], secure.connect_with(f"ApiKey {key['encoded']}")


@pytest.mark.parametrize("header", [None, "Bearer abc", "Basic", "Basic !!", "ApiKey YWJj"])
def test_no_usable_credentials_are_a_401_on_any_path(secure, header):
    for path in "/", "/no/such/_route/at/all":
        reply = secure.connect_with(header).request("GET", path)
        assert (reply.status, reply.json["error"]["type"]) == (401, "security_exception")
        assert reply.headers["www-authenticate"] == \
            'Basic realm="security", charset="UTF-8", ApiKey'


def test_a_page_gets_no_basic_challenge(secure):
    reply = secure.connect_with(None).request("GET", "/", headers={"X-Requested-With": "console"})
    assert reply.headers["www-authenticate"] == "ApiKey"


def test_a_stranger_is_refused_before_the_body_is_sent(secure):
    head = encode_request("POST", "/_bulk", headers={"Content-Length": "50000000"})
    assert secure.connect_with(None).exchange(head).status == 401


@pytest.mark.parametrize("headers, expected", [
    ({"Host": "search.example:9200", "Origin": "https://search.example:9200"}, 200),
    ({"Sec-Fetch-Site": "same-origin"}, 200),
    ({"Connection": "close"}, 200),
    ({"Host": "search.example", "Origin": "http://search.example"}, 403),
    ({"Origin": "https://other.example"}, 403),
    ({"Origin": "null"}, 403),
    ({"Sec-Fetch-Site": "same-site"}, 403),
    ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate"}, 403),
    ({"es-security-runas-user": "ann"}, 400),
])
def test_a_login_does_not_excuse_the_headers(admin, headers, expected):
    assert status(admin, headers=headers) == expected


def test_pipelined_replies_that_fill_the_socket_all_arrive(secure, admin):
    admin.load("wide", [{"text": "x" * 14000}])
    request = encode_request("GET", "/wide/_doc/0", headers={"Authorization": basic("elastic")})
    with socket.socket() as plain:
        plain.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        plain.settimeout(60)
        plain.connect(("127.0.0.1", secure.port))
        with admin.tls.wrap_socket(plain, server_hostname="127.0.0.1") as link:
            link.sendall(request * 400 + request.replace(b"Host", b"Connection: close\r\nHost"))
            assert link.makefile("rb").read().count(b"x" * 14000 + b'"}}') == 401


def test_the_life_of_a_user(secure, admin):
    path = "/_security/user/b%2Fob"
    profile = {"roles": ["viewer"], "full_name": "Bob", "email": None, "metadata": {"n": 1}}
    assert admin.put(path, {**profile, "password": "pâss:word"}) == {"created": True}
    assert admin.get(path) == {"b/ob": {"username": "b/ob", **profile, "enabled": True}}
    bob = secure.connect_with(basic("b/ob", "pâss:word"))
    realm = {"name": "default_native", "type": "native"}
    assert bob.get(WHO) == {"username": "b/ob", **profile, "enabled": True, "lookup_realm": realm,
                            "authentication_realm": realm, "authentication_type": "realm"}
    assert bob.count("a") == 1
    bob.error(403, "PUT", "/a/_doc/1", {})
    bob.error(403, "PUT", "/_security/user/elastic/_password", {"password": "taken over"})
    assert admin.put(path, {"roles": ["editor"]}) == {"created": False}
    bob.put("/a/_doc/0", {"n": 1})

    assert bob.post("/_security/user/_password", {"password": "second"}) == {}
    assert status(bob) == 401
    bob.authorization = basic("b/ob", "second")
    admin.put(path, {"roles": ["superuser"]})
    key_id, key = make_key(secure, bob)
    admin.put(f"{path}/_disable")
    assert (status(bob), status(key)) == (401, 401)
    admin.put(f"{path}/_enable")
    assert (status(bob), status(key)) == (200, 200)
    assert admin.delete(path) == {"found": True}
    assert (status(bob), status(admin, path)) == (401, 404)
    assert admin.get(KEYS, id=key_id)["api_keys"][0]["invalidated"]


@pytest.mark.parametrize("method, path, body, word", [
    ("PUT", "user/x", {"roles": []}, "password must be specified"),
    ("PUT", "user/x", {"roles": [], "password": "short"}, "at least [6]"),
    ("PUT", "user/x", {"roles": [], "password": 1234567}, "must be a string"),
    ("PUT", "user/x", {"roles": [], "password_hash": "$2a$"}, "password_hash"),
    ("PUT", "user/x", {"roles": [], "metadata": {"_reserved": True}}, "metadata"),
    ("PUT", "user/x", {"password": PASSWORD}, "roles are missing"),
    ("PUT", "user/a:b", {"roles": []}, "colon"),
    ("PUT", "user/%0Ax", {"roles": []}, "printable"),
    ("PUT", "user/elastic", {"roles": []}, "reserved"),
    ("DELETE", "user/elastic", None, "reserved"),
    ("PUT", "user/elastic/_disable", None, "own account"),
    ("PUT", "user/x/_enable", None, "does not exist"),
    ("PUT", "role/superuser", {}, "reserved"),
    ("PUT", "role/x", {"cluster": ["fly"]}, "fly"),
    ("PUT", "role/x", {"description": "x" * 600_000}, "at most"),
    ("POST", "api_key", {}, "name is required"),
    ("POST", "api_key", {"name": "x", "expiration": "-1"}, "expiration"),
    ("POST", "api_key", {"name": "x", "role_descriptors": {"r": {"cluster": ["fly"]}}}, "fly"),
    ("DELETE", "api_key", {}, "must be specified"),
    ("DELETE", "api_key", {"ids": [], "owner": True}, "ids"),
    ("POST", "cross_cluster/api_key", {"name": "x"}, "access"),
    ("POST", "cross_cluster/api_key", {"name": "x", "access": {"replication": []}}, "replication"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_a_bad_change_is_named(admin, method, path, body, word):
    assert word in admin.error(400, method, f"/_security/{path}", body)["reason"]


def test_a_role_reads_back_in_a_form_that_can_be_put(admin):
    path = "/_security/role/shape"
    entry = {"names": "a", "privileges": ["read"], "query": {"match_all": {}}}
    assert admin.put(path, {"indices": [entry]}) == {"role": {"created": True}}
    shown = admin.get(path)["shape"]
    assert shown == {
        "cluster": [], "applications": [], "run_as": [], "metadata": {},
        "transient_metadata": {"enabled": True},
        "indices": [{"names": ["a"], "privileges": ["read"], "query": '{"match_all":{}}',
                     "allow_restricted_indices": False}]}
    assert admin.put(path, shown) == {"role": {"created": False}}
    assert {"shape", "superuser", "viewer"} <= set(admin.get("/_security/role"))
    assert admin.delete(path) == {"found": True}
    assert (status(admin, path), admin.request("DELETE", path).status) == (404, 404)


def test_a_key_never_exceeds_its_owner(secure):
    def reach():
        return [index for index in "ab" if status(key, f"/{index}/_count") == 200]

    ann = secure.as_user("ann", OWN_KEYS, reading("a"))
    key_id, key = make_key(secure, ann, role_descriptors={"r": reading("*")})
    assert key.get(WHO)["api_key"] == {"id": key_id, "name": "key"}
    assert reach() == ["a"]
    secure.as_user("ann", OWN_KEYS, reading("a", "b"))
    assert reach() == ["a"]
    assert [ann.put(f"{KEYS}/{key_id}")["updated"] for _ in range(2)] == [True, False]
    assert reach() == ["a", "b"]
    secure.as_user("ann", OWN_KEYS, reading("b"))
    assert reach() == ["b"]
    ann.put(f"{KEYS}/{key_id}", {"role_descriptors": {"r": reading("a")}})
    assert reach() == []


def test_a_key_cannot_make_itself_stronger(secure, admin):
    key_id, key = make_key(secure, admin, role_descriptors={"r": OWN_KEYS})
    for descriptors in {}, {"r": reading("a")}, {"none": {}, "r": {"cluster": ["all"]}}:
        key.error(400, "POST", KEYS, {"name": "x", "role_descriptors": descriptors})
    key.error(400, "PUT", f"{KEYS}/{key_id}", {"role_descriptors": {}})
    key.error(403, "POST", "/_security/user/_password", {"password": "taken over"})
    child_id, child = make_key(secure, key, role_descriptors={"none": {}})
    assert (status(child), status(child, "/a/_count")) == (200, 403)
    assert [found["id"] for found in key.get(KEYS)["api_keys"]] == [key_id]
    key.error(403, "DELETE", KEYS, {"ids": [child_id]})


def test_one_sees_and_ends_only_ones_own_keys(secure, admin):
    ann = secure.as_user("ann", OWN_KEYS)
    own_id, own = make_key(secure, ann, name="pair-1", metadata={"use": "test"})
    other_id, other = make_key(secure, admin, name="pair-2")
    assert [key["id"] for key in admin.get(KEYS, name="pair*")["api_keys"]] == [own_id, other_id]
    [shown] = ann.get(KEYS, name="pair*", with_limited_by=True)["api_keys"]
    assert (shown["id"], shown["username"], shown["metadata"]) == (own_id, "ann", {"use": "test"})
    assert shown["limited_by"][0]["ann-0"]["cluster"] == ["manage_own_api_key"]
    assert status(ann, KEYS, id=other_id) == 404
    ann.error(403, "GET", KEYS, username="elastic")
    ann.error(404, "PUT", f"{KEYS}/{other_id}")
    assert ann.delete(KEYS, {"name": "pair*"})["invalidated_api_keys"] == [own_id]
    assert (status(own), status(other)) == (401, 200)
    assert admin.delete(KEYS, {"ids": [own_id, other_id]}) == {
        "invalidated_api_keys": [other_id], "previously_invalidated_api_keys": [own_id],
        "error_count": 0}
    assert admin.get(KEYS, name="pair*", active_only=True) == {"api_keys": []}
    secure.as_user("ann").error(403, "GET", KEYS)


def test_a_key_in_use_expires(secure, admin):
    key_id, key = make_key(secure, admin, expiration="1h")
    assert status(key) == 200
    admin.put(f"{KEYS}/{key_id}", {"expiration": "50ms"})
    until(lambda: status(key) == 401)
    assert "expired" in admin.error(400, "PUT", f"{KEYS}/{key_id}", {"expiration": "1h"})["reason"]


def test_a_cross_cluster_key_is_refused_on_the_rest_port(secure, admin):
    key = admin.post("/_security/cross_cluster/api_key",
                     {"name": "far", "access": {"search": [{"names": ["a"]}]}})
    error = secure.connect_with(f"ApiKey {key['encoded']}").error(401, "GET", "/a/_count")
    assert "cross-cluster" in error["reason"]
    admin.error(400, "PUT", f"{KEYS}/{key['id']}", {"role_descriptors": {}})
    admin.put(f"/_security/cross_cluster/api_key/{key['id']}",
              {"access": {"search": [{"names": ["b"]}]}})
    [shown] = admin.get(KEYS, id=key["id"])["api_keys"]
    assert shown["role_descriptors"]["cross_cluster"]["indices"][0]["names"] == ["b"]


def test_failures_are_alike_logged_and_lock_nobody_out(secure, admin):
    def reason(header):
        stranger = secure.connect_with(header)
        stranger.source = "127.0.0.9"
        return stranger.error(401, "GET", "/")["reason"]

    key_id, _ = make_key(secure, admin)
    known = secure.connect_with(basic("elastic"))
    known.source = "127.0.0.9"
    assert status(known) == 200
    assert reason(basic("elastic", "a-guess")).replace("elastic", "mistyped") == \
        reason(basic("mistyped", "a-guess"))
    assert len({reason("ApiKey " + b64encode(f"{name}:a-guess".encode()).decode())
                for name in (key_id, "nothing")}) == 1
    known.close()
    assert status(known) == 200
    assert "failed login from 127.0.0.9 with the user [elastic]" in secure.log
    assert f"failed login from 127.0.0.9 with the API key [{key_id}]" in secure.log
    assert "a-guess" not in secure.log and "mistyped" not in secure.log


def test_no_secret_is_shown_or_stored(secure, admin):
    key = admin.post(KEYS, {"name": "kept"})
    shown = secure.log + json.dumps([admin.get(path) for path in (
        "/_cluster/state", "/_nodes", "/_cluster/settings?include_defaults", "/_tasks?detailed",
        "/_security/user", f"{KEYS}?with_limited_by=true", WHO)])
    stored = b"".join(path.read_bytes() for path in (secure.data / "meta").iterdir())
    assert key["id"] in shown and b"$argon2id$" in stored
    for secret in PASSWORD, key["api_key"], key["encoded"], "PRIVATE KEY":
        assert secret not in shown and secret.encode() not in stored
    assert "argon2" not in shown and "_hash" not in shown


def test_a_malformed_body_is_not_quoted(admin):
    for path in ("/_security/user/new", "/_security/user/_password"):
        reply = admin.request("PUT", path, b'{"password": unquoted}')
        assert reply.status == 400 and b"unquoted" not in reply.body


def test_commands_log_in(secure, admin, trawl, command_setting):
    def search(*flags, **variables):
        command_setting["env"] = {**environment, "TRAWL_URL": secure.url, **variables}
        return trawl("search", "b", *flags)

    environment, authority = command_setting["env"], str(secure.authority)
    encoded = admin.post(KEYS, {"name": "commands"})["encoded"]
    assert search("--ca-cert", authority, "--user", f"elastic:{PASSWORD}").returncode == 0
    assert search(TRAWL_CA_CERT=authority, TRAWL_API_KEY=encoded).returncode == 0
    assert search("--user", "elastic", TRAWL_CA_CERT=authority, TRAWL_PASSWORD=PASSWORD,
                  TRAWL_API_KEY="overridden").returncode == 0
    assert "trusted authority" in search("--api-key", encoded).stderr
    assert "--api-key" in search("--ca-cert", authority).stderr
    assert "TRAWL_PASSWORD" in search("--user", "elastic").stderr
    assert "one word" in search("--api-key", "a\r\nX: b").stderr


def test_without_a_login_its_calls_say_so(client):
    assert "xpack.security.enabled" in client.error(400, "GET", WHO)["reason"]
