"""Checks that each folder under src/ includes only itself and folders on earlier rows."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

LAYERS = [
    "base",
    "json codec",
    "analysis script http",
    "segment",
    "mapping",
    "shard",
    "query ingest",
    "collect",
    "fetch",
    "agg suggest",
    "search",
    "cluster",
    "security",
    "node",
    "connector",
    "rest",
    "cli",
]
ROWS = {folder: row for row, folders in enumerate(LAYERS) for folder in folders.split()}
INCLUDE = re.compile(r'\s*#\s*include\s*(["<])([^">]+)')


def violations(root: Path) -> Iterator[str]:
    for file in sorted(path for path in root.rglob("*") if path.suffix in (".c", ".h", ".cpp")):
        own = file.relative_to(root).parts[0]
        if own not in ROWS:
            yield f"{file}: {own} is not a layer"
            continue
        for number, line in enumerate(file.read_text().splitlines(), 1):
            if not (include := INCLUDE.match(line)):
                continue
            quote, target = include.groups()
            if quote == "<" and not (root / target).exists():
                continue
            other = target.split("/")[0]
            if other not in ROWS or ".." in target:
                yield f"{file}:{number}: write {target} as a path from {root.name}/"
            elif other != own and ROWS[other] >= ROWS[own]:
                yield f"{file}:{number}: {own} may not include {target}"


if __name__ == "__main__":
    sys.exit("\n".join(violations(Path(sys.argv[1]))) or None)
