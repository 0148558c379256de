"""What `make install` and `make deb` give a user, made from the binary under test."""

import re
import shutil
import subprocess
from functools import cache

import pytest

from harness import ROOT, Server, trawl_binary

pytestmark = pytest.mark.plain


def run(*command, **options):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


def make(*arguments):
    return run("make", "--no-print-directory", "-C", ROOT, f"BINARY={trawl_binary()}", *arguments)


@cache
def commands():
    """The options of each command, as its --help lists them."""
    return {name: set(re.findall(r"^  (-\S+)", run(trawl_binary(), name, "--help"), re.M))
            for name in re.findall(r"^  ([\w-]+)", run(trawl_binary(), "--help"), re.M)}


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    root = tmp_path_factory.mktemp("staged root")
    make("install", f"DESTDIR={root}", "PREFIX=/opt/trawl")
    return root / "opt/trawl"


def search_the_sample(prefix, monkeypatch, *flags):
    binary = prefix / "bin/trawl"
    monkeypatch.chdir(prefix)
    monkeypatch.setenv("TRAWL_BINARY", str(binary))
    with Server(*flags) as server:
        run(binary, "load", "books", "share/trawl/books.ndjson", "--url", server.url)
        assert "Moby" in run(binary, "search", "books", "author:melville", "--url", server.url)


def test_the_installed_program_searches_the_sample(prefix, monkeypatch):
    search_the_sample(prefix, monkeypatch)


def test_uninstall_leaves_no_file(prefix, tmp_path):
    shutil.copytree(prefix, tmp_path / "copy")
    make("uninstall", f"PREFIX={tmp_path}/copy")
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == []


@pytest.mark.skipif(not shutil.which("dpkg-shlibdeps"), reason="needs dpkg-dev")
def test_the_package_searches_the_sample(tmp_path, monkeypatch):
    package = make("deb", f"BUILD={tmp_path}").strip()
    root = tmp_path / "root"
    run("dpkg-deb", "--raw-extract", package, root)
    depends = run("dpkg-deb", "--field", package, "Depends")
    assert all(name in depends for name in ["libc6 (>=", "libicu", "libjemalloc2", "tzdata"])
    [settings] = (root / "DEBIAN/conffiles").read_text().split()
    unit = (root / "lib/systemd/system/trawl.service").read_text()
    assert f"\nExecStart=/usr/bin/trawl serve --config {settings}\n" in unit
    run("md5sum", "--check", "DEBIAN/md5sums", cwd=root)
    search_the_sample(root / "usr", monkeypatch, "--config", f"{root}{settings}")


def test_the_man_page_has_every_option(prefix):
    page = (prefix / "share/man/man1/trawl.1").read_text().replace("\\&", "").replace("\\-", "-")
    sections = {section.split()[1]: {"--help", *re.findall(r"^\\fB(-[\w-]+)", section, re.M)}
                for section in page.split(".SS ")[1:]}
    assert sections == commands() and "--id-field" in sections["load"]
    assert run(trawl_binary(), "help", "load") == run(trawl_binary(), "load", "--help")


def complete_in_bash(prefix, line):
    script = ('source share/bash-completion/completions/trawl; COMP_WORDS=("$@"); '
              'COMP_CWORD=$(($# - 1)); _trawl trawl "${@: -1}" "${@: -2:1}"; echo ${COMPREPLY[@]}')
    return set(run("bash", "-c", script, "bash", *line.split(" "), cwd=prefix).split())


def complete_in_fish(prefix, line):
    script = "source share/fish/vendor_completions.d/trawl.fish; complete -C $argv[1]"
    output = run("fish", "--no-config", "-c", script, line, cwd=prefix)
    return {row.split("\t")[0].rstrip("/") for row in output.splitlines()}


@pytest.mark.parametrize("complete", [complete_in_bash, pytest.param(
    complete_in_fish, marks=pytest.mark.skipif(not shutil.which("fish"), reason="needs fish"))])
def test_completion(prefix, complete):
    assert complete(prefix, "trawl ") == set(commands())
    assert complete(prefix, "trawl serve -") == commands()["serve"]
    assert complete(prefix, "trawl load --format ") == {"json", "csv"}
    assert complete(prefix, "trawl serve --data sh") == {"share"}
    assert complete(prefix, "trawl load books share/trawl/") == {"share/trawl/books.ndjson"}
    assert complete(prefix, "trawl search --size ") == set()
