"""The Connectors page."""

import json

import pytest
from browser import MARKUP, PHONE
from selenium.webdriver.common.keys import Keys

from harness.connectors import Connector
from harness.secure import PASSWORD

pytestmark = pytest.mark.plain

COUNTERS = ["added", "changed", "skipped", "excluded", "deleted", "failed"]


@pytest.fixture(autouse=True)
def no_connectors_left(open_server, secure_server):
    yield
    for client in (open_server.client, secure_server.client):
        for connector in connectors_of(client):
            client.delete(f"/_connector/{connector['id']}", hard=True, delete_sync_jobs=True)


@pytest.fixture
def folder(allowed_folder, tmp_path):
    """With 20 notes."""
    folder = allowed_folder / tmp_path.name
    folder.mkdir()
    for number in range(20):
        (folder / f"{number}.txt").write_text(f"note {number}")
    return folder


def connectors_of(client):
    return client.get("/_connector")["results"]


def fill(console, **values):
    for name, value in values.items():
        console.type(f"[data-field={name}] :is(input, textarea)", str(value))


def shows_job(console, kind, status, **counts):
    wanted = [kind, status, *(str(counts.get(name, 0)) for name in COUNTERS)]
    console.until(lambda: console.texts(".connectors-job :is(h2, .badge, .connectors-count)")
                  == wanted)


def test_creating_syncing_and_deleting(either_console, folder):
    console = either_console
    console.open("connectors")
    console.sees("No connectors yet")
    console.press("New connector")
    console.press("Folder")
    fill(console, index_name="Notes", directory=folder)
    console.press("Create the connector")
    console.sees("The connector was not created")
    assert connectors_of(console.client) == []
    fill(console, index_name="notes" + Keys.ENTER)
    console.press("Dry run")
    shows_job(console, "Dry run", "Completed", added=20)
    assert console.client.request("GET", "/notes").status == 404

    console.press("Sync")
    shows_job(console, "Full sync", "Completed", added=20)
    (folder / "0.txt").write_text("changed")
    (folder / "1.txt").unlink()
    console.press("Sync")
    shows_job(console, "Full sync", "Completed", changed=1, skipped=18, deleted=1)
    console.sees("18 documents skipped without a download, because nothing has changed")
    console.press("Force")
    shows_job(console, "Full sync, forced", "Completed", changed=19)
    console.click(".connectors-history tbody tr:last-child a")
    console.driver.refresh()
    shows_job(console, "Dry run", "Completed", added=20)
    assert "#/explore?index=notes" in console.find(".connectors-explore").get_attribute("href")

    console.press("Settings")
    console.press("Delete…")
    console.press("Yes, delete it")
    console.sees("No connectors yet")
    assert console.client.get("/notes/_count")["count"] == 19


def test_mass_deletion_is_asked_about(console, folder):
    connector = Connector(console.client, "notes", "dir", {"directory": str(folder)})
    connector.sync()
    for number in range(15):
        (folder / f"{number}.txt").unlink()
    stopped = connector.sync()
    console.open(f"connectors?connector=notes&job={stopped['id']}")
    console.press("Confirm the deletes…")
    console.sees("Delete 15 of 20 documents?")
    console.driver.switch_to.active_element.send_keys(Keys.ENTER)
    console.until(lambda: not console.all(".connectors-dialog"))
    assert len(connector.jobs()) == 2

    console.press("Confirm the deletes…")
    console.press("Yes, sync and delete")
    shows_job(console, "Full sync, deletes confirmed", "Completed", skipped=5, deleted=15)
    assert len(connector.documents()) == 5
    console.driver.execute_script("location.hash += arguments[0]", f"&job={stopped['id']}")
    console.sees("The job failed")
    assert not console.all(".connectors-guard")


