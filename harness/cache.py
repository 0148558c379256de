"""The folder that keeps installed programs and generated data between runs."""

import os
from pathlib import Path


def cache_folder() -> Path:
    # Not in the clone, which OpenSearch's user may be unable to enter; not in /tmp, which may be
    # memory, where a sync costs nothing.
    folder = Path(os.environ.get("TRAWL_BENCH_CACHE") or f"/var/tmp/trawl-bench-{os.getuid()}")
    folder.mkdir(mode=0o755, parents=True, exist_ok=True)
    if folder.lstat().st_uid != os.getuid():
        raise SystemExit(f"{folder} belongs to another user; set TRAWL_BENCH_CACHE")
    return folder.resolve()
