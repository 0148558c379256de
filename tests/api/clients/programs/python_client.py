"""Uses a server through Elastic's Python client. Arguments: URL [CA_FILE API_KEY]."""

import re
import sys
import warnings
from collections import Counter
from datetime import datetime
from pathlib import Path

import elasticsearch
from elasticsearch import helpers
from elasticsearch.dsl import Date, Document, Integer, Keyword, Search, Text

LICENCES = Path("/usr/share/common-licenses")  # Real English that every Debian system has.


class Note(Document):
    title = Text(fields={"raw": Keyword()})
    stars = Integer()
    written = Date()

    class Index:
        name = "notes"


def read_paragraphs():
    return {f"{path.name}/{number}": {"licence": path.name, "text": " ".join(text.split())}
            for path in sorted(LICENCES.iterdir()) if not path.is_symlink()
            for number, text in enumerate(path.read_text().split("\n\n")) if text.strip()}


def holding(paragraphs, pattern):
    return {id for id, source in paragraphs.items() if re.search(pattern, source["text"], re.I)}


def check_helpers(client, paragraphs):
    client.indices.create(index="licences", mappings={
        "properties": {"licence": {"type": "keyword"}, "text": {"type": "text"}}})
    actions = ({"_index": "licences", "_id": id, **source} for id, source in paragraphs.items())
    assert helpers.bulk(client, actions, chunk_size=200) == (len(paragraphs), [])
    client.indices.refresh(index="licences")
    assert client.count(index="licences")["count"] == len(paragraphs)
    scanned = [(hit["_id"], hit["_source"])
               for hit in helpers.scan(client, index="licences", size=100)]
    assert len(scanned) == len(paragraphs) and dict(scanned) == paragraphs


def check_searches(client, paragraphs):
    reply = client.search(index="licences", size=1000,
                          query={"match_phrase": {"text": "free software foundation"}})
    expected = holding(paragraphs, r"\bfree\W+software\W+foundation\b(?!')")
    assert expected and {hit["_id"] for hit in reply["hits"]["hits"]} == expected

    search = Search(using=client, index="licences").query("match", text="warranty")
    search = search.exclude("term", licence="GPL-2")[:5]
    search.aggs.bucket("by_licence", "terms", field="licence", size=50)
    response = search.execute()
    expected = {id for id in holding(paragraphs, r"\bwarranty\b") if not id.startswith("GPL-2/")}
    assert response.hits.total.value == len(expected) > 5
    assert len(response.hits) == 5 and all(hit.meta.id in expected for hit in response)
    counts = {bucket.key: bucket.doc_count for bucket in response.aggregations.by_licence.buckets}
    assert counts == Counter(paragraphs[id]["licence"] for id in expected)


def check_point_in_time(client, paragraphs):
    search = Search(using=client, index="licences").sort("licence").extra(size=70)
    ids = [hit.meta.id for hit in search.iterate()]  # Pages end amid equal sort values.
    assert sorted(ids) == sorted(paragraphs)


def check_failed_items(client, paragraphs):
    present = next(iter(paragraphs))
    actions = [{"_op_type": "delete", "_id": "absent"}, {"_op_type": "create", "_id": present},
               {"_op_type": "update", "_id": present, "doc": {"licence": "changed"}}]
    results = helpers.streaming_bulk(client, actions, index="licences", raise_on_error=False)
    assert [(ok, item["status"]) for ok, result in results for item in result.values()] == [
        (False, 404), (False, 409), (True, 200)]
    assert client.get(index="licences", id=present)["_source"]["licence"] == "changed"


def check_documents(client):
    written = datetime(2024, 5, 6, 7, 8, 9, 123456)
    Note.init(using=client)
    Note.init(using=client)
    Note(meta={"id": "a/b c+d"}, title="Tide tables", stars=3, written=written).save(using=client)
    Note.get("a/b c+d", using=client).update(using=client, stars=4, refresh=True)
    found, = Note.search(using=client).filter("term", title__raw="Tide tables").execute()
    assert (found.meta.id, found.stars, found.written) == ("a/b c+d", 4, written)
    found.delete(using=client)
    assert not client.exists(index="notes", id="a/b c+d")
    try:
        client.search(index="absent")
    except elasticsearch.NotFoundError as error:
        assert error.error == "index_not_found_exception"
    else:
        raise AssertionError("searching an absent index did not fail")


def check_refusal(stranger):
    try:
        stranger.info()
    except elasticsearch.AuthenticationException as error:
        assert error.error == "security_exception"
    else:
        raise AssertionError("a wrong key was let in")


def main(url, ca_certs=None, api_key=None):
    warnings.simplefilter("error", elasticsearch.ElasticsearchWarning)
    assert elasticsearch.__version__[0] == 9
    login = {"ca_certs": ca_certs, "api_key": api_key} if api_key else {}
    client = elasticsearch.Elasticsearch(url, http_compress=True, request_timeout=60, **login)
    assert client.ping()
    assert client.info()["version"]["number"].startswith("9.")
    assert client.license.get()["license"]["status"] == "active"
    if api_key:
        check_refusal(client.options(api_key=("no such", "key")))
    paragraphs = read_paragraphs()
    check_helpers(client, paragraphs)
    check_searches(client, paragraphs)
    check_point_in_time(client, paragraphs)
    check_failed_items(client, paragraphs)
    check_documents(client)


if __name__ == "__main__":
    main(*sys.argv[1:])
