"""`trawl load`, against the server and against a stand-in that is overloaded."""

import gzip
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from harness.client import ndjson

SHIPS = [{"name": "Pequod", "crew": 30}, {"name": 'The "Ghost", a schooner', "crew": 22}]
SHIPS_CSV = b'name,crew\nPequod,30\n"The ""Ghost"", a schooner",22\n'
BOM = b"\xef\xbb\xbf"


@pytest.fixture
def load(trawl, tmp_path):
    def run(content, *flags, name="input"):
        (tmp_path / name).write_bytes(content)
        return trawl("load", "i", name, *flags)
    return run


def sources(client):
    hits = client.search("i", {"size": 1000})["hits"]["hits"]
    return sorted((hit["_source"] for hit in hits), key=json.dumps)


@pytest.mark.parametrize("content", [
    ndjson(SHIPS),
    BOM + b"\r\n" + ndjson(SHIPS).replace(b"\n", b"\r\n \r\n").rstrip(),
    gzip.compress(ndjson(SHIPS[:1])) + gzip.compress(ndjson(SHIPS[1:])),
    json.dumps(SHIPS).encode(),
    json.dumps(SHIPS, indent=2).encode(),
    "\n".join(json.dumps(ship, indent=2) for ship in SHIPS).encode(),
    SHIPS_CSV,
    BOM + SHIPS_CSV.replace(b"\n", b"\r\n,\r\n\r\n"),
    SHIPS_CSV.replace(b"\n", b"\r").rstrip(),
    b"Ships,\n\n" + SHIPS_CSV,
    b'sep=;\nname;crew;\nPequod; 30 ;\nname;crew\n"The ""Ghost"", a schooner";22;\n',
    b'Ships, by name\n\nname\tcrew\nPequod\t30\nThe "Ghost", a schooner\t22\n',
    SHIPS_CSV + b"Total,52\n",
    b"```csv\n" + SHIPS_CSV + b"```\n",
], ids=range(14))
@pytest.mark.parametrize("piped", [False, True], ids=["file", "pipe"])
def test_every_form_gives_the_same_documents(client, trawl, load, content, piped):
    result = trawl("load", "i", stdin=content) if piped else load(content)
    assert result.returncode == 0, result.stderr
    assert result.stdout.startswith("Loaded 2 documents into i")
    assert sources(client) == SHIPS


@pytest.mark.parametrize("cells, flags, values", [
    (["1", "-2", "N/A"], [], [1, -2, None]),
    (["1", "2.50", "1E+03"], [], [1.0, 2.5, 1000.0]),
    (["1,234.5", "2"], [], [1234.5, 2.0]),
    (["(5.25)", "5.25-", "\u22121", "1\xa0234.5", "#DIV/0!"], [],
     [-5.25, -5.25, -1.0, 1234.5, None]),
    (["1,234"], ["--decimal", "point"], [1234]),
    (["1.234,5", "0,25"], ["--decimal", "comma"], [1234.5, 0.25]),
    (["TRUE", "false", ""], [], [True, False, None]),
    (["13/02/2024", "1/2/2024 3:04 PM"], [], ["2024-02-13", "2024-02-01T15:04:00"]),
    (["01/02/2024"], ["--date-order", "mdy"], ["2024-01-02"]),
    (["5 March 2024", "2024-03-05 10:00:00.5Z"], [], ["2024-03-05", "2024-03-05T10:00:00.5Z"]),
    (["45335", "45335.75"], ["--serial-dates", "value"], ["2024-02-13", "2024-02-13T18:00:00"]),
    (["45335"], [], [45335]),
    (["12", "007"], [], None),
    (["12", "+4420"], [], None),
    (["12", "12e3"], [], None),
    (["12", "12345678901234567890"], [], None),
    (["192.168.100.200"], [], None),
    (["NA", "two\nlines"], [], None),
    (["12"], ["--text", "v*"], None),
])
def test_a_column_is_typed_only_when_every_cell_fits(client, load, cells, flags, values):
    rows = "".join(f'{n},"{cell}"\n' for n, cell in enumerate(cells))
    result = load(f"n,value\n{rows}".encode(), *flags)
    assert result.returncode == 0, result.stderr
    assert repr([source.get("value") for source in sources(client)]) == repr(values or cells)


