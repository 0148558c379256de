"""The Chart page, and the scope bar and time plot that it shares with Explore."""

import json
from urllib.parse import parse_qs, urlencode

import pytest
from browser import MARKUP
from selenium.webdriver import ActionChains
from selenium.webdriver.common.keys import Keys

from harness.cluster import Node
from harness.remotes import add_remote, remove_remote
from harness.secure import PASSWORD

pytestmark = pytest.mark.plain

KEYWORD = {"type": "keyword"}
# One line an hour for four days: `api` has three of every four, and took is the hour's number.
LINES = [{"@timestamp": f"2020-03-{1 + n // 24:02}T{n % 24:02}:00:00Z", "took": n,
          "service": "api" if n % 4 else "mail room", "user": f"u{n % 6}"} for n in range(96)]


def load_logs(client, index="logs"):
    client.create(index, {"@timestamp": {"type": "date"}, "service": KEYWORD, "user": KEYWORD})
    client.load(index, LINES)


def open_chart(console, **params):
    console.open(f"chart?{urlencode(params, doseq=True)}")


def url_params(console):
    return parse_qs(console.driver.current_url.partition("?")[2])


def legend_is(console, *cells):
    console.until(lambda: [cell for cell in console.texts(".chart-legend td") if cell] == [*cells])


def choices_are(console, *texts):
    console.until(lambda: console.texts("[role=option] span") == [*texts])


def read_bucket(console, *keys):
    console.find(".plot-pointer").send_keys(*keys)
    return console.until(lambda: console.texts(".plot-readout :is(strong, span, b)"))


def test_a_metric_split_by_a_field_and_its_request(either_console):
    console = either_console
    load_logs(console.client)
    open_chart(console)
    legend_is(console, "Count of documents", "96")
    console.select(interval="1d", split="service", metric="sum")
    legend_is(console, "api", "3,456", "72", "mail room", "1,104", "24")
    console.driver.refresh()
    console.sees("Sum of took per day, by service")
    assert read_bucket(console, Keys.HOME, Keys.RIGHT) == [
        "2020-03-02 – 2020-03-03", "api", "648", "mail room", "204"]

    console.press("Request")
    line, body = console.find("dialog pre").text.split("\n", 1)
    reply = console.client.call(*line.split(), json.loads(body))
    assert reply["aggregations"]["split"]["buckets"][0]["time"]["buckets"][1]["measure"] == {
        "value": 648}
    console.press("Open in Requests")
    console.press("Send")
    console.until(lambda: '"value": 96' in console.driver.execute_script(
        "return document.querySelector('.requests-reply')?.shadowRoot.textContent ?? ''"))


def test_each_metric(console):
    load_logs(console.client)
    open_chart(console, metric="avg", percent=50)
    legend_is(console, "Average of took", "47.5", "96")
    for metric, name, value in (("min", "Minimum", "0"), ("max", "Maximum", "95"),
                                ("percentiles", "Percentile 50", "47.5"),
                                ("cardinality", "Distinct count", "96")):
        console.select(metric=metric)
        legend_is(console, f"{name} of took", value, "96")
    console.select(field="user")
    legend_is(console, "Distinct count of user", "6", "96")


def test_zooming_and_choosing_a_range(console):
    load_logs(console.client)
    open_chart(console, interval="1d")
    plot = console.find(".plot-pointer")
    # From 03-02 00:30 to 03-02 12:30, with the middle of the plot at the start of 03-03.
    start, end = (round(plot.size["width"] * hours / 96) for hours in (-23.5, -11.5))
    (ActionChains(console.driver, duration=0).move_to_element_with_offset(plot, start, 0)
     .click_and_hold().move_by_offset(end - start, 0).release().perform())
    legend_is(console, "Count of documents", "12")
    assert read_bucket(console, Keys.HOME)[0].startswith("2020-03-02 00:")
    console.driver.back()
    legend_is(console, "Count of documents", "96")
    console.find(".plot-pointer").send_keys(Keys.HOME, Keys.RIGHT, Keys.ENTER)
    legend_is(console, "Count of documents", "24")
    console.press("Zoom out")
    legend_is(console, "Count of documents", "48")
    console.press("2020-03-01 12:00 – 2020-03-03 12:00")
    console.find("[name=to]").send_keys("0304")
    console.press("Apply")
    legend_is(console, "Count of documents", "72")
    console.click(".scope-time button")
    console.press("Last hour")
    console.sees("No documents match")
    console.client.load("logs", {"late": LINES[0]})
    console.press("Search all time")
    legend_is(console, "Count of documents", "97")
    console.client.delete("/logs/_doc/late", refresh=True)
    console.press("Refresh")
    legend_is(console, "Count of documents", "96")


def test_the_query_bar_completes_fields_and_values(console):
    load_logs(console.client)
    open_chart(console)
    console.sees("96 documents")
    console.type("[name=q]", "took:<8 ser")
    choices_are(console, "service", "user")
    bar = console.find("[name=q]")
    bar.send_keys(Keys.DOWN, Keys.ENTER)
    choices_are(console, "api", "mail room")
    bar.send_keys("m")
    choices_are(console, "mail room")
    bar.send_keys(Keys.DOWN, Keys.TAB, Keys.ENTER)
    legend_is(console, "Count of documents", "2")
    assert url_params(console)["q"] == ['took:<8 service:"mail room"']
    console.type("[name=q]", "took:(\n")
    console.sees("The chart could not be drawn")
    console.driver.back()
    legend_is(console, "Count of documents", "2")
    assert bar.get_attribute("value") == 'took:<8 service:"mail room"'


