"""What is particular to the `dir` source, and `trawl sync`."""

import hashlib
import os
import pwd
import re
import signal
import struct
import subprocess
import tempfile
from pathlib import Path

import pytest

from harness import Server, until
from harness.connectors import Connector
from harness.server import trawl_binary

# Root reads everything, unless it gives up these capabilities.
AS_A_USER = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] * (os.getuid() == 0)
OWNER = sorted({"user:0", f"user:{os.getuid()}"})
GROUP = f"group:{os.getgid()}"
EVERYONE = ["group:everyone"]


@pytest.fixture(scope="module")
def allowed():
    """Unlike pytest's folders, it is open to all."""
    with tempfile.TemporaryDirectory(prefix="trawl-files-", dir="/tmp") as folder:
        os.chmod(folder, 0o755)
        (Path(folder) / "bin").mkdir()
        yield Path(folder)


@pytest.fixture(scope="module")
def server(allowed):
    with Server(settings={"connectors.allowed_paths": allowed}, data=allowed / "node" / "data",
                env={"PATH": f"{allowed}/bin:{os.environ['PATH']}"}, wrapper=AS_A_USER) as server:
        yield server


@pytest.fixture
def folder(allowed):
    """Its name also names the test's connector and index."""
    mask = os.umask(0o022)
    folder = allowed / f"docs{len(os.listdir(allowed))}"
    folder.mkdir()
    yield folder
    os.umask(mask)


@pytest.fixture
def connector(client, folder):
    return Connector(client, folder.name, "dir", {"directory": str(folder)})


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)


def synced(connector, **expected):
    """The documents by their name in the folder, after a sync with these counts."""
    job = connector.sync()
    assert job["status"] == "completed", job["error"]
    assert {name: job[f"{name}_document_count"] for name in expected} == expected
    return by_name(connector)


def by_name(connector):
    return {source["path"].split(f"/{connector.id}/")[1]: source
            for source in connector.documents().values()}


