"""Programs from conda-forge, installed on first use."""

import fcntl
import shutil
import subprocess
from pathlib import Path


class NoMicromamba(Exception):
    pass


def install(prefix: Path, package: str, program: str) -> Path:
    """The path of `program` in the environment `prefix`, which is made if it lacks it."""
    path = prefix / "bin" / program
    if path.exists():
        return path
    if not shutil.which("micromamba"):
        raise NoMicromamba(f"installing {package} from conda-forge needs micromamba on the PATH")
    prefix.parent.mkdir(parents=True, exist_ok=True)
    with open(f"{prefix}.lock", "w") as lock:  # Test workers may ask at the same time.
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not path.exists():
            print(f"Installing {package} from conda-forge into {prefix}", flush=True)
            subprocess.run(["micromamba", "create", "--yes", "--quiet", "--prefix", str(prefix),
                            "--override-channels", "-c", "conda-forge", package], check=True)
    return path
