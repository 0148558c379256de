"""The Explore page: finding, paging through and exporting documents."""

import csv
import io
import json

import pytest
from browser import MARKUP
from selenium.webdriver import ActionChains

from harness import until

pytestmark = pytest.mark.plain

BIG = 2**53 + 1
KEYWORD = {"type": "keyword"}


def load_logs(client, count=130):
    """Ten lines share each time, and both shards have some, so paging meets ties."""
    client.create("logs", {"@timestamp": {"type": "date"}, "level": KEYWORD}, number_of_shards=2)
    client.load("logs", [
        {"@timestamp": f"2026-01-01T{n // 10 % 24:02}:00:00Z", "n": n,
         "level": "info" if n % 5 else "error", "message": "all well" if n % 5 else "disk full"}
        for n in range(count)])


def shows(console, css, texts):
    console.until(lambda: console.texts(css) == texts)


def counts(console, text):
    shows(console, ".explore-results[aria-busy=false] .explore-count", [text])


def scroll_to_the_end(console):
    scroll = "document.querySelector('.explore-end').scrollIntoView()"
    console.until(lambda: console.driver.execute_script(scroll) or "The end" in console.text())


def open_contexts(console):
    nodes = console.client.get("/_nodes/stats/indices/search")["nodes"].values()
    return sum(node["indices"]["search"]["open_contexts"] for node in nodes)


def export(console, kind, name):
    console.press("Export")
    console.press(kind)
    text = console.downloaded(name).decode("utf-8-sig")
    console.press("Close")
    return list(csv.reader(io.StringIO(text, newline=""))) if kind == "CSV" else text.splitlines()


def test_search_filter_and_sort(either_console):
    console = either_console
    load_logs(console.client, 30)
    console.open("explore?index=logs")
    counts(console, "30 documents")
    console.press("Top values of level")
    shows(console, ".explore-share .number", ["80%", "20%"])
    console.type("[name=q]", "disk\n")
    counts(console, "6 documents")
    assert console.texts(".explore-row mark") == ["disk"] * 6
    console.press("Add the column n")
    console.press("Sort by n")
    console.press("Show the document")
    shows(console, ".explore-cell", ["25", "20", "15", "10", "5", "0"])
    console.driver.refresh()
    console.press("Show the document")
    console.press("Without n: 25")
    shows(console, ".explore-cell", ["20", "15", "10", "5", "0"])


def test_dragging_over_the_histogram_zooms(console):
    load_logs(console.client)
    console.open("explore?index=logs")
    plot = console.find(".explore-histogram .plot-pointer")
    ActionChains(console.driver, duration=0).click_and_hold(plot).move_by_offset(100, 0) \
        .move_by_offset(100, 0).release().perform()
    console.until(lambda: console.texts(".explore-count")[0] in ("20 documents", "30 documents"))
    assert "from=" in console.driver.current_url


def test_paging_neither_skips_nor_repeats_during_writes(console):
    load_logs(console.client)
    console.open("explore?index=logs&column=n")
    counts(console, "130 documents")
    assert open_contexts(console) > 0
    console.client.load("logs", {"0": {"@timestamp": "2027-01-01", "n": -1},
                                 "129": {"@timestamp": "2025-01-01", "n": -2}})
    scroll_to_the_end(console)
    assert sorted(map(int, console.texts(".explore-cell"))) == list(range(130))
    until(lambda: open_contexts(console) == 0)
    for leave in (lambda: console.press("Requests"), lambda: console.driver.get("about:blank")):
        console.open("explore?index=logs")
        counts(console, "130 documents")
        leave()
        until(lambda: open_contexts(console) == 0)