def test_a_column_that_stays_text_is_named(load):
    assert load(b"name,price\na,$1\nb,$2\n").stderr == (
        "input: column [price] stays text, because of [$1] on line 2\n")


def test_a_late_fraction_is_not_cut(client, load):
    assert load(b"n,price\n" + b"1234567,1\n" * 40000 + b"0,1.5\n").returncode == 0
    assert client.count("i", {"range": {"price": {"gt": 1.25}}}) == 1


@pytest.mark.parametrize("piped", [False, True], ids=["file", "pipe"])
def test_a_late_fraction_in_json_is_not_cut(client, trawl, load, piped):
    content = b'{"id":1,"a":{"price":10},"n":1}\n' * (1 if piped else 10000)
    content += b'{"id":2.5,"a.price":19.99,"n":2}\n'
    result = (trawl("load", "i", "--id-field", "id", stdin=content) if piped
              else load(content, "--id-field", "id"))
    assert result.returncode == 0, result.stderr
    assert client.ids("i", {"query": {"range": {"a.price": {"gt": 19.5}}}}) == ["2.5"]
    assert repr(client.get("/i/_source/1")) == repr({"id": 1.0, "a": {"price": 10.0}, "n": 1})


def test_numbers_go_as_written_to_an_index_that_exists(client, load):
    client.create("i", {"version": {"type": "keyword"}})
    assert load(b'{"version":1}\n{"version":1.5}\n').returncode == 0
    assert client.count("i", {"term": {"version": "1"}}) == 1


@pytest.mark.parametrize("flags, count", [([], 4), (["--keep-totals"], 7)])
def test_only_rows_that_add_up_are_totals(client, load, flags, count):
    result = load(b"brand;litres\nShell;1,5\nAral;2\nNorth total;3,5\nTotal;9\nEsso;1\n"
                  b"Summe:;10\nGrand Total;13,5\n", *flags)
    assert ("leaving out 3 rows of totals, from line 4" in result.stderr) == (not flags)
    assert client.count("i") == count
    assert {"brand": "Total", "litres": 9.0} in sources(client)


@pytest.mark.parametrize("header, flags", [("date", ["--serial-dates", "none"]), ("updates", [])])
def test_numbers_that_are_no_days_stay_numbers(client, load, header, flags):
    assert load(f"a,{header}\nx,45335\n".encode(), *flags).returncode == 0
    assert sources(client) == [{"a": "x", header: 45335}]


@pytest.mark.parametrize("content, message", [
    (b"a,b\nx,01/02/2024\n", "line 2: [01/02/2024] in column [b] is ambiguous"),
    (b"a;b\nx;1\ny;1.234\n", "line 3: [1.234] in column [b] is ambiguous"),
    (b"a\tb\n1.500\t0,5\n", "line 2: [1.500] in column [a] is ambiguous"),
    (b"a,Order date\nx,45335\n", "line 2: [45335] in column [Order date] is ambiguous"),
    (b'a,b\nx,1\ny,"open\nz,3\n', "line 3: a quote is never closed"),
    (b"a,a\n1,2\n", "two columns are named [a]"),
    (b"1,2\n3,4\n", "only numbers"),
    (b"a,b\nx,caf\xe9\n", "line 2: the text is not UTF-8"),
    ("a,b\n".encode("utf-16"), "not UTF-8"),
    (gzip.compress(SHIPS_CSV)[:-3], "truncated"),
    (gzip.compress(ndjson(SHIPS))[:-12], "truncated"),
    (b'{"index":{}}\n{"a":1}\n', "bulk action"),
], ids=range(12))
def test_an_unclear_file_loads_nothing(client, load, content, message):
    result = load(content)
    assert result.returncode == 1 and message in result.stderr
    assert client.request("HEAD", "/i").status == 404


