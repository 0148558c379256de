"""Painless, and the queries, sorts and updates that run it."""

import json

import pytest

EXECUTE = "/_scripts/painless/_execute"
PARAMS = {"n": 3, "r": 0.5, "s": "tide", "list": [3, 1, 2], "map": {"a": {"b": 7}}}
NOON = "ZonedDateTime.parse('2024-03-30T12:00:00+01:00[Europe/Paris]')"

RESULTS = [
    ("String s = ''; for (char c : 'a😀😁b'.toCharArray()) { s += c } s + s.length()", "a😀😁b6"),
    ("def b = new StringBuilder().append('😀'.charAt(0)); def half = b.toString();"
     "b.append('😀'.charAt(1)).toString() + half + 'x' + '😀'.charAt(1)", "😀?x?"),
    ("def m = new TreeMap(['b': 1]).clone(); m.a = 2; m", "{a=2, b=1}"),
    (r"'a-b.c' ==~ /[\w-.]+/ && !(',' =~ /[\w-.]/) && '-' ==~ /[\p{L}-z]/", "true"),
    (r"'😁' ==~ /[\uD83D\uDE00-\uD83D\uDE4F]/ && 'é' ==~ /\u00e9/", "true"),
    ("7 / 2 + ' ' + -7 % 3 + ' ' + 7 / 2.0 + ' ' + 1 / 3f", "3 -1 3.5 0.33333334"),
    ("int i = Integer.MAX_VALUE; i++; [i, i - 1L, -2147483648 / -1]",
     "[-2147483648, -2147483649, -2147483648]"),
    ("[(int) 1e20, (long) Double.NaN, (byte) 200, (char) 65, 1 << 33, -1 >>> 28, 0x1F, 010]",
     "[2147483647, 0, -56, A, 2, 15, 31, 8]"),
    ("def x = 1; x += 1.7; double y = params.n; [x, y, true ? 1 : 2.0, true ? x : y]",
     "[2, 3.0, 1.0, 2]"),
    ("[Math.max(1, 2), Math.round(-2.5), Math.floorMod(-7, 3), Long.parseLong('-12')]",
     "[2.0, -2, 2, -12]"),
    ("[params.none?.length() ?: 9, params.map.a['b'], params.list[-1], 1 == 1L]",
     "[9, 7, 2, true]"),
    ("int s = 0; for (int i = 0; i < 9; ++i) { if (i == 2) continue; if (i > 4) break; s += i }"
     " do { s *= 2 } while (s < 20); for (x in params.list) s += x; s", "38"),
    ("long f(int n) { n < 2 ? n : f(n - 1) + g(n) } long g(int n) { return f(n - 2) } f(15)",
     "610"),
    ("try { Integer.parseInt('x') } catch (IllegalArgumentException e) { e.getMessage() }",
     'For input string: "x"'),
    ("def l = new ArrayList(params.list); l.sort((a, b) -> b - a); l.removeIf(x -> x == 2); l",
     "[3, 1]"),
    ("int k = 2; params.list.stream().map(x -> x * k).filter(x -> x > 2).sorted(Integer::compare)"
     ".map(String::valueOf).collect(Collectors.joining('-'))", "4-6"),
    ("def l = ['bb', 'c', 'aa']; l.sort(Comparator.comparing(String::length).reversed()"
     ".thenComparing(Comparator.naturalOrder())); l", "[aa, bb, c]"),
    ("Map m = new TreeMap(); for (int i = 30; i > 0; i--) m.merge(i % 12, 1, Integer::sum);"
     " m.entrySet().removeIf(e -> e.value == 3); m", "{0=2, 7=2, 8=2, 9=2, 10=2, 11=2}"),
    ("int[][] a = new int[2][3]; a[1][2] += 5; [a[1][2], a[0].length, new long[] {1, 2}[1]]",
     "[5, 3, 2]"),
    ("def s = new HashSet([1, 2, 2]); [s.size(), s.contains(2), s.contains(2L), [1] == [1]]",
     "[2, true, false, true]"),
    ("def s = 'é😀b'; [s.length(), s.indexOf('b'), s.substring(1, 3), s.toUpperCase()]",
     "[4, 3, 😀, É😀B]"),
    ("String a = 'x' + 1; String b = a + 'y'; String c = a + 'z'; [a, b, c]", "[x1, x1y, x1z]"),
    ("new StringBuilder('ab').append(1.0).insert(0, '>').reverse().toString()", "0.1ba>"),
    ("String.format('%05d|%-4s|%,.2f', new def[] {42, 'a', 1234.565})", "00042|a   |1,234.57"),
    (r"def m = /(\w+)@(?<host>\p{Alpha}+)/.matcher('to ann@sea'); m.find();"
     " [m.group(1), m.namedGroup('host'), m.replaceAll('$2'), 'AB' ==~ /ab/i]",
     "[ann, sea, to sea, true]"),
    ("String.join('|', /[,;]/.split('a,b;;').asList()) + 'a.b'.splitOnToken('.')[1]", "a|bb"),
    ("'banana'.replaceAll(/[a-z&&[^bn]]/, m -> m.group().toUpperCase())", "bAnAnA"),
    (f"def d = {NOON}; [d.plusDays(1), d.plusHours(24).hour, d.dayOfWeek, d.toInstant()]",
     "[2024-03-31T12:00+02:00[Europe/Paris], 13, SATURDAY, 2024-03-30T11:00:00Z]"),
    (f"def d = {NOON}; [d.minusMonths(1).format(DateTimeFormatter.ofPattern('dd MMM yyyy')),"
     " ChronoUnit.MONTHS.between(d, d.plusDays(61)), Duration.between(d, d.plusDays(1))]",
     "[29 Feb 2024, 2, PT23H]"),
]

