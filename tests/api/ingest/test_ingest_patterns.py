"""The processors that take text apart: grok, dissect, gsub, split, kv and the dates."""

import re
from datetime import datetime, timezone

import pytest

SIMULATE = "/_ingest/pipeline/_simulate"


def simulate(client, processor, *sources):
    body = {"pipeline": {"processors": [processor]}, "docs": [{"_source": s} for s in sources]}
    return client.post(SIMULATE, body)["docs"]


def added(client, processor, text, **more):
    """The fields after a run on `m`, without those that it left alone; or the error's reason."""
    before = {"m": text, **more}
    result, = simulate(client, processor, before)
    if "error" in result:
        return result["error"]["reason"]
    return {k: v for k, v in result["doc"]["_source"].items() if k not in before or before[k] != v}


def refusal(client, processor):
    response = client.request("PUT", "/_ingest/pipeline/bad", {"processors": [processor]})
    assert response.status == 400
    return response.json["error"]["reason"]


def on_m(kind, **options):
    return {kind: {"field": "m", **options}}


def grok(*patterns, **options):
    return on_m("grok", patterns=patterns, **options)


ACCESS = ('2001:db8::7 - ann@shop.example [05/Mar/2025:10:11:12 -0500] "GET /a?b=c HTTP/1.1" 200 - '
          '"-" "curl \\"8\\""')
# A pattern, a line, and its fields without ECS.
LINES = [
    ("COMBINEDAPACHELOG", ACCESS,
     {"clientip": "2001:db8::7", "ident": "-", "auth": "ann@shop.example", "verb": "GET",
      "timestamp": "05/Mar/2025:10:11:12 -0500", "request": "/a?b=c", "httpversion": "1.1",
      "response": "200", "referrer": '"-"', "agent": '"curl \\"8\\""'}),
    ("HTTPD_ERRORLOG", "[Wed Mar 05 10:11:12.345 2025] [core:error] [pid 7:tid 9] "
     "[client 10.0.0.1:80] AH00126: Invalid URI",
     {"timestamp": "Wed Mar 05 10:11:12.345 2025", "module": "core", "loglevel": "error",
      "pid": "7", "tid": "9", "clientip": "10.0.0.1", "clientport": "80", "errorcode": "AH00126",
      "message": "Invalid URI"}),
    ("SYSLOGLINE", "Mar  5 10:11:12 web-1 postfix/smtpd[42]: connect from é",
     {"timestamp": "Mar  5 10:11:12", "logsource": "web-1", "program": "postfix/smtpd",
      "pid": "42", "message": "connect from é"}),
    ("SYSLOG5424LINE", '<34>1 2025-03-05T10:11:12.003Z a.example su - ID47 [x a="1"] failed',
     {"syslog5424_pri": "34", "syslog5424_ver": "1", "syslog5424_ts": "2025-03-05T10:11:12.003Z",
      "syslog5424_host": "a.example", "syslog5424_app": "su", "syslog5424_msgid": "ID47",
      "syslog5424_sd": '[x a="1"]', "syslog5424_msg": "failed"}),
    ("JAVASTACKTRACEPART", "\tat a.b.C$D.<init>(C.java:12)",
     {"class": "a.b.C$D", "method": "<init>", "file": "C.java", "line": "12"}),
]
# A pattern, what it matches whole, and what it does not.
PARTS = [
    ("IP", "1.2.3.4 255.0.10.199 :: ::1 fe80::1%eth0 1:2:3:4:5:6:7:8 ::ffff:1.2.3.4 1::",
     "256.1.1.1 1.2.3 1:2:3 12345::1 1::2::3 1:2:3:4:5:6:7:8:9"),
    ("NUMBER", "1 -1.5 +.5", "1. 1e3 --1"),
    ("HOSTPORT", "a-b.example:80 1.2.3.4:1", "a:0 -a:1"),
    ("URI", "https://u:p@a.example/x;y?z=[1] file:///etc", "a.example/x"),
    ("TIMESTAMP_ISO8601", "2025-03-05T10:11 2025-03-05T23:59:60,5+01:00", "2025-13-05T10:11"),
    ("MAC", "00:1a:2B:3c:4d:5e 001a.2b3c.4d5e", "00:1a:2b:3c:4d-5e"),
    ("PATH", "/var/log/é.log C:\\a\\b", "a/b"),
    ("MONTH", "Jan march Mär Dezember", "Janu"),
]