def test_markup_and_formulas_stay_text(console):
    forged = "\ufdd0img\ufdd1 img"
    documents = [{"text": MARKUP, MARKUP[:40]: "=1+1", "n": -1},
                 {"text": forged, "n": 0, "list": ["a,b", 'c"\n']}]
    console.client.load("notes", documents)
    console.open("explore?index=notes&q=text:img&column=text&sort=n&order=asc")
    shows(console, ".explore-cell", [MARKUP, forged])
    assert console.texts(".explore-row mark") == ["img"]
    console.press("Top values of text")
    console.until(lambda: MARKUP in console.texts(".explore-top-value"))
    console.press("Show the document")
    console.until(lambda: MARKUP[:40] in console.texts(".explore-values dt"))
    console.press("JSON")
    assert json.loads(console.find(".explore-document pre").text)["_source"] == documents[0]
    console.press("Remove the column text")
    assert export(console, "CSV", "notes.csv") == [
        ["text", MARKUP[:40], "n", "list"], [MARKUP, "'=1+1", "-1", ""],
        [forged, "", "0", '["a,b","c\\"\\n"]']]


def test_large_integers_keep_their_digits(console):
    console.client.create("ids", {"@id": {"type": "long"},
                                  "same": {"type": "alias", "path": "@id"}})
    numbers = range(BIG, BIG + 60)
    console.client.load("ids", [{"@id": number} for number in numbers])
    console.open("explore?index=ids&column=@id&sort=@id&order=asc")
    scroll_to_the_end(console)
    assert console.texts(".explore-cell") == [str(number) for number in numbers]
    assert export(console, "NDJSON", "ids.ndjson") == [f'{{"@id":{n}}}' for n in numbers]
    console.press("Add the column same")
    console.press("Top values of @id")
    console.press(str(BIG + 2))
    shows(console, ".explore-cell", [str(BIG + 2)] * 2)
    assert export(console, "CSV", "ids.csv") == [["'@id", "same"], [str(BIG + 2)] * 2]


def test_a_top_value_finds_its_documents(console):
    values = {"date_nanos": "2026-01-01T00:00:00.123456789Z", "float": 1.1, "unsigned_long": BIG}
    console.client.create("kinds", {kind: {"type": kind} for kind in [*values, "nested"]})
    console.client.load("kinds", [{**values, "nested": {"inner": 1}}, {}])
    console.open("explore?index=kinds")
    counts(console, "2 documents")
    assert console.texts(".explore-field span") == list(values)
    for kind, value in values.items():
        console.press(f"Top values of {kind}")
        console.press(str(value))
    counts(console, "1 document")


def test_an_export_has_every_page_or_saves_nothing(console):
    console.client.load("many", [{"n": n} for n in range(2000)] + [{"n": 2000, "late": "x"}])
    console.open("explore?index=many&sort=n&order=asc")
    assert export(console, "CSV", "many.csv") == [
        ["n", "late"], *([str(n), ""] for n in range(2000)), ["2000", "x"]]
    console.press("Export")
    console.driver.execute_async_script("""const press = name => [...document.querySelectorAll(
        'dialog button')].find(button => button.textContent === name).click();
        press('CSV'); setTimeout(() => arguments[0](press('Cancel')))""")
    console.sees("Cancelled")
    console.client.delete("/many")
    console.press("NDJSON")
    console.sees("no file was saved")
    assert not list(console.downloads.glob("many*"))


def test_a_failed_shard_is_shown_and_fails_an_export(console):
    console.client.load("mixed-text", [{"code": "abc"}])
    console.client.load("mixed-number", [{"code": 1}])
    console.open('explore?index=mixed-*&filter={"field":"code","value":"abc"}')
    counts(console, "1 document")
    console.sees("1 shard failed")
    console.press("Export")
    console.press("CSV")
    console.sees("no file was saved")


def test_huge_and_wide_documents_are_drawn_in_part(console):
    console.client.put("/huge", {"mappings": {"dynamic": False}})
    wide = {f"field{n}": n for n in range(5000)}
    console.client.load("huge", [{"text": "x" * 5_000_000, **wide}] * 2)
    console.open("explore?index=huge")
    console.sees("The end, after 2 documents")
    console.press("Show the document")
    console.sees("4,998,000 characters left")
    console.press("JSON")
    console.find(".explore-document pre")
    assert len(console.text()) < 100_000
