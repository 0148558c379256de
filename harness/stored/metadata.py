"""What a stored folder holds beside its documents. As with those: add to it, never edit."""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

from harness.secure import PASSWORD, SecureServer

CENTURY = "36500d"
SECRET = "a sealed value"
BOOKS = [(1, "The sea"), (2, "The shore"), (3, "The sky")]
# A connector needs an absolute path, and this one is the same on every machine.
DATABASE = "/proc/self/cwd/source/shop.db"

# The body of a PUT to each path, in this order.
DEFINITIONS: dict[str, Any] = {
    "/_cluster/settings": {"persistent": {"search.max_buckets": 12345}},
    "/rows/_alias/first-tag": {"filter": {"term": {"tag": "t1"}}},
    "/_scripts/tripled": {"script": {"lang": "painless", "source": "doc['rank'].value * 3"}},
    "/_scripts/by-tag": {"script": {"lang": "mustache",
                                    "source": '{"query": {"term": {"tag": "{{tag}}"}}}'}},
    "/_ingest/pipeline/shout": {"processors": [{"uppercase": {"field": "message"}}]},
    "/_ilm/policy/keep": {"policy": {"phases": {
        "delete": {"min_age": CENTURY, "actions": {"delete": {}}}}}},
    "/_template/old": {"index_patterns": ["old-*"], "settings": {"number_of_shards": 2}},
    "/_component_template/shouting": {"template": {"settings": {"default_pipeline": "shout"}}},
    "/_index_template/events": {"index_patterns": ["events*"], "composed_of": ["shouting"],
                                "data_stream": {},
                                "template": {"lifecycle": {"data_retention": CENTURY}}},
    "/_security/role/tagged": {"indices": [{
        "names": ["rows"], "privileges": ["read"], "query": {"term": {"tag": "t2"}},
        "field_security": {"grant": ["tag"]}}]},
    "/_security/user/reader": {"password": PASSWORD, "roles": ["tagged"]},
    "/_connector/_secret/kept": {"value": SECRET},
    "/_snapshot/saved": {"type": "fs", "settings": {"location": "repository"}},
    "/_slm/policy/yearly": {"name": "yearly", "repository": "saved", "schedule": "0 0 0 1 1 ?"},
}


def stored_server(folder: Path) -> SecureServer:
    """For `folder`/node and `folder`/repository. It also makes the connector's database."""
    (folder / "source").mkdir()
    with closing(sqlite3.connect(folder / "source/shop.db")) as database, database:
        database.execute("CREATE TABLE books (id INTEGER PRIMARY KEY, title TEXT)")
        database.executemany("INSERT INTO books VALUES (?, ?)", BOOKS)
    return SecureServer(data=folder / "node", wrapper=["env", "-C", str(folder)], settings={
        "node.name": "stored", "path.repo": folder, "connectors.allowed_paths": folder / "source"})