def test_standard_patterns(client):
    for name, line, fields in LINES:
        assert added(client, grok(f"%{{{name}}}"), line) == fields, name
    for name, good, bad in PARTS:
        texts = good.split() + bad.split()
        results = simulate(client, grok(f"^%{{{name}}}$"), *({"m": text} for text in texts))
        assert [text for text, result in zip(texts, results) if "doc" in result] == good.split()
    assert added(client, grok("%{COMMONAPACHELOG}", ecs_compatibility="v1"), ACCESS) == {
        "source": {"address": "2001:db8::7"}, "user": {"name": "ann@shop.example"},
        "timestamp": "05/Mar/2025:10:11:12 -0500", "url": {"original": "/a?b=c"},
        "http": {"request": {"method": "GET"}, "version": "1.1", "response": {"status_code": 200}}}


def test_haproxy_patterns(client):
    head = "Mar  5 10:11:12 lb haproxy[7]: 10.0.1.2:33317 [05/Mar/2025:10:11:12.655] in web/"
    http = head + 's1 10/0/30/69/109 200 2750 - - ---- 1/2/3/4/0 5/6 {a|b} "GET /x?y=1 HTTP/1.1"'
    expected = {"haproxy_second": "12", "haproxy_milliseconds": "655", "server_name": "s1",
                "time_backend_response": "69", "srvconn": "4", "backend_queue": "6",
                "captured_request_headers": "a|b", "http_request": "/x?y=1", "http_version": "1.1"}
    assert expected.items() <= added(client, grok("%{HAPROXYHTTP}"), http).items()
    assert added(client, grok("%{HAPROXYHTTP}", ecs_compatibility="v1"), http)["url"] == {
        "original": "/x?y=1", "path": "/x", "query": "y=1"}
    tcp = head + "<NOSRV> -1/3/5007 212 SC 1/2/3/4/0 5/6"
    assert added(client, grok("%{HAPROXYTCP}"), tcp)["time_queue"] == "-1"
    assert added(client, grok("%{HAPROXYTCP}", ecs_compatibility="v1"), tcp)["haproxy"] == {
        "request_date": "05/Mar/2025:10:11:12.655", "frontend_name": "in", "backend_name": "web",
        "connection_wait_time_ms": 3, "total_time_ms": "5007", "termination_state": "SC",
        "connections": {"active": 1, "frontend": 2, "backend": 3, "server": 4, "retries": 0},
        "server_queue": 5, "backend_queue": 6}


@pytest.mark.parametrize("mode", ["disabled", "v1"])
def test_every_listed_pattern_compiles(client, mode):
    names = list(client.get("/_ingest/processor/grok", ecs_compatibility=mode, s=True)["patterns"])
    assert names == sorted(names) and ("CATALINA8_LOG" in names) == (mode == "v1")
    assert added(client, grok(*(f"%{{{name}}}x" for name in names), ecs_compatibility=mode),
                 "x") == {}


def test_grok_captures(client):
    for patterns, text, fields in [
        (["%{INT:a:int} %{INT:b.c:long} %{NUMBER:d:float} %{WORD:e:boolean} %{INT:f:ip}"],
         "-1 4294967296 1.1 TRUE 2", {"a": -1, "b": {"c": 2**32}, "d": 1.1, "e": True, "f": "2"}),
        (["%{INT:a} %{WORD:a}( %{INT:a:int})?"], "1 x 2", {"a": ["1", "x", 2]}),
        (["(?:%{INT:a}|%{WORD:a})%{DATA:b}"], "x", {"a": "x", "b": ""}),
        (["(?<b>b)", "(?<c>c)", "(?<a>a)", "(?<late>a)"], "-abc", {"a": "a"}),
        (["(?<a.b>.)\\k<a.b>"], "xyy", {"a": {"b": "y"}}),
        # Where Ruby's notation is not Java's or PCRE2's.
        (["^(?<a>\\h+)$"], "x\n1f\ny", {"a": "1f"}),
        (["(?m)(?<a>x.*)"], "x\ny", {"a": "x\ny"}),
        (["(?<a>x{,2})(?<b>(?:yz){2}+)(?<c>w{2}?)"], "xxyzyzyzyz",
         {"a": "xx", "b": "yzyzyzyz", "c": ""}),
        (["(?<a>x(?i)y|z)"], "z xZ", {"a": "xZ"}),
        (["(?<a>[[:alpha:]&&[^b]]+)"], "1aéb", {"a": "aé"}),
        (["%{WORD:a}"], "héllo you", {"a": "you"}),
    ]:
        assert added(client, grok(*patterns), text) == fields, patterns
    assert added(client, grok("%{INT:a}", pattern_definitions={"INT": "x|y"}), "1y") == {"a": "y"}
    assert "do not match field value: [x]" in added(client, grok("%{INT:a}"), "x")
    assert '"3000000000"' in added(client, grok("%{INT:a:int}"), "3000000000")
    assert added(client, grok("%{INT:a}", ignore_missing=True), None) == {}
    traced, = simulate(client, grok("a", "b", trace_match=True), {"m": "b"})
    assert traced["doc"]["_ingest"]["_grok_match_index"] == "1"