ERRORS = [
    ("'a' =~ /(*NO_JIT)a/", "compile error", "invalid regular expression"),
    ("1 +", "compile error", "unexpected end"),
    ("int x = 1.5; x", "compile error", "Cannot cast from [double] to [int]"),
    ("doc['a']", "compile error", "cannot resolve symbol [doc]"),
    ("'a'.frobnicate()", "compile error", "[frobnicate/0]"),
    ("Period p = null; p", "compile error", "[Period]"),
    ("Period.ofWeeks(1)", "compile error", "[Period]"),
    ("while (true) {}", "compile error", "no paths escape"),
    ("(" * 5000 + "1" + ")" * 5000, "compile error", "[250] levels"),
    ("1" + "+1" * 5000, "compile error", "[250] levels"),
    ("1 / (params.n - 3)", "runtime error", "/ by zero"),
    ("params.none.size()", "runtime error", "null def reference"),
    ("throw new IllegalArgumentException('no ' + params.s)", "runtime error", "no tide"),
    ("int i = 0; while (i >= 0) { try { i *= 1 } catch (Exception e) {} }", "runtime error",
     "steps"),
    ("def s = 'x'; for (int i = 0; i < 99; i++) s += s; 1", "runtime error", "[256] MB"),
    ("new long[2000000000]", "runtime error", "[256] MB"),
    ("int f(int n) { f(n + 1) } f(0)", "runtime error", "stack"),
    ("def a = []; a.add(a); a.toString()", "runtime error", "levels deep"),
    ("'a'.repeat(40) + 'cb' =~ /^(a+)+b/", "runtime error", "steps"),
]


def test_language(client):
    for source, expected in RESULTS:
        reply = client.post(EXECUTE, {"script": {"source": source, "params": PARAMS}})
        assert reply["result"] == expected, source


def test_errors_and_limits(client):
    for source, phase, cause in ERRORS:
        error = client.error(400, "POST", EXECUTE, {"script": {"source": source, "params": PARAMS}})
        assert (error["type"], error["reason"]) == ("script_exception", phase), source[:80]
        assert cause in error["caused_by"]["reason"], source[:80]
    error = client.error(400, "POST", EXECUTE, {"script": "1 + nothing"})
    assert error["position"] == {"offset": 4, "start": 0, "end": 11}
    assert "[65535]" in client.error(400, "POST", EXECUTE, {"script": " " * 70000})["reason"]


def boat(n):
    return {"n": n, "name": f"boat {n * 37 % 500}", "built": 86_400_000 * n, "ip": f"::{n % 9 + 1}",
            **({"sails": [n % 7 + 0.5, 9]} if n % 3 else {})}


@pytest.fixture
def boats(client):
    types = {"n": "long", "name": "keyword", "built": "date", "ip": "ip", "sails": "double"}
    client.put("/boats", {"settings": {"number_of_shards": 2}, "mappings": {
        "properties": {name: {"type": kind} for name, kind in types.items()}}})
    client.load("boats", {str(n): boat(n) for n in range(3000)})
    return client


