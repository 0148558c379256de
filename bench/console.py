"""Measures how soon Explore shows its first rows of the `logs` workload, and the page's size.

Times are taken in the browser, until the frame with the rows has been painted. Each navigation
starts with an empty cache, no query repeats, and what the page shows is checked against a search.
"""

import argparse
import statistics
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from random import Random
from typing import Any
from urllib.parse import urlencode

from selenium.webdriver.chrome.webdriver import WebDriver
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys

from bench.engine import Trawl
from bench.ingest import encode_bulks, send_all
from bench.report import machine
from bench.workloads import logs
from harness import until
from harness.chromium import LAPTOP, resize, start_chromium

INDEX, LIMIT_MILLIS, LIMIT_BYTES = "logs", 300, 300_000
# A message that is posted while a frame is prepared arrives once it has been painted.
STOPWATCH = """
let started, report, hadRows = false;
function start(time) {
  started = time;
  window.millis = new Promise(resolve => { report = resolve; setTimeout(resolve, 60000); });
}
start(0);
addEventListener("keydown", event => event.key === "Enter" && start(event.timeStamp), true);
const painted = new MessageChannel();
painted.port1.onmessage = () => report(performance.now() - started);
new MutationObserver(() => {
  const hasRows = !!document.querySelector(".explore-results[aria-busy=false] .explore-row");
  if (hasRows && !hadRows) requestAnimationFrame(() => painted.port2.postMessage(0));
  hadRows = hasRows;
}).observe(document, {subtree: true, childList: true, attributeFilter: ["aria-busy"]});
"""
SHOWN = """[".explore-count", ".explore-time"].map(css => document.querySelector(css).innerText)"""
BYTES = """performance.getEntries().filter(entry => entry.name.includes("/_console/"))
    .reduce((sum, entry) => sum + (entry.encodedBodySize ?? 0), 0)"""


class Explore:
    def __init__(self, driver: WebDriver, engine: Trawl) -> None:
        self.driver, self.engine = driver, engine
        resize(driver, *LAPTOP)
        driver.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument", {"source": STOPWATCH})

    def evaluate(self, expression: str) -> Any:
        call = {"expression": expression, "returnByValue": True, "awaitPromise": True}
        return self.driver.execute_cdp_cmd("Runtime.evaluate", call)["result"].get("value")

    def wait_for(self, css: str) -> None:
        until(lambda: bool(self.driver.find_elements(By.CSS_SELECTOR, css)))

    def millis_until_rows(self, query: str) -> float:
        millis = self.evaluate("window.millis")
        assert isinstance(millis, int | float), f"no rows were drawn for {query}"
        self.wait_for(".explore-histogram[aria-busy=false] canvas")
        hits = self.engine.client.search(INDEX, q=query, size=1, sort="@timestamp:desc",
                                         track_total_hits=True)["hits"]
        count, newest = self.evaluate(SHOWN)
        expected = hits["total"]["value"], hits["hits"][0]["_source"]["@timestamp"]
        shown = int(count.split()[0].replace(",", "")), newest.replace(" ", "T") + "Z"
        assert shown == expected, f"for {query} the page shows {shown}, not {expected}"
        return float(millis)

    def navigate(self, query: str = "", columns: tuple[str, ...] = ()) -> float:
        self.driver.get("about:blank")
        self.driver.execute_cdp_cmd("Network.clearBrowserCache", {})
        state = urlencode({"index": INDEX, "q": query, "column": columns}, doseq=True)
        self.driver.get(f"{self.engine.url}/_console/#/explore?{state}")
        return self.millis_until_rows(query or "*")

    def ask(self, query: str) -> float:
        bar = self.driver.find_element(By.CSS_SELECTOR, "[name=q]")
        bar.send_keys(Keys.CONTROL, "a", Keys.NULL, query)
        bar.send_keys(Keys.ENTER)
        return self.millis_until_rows(query)

    def screenshot(self, file: Path) -> None:
        self.navigate("level:error AND message:(timeout OR deadlock)",
                      ("service", "http.status", "message"))
        self.driver.find_element(By.CSS_SELECTOR, "[aria-label='Top values of service']").click()
        self.wait_for(".explore-share")
        file.write_bytes(self.driver.get_screenshot_as_png())


def queries(count: int) -> list[str]:
    every = [*logs.WORDS, *(f'message:"{phrase}"' for phrase in logs.PHRASES),
             *(f"service:{name} AND http.status:>=400" for name in logs.SERVICES.values[:15]),
             *(f"message:{noun} AND NOT level:info" for noun in logs.NOUNS[:10])]
    return Random(1).sample(every, count)


def load(engine: Trawl, scale: float) -> None:
    engine.create(INDEX, logs.WORKLOAD.definition)
    for phase in logs.phases(scale):
        send_all(engine.client.port, encode_bulks(INDEX, phase.bulks))
    engine.settle(INDEX)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="of a million lines")
    parser.add_argument("--rounds", type=int, default=15, choices=range(1, 51), metavar="1..50")
    parser.add_argument("--screenshot", type=Path, metavar="FILE", help="of Explore, as a PNG")
    options = parser.parse_args()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        engine = Trawl(folder)
        stack.callback(engine.stop)
        engine.start()
        load(engine, options.scale)
        driver = start_chromium(folder)
        stack.callback(driver.quit)
        page = Explore(driver, engine)
        times = {"Navigation": [page.navigate() for _ in range(options.rounds)]}
        size = page.evaluate(BYTES)
        times["A new query"] = [page.ask(query) for query in queries(options.rounds)]
        if options.screenshot:
            page.screenshot(options.screenshot)
        print(f"{machine()}\n\n{engine.client.count(INDEX):,} lines, {options.rounds} rounds\n")
    print("| Until the first rows, from | Median | Slowest |\n| --- | ---: | ---: |")
    for name, millis in times.items():
        print(f"| {name} | {statistics.median(millis):.0f} ms | {max(millis):.0f} ms |")
    print(f"\nThe first page has {size / 1000:.0f} KB, compressed.")
    misses = [f"{name} should take under {LIMIT_MILLIS} ms." for name, millis in times.items()
              if statistics.median(millis) >= LIMIT_MILLIS]
    if size >= LIMIT_BYTES:
        misses.append(f"The first page should be under {LIMIT_BYTES // 1000} KB.")
    for miss in misses:
        print(miss)
    return int(bool(misses))


if __name__ == "__main__":
    sys.exit(main())
