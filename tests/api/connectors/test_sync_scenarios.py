"""Whatever happens between two syncs, the second leaves what a fresh sync would, in each source."""

import fcntl
import itertools
import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import quote

import pytest

from harness import Server, until
from harness.connectors import Connector
from harness.databases import DATABASES
from harness.s3 import reading
from harness.server import trawl_binary

NOTES = 12
LATECOMERS, PADDING = 300, "and so on " * 1000  # Too much for one write to the index.
NUMBERS = itertools.count()


class Files:
    """Each kind holds notes by number. `rewrite` keeps a note's size and time."""

    service_type, text_field = "dir", "body"

    def __init__(self, root, name):
        self.folder = root / name
        self.folder.mkdir(mode=0o755)
        self.values = {"directory": str(self.folder)}

    def path(self, number):
        return self.folder / f"{number}.txt"

    def add(self, texts):
        for number, text in texts.items():
            self.path(number).write_text(text)
            self.path(number).chmod(0o600)

    def share(self, number):
        self.path(number).chmod(0o644)

    def rewrite(self, number, text):
        old = self.path(number).stat()
        self.path(number).write_text(text)
        os.utime(self.path(number), ns=(old.st_atime_ns, old.st_mtime_ns))

    def remove(self, number):
        self.path(number).unlink()


class Rows:
    def __init__(self, database, name):
        self.database, self.table = database, name
        self.service_type = database.service_type
        self.text_field = database.field(name, "body")
        self.values = database.values(tables=[name], access_control_column="readers")
        database.execute(f"CREATE TABLE {name} (n int PRIMARY KEY, body text, readers text, "
                         "updated_at timestamp NOT NULL DEFAULT '2020-01-01 00:00:00')")

    def add(self, texts):
        rows = ",".join(f"({number}, '{text}', 'ann')" for number, text in texts.items())
        self.database.execute(f"INSERT INTO {self.table} (n, body, readers) VALUES {rows}")

    def share(self, number):
        self.database.execute(f"UPDATE {self.table} SET readers = 'bob' WHERE n = {number}")

    def rewrite(self, number, text):
        self.database.execute(f"UPDATE {self.table} SET body = '{text}' WHERE n = {number}")

    def remove(self, number):
        self.database.execute(f"DELETE FROM {self.table} WHERE n = {number}")


class Objects:
    service_type, text_field = "s3", "body"

    def __init__(self, seaweed, name):
        self.seaweed, self.bucket = seaweed, name
        self.values = seaweed.values(name)
        seaweed.client.create_bucket(name)

    def add(self, texts):
        for number, text in texts.items():
            self.seaweed.store(self.bucket, f"{number}.txt", text)

    def share(self, number):
        self.seaweed.client.set_policy(self.bucket, reading(self.bucket, f"{number}.txt", "bob"))

    def prepare_rewrite(self, number, old, new):
        """S3 cannot set a time, so both versions are written in one second, and one is hidden."""
        def written_together():
            keys = {f"{number}.txt": old, ".uploads/next": new}
            for key, text in keys.items():
                self.seaweed.store(self.bucket, key, text)
            heads = [self.seaweed.client.call("HEAD", self.bucket, key) for key in keys]
            return len({head.headers["last-modified"] for head in heads}) == 1
        until(written_together)

    def rewrite(self, number, text):
        self.seaweed.rename(self.bucket, ".uploads/next", f"{number}.txt")

    def remove(self, number):
        self.seaweed.client.delete(self.bucket, f"{number}.txt")


@pytest.fixture(scope="module", params=["dir", *DATABASES, "s3"])
def world(request):
    """A server, and a way to make a new collection of notes that it may read."""
    with ExitStack() as stack:
        if request.param == "dir":
            folder = Path(tempfile.mkdtemp(prefix="trawl-notes-"))
            stack.callback(shutil.rmtree, folder)
            folder.chmod(0o755)
            kind, home = Files, folder
        elif request.param == "s3":
            kind, home, folder = Objects, request.getfixturevalue("seaweed"), None
        else:
            kind, home = Rows, stack.enter_context(DATABASES[request.param]())
            folder = home.folder
        settings = {"connectors.allowed_paths": folder} if folder else {}
        yield stack.enter_context(Server(settings=settings)), lambda name: kind(home, name)