def test_script_query(boats):
    for source, holds in [
        ("doc['n'].value % params.by == 0", lambda n: n % 7 == 0),
        ("doc['sails'].size() > 0 && doc['sails'].value > 5", lambda n: n % 3 and n % 7 > 4),
        ("$('sails', 0) == 0 || doc.name.value == 'boat 37'", lambda n: not n % 3 or n % 500 == 1),
        ("doc['built'].value.year == 1971", lambda n: 365 <= n < 730),
        ("doc['_id'].value.endsWith('77') || doc['ip'].value == '::9'",
         lambda n: n % 100 == 77 or n % 9 == 8),
        ("params._source.n < params.by", lambda n: n < 7),
        ("params.by++ == 7", lambda n: True),
    ]:
        query = {"script": {"script": {"source": source, "params": {"by": 7}}}}
        found = boats.ids("boats", {"query": query, "size": 3000})
        assert sorted(map(int, found)) == [n for n in range(3000) if holds(n)], source
    unguarded = {"script": {"script": "doc['sails'].value > 0"}}
    assert "doesn't have a value" in json.dumps(
        boats.error(400, "POST", "/boats/_search", {"query": unguarded}))
    guarded = {"bool": {"filter": [unguarded, {"exists": {"field": "sails"}}]}}
    assert boats.post("/boats/_count", {"query": guarded})["count"] == 2000


@pytest.mark.parametrize("kind, source, key", [
    ("number", "doc['n'].value * 37 % 500", lambda n: n * 37 % 500),
    ("string", "doc['name'].value + '!'", lambda n: boat(n)["name"] + "!")])
def test_script_sort_pages(boats, kind, source, key):
    for order in ("asc", "desc"):
        body = {"size": 700, "sort": [{"_script": {"type": kind, "script": source, "order": order}},
                                      "n"]}
        seen = []
        while hits := boats.post("/boats/_search", body)["hits"]["hits"]:
            seen += [hit["sort"] for hit in hits]
            body["search_after"] = seen[-1]
        assert seen == [[key(n), n] for n in sorted(range(3000), key=key, reverse=order == "desc")]


def test_updates(client):
    def update(source, **more):
        return client.post("/log/_update/1", {"script": source, **more})["result"]

    client.request("PUT", "/log/_doc/1", b'{"z":1.50,"big":12345678901234567890,"n":1,"a":[]}')
    assert update("ctx._source.n += 2; ctx._source.a.add(ctx._id); field('o.p').set(1e3)") \
        == "updated"
    assert client.request("GET", "/log/_source/1").body == \
        b'{"z":1.50,"big":12345678901234567890,"n":3,"a":["1"],"o":{"p":1000.0}}'
    assert update("ctx._source.n = 9; ctx.op = 'noop'") == "noop"
    for source, reason in [("ctx._id = '2'", "_id cannot"), ("ctx.op = 'drop'", "[drop]"),
                           ("ctx._source.n = ctx", "self-referencing"), ("ctx.a.b", "null")]:
        assert reason in json.dumps(client.error(400, "POST", "/log/_update/1", {"script": source}))
    assert client.get("/log/_doc/1")["_version"] == 2
    assert update("ctx.op = 'delete'") == "deleted"
    assert update("ctx.op = 'noop'", upsert={}, scripted_upsert=True) == "noop"
    assert update("ctx._source.n++", upsert={"n": 5}, scripted_upsert=True) == "created"
    assert client.get("/log/_source/1") == {"n": 6}


def test_stored_scripts_survive_a_restart(start_server):
    server = start_server()
    script = {"lang": "painless", "source": "doc['n'].value > params.least"}
    server.client.put("/_scripts/above/filter", {"script": script})
    server.client.error(400, "PUT", "/_scripts/above/update", {"script": script})
    server.client.load("boats", {"1": {"n": 1}, "2": {"n": 2}})
    server.restart()
    client = server.client
    assert client.get("/_scripts/above")["script"] == script
    body = {"query": {"script": {"script": {"id": "above", "params": {"least": 1}}}}}
    assert client.ids("boats", body) == ["2"]
    assert client.post(EXECUTE, {
        "script": body["query"]["script"]["script"], "context": "filter",
        "context_setup": {"index": "boats", "document": {"n": 4, "new": 1}}})["result"] is True
    client.delete("/_scripts/above")
    assert "[above]" in json.dumps(client.error(404, "POST", "/boats/_search", body))
