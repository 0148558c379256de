"""The SQL sources, against real databases."""

import itertools
import json
import os
import re
import socket
from contextlib import ExitStack
from decimal import Decimal

import pytest

from harness import Server, until
from harness.certificates import make_certificates
from harness.connectors import Connector
from harness.databases import PASSWORD, MariaDb, PostgreSql, Sqlite

ALL = ["postgresql", "mysql", "sqlite"]
SERVERS = ALL[:2]
numbers = itertools.count()


@pytest.fixture(scope="module")
def databases():
    with ExitStack() as stack:
        started = [stack.enter_context(database)
                   for database in (PostgreSql(tls=True), MariaDb(tls=True), Sqlite())]
        yield {database.service_type: database for database in started}


@pytest.fixture(scope="module")
def node(databases, tmp_path_factory):
    """Its environment offers the right password in every way that the libraries would take."""
    home = tmp_path_factory.mktemp("home")
    (home / ".pgpass").write_text(f"*:*:*:*:{PASSWORD}\n")
    (home / ".pgpass").chmod(0o600)
    (home / ".my.cnf").write_text(f"[client]\npassword={PASSWORD}\n")
    env = {"HOME": str(home), "PGPASSWORD": PASSWORD, "MYSQL_PWD": PASSWORD, "PGSERVICE": "none",
           "PGPASSFILE": str(home / ".pgpass"), "PGOPTIONS": "-c no_such_setting=1"}
    with Server(env=env, settings={"connectors.allowed_paths": databases["sqlite"].folder}) as node:
        yield node


@pytest.fixture
def db(databases, kind):
    return databases[kind]


@pytest.fixture
def connect(node, db):
    def make(*tables, rules=None, change_fields=None, **values):
        connector = Connector(node.client, f"sql{next(numbers)}", db.service_type,
                              db.values(tables=list(tables) or ["*"], **values))
        if rules:
            connector.update("filtering", advanced_snippet={"value": rules})
        if change_fields:
            connector.update("change_detection",
                             change_detection={"mode": "fields", "fields": change_fields})
        return connector
    return make


def sync(connector, **job):
    """The counts that are not 0, of a job that must complete."""
    done = connector.sync(**job)
    assert done["status"] == "completed", done["error"]
    names = ("added", "changed", "skipped", "deleted", "failed")
    return {name: count for name in names if (count := done[f"{name}_document_count"])}


def refusal(connector, job_id=None):
    """Why a job failed, or why it waits to be tried again."""
    job_id = job_id or connector.start()
    error = until(lambda: connector.job(job_id).get("error"))
    connector.client.request("PUT", f"/_connector/_sync_job/{job_id}/_cancel")
    assert connector.wait(job_id)["status"] != "completed"
    assert PASSWORD not in error
    return error


def tls(db):
    if db.service_type == "sqlite":
        return {}
    return {"ssl_enabled": True, "ssl_ca": db.authority.read_text()}


def column(db, connector, table, name):
    return {id: source[db.field(table, name)] for id, source in connector.documents().items()}