class Scene:
    def __init__(self, server, make_notes):
        self.server, self.client = server, server.client
        self.name = f"notes{next(NUMBERS)}"
        self.notes = make_notes(self.name)
        self.notes.add({number: f"note {number} as it was" for number in range(NOTES)})
        self.pipeline = f"{self.name}-pipeline"
        self.set_pipeline({"set": {"field": "edition", "value": 1}})
        self.connector = self.connect(self.name)

    def connect(self, name):
        connector = Connector(self.client, name, self.notes.service_type, self.notes.values)
        connector.use_pipeline(self.pipeline)
        return connector

    def set_pipeline(self, *processors, **more):
        self.client.put(f"/_ingest/pipeline/{self.pipeline}", {"processors": processors, **more})

    def sync(self, **expected):
        job = self.connector.sync()
        assert job["status"] == "completed", job
        assert {name: job[f"{name}_document_count"] for name in expected} == expected

    def by_text(self):
        return {source[self.notes.text_field]: source
                for source in self.connector.documents().values()}

    def writes(self):
        """Each document's sequence number."""
        self.client.post(f"/{self.name}/_refresh")
        found = self.client.search(self.name, {"size": 2 * NOTES, "seq_no_primary_term": True})
        return {hit["_id"]: hit["_seq_no"] for hit in found["hits"]["hits"]}

    def assert_as_fresh(self, count):
        fresh = self.connect(f"{self.name}-fresh")
        job = fresh.sync()
        assert (job["status"], job["added_document_count"]) == ("completed", count), job
        ours, theirs = self.connector.documents(), fresh.documents()
        if isinstance(self.notes, Rows):  # A row has no time but that of its sync.
            for source in (*ours.values(), *theirs.values()):
                del source["_timestamp"]
        assert ours == theirs
        assert self.connector.failures() == []
        self.sync(skipped=count, indexed=0, deleted=0, failed=0)


@pytest.fixture
def scene(world):
    scene = Scene(*world)
    yield scene
    scene.server.check()
    for name in (scene.name, f"{scene.name}-fresh"):
        scene.client.request("DELETE", f"/{name}")


def test_an_unchanged_source_writes_no_document(scene):
    scene.sync(added=NOTES)
    before = scene.writes()
    scene.sync(skipped=NOTES, indexed=0, deleted=0)
    assert len(before) == NOTES and scene.writes() == before
    assert scene.client.put(f"/{scene.name}/_doc/next", {})["_seq_no"] == max(before.values()) + 1


def test_a_change_of_permissions_alone(scene):
    scene.sync(added=NOTES)
    before = scene.by_text()["note 3 as it was"]["_allow_access_control"]
    scene.notes.share(3)
    scene.sync(changed=1, skipped=NOTES - 1)
    assert scene.by_text()["note 3 as it was"]["_allow_access_control"] != before
    scene.assert_as_fresh(NOTES)


def test_a_change_of_content_that_keeps_its_time(scene):
    old, new = "note 3 as it was", "note 3 as it is!"
    if isinstance(scene.notes, Objects):
        scene.notes.prepare_rewrite(3, old, new)
    scene.sync(added=NOTES)
    time_field = (scene.notes.database.field(scene.name, "updated_at")
                  if isinstance(scene.notes, Rows) else "_timestamp")
    time = scene.by_text()[old][time_field]
    scene.notes.rewrite(3, new)
    scene.sync(changed=1, skipped=NOTES - 1)
    assert scene.by_text()[new][time_field] == time
    scene.assert_as_fresh(NOTES)


def test_an_edit_of_the_pipeline(scene):
    scene.sync(added=NOTES)
    scene.set_pipeline({"set": {"field": "edition", "value": 2}})
    scene.sync(changed=NOTES, skipped=0)
    assert {source["edition"] for source in scene.by_text().values()} == {2}
    scene.assert_as_fresh(NOTES)


@pytest.mark.parametrize("handling", [
    {}, {"ignore_failure": True}, {"on_failure": [{"set": {"field": "trouble", "value": True}}]}],
    ids=["unhandled", "ignored", "handled"])
