"""`trawl serve` and `trawl search`, and what all commands share."""

import json
import signal

import pytest

from harness.server import ROOT


@pytest.fixture
def books(server, trawl):
    assert trawl("load", "books", ROOT / "examples/books.ndjson").returncode == 0


def test_help_and_version(trawl):
    assert all(name in trawl("--help").stdout for name in ["serve", "load", "search"])
    assert "--id-field FIELD" in trawl("load", "--help").stdout
    assert trawl("--version").stdout.startswith("trawl 0.")


@pytest.mark.parametrize("arguments, status, message", [
    (["sail"], 2, "unknown command [sail]"),
    (["serve", "--colour"], 2, "unknown option --colour"),
    (["serve", "--port"], 2, "--port needs a value"),
    (["serve", "--etcd", "127.0.0.1:1"], 1, "an etcd endpoint must be like http://"),
    (["serve", "-E", "node.name"], 2, "SETTING=VALUE"),
    (["serve", "-E", "no.such=1"], 1, "unknown setting [no.such]"),
    (["serve", "--port", "99999"], 1, "http.port"),
    (["search"], 2, "INDEX"),
    (["search", "i", "--size", "many"], 2, "--size"),
    (["search", "absent", "sea"], 1, "no such index [absent]"),
    (["search", "i", "--url", "ftp://127.0.0.1"], 1, "URL is not valid"),
])
def test_mistakes_are_named(trawl, arguments, status, message):
    result = trawl(*arguments)
    assert (result.returncode, result.stdout) == (status, "")
    assert message in result.stderr


def test_a_taken_port_or_folder_is_refused(server, trawl):
    assert "already in use" in trawl("serve", "--port", server.port).stderr
    assert "another process" in trawl("serve", "--port", 0, "--data", server.data).stderr


def test_flags_override_the_config_file(start_server, tmp_path):
    config = tmp_path / "trawl.yml"
    config.write_text("# A comment\ncluster:\n  name: fleet\nnode.name: from-file\n")
    server = start_server("--config", str(config), "--node-name", "from-flag")
    info = server.client.get("/")
    assert (info["cluster_name"], info["name"]) == ("fleet", "from-flag")
    server.process.send_signal(signal.SIGINT)
    assert server.wait() == 0


@pytest.mark.parametrize("text, message", [
    ("node.name: a\nnode:\n  name: b\n", "trawl.yml:3: this setting is given twice: node.name"),
    ("node.name: a\n\tcluster.name: b\n", "trawl.yml:2: "),
    ("node.name:\n", "trawl.yml:1: this setting has no value"),
    ("node.name=a\n", "trawl.yml:1: expected settings"),
    ("a: &loop\n  b: *loop\n", "nested too deeply"),
])
def test_config_errors_give_the_line(trawl, tmp_path, text, message):
    (tmp_path / "trawl.yml").write_text(text)
    result = trawl("serve", "--port", 0, "--config", "trawl.yml")
    assert result.returncode == 1 and message in result.stderr


def test_search_prints_json_when_piped(books, trawl):
    hits = json.loads(trawl("search", "books", "sea").stdout)["hits"]["hits"]
    assert {"Moby-Dick", "The Sea-Wolf", "Lord Jim"} <= {hit["_source"]["title"] for hit in hits}


def test_search_prints_a_table_on_a_terminal(books, trawl_on_terminal):
    shown = trawl_on_terminal("search", "books", "author:austen", "--sort", "year:desc",
                              "--size", 2, "--fields", "year,title,genres")
    assert shown.splitlines()[:4] == [
        "year  title       genres",
        "────  ──────────  ───────────────",
        "1817  Persuasion  romance",
        "1815  Emma        romance, comedy",
    ]
    assert shown.splitlines()[4].startswith("2 of 3 hits")


@pytest.mark.parametrize("width", [40, 80, 120])
def test_the_table_fits_the_terminal(books, trawl_on_terminal, width):
    lines = trawl_on_terminal("search", "books", "--size", 40, width=width).splitlines()
    assert max(map(len, lines)) == width


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_documents_cannot_control_the_terminal(client, trawl_on_terminal, flags):
    client.load("i", [{"k\x1b[2J": "red\x1b[31m\x9b0m\nline", "n": {"wide": "海海"}}])
    shown = trawl_on_terminal("search", "i", *flags)
    assert "red" in shown and "\x1b" not in shown and "\x9b" not in shown