# The column's type, a value in SQL, and the same in JSON.
VALUES = {
    "postgresql": [
        ("bigint", "-9223372036854775808", -2 ** 63),
        ("numeric", "12345678901234567890.123456789", Decimal("12345678901234567890.123456789")),
        ("float8", "10", Decimal("10.0")),
        ("numeric(9)", "10", 10),
        ("bool", "true", True),
        ("date", "'2024-02-29'", "2024-02-29"),
        ("timestamptz", "'2024-01-02 03:04:05.123456+02'", "2024-01-02T01:04:05.123456Z"),
        ("timestamp", "'2024-01-02 03:04:05'", "2024-01-02T03:04:05Z"),
        ("json", "E'{\"a\":\\n [1]}'", {"a": [1]}),
        ("text[]", "ARRAY['a,\"b\\', NULL, 'NULL', '']", ['a,"b\\', None, "NULL", ""]),
        ("int[]", "'[0:1][1:1]={{1},{2}}'", [[1], [2]]),
        ("timestamptz[]", "'{2024-01-02 03:04:05Z}'", ["2024-01-02T03:04:05Z"]),
        ("bytea", "'\\x00ff'", "AP8="),
        ("text", "E'\\\\N\\t\\né'", "\\N\t\né"),
        ("interval", "'90 minutes'", "PT1H30M"),
        ("text", "NULL", None),
        ("float8", "'NaN'", None, "NaN"),
        ("timestamp", "'infinity'", None, "infinity"),
        ("date", "'0044-03-15 BC'", None, "0044-03-15 BC"),
    ],
    "mysql": [
        ("bigint", "-9223372036854775808", -2 ** 63),
        ("int(5) zerofill", "42", 42),
        ("decimal(30,9)", "12345678901234567890.123456789",
         Decimal("12345678901234567890.123456789")),
        ("double", "10", Decimal("10.0")),
        ("bit(1)", "1", True),
        ("bit(12)", "258", 258),
        ("timestamp(6)", "'2024-01-02 03:04:05.123456'", "2024-01-02T03:04:05.123456Z"),
        ("json", "'{\"a\":\n [1]}'", {"a": [1]}),
        ("set('a','b','c')", "'a,c'", ["a", "c"]),
        ("blob", "X'00ff'", "AP8="),
        ("text character set latin1", "'é'", "é"),
        ("text collate utf8mb4_bin", "'😀\\'", "😀\\"),
        ("time", "'-100:00:01'", "-100:00:01"),
        ("text", "NULL", None),
        ("datetime", "'0000-00-00 00:00:00'", None, "0000-00-00 00:00:00"),
        ("date", "'2024-00-10'", None, "2024-00-10"),
    ],
    "sqlite": [
        ("integer", "-9223372036854775808", -2 ** 63),
        ("real", "0.1 + 0.2", Decimal("0.30000000000000004")),
        ("decimal(9,2)", "10", Decimal("10.0")),
        ("boolean", "1", True),
        ("datetime", "'2024-01-02 03:04:05+02:00'", "2024-01-02T01:04:05.000Z"),
        ("datetime", "'2024-01-02 03:04:05'", "2024-01-02T03:04:05Z"),
        ("json", "'{\"a\":\n [1]}'", {"a": [1]}),
        ("blob", "X'00ff'", "AP8="),
        ("", "''", ""),
        ("text", "NULL", None),
        ("text", "CAST(X'61ff' AS TEXT)", "a\ufffd", "base64:Yf8="),
        ("real", "9e999", None, "Infinity"),
        ("json", "'{broken'", None, "{broken"),
    ],
}


@pytest.mark.parametrize("kind", ALL)
def test_values_keep_their_meaning(db, connect, node, kind):
    cases = {f"c{number}": case for number, case in enumerate(VALUES[kind])}
    db.execute(f"""
        CREATE TABLE kinds (k int PRIMARY KEY, {",".join(f"{n} {c[0]}" for n, c in cases.items())});
        INSERT INTO kinds VALUES (1, {",".join(case[1] for case in cases.values())})""")
    connector = connect("kinds")
    assert sync(connector) == {"added": 1}, connector.failures()
    reply = node.client.request("GET", f"/{connector.index}/_source/{db.document_id('kinds', 1)}")
    source = json.loads(reply.body, parse_float=Decimal)
    fields = {db.field("kinds", name): case for name, case in cases.items()}
    assert [repr(source[field]) for field in fields] == [repr(case[2]) for case in cases.values()]
    assert source["_unconverted"] == [f"{name}={case[3]}" for name, case in fields.items()
                                      if case[3:]]
    mapped = node.client.get(f"/{connector.index}/_mapping")[connector.index]["mappings"]
    for name, case in fields.items():
        if isinstance(case[2], str) and case[2].startswith("2024"):
            assert mapped["properties"][name]["type"] == "date"
    assert source["Table" if kind == "mysql" else "table"] == "kinds"
    assert sync(connector) == {"skipped": 1}


@pytest.mark.parametrize("kind", ALL)
def test_a_columns_type_decides_its_mapping(db, connect, node, kind):
    db.execute("""
        CREATE TABLE early (k int PRIMARY KEY, note text, price int, code int);
        CREATE TABLE late (k int PRIMARY KEY, price float8, code text);
        INSERT INTO early VALUES (1, '2024-01-02', 2, 7), (2, 'soon', 3, 8);
        INSERT INTO late VALUES (1, 2.5, 'x7')""")
    connector = connect("early", "late")
    assert sync(connector) == {"added": 3}, connector.failures()
    between = {"range": {db.field("late", "price"): {"gt": 2.2, "lt": 2.8}}}
    assert node.client.count(connector.index, between) == 1