def test_long_texts_give_the_same_captures(client):
    for size in (10, 1000, 100_000, 2_000_000):
        result = added(client, grok("^z", "id=%{INT:id} %{GREEDYDATA:rest}"),
                       "é " * size + "id=7 end")
        assert result == {"id": "7", "rest": "end"}


def test_bad_options_are_refused(client):
    doubling = {f"P{n}": f"%{{P{n + 1}}}%{{P{n + 1}}}" for n in range(40)} | {"P40": ""}
    chain = {f"P{n}": f"%{{P{n + 1}}}" for n in range(100)}
    for processor, reason in [
        (grok("%{NOPE:a}"), "Unable to find pattern [NOPE]"),
        (grok("%{A}", pattern_definitions={"A": "%{B:b}", "B": "x%{A}"}), "circular reference"),
        (grok("%{P0}", pattern_definitions=doubling), "may expand to at most"),
        (grok("%{P0}", pattern_definitions=chain), "may nest at most"),
        (grok("(a"), "missing closing parenthesis"),
        (grok("(a)\\1"), "not supported"),
        (grok(), "must not be empty"),
        (grok("a", ecs_compatibility="v2"), "unsupported mode"),
        (on_m("dissect", pattern="%{a}%{b}"), "need a delimiter"),
        (on_m("dissect", pattern="%{*a} %{b}"), "exactly one"),
        (on_m("dissect", pattern="%{?a}"), "any keys"),
        (on_m("gsub", pattern="[", replacement=""), "[pattern] Invalid regex"),
        (on_m("date", formats=["bb"]), "Invalid format"),
        (on_m("date", formats=["UNIX"], timezone="Mars/Base"), "time-zone"),
        (on_m("date_index_name", date_rounding="q"), "date_rounding"),
    ]:
        assert reason in refusal(client, processor)


@pytest.mark.parametrize("pattern, text", [
    ("(a+)+[bc]", "a" * 60), ("a\\w*\\w*[!?]\\d", "a" * 3000), ("\\w+?[!?]", "a" * 200_000)],
    ids=["exponential", "cubic", "each start is cheap"])
def test_a_runaway_pattern_is_stopped(client, pattern, text):
    assert "was stopped" in added(client, grok(pattern), text)
    for processor in (on_m("gsub", pattern=pattern, replacement=""),
                      on_m("split", separator=pattern),
                      on_m("kv", field_split=" ", value_split=pattern)):
        assert "passed its limit" in added(client, processor, text)


def test_dissect(client):
    for pattern, text, fields in [
        ("[%{a}] %{b.c}", "[é] x y", {"a": "é", "b": {"c": "x y"}}),
        ("%{a->} %{} %{?x} %{b};", "1   2 3 4;5", {"a": "1", "b": "4"}),
        ("%{a},%{b},%{c},%{d}", "1,,,", {"a": "1", "b": "", "c": "", "d": ""}),
        ("%{+a/2} %{a} %{+a/1} %{+a/1}", "1 2 3 4", {"a": "2+3+4+1"}),
        ("%{&k}=%{*k} %{k} %{k}", "1=x 2 3", {"x": "1", "k": "3"}),
    ]:
        assert added(client, on_m("dissect", pattern=pattern, append_separator="+"), text) == fields
    assert "Unable to find match" in added(client, on_m("dissect", pattern="%{a},%{b}"), "1")