@pytest.mark.parametrize("content, flags, lines", [
    (b'{"n":1}\n\n{"n":\n{"n":"x"}\n[]\n{"n":2}\n', [], [3, 4, 5]),
    (b'[\n {"n":1},\n {\n  "n":"x"\n },\n 7,\n {"n":2}\n]', [], [3, 6]),
    (b'n,s\r\n1,"a\r\nb"\r\n\r\n3,c,extra\r\n2,d\r\n', [], [5]),
    (b'{"n":1}\n{"m":1}\n{"n":[1]}\n{"n":2}\n', ["--id-field", "n"], [2, 3]),
    (b'// Counts\n[\n{"n":1},\n{"n":2}\n]\n', ["--format", "json"], [1]),
], ids=range(5))
def test_rejected_records_are_named_by_line(client, load, content, flags, lines):
    result = load(content, *flags)
    assert result.returncode == 1 and f"{len(lines)} rejected" in result.stdout
    assert [line.split(": ")[0] for line in result.stderr.splitlines()] == [
        f"input:{line}" for line in lines]
    assert [source["n"] for source in sources(client)] == [1, 2]


def test_a_cut_array_is_reported(load):
    result = load(json.dumps(SHIPS).encode()[:-1])
    assert result.returncode == 1 and "closing ']'" in result.stderr


def test_the_last_record_of_an_id_wins(client, load):
    records = [{"_id": f'"{n % 50}', "n": n} for n in range(100000)]
    assert load(ndjson(records), "--id-field", "_id").returncode == 0
    hits = client.search("i", {"size": 100})["hits"]["hits"]
    assert {hit["_id"]: hit["_source"] for hit in hits} == {
        record["_id"]: {"n": record["n"]} for record in records}


def test_batches_shrink_to_what_the_server_takes(start_server, load):
    server = start_server(settings={"http.max_content_length": "10kb"})
    records = [{"text": "x" * (20000 if n == 7 else 200)} for n in range(300)]
    result = load(ndjson(records), "--url", server.url)
    assert result.stderr.startswith("input:8: ") and server.client.count("i") == 299


class Overloaded(BaseHTTPRequestHandler):
    """Refuses its first request, and then each document with `busy` that many times."""

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests += 1
        if self.server.requests == 1:
            return self.reply(429, {"error": {"reason": "too busy"}})
        lines = [json.loads(line) for line in body.splitlines()]
        items = [{"index": self.write(document)} for document in lines[1::2]]
        self.reply(200, {"errors": True, "items": items})

    def write(self, document):
        self.server.tries.append(document)
        if self.server.tries.count(document) <= document.get("busy", 0):
            return {"status": 429, "error": {"reason": "too busy"}}
        self.server.stored[document["id"]] = document["n"]
        return {"status": 201}

    def reply(self, status, body):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def overloaded():
    with ThreadingHTTPServer(("127.0.0.1", 0), Overloaded) as server:
        server.requests, server.tries, server.stored = 0, [], {}
        server.flags = ["--id-field", "id", "--url", f"http://127.0.0.1:{server.server_port}"]
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_retries_keep_the_order_of_an_id(overloaded, load):
    records = [{"id": "a", "n": 1, "busy": 1}, {"id": "a", "n": 2},
               {"id": "b", "n": 3, "busy": 3}, {"id": "b", "n": 4, "busy": 1},
               {"id": "c", "n": 5}, {"id": "c", "n": 6, "busy": 2}]
    result = load(ndjson(records), *overloaded.flags)
    assert result.returncode == 0 and result.stdout.startswith("Loaded 6 ")
    assert overloaded.stored == {"a": 2, "b": 4, "c": 6}


def test_retries_end(overloaded, load):
    result = load(b'{"id":"a","busy":1000}', *overloaded.flags, "--retry-for", "100ms")
    assert result.returncode == 1 and "too busy" in result.stderr
