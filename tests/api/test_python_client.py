"""Elastic's own Python client, which Debian does not package at version 9, must work unchanged."""

import shutil
import subprocess
from pathlib import Path

import pytest

from harness import ROOT

CLIENT = "elasticsearch=9.3.0"


@pytest.fixture(scope="session")
def client_python():
    prefix = ROOT / ".cache" / CLIENT.replace("=", "-")
    installed = prefix / "installed"
    if not installed.exists():
        if not shutil.which("micromamba"):
            pytest.skip("installing the official client from conda-forge needs micromamba")
        shutil.rmtree(prefix, ignore_errors=True)
        subprocess.run(["micromamba", "create", "--yes", "--quiet", "--prefix", prefix,
                        "--override-channels", "-c", "conda-forge", "python=3.12", CLIENT],
                       check=True)
        installed.touch()
    return prefix / "bin/python"


def test_the_official_client_indexes_and_searches_real_text(client_python, server):
    program = Path(__file__).parent / "clients/python_client.py"
    run = subprocess.run([client_python, "-I", program, server.url], capture_output=True, text=True,
                         timeout=300)
    assert run.returncode == 0, run.stderr