@pytest.mark.parametrize("kind", ["sqlite"])
def test_a_loose_column_is_mapped_by_all_its_values(db, connect, node):
    db.execute("""CREATE TABLE loose (k int PRIMARY KEY, price, cost integer, code, whole);
                  INSERT INTO loose VALUES (1, 10, 10, 7, 1), (2, 19.99, 19.99, 'A7', 2)""")
    connector = connect("loose")
    assert sync(connector) == {"added": 2}
    mapped = node.client.get(f"/{connector.index}/_mapping")[connector.index]["mappings"]
    assert [mapped["properties"][name]["type"] for name in ("price", "cost", "code", "whole")] == [
        "float", "float", "text", "long"]


@pytest.mark.parametrize("kind", ["sqlite"])
def test_templates_and_pipelines_have_their_say_on_a_columns_mapping(db, connect, node):
    db.execute("""CREATE TABLE said (k int PRIMARY KEY, note text, amount text);
                  INSERT INTO said VALUES (1, '2024-01-02', '5')""")
    connector = connect("said")
    node.client.put(f"/{connector.index}", {"mappings": {"dynamic_templates": [
        {"strings": {"match_mapping_type": "string", "mapping": {"type": "keyword"}}}]}})
    node.client.put("/_ingest/pipeline/count",
                    {"processors": [{"convert": {"field": "amount", "type": "long"}}]})
    connector.use_pipeline("count")
    assert sync(connector) == {"added": 1}
    mapped = node.client.get(f"/{connector.index}/_mapping")[connector.index]["mappings"]
    assert [mapped["properties"][name]["type"] for name in ("note", "amount")] == [
        "keyword", "long"]


@pytest.mark.parametrize("kind", ALL)
def test_no_name_breaks_a_query_or_loses_a_column(db, connect):
    table = "o'dd\"`;$T?--"
    names = ["id", "_id", "_timestamp", "Table", "a", "a.b", "a_b", ".", "x\"`'y", "_unconverted"]

    def quote(name):
        return '"' + name.replace('"', '""') + '"'
    db.execute(f"""
        CREATE TABLE {quote(table)} ({",".join(quote(name) + " int" for name in names)},
                                     PRIMARY KEY ({quote(names[8])}));
        INSERT INTO {quote(table)} VALUES ({",".join(str(n) for n in range(len(names)))})""")
    connector = connect(table, change_fields=["id"])
    assert sync(connector) == {"added": 1}, connector.failures()
    db.execute(f"UPDATE {quote(table)} SET id = 10")
    assert sync(connector) == {"changed": 1}
    [(id, source)] = connector.documents().items()
    assert id == source["id"] == db.document_id(table, 8)
    assert sorted(value for value in source.values() if type(value) is int) == list(range(1, 11))
    assert source[db.field(table, "id")] == 10


@pytest.mark.parametrize("kind", ALL)
def test_ids_are_distinct_and_a_table_without_a_key_is_named(db, connect, kind):
    db.execute("""
        CREATE TABLE pair (a varchar(9), b varchar(9), v int, PRIMARY KEY (a, b));
        INSERT INTO pair VALUES ('a_b', 'c', 1), ('a', 'b_c', 2), ('x', '1', 3), ('''\\', 'é', 4);
        CREATE TABLE pair_x (k int PRIMARY KEY, v int); INSERT INTO pair_x VALUES (1, 5);
        CREATE TABLE keyless (v int); INSERT INTO keyless VALUES (6)""")
    connector = connect("pair", "pair_x", "keyless", change_fields=["v"])
    assert sync(connector) == {"added": 5, "failed": 1}
    assert set(connector.documents()) == {
        db.document_id("pair", key) for key in ("a%5Fb_c", "a_b_c", "%-x_1", "'\\_é", "x_1")}
    [failure] = connector.failures()
    assert "[keyless] has no primary key" in failure["reason"]
    db.execute("UPDATE pair SET v = v + 10; DELETE FROM pair_x")
    assert sync(connector) == {"changed": 4, "deleted": 1, "failed": 1}
    assert sorted(column(db, connector, "pair", "v").values()) == [11, 12, 13, 14]