def test_gsub_split_and_kv(client):
    pairs = {"field_split": "&", "value_split": "="}
    for processor, text, fields in [
        (on_m("gsub", pattern="(\\d+)-(?<x>.)", replacement="${x}\\$$1"), ["1-é 22-b", "c"],
         {"m": ["é$1 b$22", "c"]}),
        (on_m("gsub", pattern="\\.", replacement="[$0]", target_field="t"), "a.b", {"t": "a[.]b"}),
        (on_m("split", separator=","), ",a,,b,,", {"m": ["", "a", "", "b"]}),
        (on_m("split", separator="\\s*;", preserve_trailing=True), "a ;;", {"m": ["a", "", ""]}),
        (on_m("split", separator=""), "aé", {"m": ["a", "é"]}),
        (on_m("split", separator=","), "", {"m": [""]}),
        (on_m("kv", **pairs), "a=1&b.c==&a=2&a=&", {"a": ["1", "2", ""], "b": {"c": "="}}),
        (on_m("kv", **pairs, target_field="t", prefix="p_", trim_key=" ", trim_value="\\s_",
              strip_brackets=True, include_keys=["a", "b"], exclude_keys=["b"]),
         " a =(_ x_y )&b=2&c=3", {"t": {"p_a": "x_y"}}),
    ]:
        assert added(client, processor, text) == fields, processor
    assert "does not contain value_split" in added(client, on_m("kv", **pairs), "a=1&b")


def test_date(client):
    for formats, options, value, expected in [
        (["UNIX_MS", "ISO8601"], {"timezone": "Europe/Paris"}, "2025-07-01T10:00:00",
         "2025-07-01T10:00:00.000+02:00"),
        (["dd/MMM/yyyy:HH:mm:ss Z"], {}, "05/Mar/2025:23:11:12 -0500", "2025-03-06T04:11:12.000Z"),
        (["UNIX"], {}, 1741132800.25, "2025-03-05T00:00:00.250Z"),
        (["UNIX_MS"], {"output_format": "yyyy-DDD"}, 86_400_000, "1970-002"),
        (["TAI64N"], {}, "@400000000000000b1dcd6500", "1970-01-01T00:00:01.500Z"),
        (["ISO8601"], {"output_format": "strict_date_optional_time_nanos"},
         "2025-03-05T00:00:00.123456789Z", "2025-03-05T00:00:00.123456789Z"),
    ]:
        assert added(client, on_m("date", formats=formats, **options), value) == {
            "@timestamp": expected}
    by_document = on_m("date", formats=["d MMMM yyyy"], locale="{{l}}", timezone="{{z}}")
    results = simulate(client, by_document, {"m": "5 mars 2025", "l": "fr", "z": "+01:00"},
                       {"m": "5 März 2025", "l": "de-DE", "z": "UTC"})
    assert [result["doc"]["_source"]["@timestamp"] for result in results] == [
        "2025-03-05T00:00:00.000+01:00", "2025-03-05T00:00:00.000Z"]
    first_year = datetime.now(timezone.utc).year
    stamp = added(client, on_m("date", formats=["MMM d HH:mm"]), "Mar 5 10:11")["@timestamp"]
    assert re.fullmatch(f"({first_year}|{datetime.now(timezone.utc).year})-03-05T10:11.*", stamp)
    assert added(client, on_m("date", formats=["UNIX"]), "1e300") == "unable to parse date [1e300]"


@pytest.fixture
def define(client):
    yield lambda *processors: client.put("/_ingest/pipeline/p", {"processors": processors})
    client.delete_all_indices()
    client.delete("/_ingest/pipeline/*")


def test_date_index_name_chooses_the_index(client, define):
    define(on_m("date_index_name", date_rounding="M", index_name_prefix="{{k}}-",
                timezone="+02:00"))
    for kind in ("web", "{now}"):
        reply = client.post("/a/_doc", {"m": "2025-03-31T23:00:00.000Z", "k": kind}, pipeline="p")
        assert reply["_index"] == f"{kind}-2025-04-01"


def test_a_compiled_pipeline_follows_its_definition_and_stored_scripts(client, define):
    def stored():
        client.put("/a/_doc/1", {"m": "12 ab"}, pipeline="p")
        return client.get("/a/_doc/1")["_source"]

    for pattern, word in (("%{INT:w}", "12"), (" %{WORD:w}", "ab")):
        client.put("/_scripts/s", {"script": {"lang": "painless", "source": "ctx.n = 1"}})
        define(grok(pattern), {"script": {"id": "s"}})
        assert stored() == {"m": "12 ab", "w": word, "n": 1}
        client.put("/_scripts/s", {"script": {"lang": "painless", "source": "ctx.n = 2"}})
        assert stored()["n"] == 2
    client.delete("/_scripts/s")


def test_a_special_character_survives_at_any_place_in_a_text(client):
    texts = ["x" * at + special + "x" * (length - at)
             for length in range(36) for at in range(length + 1) for special in '"\né']
    lengths = {"script": "ctx.n = ctx.m.length()"}
    results = simulate(client, lengths, *({"m": text} for text in texts))
    assert [r["doc"]["_source"] for r in results] == [{"m": t, "n": len(t)} for t in texts]