def test_a_failure_of_the_pipeline_that_is_later_fixed(scene, handling):
    edition = {"set": {"field": "edition", "value": 1}}
    scene.set_pipeline({"fail": {"message": "not this one", **handling,
                                 "if": f"ctx['{scene.notes.text_field}'] == 'note 3 as it was'"}},
                       edition)
    scene.sync(failed=1)
    assert ("note 3 as it was" in scene.by_text()) == bool(handling)
    scene.sync(failed=1, skipped=NOTES - 1)  # It is tried again, though nothing has changed.
    (failure,) = scene.connector.failures()
    assert failure["stage"] == "pipeline" and "not this one" in failure["reason"]
    scene.set_pipeline(edition)
    scene.sync(failed=0)
    scene.assert_as_fresh(NOTES)


def test_a_delete(scene):
    scene.sync(added=NOTES)
    scene.notes.remove(3)
    scene.sync(deleted=1, skipped=NOTES - 1, indexed=0)
    assert "note 3 as it was" not in scene.by_text()
    scene.assert_as_fresh(NOTES - 1)


def kill_at_first_write(server, folder, stack):
    """The kernel sends the signal within the write itself, so no speed matters."""
    watched = os.open(folder, os.O_RDONLY)
    stack.callback(os.close, watched)
    fcntl.fcntl(watched, fcntl.F_SETOWN, server.pid)
    fcntl.fcntl(watched, fcntl.F_SETSIG, signal.SIGKILL)
    fcntl.fcntl(watched, fcntl.F_NOTIFY, fcntl.DN_MODIFY)


def test_a_kill_in_mid_sync(scene):
    notes, server = scene.notes, scene.server
    scene.sync(added=NOTES)
    notes.share(3)
    notes.remove(4)
    notes.add({number: f"latecomer {PADDING}" for number in range(NOTES, NOTES + LATECOMERS)})
    scene.client.post(f"/{scene.name}/_flush")
    uuid = scene.client.get(f"/{scene.name}/_settings")[scene.name]["settings"]["index"]["uuid"]
    shard = server.data / "indices" / uuid / "0"
    with ExitStack() as stack:
        kill_at_first_write(server, shard, stack)
        try:
            scene.connector.start()
        except OSError:
            pass  # The kill may come before the reply.
        assert server.wait() == -signal.SIGKILL
    logged = sum(file.read_bytes().count(b"latecomer") for file in shard.iterdir())
    server.start()
    assert 0 < logged < LATECOMERS

    job = scene.connector.wait(scene.connector.jobs()[0]["id"])
    assert (job["status"], job["deleted_document_count"]) == ("completed", 1), job
    scene.assert_as_fresh(NOTES + LATECOMERS - 1)


def command_for(kind, values):
    """The SOURCE and options of `trawl sync`, and the variable that holds the secret, if any."""
    if kind == "dir":
        return [values["directory"]], None, None
    if kind == "s3":
        return ([f"s3://{values['buckets'][0]}", "--endpoint", values["endpoint"],
                 "--set", f"aws_access_key_id={values['aws_access_key_id']}"],
                "AWS_SECRET_ACCESS_KEY", values["aws_secret_access_key"])
    tables = ["--tables", values["tables"][0]]
    if kind == "sqlite":
        return [values["path"], *tables], None, None
    user = quote(values.get("user") or values["username"])
    return ([f"{kind}://{user}@{values['host']}:{values['port']}/{values['database']}", *tables],
            "MYSQL_PWD" if kind == "mysql" else "PGPASSWORD", values["password"])


def test_the_command_sets_up_each_source(world):
    server, make_notes = world
    name = f"notes{next(NUMBERS)}"
    notes = make_notes(name)
    notes.add({1: "one", 2: "two"})
    source, variable, secret = command_for(notes.service_type, notes.values)

    def sync(*args, env={}, typed=""):
        # With no terminal, the prompt reads standard input.
        return subprocess.run([trawl_binary(), "sync", name, *args, "--url", server.url], env=env,
                              input=typed, text=True, capture_output=True, timeout=120,
                              start_new_session=True)

    first = sync(*source, env={variable: secret} if secret else {})
    assert (first.returncode, first.stdout[:7]) == (0, "2 added"), first.stderr
    if secret:
        wrong = sync("--ask-password", "--dry-run", typed="hunter2\n")
        assert wrong.returncode == 1 and "hunter2" not in wrong.stderr
        assert sync("--ask-password", "--dry-run", typed=f"{secret}\n").returncode == 0
    assert "2 skipped" in sync().stdout
