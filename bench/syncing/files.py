"""Whole files of the Linux kernel's documentation, in a folder and in a bucket.

Debian's linux-doc has some thousands in plain text. They are unpacked, and copied to numbered
folders until there are enough.
"""

import gzip
import os
import shutil
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import count, islice
from pathlib import Path
from random import Random

from bench.report import amount
from bench.syncing.timing import Row, compare_resync, first_sync, require, timed_sync
from bench.workloads.text import kernel_documentation
from harness import Server
from harness.cache import cache_folder
from harness.connectors import Connector
from harness.s3 import S3Client, Seaweed

FILES, OBJECTS, SPEED_UP = 100_000, 5000, 20
SAMPLE, UPLOADERS = 200, 4


@cache
def originals() -> list[tuple[str, bytes]]:
    """Shuffled, so that a small scale has the same mix."""
    root = kernel_documentation()
    found = [(str(file.relative_to(root).with_suffix("")), gzip.decompress(file.read_bytes()))
             for file in sorted([*root.rglob("*.rst.gz"), *root.rglob("*.txt.gz")])]
    Random(1).shuffle(found)
    return found


def corpus(size: int) -> dict[str, bytes]:
    copies = ((f"{copy}/{name}", content) for copy in count() for name, content in originals())
    return dict(islice(copies, size))


def describe(files: Mapping[str, bytes]) -> Row:
    distinct = min(len(files), len(originals()))
    return (f"{len(files):,} files, of {distinct:,} originals",
            amount(sum(map(len, files.values())), "B"), True)


def check_bodies(connector: Connector, files: Mapping[str, bytes],
                 name_of: Callable[[Mapping[str, str]], str]) -> None:
    body = {"size": SAMPLE, "query": {"function_score": {"random_score": {}}}}
    hits = connector.client.search(connector.index, body)["hits"]["hits"]
    require(len(hits) == min(SAMPLE, len(files)), "the size of the sample")
    for source in (hit["_source"] for hit in hits):
        name = name_of(source)
        require(source.get("body", "").split() == files[name].decode("utf-8-sig").split(),
                f"the body of {name}")


def unpacked(files: Mapping[str, bytes]) -> Path:
    folder = cache_folder() / f"files-{len(files)}-{sum(map(len, files.values()))}"
    if not folder.exists():
        partial = folder.with_suffix(".partial")
        shutil.rmtree(partial, ignore_errors=True)
        for name, content in files.items():
            (partial / name).parent.mkdir(parents=True, exist_ok=True)
            (partial / name).write_bytes(content)
        partial.rename(folder)
        os.sync()  # Their write-back must not slow the first sync.
    for name in files:  # Nor may a cold cache.
        (folder / name).read_bytes()
    return folder


def measure_folder(scale: float) -> Iterator[Row]:
    files = corpus(round(FILES * scale))
    folder = unpacked(files)
    yield describe(files)
    with Server(settings={"connectors.allowed_paths": folder}) as server:
        connector = Connector(server.client, "files", "dir", {"directory": str(folder)})
        yield from compare_resync(connector, len(files), first_sync(connector, len(files)),
                                  SPEED_UP)
        check_bodies(connector, files, lambda source: os.path.relpath(source["path"], folder))


def upload(store: Seaweed, bucket: str, files: Mapping[str, bytes]) -> None:
    def send(share: int) -> None:
        client = S3Client(store.port)
        for name in islice(files, share, None, UPLOADERS):
            client.put(bucket, name, files[name])
        client.close()

    store.await_uploads()
    store.client.create_bucket(bucket)
    with ThreadPoolExecutor(UPLOADERS) as pool:
        list(pool.map(send, range(UPLOADERS)))


def measure_bucket(scale: float) -> Iterator[Row]:
    files = corpus(round(OBJECTS * scale))
    yield describe(files)
    with Seaweed() as store, Server() as server:
        upload(store, "documents", files)
        connector = Connector(server.client, "objects", "s3", store.values("documents"))
        yield from compare_resync(connector, len(files), first_sync(connector, len(files)),
                                  SPEED_UP)
        check_bodies(connector, files, lambda source: source["filename"])
        connector.configure(use_document_level_security=True)
        timed_sync(connector, failed=0)
        seconds = timed_sync(connector, skipped=len(files))
        yield "unchanged re-sync that reads each ACL", amount(seconds, "s"), True
