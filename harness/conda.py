"""Programs from conda-forge, installed on first use."""

import subprocess
from pathlib import Path

from harness.programs import install_once


def environment(prefix: Path, *packages: str) -> Path:
    command = ["micromamba", "create", "--yes", "--quiet", "--prefix", str(prefix),
               "--override-channels", "-c", "conda-forge", *packages]
    return install_once(prefix, f"{', '.join(packages)} from conda-forge", "micromamba",
                        lambda: subprocess.run(command, check=True))


def install(prefix: Path, package: str, program: str) -> Path:
    """The path of `program` in the environment `prefix`, which is made if it lacks it."""
    path = prefix / "bin" / program
    if not path.exists():
        environment(prefix, package)
    return path