def pdf_of(text):
    stream = f"BT /F 12 Tf 20 100 Td ({text}) Tj ET"
    objects = ["<</Type/Catalog/Pages 2 0 R>>", "<</Type/Pages/Kids[3 0 R]/Count 1>>",
               "<</Type/Page/Parent 2 0 R/MediaBox[0 0 300 200]/Contents 4 0 R"
               "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>",
               f"<</Length {len(stream)}>>stream\n{stream}\nendstream"]
    body = "".join(f"{number} 0 obj\n{text}\nendobj\n" for number, text in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R>>\n%%EOF\n"


def test_fields_and_text(connector, folder):
    write(folder, {"a.txt": "plain", "sub/b.MD": "# Whales\r\nswim", "c.png": b"\x89PNG\0",
                   "d.html": "<title>T</title><script>x()</script><p>é", "README": "no dot",
                   "-e; $(x).pdf": pdf_of("Call me Ishmael")})
    os.utime(folder / "a.txt", (0, 1700000000.25))
    found = synced(connector, added=5, failed=0)
    assert {name: (source.get("title"), source.get("body")) for name, source in found.items()} == {
        "a.txt": (None, "plain"), "sub/b.MD": ("Whales", "# Whales\nswim"), "c.png": (None, None),
        "d.html": ("T", "é"), "-e; $(x).pdf": (None, "Call me Ishmael")}
    path, time = folder / "a.txt", "2023-11-14T22:13:20.250Z"
    status = path.stat()
    assert found["a.txt"] == {
        "id": hashlib.md5(bytes(path)).hexdigest(), "_timestamp": time, "path": str(path),
        "last_modified_time": time, "inode_protection_mode": 0o100644, "size": 5, "body": "plain",
        "inode_number": status.st_ino, "device_inode_reside": status.st_dev, "number_of_links": 1,
        "uid": status.st_uid, "gid": status.st_gid, "_allow_access_control": EVERYONE,
        "ctime": pytest.approx(status.st_ctime, abs=1e-5)}
    connector.configure(directory=f"{folder}//sub/..", pattern="*")
    assert "README" in synced(connector, added=1, skipped=4, deleted=1)


def test_text_that_looks_like_a_date_is_text(connector, folder):
    write(folder, {"diary.md": "# 2024-01-31"})
    synced(connector, added=1)
    write(folder, {"other.md": "# Whales"})
    synced(connector, added=1, failed=0)


def test_files_that_fail_are_named_and_retried(connector, folder):
    write(folder, {"latin.txt": b"caf\xe9", "broken.pdf": "no", "closed.txt": "x", "huge.log": "",
                   "huge.iso": ""})
    os.truncate(folder / "huge.log", 1 << 30)
    os.truncate(folder / "huge.iso", 1 << 30)
    (folder / "closed.txt").chmod(0)
    assert list(synced(connector, added=1, failed=4)) == ["huge.iso"]
    reasons = "\n".join(failure["reason"] for failure in connector.failures())
    for expected in ("latin.txt.*not UTF-8.*0xE9 at offset 3", "broken.pdf.*cannot read the PDF",
                     "closed.txt.*Permission denied", "huge.log.*at most 32 MB"):
        assert re.search(expected, reasons)
    write(folder, {"latin.txt": "café"})
    assert synced(connector, added=1, failed=3)["latin.txt"]["body"] == "café"


def test_odd_entries(connector, folder, allowed, server, tmp_path):
    write(tmp_path, {"secret.txt": "secret"})
    write(folder, {"a.txt": "a", os.fsdecode(b"caf\xe9.txt"): "b"})
    os.mkfifo(folder / "fifo.txt")
    in_data = next(path for path in server.data.rglob("*") if path.is_file())
    links = {"in.txt": "a.txt", "loop.txt": "loop.txt", "up.d": "..", "broken.txt": "absent",
             "pipe.txt": "fifo.txt", "out.d": tmp_path, "out.txt": tmp_path / "secret.txt",
             "node.txt": in_data}
    for name, target in links.items():
        (folder / name).symlink_to(target)
    found = synced(connector, failed=2)
    assert {name: source["body"] for name, source in found.items()} == {
        "a.txt": "a", "in.txt": "a", "caf\ufffd.txt": "b"}
    assert all("leads out" in failure["reason"] for failure in connector.failures())
    write(folder, {"a.txt": "b"})
    synced(connector, changed=2, skipped=1)

    connector.configure(directory=str(allowed / "node"), pattern="**")
    assert synced(connector, added=0, failed=0) == {}
    for values, reason in (({"directory": str(server.data)}, "data folder"),
                           ({"directory": str(folder / "out.d")}, "connectors.allowed_paths"),
                           ({"directory": str(folder / "a.txt")}, "not a folder"),
                           ({"directory": "docs"}, "absolute"),
                           ({"directory": str(folder), "pattern": "../*"}, "[..]")):
        connector.configure(**values)
        assert reason in connector.sync()["error"]


def test_a_folder_that_cannot_be_listed_stops_deletes(connector, folder):
    write(folder, {"a.txt": "a", "b.txt": "b", "closed/c.txt": "c"})
    synced(connector, added=3)
    (folder / "a.txt").unlink()
    (folder / "closed").chmod(0)
    job = connector.sync()
    (folder / "closed").chmod(0o755)
    assert job["deleted_document_count"] == 0
    assert "closed" in f"{job['error']}{connector.failures()}"
    assert sorted(synced(connector, deleted=1)) == ["b.txt", "closed/c.txt"]


def test_wide_and_deep_trees(connector, folder):
    write(folder, {"0.x": "", **{f"sub{i}/f.x": "" for i in range(300)}})
    for i in range(1, 2500):
        os.link(folder / "0.x", folder / f"{i}.x")
    deep = folder
    for depth in range(1, 502):
        (deep := deep / "d").mkdir()
        if depth >= 500:
            write(deep, {"f.x": ""})
    job = connector.sync()
    assert job["added_document_count"] == 2801
    assert "500 folders deep" in f"{job['error']}{connector.failures()}"
    assert connector.sync()["skipped_document_count"] == 2801


def set_acl(path, *entries):
    """Each entry is a tag, rights and an id, in the kernel's order."""
    os.setxattr(path, "system.posix_acl_access",
                b"\2\0\0\0" + b"".join(struct.pack("<HHI", *entry) for entry in entries))


def test_readers_follow_every_folder_on_the_way(connector, folder):
    write(folder, {"in/open.txt": "", "in/own.txt": "", "in/team/a.txt": "", "in/acl.txt": "",
                   "in/shut/a.txt": "", "hidden/a.txt": "", "in/not-team.txt": ""})
    top = folder / "in"
    for name, mode in {"own.txt": 0o600, "team": 0o750, "not-team.txt": 0o604,
                       "../hidden": 0o700}.items():
        (top / name).chmod(mode)
    (top / "link.txt").symlink_to("../hidden/a.txt")
    set_acl(top / "acl.txt", (1, 6, 0), (2, 4, 4321), (4, 0, 0), (16, 4, 0), (32, 0, 0))
    set_acl(top / "shut", (1, 7, 0), (4, 0, 0), (8, 5, 8765), (16, 5, 0), (32, 0, 0))
    connector.configure(directory=str(top))

    def readers(**counts):
        return {name[3:]: sorted(source["_allow_access_control"])
                for name, source in synced(connector, **counts).items()}

    outsiders = {f"user:{user.pw_uid}" for user in pwd.getpwall()
                 if os.getgid() not in os.getgrouplist(user.pw_name, user.pw_gid)}
    assert readers(added=7) == {
        "open.txt": EVERYONE, "own.txt": OWNER, "link.txt": OWNER, "team/a.txt": [GROUP, *OWNER],
        "acl.txt": sorted([*OWNER, "user:4321"]), "shut/a.txt": ["group:8765", *OWNER],
        "not-team.txt": sorted({*OWNER, *outsiders})}
    folder.chmod(0o700)
    assert all(names == OWNER for names in readers().values())

    assert connector.sync(job_type="access_control")["status"] == "completed"
    identities = connector.documents(f".search-acl-filter-{connector.index}")
    assert set(identities) == {user.pw_name for user in pwd.getpwall()}
    root = identities["root"]
    assert root["identity"] == {"username": "root", "uid": 0}
    assert {"user:0", "group:0", *EVERYONE} <= set(
        root["query"]["template"]["params"]["access_control"])


def summary(result, status=0):
    assert result.returncode == status, result.stderr
    return result.stdout.split(" in ")[0]


def test_sync_command(trawl, client, folder):
    name, path = folder.name, f"/_connector/{folder.name}"
    write(folder, {f"{i}.txt": "x" for i in range(12)} | {"a.md": "y"})
    assert summary(trawl("sync", name, folder, "--dry-run")) == (
        "Dry run: 13 added, 0 changed, 0 skipped, 0 deleted, 0 failed")
    assert client.request("GET", f"{path}?include_deleted=true").status == 404
    assert client.request("GET", f"/{name}").status == 404
    assert summary(trawl("sync", name, folder)).startswith("13 added")
    assert "13 skipped" in summary(trawl("sync", name))
    assert "13 changed" in summary(trawl("sync", name, "--force"))

    def records():
        return client.get(path), client.get("/_connector/_sync_job", connector_id=name)

    before = records()
    assert summary(trawl("sync", name, "--pattern", "*.md", "--dry-run")) == (
        "Dry run: 0 added, 0 changed, 1 skipped, 12 deleted, 0 failed")
    assert records() == before
    assumed = {"id": name, "assume": {"_configuration": {"values": {"pattern": "*"}}}}
    assert client.request("POST", "/_connector/_sync_job", assumed).status == 400
    refused = trawl("sync", name, "--pattern", "*.md")
    assert "0 deleted" in summary(refused, 1) and "--confirm-deletes" in refused.stderr
    assert "12 deleted" in summary(trawl("sync", name, "--confirm-deletes"))

    client.put("/_ingest/pipeline/shout", {"processors": [{"set": {"field": "s", "value": 1}}]})
    assert "1 changed" in summary(trawl("sync", name, "--pipeline", "shout", "--change-fields",
                                        "size,path"))
    assert client.get(path)["change_detection"] == {"mode": "fields", "fields": ["size", "path"]}
    assert client.search(name, {"query": {"term": {"s": 1}}})["hits"]["total"]["value"] == 1
    write(folder, {"bad\x1b.md": b"\xff"})
    failed = trawl("sync", name, "--pipeline", "", "--change-fields", "")
    assert summary(failed, 1) == "0 added, 1 changed, 0 skipped, 0 deleted, 1 failed"
    assert re.search(r"bad\\x1b\.md.*not UTF-8", failed.stderr, re.IGNORECASE)


def test_sync_command_mistakes(trawl, client, folder, connector, tmp_path):
    (tmp_path / "near").mkdir()
    for args, status, said in (
            (["outside", "near"], 1, f"-E connectors.allowed_paths={tmp_path}/near"),
            (["new"], 2, "give a SOURCE"),
            ([folder], 2, "INDEX comes first"),
            (["new", "absent"], 1, "cannot find [absent]"),
            (["new", folder, "--tables", "a"], 2, "has no [tables]"),
            (["new", folder, "--type", "deep"], 2, "--type"),
            (["new", "ftp://me:hunter2@127.0.0.1/x"], 2, "cannot sync from [ftp://]"),
            (["new", "mysql://me:hunter2%@127.0.0.1/x"], 2, "not a valid URL"),
            (["new", "postgresql://me:hunter2@127.0.0.1"], 2, "/DATABASE"),
            (["new", "s3://bucket/prefix"], 2, "s3://BUCKET"),
            (["NEW", folder], 1, "lowercase"),
            (["new", folder, "--connector", connector.id], 1, "name another with --connector")):
        result = trawl("sync", *args)
        assert (result.returncode, said in result.stderr) == (status, True), result.stderr
        assert "hunter2" not in result.stderr
    assert client.request("GET", "/_connector/new").status == 404


def test_an_interrupt_cancels_the_job_and_its_child(connector, folder, allowed, command_setting):
    write(folder, {"slow.pdf": "x"})
    stalling, pid_file = allowed / "bin" / "pdftotext", folder / "pid"
    stalling.write_text(f"#!/bin/sh\necho $$ > {pid_file}\nexec /bin/sleep 600\n")
    stalling.chmod(0o755)
    try:
        with subprocess.Popen([trawl_binary(), "sync", connector.id], stdout=subprocess.DEVNULL,
                              stderr=subprocess.PIPE, text=True, **command_setting) as command:
            until(lambda: pid_file.exists() and pid_file.read_text())
            command.send_signal(signal.SIGINT)
            assert "the job was cancelled" in command.communicate(timeout=60)[1]
    finally:
        stalling.unlink()
    assert command.returncode == 1
    assert connector.jobs()[0]["status"] == "canceled"
    assert not Path("/proc", pid_file.read_text().strip()).exists()


def test_whitespace_is_reduced_if_the_pipeline_asks(connector, folder):
    write(folder, {"a.md": "# Tides\n\n  high \t and\r\nlow\n"})
    assert synced(connector, added=1)["a.md"]["body"] == "# Tides\n\n  high \t and\nlow\n"
    connector.update("pipeline", pipeline={
        "name": "search-default-ingestion", "extract_binary_content": True,
        "reduce_whitespace": True, "run_ml_inference": True})
    document = synced(connector, changed=1)["a.md"]
    assert (document["title"], document["body"]) == ("Tides", "# Tides high and low")