@pytest.mark.parametrize("kind", ALL)
def test_a_star_means_every_table_and_no_view(db, connect, kind):
    setup = "CREATE TABLE one (k int PRIMARY KEY); CREATE TABLE two (k int PRIMARY KEY);" \
        "CREATE VIEW three AS SELECT * FROM one; INSERT INTO one VALUES (1);" \
        "INSERT INTO two VALUES (2)"
    if kind == "sqlite":
        path = db.folder / "star.db"
        with Sqlite() as other:
            other.execute(setup)
            path.write_bytes(other.path.read_bytes())
        connector = connect(path=str(path))
    elif kind == "mysql":
        db.execute(f"CREATE DATABASE star; USE star; {setup}")
        connector = connect(database="star")
    else:
        db.execute(f"CREATE SCHEMA star; SET search_path = star; {setup}")
        connector = connect(schema="star")
    assert sync(connector) == {"added": 2}
    assert "absent" in refusal(connect("absent"))


@pytest.mark.concurrent
@pytest.mark.parametrize("kind", ALL)
def test_change_fields_decide_and_changed_rows_are_fetched_by_key(db, connect):
    db.execute(f"""
        CREATE TABLE stock (k int PRIMARY KEY, version int, acl json, owner text, note text);
        INSERT INTO stock SELECT n, 1, '{{"users": [1], "seen": 1}}', 'ann', 'old'
        FROM {db.series(3000)}""")
    connector = connect("stock", change_fields=["version", "acl.users"], fetch_size=700,
                        access_control_column="owner", **tls(db))
    assert sync(connector) == {"added": 3000}
    db.execute("""
        UPDATE stock SET note = 'new';
        UPDATE stock SET version = 2 WHERE k % 2 = 0;
        UPDATE stock SET acl = '{"users": [2], "seen": 1}' WHERE k = 1;
        UPDATE stock SET acl = '{"users": [1], "seen": 2}' WHERE k = 3;
        UPDATE stock SET owner = 'bob' WHERE k = 5""")
    assert sync(connector) == {"changed": 1502, "skipped": 1498}
    assert column(db, connector, "stock", "note") == {
        db.document_id("stock", k): "new" if k % 2 == 0 or k in (1, 5) else "old"
        for k in range(1, 3001)}
    assert sync(connector) == {"skipped": 3000}
    assert "[verison]" in refusal(connect("stock", change_fields=["verison"]))


@pytest.mark.parametrize("kind", ["sqlite"])
def test_changed_rows_too_large_for_one_batch_are_all_read(db, connect):
    db.execute(f"""CREATE TABLE wide (k PRIMARY KEY, version int, body text);
                   INSERT INTO wide SELECT n, 1, '' FROM {db.series(8)};
                   INSERT INTO wide VALUES ('1', 1, ''), (X'01', 1, ''), (0.5, 1, '')""")
    connector = connect("wide", change_fields=["version"])
    connector.client.put(f"/{connector.index}", {"mappings": {"dynamic": False}})
    assert sync(connector) == {"added": 11}
    db.execute("UPDATE wide SET version = 2, body = printf('%600000s', 'end')")
    assert sync(connector) == {"changed": 11}
    assert {len(body) for body in column(db, connector, "wide", "body").values()} == {600000}


@pytest.mark.parametrize("kind", ALL)
def test_an_empty_permission_is_not_public(db, connect):
    db.execute("""
        CREATE TABLE memos (k int PRIMARY KEY, readers text);
        INSERT INTO memos VALUES (1, 'cn=a,dc=b'), (2, '["ann", "bob"]'), (3, NULL), (4, ' '),
                                 (5, '[]'), (6, '[null, ""]'), (7, '["ann"');
        CREATE TABLE notices (k int PRIMARY KEY); INSERT INTO notices VALUES (1)""")
    connector = connect("memos", "notices", access_control_column="readers")
    assert sync(connector) == {"added": 7, "failed": 1}
    found = connector.documents()
    assert [found[db.document_id("memos", k)]["_allow_access_control"] for k in range(1, 8)] == [
        ["cn=a,dc=b"], ["ann", "bob"], *[["_nobody"]] * 5]
    assert "[notices] has no column [readers]" in connector.failures()[0]["reason"]


