"""How the console is served, its login, and what all pages share."""

import gzip
import re

import pytest
from browser import PHONE

from harness.secure import PASSWORD

pytestmark = pytest.mark.plain

PAGES = ["Explore", "Chart", "Requests", "Cluster", "Connectors", "Load data"]
BROWSER = {"Accept": "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"}


def test_only_a_browser_is_sent_to_the_console(console):
    console.driver.get(console.server.url)
    console.find("nav")
    assert console.driver.current_url.startswith(f"{console.server.url}/_console/")
    assert f"{console.server.url}/_console/" in console.server.log
    assert console.client.request("GET", "/_console").headers["location"] == "_console/"
    for accept in ("*/*", "text/html, image/gif, image/jpeg, */*; q=0.2"):
        assert console.client.request("GET", "/", headers={"Accept": accept}).status == 200


def test_files_need_no_login_and_carry_a_strict_policy(secure_server):
    stranger = secure_server.connect_with(None)
    page = stranger.request("GET", "/_console/")
    policy = page.headers["content-security-policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy
    names = re.findall(r'(?:src|href)="([^"]+)"', page.body.decode())
    assert len(names) == 3
    for name in names:
        plain = stranger.request("GET", f"/_console/{name}")
        packed = stranger.request("GET", f"/_console/{name}", headers={"Accept-Encoding": "gzip"})
        assert plain.status == 200 and gzip.decompress(packed.body) == plain.body
    for path in ("/_console/absent.js", "/_console/../_cat/indices", "/_console/_search"):
        assert stranger.request("GET", path).status == 404
    assert stranger.request("POST", "/_console/_search").status == 401


def test_another_site_may_link_to_the_console_but_not_call_the_api(secure_server):
    link = {**BROWSER, "Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate"}
    for path, status in (("/_console/", 200), ("/", 302), ("/_cat/indices", 403)):
        with secure_server.connect() as client:
            assert client.request("GET", path, headers=link).status == status


def test_logging_in_and_out(secure_console):
    console = secure_console
    console.login = None
    console.open("cluster")
    console.log_in("nobody", "not-the-password")
    console.sees("The name or the password is wrong")
    console.log_in("elastic", PASSWORD)
    console.until(lambda: console.texts(".user-name") == ["elastic"])
    console.press("Log out")
    console.press("Use an API key")
    key = console.client.post("/_security/api_key", {"name": "console"})
    console.type("[name=key]", key["encoded"] + "\n")
    console.until(lambda: console.texts(".user-name") == ["elastic"])


def test_nothing_is_left_for_the_next_user(secure_console):
    console = secure_console
    console.client.load("salaries", [{"name": "Ishmael"}])
    role = {"indices": [{"names": ["*"], "privileges": ["read"]}]}
    console.server.as_user("leaver", role).close()
    console.login = ("leaver", PASSWORD)
    console.open("load")
    console.press("Load the sample")
    console.sees("books.ndjson")
    console.sees("leaver")
    console.client.delete("/_security/user/leaver")
    console.press("Explore")
    console.log_in("elastic", PASSWORD)
    console.sees("Ishmael")
    console.press("Load data")
    console.sees("Drop a file here")

    console.press("Explore")
    console.type("[name=index]", "salaries\n")
    console.type("[name=q]", "Ishmael\n")
    console.find(".explore-row mark")
    console.press("Log out")
    console.find("[name=user]")
    assert console.driver.current_url.endswith("#/explore")
    assert console.driver.execute_script("return localStorage.length") == 0


def test_every_page_fits_a_phone_in_the_dark(console):
    console.client.load("notes", {"1": {"@timestamp": "2026-01-01", "text": "long " * 100}})
    console.resize(*PHONE)
    console.open()
    console.press("Light or dark")
    assert console.find("html").get_attribute("data-theme") == "dark"
    for title in PAGES:
        console.press(title)
        console.until(lambda: console.driver.title.startswith(title) and console.all("main h1"))
        assert console.driver.execute_script("""return [...document.querySelectorAll('html, main')]
            .every(part => part.scrollWidth <= part.clientWidth)"""), title


def test_the_first_page_is_small(console):
    console.client.load("notes", {"1": {"@timestamp": "2026-01-01", "text": "first note"}})
    console.open()
    console.sees("first note")
    sizes = console.driver.execute_script("""return performance.getEntries()
        .filter(entry => entry.name.includes('/_console/')).map(entry => entry.encodedBodySize)""")
    assert 10_000 < sum(sizes) < 300_000


def test_logging_out_closes_the_point_in_time(secure_console):
    console = secure_console
    console.client.load("many", [{"n": n} for n in range(130)])

    def open_contexts():
        nodes = console.client.get("/_nodes/stats/indices/search")["nodes"].values()
        return sum(node["indices"]["search"]["open_contexts"] for node in nodes)

    console.open("explore?index=many")
    console.sees("130 documents")
    assert open_contexts() > 0
    console.press("Log out")
    console.until(lambda: open_contexts() == 0)
