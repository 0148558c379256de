"""The processors that need no pattern."""

import base64
import csv
import hashlib
import io
import random
import struct

import pytest


def outcome(client, processors, source, **pipeline):
    body = {"pipeline": {"processors": processors, **pipeline},
            "docs": [{"_index": "logs-a-b", "_source": source}]}
    return client.post("/_ingest/pipeline/_simulate", body)["docs"][0]


def on_a(kind, **options):
    return {kind: {"field": "a", **options}}


def each(processor):
    return on_a("foreach", processor=processor)


@pytest.mark.parametrize("processor, before, after", [
    (on_a("lowercase"), ["ÀB", "c"], ["àb", "c"]),
    (on_a("uppercase"), "straße", "STRASSE"),
    (on_a("trim"), "\t x y\n", "x y"),
    (on_a("trim", ignore_missing=True), None, None),
    (on_a("urldecode"), "a+b%2B%C3%A9%FF", "a b+é\ufffd"),
    (on_a("bytes"), "1.5KB", 1536),
    (on_a("html_strip"), "<b>a</b> &amp; b", "a & b"),
    (on_a("convert", type="integer"), ["+7", "-0x1F", 3], [7, -31, 3]),
    (on_a("convert", type="long"), "9007199254740993", 9007199254740993),
    (on_a("convert", type="double"), [" 1e3 ", 2], [1000.0, 2.0]),
    (on_a("convert", type="boolean"), "FALSE", False),
    (on_a("convert", type="string"), [1.5, True, 7], ["1.5", "true", "7"]),
    (on_a("convert", type="auto"), ["1", "1.5", "true", "x", 2], [1, 1.5, True, "x", 2]),
    (on_a("join", separator="-"), [1, "b", True], "1-b-true"),
    (on_a("sort"), ["b", "c", "a"], ["a", "b", "c"]),
    (on_a("sort", order="desc"), [2, 10, 1], [10, 2, 1]),
    (on_a("json"), '{"x": [1, null]}', {"x": [1, None]}),
    (on_a("json", allow_duplicate_keys=True), '{"x": 1, "x": 2}', {"x": 2}),
    (on_a("json", strict_json_parsing=False), "[1] and more", [1]),
    (each({"uppercase": {"field": "_ingest._value"}}), ["x", "y"], ["X", "Y"]),
    (each({"uppercase": {"field": "_ingest._key"}}), {"x": 1, "": 2}, {"X": 1}),
    (each({"foreach": {"field": "_ingest._value", "processor": {
        "convert": {"field": "_ingest._value", "type": "long"}}}}), [["1"], ["2"]], [[1], [2]]),
    (each(on_a("append", value=0)), [1, 2], [1, 2]),
    ({"dot_expander": {"field": "*", "path": "a"}}, {"x.y": [2, 3], "x": {"y": 1}, "p.q.r": 4},
     {"x": {"y": [1, 2, 3]}, "p": {"q": {"r": 4}}}),
    ({"remove": {"keep": ["a.x.y", "a.z"]}}, {"x": {"y": 1, "n": 2}, "z": {"k": 3}, "zz": 4},
     {"x": {"y": 1}, "z": {"k": 3}}),
    ({"script": "ctx.a = Processors.bytes(Processors.json(ctx.a).n)"}, '{"n": "2kb"}', 2048),
    ({"script": "ctx.a = [$('a', 0), field('a').get(1, 0), $('no', 0)]"}, [1, 2], [[1, 2], 2, 0]),
    ({"script": "field('a').deduplicate().removeValuesIf(v -> v == 2).move('b');"
                "field('b').overwrite('a')"}, [1, 2, 1, 3], [1, 3]),
])
def test_a_field_is_changed(client, processor, before, after):
    source = outcome(client, [processor], {"a": before})["doc"]["_source"]
    assert source == {"a": after} and repr(source["a"]) == repr(after)


@pytest.mark.parametrize("processor, value, words", [
    (on_a("lowercase"), 1, "cannot be cast to [String]"),
    (on_a("lowercase"), None, "is null"),
    ({"trim": {"field": "a.b.c"}}, {}, "field [b] not present as part of path [a.b.c]"),
    (on_a("urldecode"), "%2", "escape"),
    (on_a("convert", type="integer"), "2147483648", "to integer"),
    (on_a("convert", type="long"), 1.5, "to long"),
    (on_a("convert", type="ip"), "1.2.3", "to ip"),
    (on_a("sort"), [1, "a"], "cannot compare"),
    (on_a("json"), '{"x": 1, "x": 2}', "Duplicate"),
    (on_a("json"), "1 2", "end of the input"),
    (on_a("json", add_to_root=True), '{"_index": "other"}', "[_index]"),
    (on_a("csv", target_fields=["x"]), '"open', "Unmatched quote"),
    (on_a("csv", target_fields=["x"]), '"a"b', "after quoted field"),
    (on_a("uri_parts"), "not a uri", "unable to parse"),
    ({"dot_expander": {"field": "*", "path": "a"}}, {"x": 1, "x.y": 2}, "[x] is not an object"),
    ({"fingerprint": {"fields": ["b"]}}, 1, "missing field [b]"),
])
def test_a_misfit_is_named(client, processor, value, words):
    assert words in outcome(client, [processor], {"a": value})["error"]["reason"]


