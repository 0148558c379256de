"""Outside programs from npm and Debian, installed on first use. conda.py has conda-forge's."""

import fcntl
import hashlib
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path

from harness.cache import cache_folder


class NoInstaller(Exception):
    pass


def install_once(folder: Path, what: str, installer: str, install: Callable[[], object]) -> Path:
    """Has `install` fill `folder`, unless an earlier call has run to its end."""
    done = folder / ".installed"
    if done.exists():
        return folder
    if not shutil.which(installer):
        raise NoInstaller(f"installing {what} needs {installer} on the PATH")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with open(f"{folder}.lock", "w") as lock:  # Test workers may ask at the same time.
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not done.exists():
            print(f"Installing {what} into {folder}", flush=True)
            install()
            done.touch()
    return folder


def node_modules(project: Path) -> Path:
    """The packages that the lock file in `project` lists. None of their scripts is run."""
    digest = hashlib.sha256((project / "package-lock.json").read_bytes()).hexdigest()
    folder = cache_folder() / f"npm-{digest[:12]}"

    def install() -> None:
        folder.mkdir(exist_ok=True)
        for name in ("package.json", "package-lock.json"):
            shutil.copy(project / name, folder)
        subprocess.run(["npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund",
                        "--no-update-notifier", "--loglevel=error"], cwd=folder, check=True)

    return install_once(folder, f"the packages of {project}", "npm", install) / "node_modules"


def unpack_debian(*packages: str) -> Path:
    """A root folder with the packages' files. As they are only unpacked, no service starts."""
    folder = cache_folder() / f"debian-{packages[0]}"

    def install() -> None:
        folder.mkdir(exist_ok=True)
        subprocess.run(["apt-get", "download", "-qq", *packages], cwd=folder, check=True)
        for archive in folder.glob("*.deb"):
            subprocess.run(["dpkg-deb", "--extract", archive, folder], check=True)
            archive.unlink()

    return install_once(folder, ", ".join(packages), "apt-get", install)