def test_failures_are_paged_and_markup_stays_text(console, folder):
    connector = Connector(console.client, "notes", "dir", {"directory": str(folder)})
    connector.update("name", name=MARKUP)
    console.client.put("/_ingest/pipeline/refuse", {"processors": [{"fail": {"message": MARKUP}}]})
    connector.use_pipeline("refuse")
    connector.sync()
    console.resize(*PHONE)
    console.open("connectors")
    console.press(MARKUP)
    console.sees("20 failed documents")
    failures = connector.failures()
    assert MARKUP in failures[0]["reason"]
    for page in (failures[:10], failures[10:]):
        cells = [cell for one in page for cell in (one["id"], "pipeline", one["reason"])]
        console.until(lambda cells=cells:
                      console.texts(".connectors-failures td:not(:last-child)") == cells)
        console.all("[aria-label='Next failures']")[0].click()
    assert console.texts("h1") == [MARKUP]
    assert console.driver.execute_script(
        "const main = document.querySelector('main'); return main.scrollWidth <= main.clientWidth")


def test_a_path_that_is_not_allowed_says_how_to_allow_it(console, tmp_path):
    Connector(console.client, "notes", "dir", {"directory": str(tmp_path)})
    console.open("connectors?connector=notes")
    console.press("Sync")
    console.sees(f"-E connectors.allowed_paths={tmp_path}")
    console.sees("Restart Trawl with that setting")


def test_progress_is_live_and_a_job_can_be_cancelled(console):
    """The test plays the outside service, so that the job moves only when it says."""
    connector = Connector(console.client, "wiki", "wiki", {})
    console.open("connectors?connector=wiki")
    console.press("Sync")
    shows_job(console, "Full sync", "Waiting")
    job = f"/_connector/_sync_job/{connector.jobs()[0]['id']}"
    console.client.put(f"{job}/_claim", {"worker_hostname": "worker"})
    console.client.put(f"{job}/_stats", {"deleted_document_count": 3, "indexed_document_count": 7,
                                         "indexed_document_volume": 0})
    shows_job(console, "Full sync", "Running", deleted=3)
    console.sees("7 documents written")
    console.press("Cancel")
    shows_job(console, "Full sync", "Cancelling", deleted=3)
    assert console.client.get(job)["status"] == "canceling"


def test_settings_and_secrets(console):
    def values():
        fields = connectors_of(console.client)[0]["configuration"]
        return {name: field["value"] for name, field in fields.items() if field["value"]}

    console.open("connectors?new=1&source=postgresql")
    console.find("details:not([open]) [data-field=fetch_size]")
    given = {"host": "127.0.0.1", "port": console.server.port, "username": "me", "database": "shop"}
    fill(console, **given, index_name="shop", password="open-sesame", tables="books\na, b")
    assert console.find("[data-field=password] input").get_attribute("type") == "password"
    console.press("Create the connector")
    console.press("Settings")
    assert values() == {**given, "password": "********", "tables": ["books", "a, b"]}
    kept = console.driver.execute_script(
        "return [location.href, {...localStorage}, {...sessionStorage}]")
    assert "sesame" not in json.dumps(kept) + console.driver.page_source

    fill(console, host="localhost")
    console.press("Save the source")
    console.sees("give [password] again")
    console.press("Remove")
    console.press("Save the source")
    console.sees("Saved")
    assert values() == {**given, "host": "localhost", "tables": ["books", "a, b"]}


def test_a_schedule(console, folder):
    connector = Connector(console.client, "notes", "dir", {"directory": str(folder)})
    console.open("connectors?connector=notes&tab=settings")
    console.select(**{"full.rhythm": "weekly", "full.day": "Friday"})
    console.find("[name='full.time']").send_keys("0230A")
    console.press("Save the schedule")
    console.sees("Every Friday at 02:30 UTC")
    console.sees("Saved")
    saved = connector.record()["scheduling"]["full"]
    assert saved == {"enabled": True, "interval": "0 30 2 ? * FRI"}
    console.select(**{"full.rhythm": "never"})
    console.press("Save the schedule")
    console.until(lambda: not connector.record()["scheduling"]["full"]["enabled"])


def test_a_user_who_may_only_look(secure_console, folder):
    console = secure_console
    Connector(console.client, "notes", "dir", {"directory": str(folder)}).sync()
    console.server.as_user("onlooker", {"cluster": ["monitor_connector"]}).close()
    console.login = ("onlooker", PASSWORD)
    console.open("connectors?connector=notes")
    shows_job(console, "Full sync", "Completed", added=20)
    console.press("Sync")
    console.sees("Ask an administrator")
    assert console.texts(".problem strong") == ["The job did not start"]
