"""The Requests page."""

import json
import shlex
from urllib.parse import quote

import pytest
from browser import MARKUP
from selenium.webdriver import ActionChains
from selenium.webdriver.common.keys import Keys

from harness.secure import PASSWORD

pytestmark = pytest.mark.plain

LONG = 9007199254740993  # No double holds it.


class Page:
    def __init__(self, console, text="GET /"):
        self.console, self.driver = console, console.driver
        console.open(f"requests?request={quote(text)}")
        console.until(lambda: self.within("editor", ".cm-current"))

    def within(self, part, css):
        return self.driver.execute_script("""return [...document.querySelector(arguments[0])
            ?.shadowRoot.querySelectorAll(arguments[1]) ?? []].map(e => e.textContent)""",
                                          f".requests-{part}", css)

    def lines(self, part):
        return "\n".join(self.within(part, ".cm-line"))

    def keys(self, keys):
        ActionChains(self.driver, duration=0).send_keys(keys).perform()

    def control(self, key):
        chain = ActionChains(self.driver, duration=0)
        chain.key_down(Keys.CONTROL).send_keys(key).key_up(Keys.CONTROL).perform()

    def write(self, text):
        """Replaces the editor's text, and leaves the cursor at the end."""
        self.driver.execute_script("""const content = document.querySelector('.requests-editor')
                .shadowRoot.querySelector('.cm-content');
            const clipboardData = new DataTransfer();
            clipboardData.setData('text/plain', arguments[0]);
            content.focus();
            content.dispatchEvent(new KeyboardEvent('keydown', {key: 'a', ctrlKey: true}));
            content.dispatchEvent(new ClipboardEvent('paste', {clipboardData}))""", text)

    def send(self, text, words):
        self.write(text)
        self.control(Keys.ENTER)
        self.console.sees(words)

    def offers(self, text, label):
        self.write(text)
        self.control(" ")
        return self.console.until(
            lambda: label in (labels := self.within("editor", ".cm-completionLabel")) and labels)

    def stored(self):
        return self.driver.execute_script("return Object.values(localStorage).join('\\n')")


def test_the_request_at_the_cursor_is_sent_and_its_reply_is_exact(either_console):
    console = either_console
    page = Page(console, f'''POST _bulk?refresh # Lines are joined
{{"index": {{"_index": "notes",
           "_id": "1"}}}}
/* GET /neither
   is this one */
{{"n": {LONG}, "text": """{MARKUP}
DELETE /notes"""}}

PUT /never''')
    assert console.client.get("/_cat/indices", format="json") == []
    assert "request=" not in console.driver.current_url
    assert len(page.within("editor", ".cm-current")) == 7
    console.press("Send")
    console.sees("200 OK")
    source = {"n": LONG, "text": f"{MARKUP}\nDELETE /notes"}
    assert console.client.get("/notes/_source/1") == source
    assert list(console.client.get("/_alias")) == ["notes"]

    page.send('DELETE /notes\nget notes/_search\n{"size": 1} // one', "POST /notes/_search")
    assert json.loads(page.lines("reply"))["hits"]["hits"][0]["_source"] == source
    assert not page.within("reply", "#injected") + page.within("editor", "#injected")


def test_a_request_never_becomes_another(console):
    console.client.load("notes", {"1": {"n": 1}, "a#b\\c": {"n": 2}})
    page = Page(console)
    for text, words in (
            ('GET /notes/_doc/1\n{"n": 3}', "POST does not mean the same"),
            ("DELETE /notes/_doc/%2E.", "has . or .."),
            ('GET /notes/_mapping\n{"properties": {"m": {"type": "long"}}}', "POST does not mean"),
            ('\nPOST /notes/_update_by_query\n{"query": {', "starts on line 3 is not valid"),
            ("DELETE /notes\n# Between two requests", "Put the cursor in a request"),
            ("DELETE /notes\nGTE /other", "starts on line 2"),
            ("DELETE /notes/_doc/a#b\\c", "200 OK")):
        page.send(text, words)
    assert json.loads(page.lines("reply"))["_id"] == "a#b\\c"
    assert console.client.get("/notes/_doc/1")["_version"] == 1
    assert list(console.client.get("/notes/_mapping")["notes"]["mappings"]["properties"]) == ["n"]


