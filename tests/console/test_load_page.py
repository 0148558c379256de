"""The Load page, whose results are compared with those of `trawl load`."""

import gzip
import json
import subprocess

import pytest
from browser import MARKUP

from harness import ROOT, trawl_binary

pytestmark = pytest.mark.plain

# A column each, so that the page's rules for cells cannot drift from the command's.
CELLS = """-0|.5|5.|+4420|12e3|1.5e3|1e+99|5%|1,234,567|(5)|5.25-|−3|１２|1\xa0234|1 234|1.234|00.5|
9223372036854775807|9223372036854775808|192.168.100.200|2024-02-30|2024-2-3|2024/02/03|13/02/24|
2/13/2024 12:04 AM|Feb 13, 2024|13-Feb-2024|13 FEBRUARY 2024|2024-02-13 10:00:00 UTC|01/01/2024|
2024-02-13 10:00:00 +0100|2024-02-13 24:00|2024-02|10:00|null|#DIV/0!
""".replace("\n", "").split("|")
FILES = {
    "cells.tsv": "\n".join(
        map("\t".join, [[f"c{at}" for at in range(len(CELLS))], CELLS])).encode(),
    "lines.ndjson": '\ufeff{"n": 9007199254740993, "f": 1.50}\r\n\r\n{"n": 2, "é": "😀"}'.encode(),
    "array.json.gz": gzip.compress(
        b'[\n {"n": 9007199254740993,\n  "s": "a \\"]}, b"},\n {"n": 2, "l": [{"a": 1}]}\n]\n'),
    "orders.csv": "\r\n".join([
        "Orders of February", "", "zip,long,price,paid,day,note,",
        '007,12345678901234567890123,"1,234.5",TRUE,13/02/2024 3:04 PM," two\nlines ""here"" "',
        ",,,,,", "zip,long,price,paid,day,note", "10,1,2,false,1 Feb 2024, NA ",
        "11,2,(5.25),N/A,2024-02-29T10:00:00.5+01:00,é"]).encode(),
    "totals.csv": b"```\nshop,n\na,1\nTotal,2\nEast Total,3\nb,4\nc,.5\nSum:,4.5\nTOTAL,7.5\n```\n",
    "late.ndjson": b'{"p": 10, "q": {"l": [1], "p": 3}, "s": "1: {"}\n{"p": 19.99, "q.l": 0.5}\n',
    "powers.csv": b"n,m\n1E+03,a\n5,b\n",
    "german.CSV": b"sep=;\nPreis;Tag;Anzahl\n1.234,5;13.02.2024;9007199254740993\n2;01.03.2024;-\n",
}


def choose(console, file, content):
    file.write_bytes(content)
    console.find("input[type=file]").send_keys(str(file))


def sources(client, index):
    hits = client.search(index, {"size": 100})["hits"]["hits"]
    return sorted(json.dumps(hit["_source"]) for hit in hits)


def test_the_sample_is_loaded_and_never_added_unasked(either_console):
    console = either_console
    books = len((ROOT / "examples/books.ndjson").read_text().splitlines())
    console.open("load")
    console.press("Load the sample")
    console.press("Load")
    console.press("Load another file")
    console.press("Load the sample")
    console.press("Load")
    console.sees("already exists")
    assert console.client.count("books") == books
    console.press("Add to it")
    console.press("Explore it")
    assert console.client.count("books") == 2 * books
    assert "#/explore?index=books" in console.driver.current_url


def test_files_give_what_the_command_gives(console, tmp_path):
    console.open("load")
    for name, content in FILES.items():
        choose(console, tmp_path / name, content)
        console.press("Load")
        console.sees("Done")
        console.press("Load another file")
        index = name.split(".")[0]
        subprocess.run([trawl_binary(), "load", f"command-{index}", tmp_path / name,
                        "--url", console.server.url], check=True, capture_output=True)
        assert sources(console.client, index) == sources(console.client, f"command-{index}")
    assert console.client.count("lines", {"term": {"n": 9007199254740993}}) == 1


def test_refused_lines_are_named_across_bulks(console, tmp_path):
    lines = [b'{"n": 1, "text": "%s"}' % ("é" * 40).encode()] * 21_000
    lines[1], lines[2], lines[20_500] = b"{broken", b'"\xff"', json.dumps({"n": MARKUP}).encode()
    console.open("load")
    choose(console, tmp_path / "mixed.ndjson", b"\n".join(lines))
    console.press("Load")
    console.sees("Explore it")
    assert console.texts(".load-refusals td.number") == ["2", "3", "20,501"]
    assert "<img" in console.texts(".load-refusals td.mono")[2]
    assert console.client.count("mixed") == 20_997


def test_a_load_waits_while_the_server_has_no_room(console, tmp_path):
    console.client.put("/full", {"settings": {"blocks.read_only_allow_delete": True}})
    console.open("load")
    choose(console, tmp_path / "full.ndjson", b'{"n": 1}\n' * 5)
    console.press("Load")
    console.press("Add to it")
    console.sees("Waiting for room")
    console.client.put("/full/_settings", {"blocks.read_only_allow_delete": None})
    console.sees("Done")
    assert console.client.count("full") == 5


def test_a_file_that_cannot_be_read_says_why_and_leaves_no_index(console, tmp_path):
    console.open("load")
    for name, content, words in [
        ("my days.csv", b"day,n\n01/02/2024,1\n", "trawl load my-days 'my days.csv' --url"),
        ("serial.csv", b"OrderDate,n\n45335,1\n", "--serial-dates OrderDate"),
        ("mixed.tsv", b"a\tb\n1.500\t0,5\n", "--decimal comma"),
        ("dump.ndjson", b'{"_id": "1", "_source": {}}\n', "trawl load dump dump.ndjson"),
        ("bulk.ndjson", b'{"index": {}}\n{"n": 1}\n', "bulk actions"),
        ("wide.csv", "a,b\n1,2\n".encode("utf-16"), "not UTF-8"),
        ("open.csv", b'a,b\n1,"2\n', "Line 2: a quote"),
        ("empty.json", b"[]", "has no records"),
    ]:
        choose(console, tmp_path / name, content)
        console.press("Load")
        console.sees(words)
        console.press("Load another file")
    assert console.client.get("/_cat/indices", format="json") == []


def test_a_dropped_file_is_loaded_up_to_where_it_is_cut(console):
    console.open("load")
    console.find(".load-drop")
    console.until(lambda: console.driver.execute_script("""
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File(['[{"n": 1},\\n{"n": '], "Cut Short.json"));
        return !dispatchEvent(new DragEvent("drop", {dataTransfer, cancelable: true}))"""))
    console.press("Load")
    console.sees("Line 2: the file ends inside this record")
    assert console.client.count("cut-short") == 1