def test_json_is_merged_into_the_root(client):
    source = {"a": '{"o": {"x": 1}}', "o": {"y": 2}}
    for strategy, merged in ("replace", {"x": 1}), ("merge", {"y": 2, "x": 1}):
        processor = on_a("json", add_to_root=True, add_to_root_conflict_strategy=strategy)
        assert outcome(client, [processor], source)["doc"]["_source"]["o"] == merged


def test_csv_reads_what_python_writes(client):
    rng = random.Random(8)
    rows = [["".join(rng.choices('a é;"\n', k=rng.randrange(4))) for _ in range(3)]
            for _ in range(200)]
    lines = [io.StringIO() for _ in rows]
    for row, line in zip(rows, lines):
        csv.writer(line, delimiter=";").writerow(row)
    reply = client.post("/_ingest/pipeline/_simulate", {
        "pipeline": {"processors": [
            on_a("csv", target_fields=list("xyz"), separator=";", empty_value="")]},
        "docs": [{"_source": {"a": line.getvalue()[:-2]}} for line in lines]})
    assert [[doc["doc"]["_source"][key] for key in "xyz"] for doc in reply["docs"]] == rows
    trimmed = on_a("csv", target_fields=list("xyz"), trim=True)
    assert outcome(client, [trimmed], {"a": ' p , " q " ,,r'})["doc"]["_source"] == {
        "a": ' p , " q " ,,r', "x": "p", "y": " q "}


@pytest.mark.parametrize("uri, parts", [
    ("https://u:p@[::1]:8443/a.b/c%20d.tar.gz?q=%41#f", {
        "scheme": "https", "domain": "[::1]", "port": 8443, "path": "/a.b/c d.tar.gz",
        "extension": "gz", "query": "q=A", "fragment": "f", "user_info": "u:p", "username": "u",
        "password": "p"}),
    ("/a.b/c?", {"scheme": None, "domain": None, "path": "/a.b/c", "query": ""}),
    ("http://h/a b%20", {"scheme": "http", "domain": "h", "path": "/a b%20"}),
    ("mailto:me@h", {"scheme": "mailto", "domain": None}),
])
def test_uri_parts(client, uri, parts):
    processor = on_a("uri_parts", keep_original=False, remove_if_successful=True)
    assert outcome(client, [processor], {"a": uri})["doc"]["_source"] == {"url": parts}


def test_user_agent(client):
    agents = {
        "Mozilla/5.0 (Linux; Android 12; Pixel 6) AppleWebKit/537.36 (KHTML, like Gecko) "
        "Chrome/101.0.4951.41 Mobile Safari/537.36": {
            "name": "Chrome Mobile", "version": "101.0.4951.41", "device": {"name": "Pixel 6"},
            "os": {"name": "Android", "version": "12", "full": "Android 12"}},
        "Mozilla/5.0 (X11; Linux x86_64; rv:99.0) Gecko/20100101 Firefox/99.0": {
            "name": "Firefox", "version": "99.0", "os": {"name": "Linux"},
            "device": {"name": "Other"}},
        "": {"name": "Other", "device": {"name": "Other"}}}
    for text, facts in [*agents.items()] * 2:  # The second answer is a remembered one.
        source = outcome(client, [on_a("user_agent")], {"a": text})["doc"]["_source"]
        assert source["user_agent"] == {**facts, "original": text}
    only_name = on_a("user_agent", target_field="a", properties=["NAME"])
    assert outcome(client, [only_name], {"a": "curl/8.0"})["doc"]["_source"] == {
        "a": {"name": "curl"}}
    assert "[8192]" in outcome(client, [only_name], {"a": "x" * 8193})["error"]["reason"]
    for option, value in [("properties", ["mood"]), ("extract_device_type", True),
                          ("regex_file", "mine.yml")]:
        body = {"processors": [on_a("user_agent", **{option: value})]}
        assert option in client.error(400, "PUT", "/_ingest/pipeline/agents", body)["reason"]