@pytest.mark.parametrize("kind", ALL)
def test_a_cursor_misses_neither_ties_nor_late_commits(db, connect):
    db.execute("""
        CREATE TABLE events (k int PRIMARY KEY, at timestamp NULL, note text);
        INSERT INTO events VALUES (1, '2024-01-01 10:00:00', 'a'), (2, '2024-01-01 12:00:00', 'a'),
                                  (3, NULL, 'a')""")
    connector = connect("events", cursor_column="at")
    assert sync(connector) == {"added": 3}
    assert connector.documents()[db.document_id("events", 1)]["_timestamp"].startswith(
        "2024-01-01T10:00:00")
    db.execute("""
        INSERT INTO events VALUES (4, '2024-01-01 12:00:00', 'tie'),
                                  (5, '2024-01-01 11:55:00', 'late'),
                                  (6, '2037-12-01 00:00:00', 'future');
        UPDATE events SET note = 'b' WHERE k = 3""")
    assert sync(connector, job_type="incremental") == {"added": 3, "changed": 1, "skipped": 1}
    db.execute("INSERT INTO events VALUES (7, CURRENT_TIMESTAMP, 'now')")
    assert sync(connector, job_type="incremental") == {"added": 1, "skipped": 2}
    db.execute("ALTER TABLE events ADD extra int")
    assert sync(connector, job_type="incremental") == {"changed": 7}


@pytest.mark.parametrize("kind", ALL)
def test_advanced_rules(db, connect):
    db.execute("""CREATE TABLE sales (k int PRIMARY KEY, shop int);
                  INSERT INTO sales VALUES (1, 7), (2, 7), (3, 8)""")

    def rule(query, **more):
        return {"tables": ["sales"], "query": query, **more}
    connector = connect(rules=[
        rule("SELECT * FROM sales WHERE k > 1 -- recent"),
        rule("SELECT shop, count(*) AS total FROM sales GROUP BY shop;", id_columns=["shop"])])
    assert sync(connector) == {"added": 4}
    found = connector.documents()
    assert set(found) == {db.document_id("sales", key) for key in (2, 3, "%2_7", "%2_8")}
    assert found[db.document_id("sales", "%2_7")][db.field("sales", "total")] == 2
    assert sync(connect(rules=[rule("SELECT * FROM sales", id_columns=["shop"])]))["failed"] == 1
    assert "no column [k]" in refusal(connect(rules=[rule("SELECT shop FROM sales")]))
    for query in ("DELETE FROM sales RETURNING k",
                  "SELECT * FROM sales) AS a; COMMIT; DELETE FROM sales; SELECT * FROM (SELECT 1"):
        refusal(connect(rules=[rule(query)]))
    assert db.rows("SELECT count(*) FROM sales") == [["3"]]


@pytest.mark.parametrize("kind", SERVERS)
def test_a_query_cannot_write(db, connect, kind):
    db.execute("CREATE SEQUENCE counter")
    call = "nextval('counter')" if kind == "postgresql" else "nextval(counter)"
    rules = [{"tables": ["t"], "query": f"SELECT {call} AS k", "id_columns": ["k"]}]
    assert "read only" in refusal(connect(rules=rules)).lower().replace("-", " ")


def slow_rule(kind):
    query = {"postgresql": "SELECT pg_sleep(600)::text AS k", "mysql": "SELECT sleep(600) AS k",
             "sqlite": "WITH RECURSIVE s(k) AS (SELECT 1 UNION ALL SELECT k + 1 FROM s) "
                       "SELECT k FROM s WHERE k < 0"}[kind]
    return [{"tables": ["slow"], "query": query, "id_columns": ["k"]}]


@pytest.mark.parametrize("kind", ALL)
def test_a_blocked_query_is_cancelled(db, connect, kind):
    connector = connect(rules=slow_rule(kind), **tls(db))
    job_id = connector.start()
    sleepers = {"postgresql": "SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'",
                "mysql": "SELECT 1 FROM information_schema.processlist WHERE state = 'User sleep'"}
    until(lambda: connector.job(job_id)["status"] == "in_progress")
    until(lambda: kind == "sqlite" or db.rows(sleepers[kind]))
    connector.cancel(job_id)
    assert connector.wait(job_id)["status"] == "canceled"