def test_markup_stays_text_in_the_legend_readout_filters_and_choices(console):
    field = "<b id=injected>"
    console.client.create("marked", {"seen": {"type": "date"}, field: KEYWORD})
    console.client.load("marked", [{"seen": "1999-01-01", field: value}
                                   for value in (MARKUP, MARKUP, "plain")])
    open_chart(console, split=field)
    legend_is(console, MARKUP, "2", "plain", "1")
    assert read_bucket(console, Keys.END)[1:] == [MARKUP, "2", "plain", "1"]
    console.check()
    console.press(f"Only {MARKUP}")
    legend_is(console, MARKUP, "2")
    console.press(f"Negate {field}: {MARKUP}")
    legend_is(console, "plain", "1")
    console.check()
    console.press(f"Remove {field}: {MARKUP}")
    legend_is(console, MARKUP, "2", "plain", "1")
    console.type("[name=q]", Keys.DOWN + Keys.ENTER)
    choices_are(console, MARKUP, "plain")
    console.check()
    console.find("[name=q]").send_keys(Keys.DOWN, Keys.ENTER, Keys.ENTER)
    legend_is(console, MARKUP, "2")


@pytest.mark.parametrize("mapping, times", [
    ({"type": "date", "format": "epoch_second"}, [1585438200, 1585517400, 1585519200]),
    ({"type": "date_nanos"}, ["2020-03-28T23:30:00Z", "2020-03-29T21:30:00.000000001Z",
                              "2020-03-29T22:00:00Z"])])
def test_days_are_those_of_the_browser_whatever_the_time_field(console, mapping, times):
    visits = {"type": "nested", "properties": {"time": {"type": "date"}}}
    console.client.create("calls", {"when": mapping, "visits": visits})
    console.client.load("calls", [{"when": time} for time in times])
    console.driver.execute_cdp_cmd("Emulation.setTimezoneOverride", {"timezoneId": "Europe/Berlin"})
    try:
        open_chart(console, interval="1d", **{"from": "2020-03-20", "to": "2020-03-29T22:00:01Z"})
        assert read_bucket(console, Keys.END, Keys.LEFT) == [
            "2020-03-29 – 2020-03-30", "Count of documents", "2"]
    finally:
        console.driver.execute_cdp_cmd("Emulation.setTimezoneOverride", {"timezoneId": ""})


def test_long_integers_keep_their_digits(console):
    console.client.load("ids", [{"@timestamp": "2020-01-01", "id": 2**60 + n} for n in (1, 2)])
    open_chart(console, split="id")
    console.press(f"Leave out {2**60 + 1}")
    legend_is(console, str(2**60 + 2), "1")


def test_what_cannot_be_drawn_is_named(console):
    load_logs(console.client)
    console.client.load("books", [{"title": "Typee"}])
    open_chart(console, index="books")
    for params, words in (({"from": "yesterday"}, '"yesterday" is not a time'),
                          ({"filter": "{"}, "The filter { cannot be read"),
                          ({"metric": "sum", "field": "user"}, 'cannot be taken of "user"'),
                          ({"interval": "1s"}, "too long to be drawn per second"),
                          ({"time": "took"}, 'There is no date field "took"'),
                          ({"index": "absent"}, "no such index [absent]"),
                          ({"index": ".."}, '".." is not a valid name'),
                          ({"index": "_scripts"}, '"_scripts" is not a valid name'),
                          ({"index": "books"}, "A chart needs a date field")):
        console.driver.execute_script("location.hash = arguments[0]",
                                      f"/chart?{urlencode({'index': 'logs', **params})}")
        console.sees(words)


def test_the_picker_lists_remotes_and_waits_for_none(console):
    for index in ("logs-a", "logs-b"):
        load_logs(console.client, index)
    console.client.put("/logs-a/_alias/current")
    with Node("eu", {}) as europe, Node("frozen", {}) as frozen:
        load_logs(europe.client)
        try:
            add_remote(console.client, "eu", europe.transport_port)
            add_remote(console.client, "frozen", frozen.transport_port, skip_unavailable=True)
            frozen.pause()
            open_chart(console)
            console.sees("96 documents")
            console.click("[name=index]")
            choices_are(console, "logs-*", "current", "logs-a", "logs-b", "eu:*", "eu:logs",
                        "frozen:*")
            console.type("[name=index]", "logs-*,eu:l" + Keys.DOWN + Keys.ENTER)
            console.sees("288 documents")
            assert url_params(console)["index"] == ["logs-*,eu:logs"]
            frozen.kill()
            console.type("[name=index]", "*:logs\n")
            console.sees("The cluster frozen")
            legend_is(console, "Count of documents", "96")
        finally:
            for alias in ("eu", "frozen"):
                remove_remote(console.client, alias)


def test_a_reader_starts_on_the_data_stream_that_they_may_read(secure_console):
    console = secure_console
    client = console.client
    load_logs(client, "hidden-from-reader")
    client.put("/_index_template/events", {"index_patterns": ["events"], "data_stream": {}})
    try:
        client.post("/events/_doc", LINES[0], refresh=True)
        role = {"indices": [{"names": ["events"], "privileges": ["read"]}]}
        console.server.as_user("reader", role).close()
        console.login = ("reader", PASSWORD)
        open_chart(console)
        legend_is(console, "Count of documents", "1")
        console.click("[name=index]")
        console.until(lambda: console.texts("[role=option] > *") == ["events", "data stream"])
    finally:
        client.delete("/_data_stream/events")
        client.delete("/_index_template/events")