@pytest.mark.parametrize("method", ["MD5", "SHA-1", "SHA-256", "SHA-512"])
def test_fingerprint_hashes_sorted_keys_and_typed_values(client, method):
    source = {"b": {"\uff21": None, "😀": [True, False], "k": 1.5}, "a": [7, 1 << 40, "é"]}
    hashed = [b"salt", struct.pack("<i", 7), struct.pack("<q", 1 << 40), "é".encode(),
              b"k", struct.pack("<d", 1.5), "😀".encode(), b"\1", b"\2", "\uff21".encode(), b""]
    digest = hashlib.new(method.replace("-", ""), b"\0".join(hashed)).digest()
    processor = {"fingerprint": {"fields": ["b", "no", "a"], "salt": "salt", "method": method,
                                 "ignore_missing": True}}
    assert outcome(client, [processor], source)["doc"]["_source"]["fingerprint"] == (
        base64.b64encode(digest).decode())


def test_community_id_is_the_same_in_both_directions(client):
    def flow(source, destination, **more):
        document = {"source": source, "destination": destination, **more}
        result = outcome(client, [{"community_id": {"seed": 3}}], document)
        return result["doc"]["_source"]["network"]["community_id"]

    def expected(*tail):
        hashed = bytes([0, 3, 10, 0, 0, 1, 10, 0, 0, 2]) + struct.pack(">BxHH", *tail)
        return "1:" + base64.b64encode(hashlib.sha1(hashed).digest()).decode()

    low, high = {"ip": "10.0.0.1", "port": 5000}, {"ip": "10.0.0.2", "port": "80"}
    assert flow(low, high, network={"transport": "TCP"}) == expected(6, 5000, 80)
    assert flow(high, low, network={"iana_number": "6"}) == expected(6, 5000, 80)
    assert flow(high, low, network={"transport": "icmp"}, icmp={"type": 0}) == expected(1, 8, 0)


@pytest.mark.parametrize("networks, direction", [
    (["private"], "outbound"), (["public"], "inbound"), (["loopback", "::/128"], "external"),
    (["{{net}}", "2001:db8::1"], "internal")])
def test_network_direction(client, networks, direction):
    source = {"source": {"ip": "10.1.2.3"}, "destination": {"ip": "2001:db8::1"},
              "net": "10.1.0.0/16"}
    result = outcome(client, [{"network_direction": {"internal_networks": networks}}], source)
    assert result["doc"]["_source"]["network"] == {"direction": direction}


def test_reroute_names_a_stream_from_fields(client):
    processors = [{"reroute": {"dataset": ["{{no}}", "{{{app}}}"]}}, {"fail": {"message": "ran"}}]
    doc = outcome(client, processors, {"app": "My-App/1", "event.dataset": "old"})["doc"]
    assert doc["_index"] == "logs-my_app_1-b"
    assert doc["_source"] == {
        "app": "My-App/1", "event.dataset": "my_app_1",
        "data_stream": {"type": "logs", "dataset": "my_app_1", "namespace": "b"}}


def test_flexible_paths_reach_dotted_keys(client):
    processors = [{"rename": {"field": "a.b.c", "target_field": "a.b.x.y"}}]
    result = outcome(client, processors, {"a.b": {"c": 1}}, field_access_pattern="flexible")
    assert result["doc"]["_source"] == {"a.b": {"x.y": 1}}


@pytest.mark.parametrize("change", [
    "ctx.n = 1", "ctx.remove('a')", "ctx.a.add(1)", "ctx.a[0] = 9", "ctx.a.sort(null)",
    "ctx.a.clear()", "ctx.o.clear()", "for (int i = 0; i < 99; i++) ctx.o['k' + i] = i",
    "for (def e : ctx.o.entrySet()) e.setValue(0)", "ctx.a.removeIf(x -> true)",
    "field('o.k').set(2)"])
def test_a_condition_cannot_change_the_document(client, change):
    source = {"a": [2, 1], "o": {"k": 1}}
    processor = {"drop": {"if": change + "; return true"}}
    assert "may not change" in outcome(client, [processor], source)["error"]["reason"]
    processor["drop"]["ignore_failure"] = True
    assert outcome(client, [processor], source)["doc"]["_source"] == source


def test_a_condition_may_change_its_own_values(client):
    condition = "def l = new ArrayList(ctx.a); l.add(3); def m = [:]; m.x = l; return m.x[1] == 3"
    assert outcome(client, [{"drop": {"if": condition}}], {"a": [1]}) is None


@pytest.mark.parametrize("processors, words", [
    ([each(each(each({"terminate": {"if": "false", "ignore_failure": True}})))], "at most"),
    ([{"script": "for (int i = 0; i < 60; i++) ctx.a = [ctx.a, ctx.a]"},
      {"script": "ctx.a[0][0] = ctx.a"}, {"fingerprint": {"fields": ["a"]}}], "nest"),
])
def test_a_small_pipeline_cannot_run_away(client, processors, words):
    assert words in outcome(client, processors, {"a": [0] * 100})["error"]["reason"]


def test_a_long_list_is_within_the_limits(client):
    processor = each({"convert": {"field": "_ingest._value", "type": "boolean"}})
    assert outcome(client, [processor], {"a": ["true"] * 110000})["doc"]["_source"] == {
        "a": [True] * 110000}