@pytest.mark.parametrize("kind", SERVERS)
def test_a_servers_limit_on_statements_cuts_no_listing_short(db, connect, kind):
    limit, undo, pause = {
        "postgresql": ("ALTER ROLE CURRENT_USER SET statement_timeout = 400",
                       "ALTER ROLE CURRENT_USER RESET statement_timeout", "pg_sleep(0.6)::text"),
        "mysql": ("SET GLOBAL max_statement_time = 0.4, max_join_size = 5",
                  "SET GLOBAL max_statement_time = 0, max_join_size = DEFAULT", "sleep(0.6)")}[kind]
    db.execute(f"""CREATE TABLE lengthy (k int PRIMARY KEY);
                   INSERT INTO lengthy SELECT n FROM {db.series(10)}""")
    query = f"SELECT k, CASE WHEN k = 5 THEN {pause} END AS v FROM lengthy"
    db.execute(limit)
    try:
        assert sync(connect(rules=[{"tables": ["lengthy"], "query": query}])) == {"added": 10}
    finally:
        db.execute(undo)


def test_a_silent_database_times_out(node, databases):
    with socket.create_server(("127.0.0.1", 0)) as mute:
        values = {"port": mute.getsockname()[1], "connect_timeout": 1, "retry_count": 0}
        connectors = [Connector(node.client, f"mute-{kind}", kind,
                                databases[kind].values(**values)) for kind in SERVERS]
        for kind, db in databases.items():
            connectors.append(Connector(node.client, f"slow-{kind}", kind,
                                        db.values(read_timeout=1)))
            connectors[-1].update("filtering", advanced_snippet={"value": slow_rule(kind)})
        for connector, job_id in [(connector, connector.start()) for connector in connectors]:
            assert "did not answer in time" in refusal(connector, job_id)


@pytest.mark.parametrize("kind", ALL)
def test_a_listing_that_fails_midway_deletes_nothing(db, connect):
    db.execute(f"""CREATE TABLE risky (k int PRIMARY KEY, v bigint);
                   INSERT INTO risky SELECT n, n FROM {db.series(10)}""")
    connector = connect(rules=[{"tables": ["risky"], "query": "SELECT k, abs(v) AS v FROM risky"}])
    assert sync(connector) == {"added": 10}
    db.execute("UPDATE risky SET v = -9223372036854775808 WHERE k = 9")
    assert re.search("out of range|overflow", refusal(connector))
    assert len(connector.documents()) == 10


@pytest.mark.parametrize("kind", SERVERS)
def test_tls_verifies_the_authority_and_the_name(db, connect, tmp_path):
    db.execute("CREATE TABLE sealed (k int PRIMARY KEY); INSERT INTO sealed VALUES (1)")
    authority = db.authority.read_text()
    assert sync(connect("sealed", ssl_enabled=True,
                        ssl_ca=authority.replace("\n", " "))) == {"added": 1}
    make_certificates(*(tmp_path / name for name in ("ca.crt", "other.crt", "other.key")))
    for values in ({"ssl_ca": (tmp_path / "ca.crt").read_text()}, {},
                   {"ssl_ca": authority, "host": "localhost"}, {"ssl_ca": str(db.authority)}):
        error = refusal(connect("sealed", ssl_enabled=True, **values))
        assert "certificate" in error or "TLS" in error


@pytest.mark.parametrize("kind", SERVERS)
def test_tls_is_used_by_default_where_it_is_offered(db, connect, kind):
    query = {"postgresql": "SELECT 1 AS k FROM pg_stat_ssl WHERE pid = pg_backend_pid() AND ssl",
             "mysql": "SELECT 1 AS k FROM information_schema.session_status "
                      "WHERE variable_name = 'Ssl_cipher' AND variable_value <> ''"}[kind]
    rules = [{"tables": ["link"], "query": query, "id_columns": ["k"]}]
    assert sync(connect(rules=rules)) == {"added": 1}


@pytest.mark.parametrize("kind", SERVERS)
def test_the_servers_environment_lends_no_login(db, connect):
    for password in ("", "wrong"):
        assert "password" in refusal(connect(password=password))
    assert "[host]" in refusal(connect(host=str(db.folder)))


@pytest.mark.parametrize("kind", ["sqlite"])
def test_a_file_must_be_allowed(db, connect):
    with Sqlite() as outside:
        (db.folder / "link.db").symlink_to(outside.path)
        for path in (outside.path, db.folder / "link.db"):
            assert "connectors.allowed_paths" in refusal(connect(path=str(path)))
    os.mkfifo(db.folder / "pipe.db")
    assert "regular file" in refusal(connect(path=str(db.folder / "pipe.db")))
    (db.folder / "text.db").write_text("not a database " * 100)
    assert "not a database" in refusal(connect(path=str(db.folder / "text.db")))