def test_indenting_curl_and_leaving_by_keyboard(console):
    page = Page(console)
    page.write(f'''PUT /it's/_doc/$(id)\n{{"a":[{LONG},{{}}], # why\n"b":"'; `id` \\\\"}}''')
    console.press("Indent")
    assert page.lines("editor").split("\n")[1:] == [
        "{", '  "a": [', f"    {LONG},", "    {}", "  ], # why", '''  "b": "'; `id` \\\\"''', "}"]
    console.press("Copy as curl")
    words = shlex.split(console.until(lambda: page.lines("reply")).replace("\\\n", ""))
    assert words[:4] == ["curl", "-X", "PUT", f"{console.server.url}/it's/_doc/$(id)"]
    assert json.loads(words[-1]) == {"a": [LONG, {}], "b": "'; `id` \\"}

    page.write("PUT /a\n")
    page.keys("{\n1" + Keys.TAB)
    assert page.lines("editor") == "PUT /a\n{\n  1\n}"
    assert not console.all(".requests-editor:focus-within")


def test_completion_for_a_user_with_few_privileges(secure_console):
    console = secure_console
    for index in ("notes", "hidden"):
        console.client.load(index, [{"title": "a"}])
    console.server.as_user("ann", {"indices": [{"names": ["notes"], "privileges": ["read"]}]})
    console.login = ("ann", PASSWORD)
    page = Page(console)
    page.offers("DEL", "DELETE")
    assert "hidden" not in page.offers("GET /", "notes")
    assert "_update_by_query" not in page.offers("GET /notes/_", "_count")
    assert "refresh" not in page.offers("GET /notes/_search?size=1&re", "preference")
    page.offers('GET /notes/_search\n{"query": {"bool": {"must": [{"ma', "match")
    page.offers('GET /notes/_search\n{"query": {"match": {"', "title")
    page.offers('GET /notes/_search\n{"aggs": {"a": {"terms": {"field": "ti', "title.keyword")


def test_what_is_kept_has_no_secret_and_is_not_for_the_next_user(secure_console):
    console = secure_console
    page = Page(console)
    page.send('''# {"password": "hunter2"hunter2-comment"}
PUT /_connector/c/_configuration
{"values": {"any_name": "hunter2-connector"}}
POST /_reindex
{"source": {"remote": {"host": "https://ann:hunter2-url@old", "api_key": "hunter2-unclosed
PUT /_security/user/bob
{"password":
   "hunter2-\\"hunter2", "roles": ["viewer"]}''', "200 OK")
    console.driver.refresh()
    console.until(lambda: '"roles": ["viewer"]' in page.lines("editor"))
    assert "/_security/user/bob" in page.stored() and "hunter2" not in page.stored()
    page.write("GET /unsent")
    console.press("History")
    console.click(".requests-history button")
    page.control(Keys.ENTER)
    console.sees("Type the secret again")

    console.driver.execute_script("sessionStorage.clear(); location.reload()")
    console.log_in("bob", 'hunter2-"hunter2')
    assert "bob" not in console.until(lambda: page.lines("editor"))
    page.write("GET /typed-just-now")
    console.press("Log out")
    console.find("[name=user]")
    assert page.stored() == ""


def test_a_profile_a_huge_reply_and_cancelling(console):
    console.client.load("notes", [{"n": n} for n in range(5)])
    page = Page(console)
    page.send('GET /notes/_search\n{"profile": true, "query": {"range": {"n": {"gt": 99}}}}',
              "notes shard 0")
    console.sees("5 of 5 documents skipped")

    source = {"words": ["some words"] * 200_000}
    console.client.put("/large", {"mappings": {"dynamic": False}})
    console.client.put("/large/_doc/1", source)
    page.send("GET /large/_source/1", "These are the first 2 MB")
    console.press("Download the reply")
    assert json.loads(console.downloaded("reply.json")) == source

    page.send("GET /_cluster/health?wait_for_nodes=2&timeout=20s", "Waiting for the reply")
    console.press("Cancel")
    console.sees("Cancelled")
