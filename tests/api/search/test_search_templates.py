"""Mustache, and the searches that are made with it."""

import pytest

PARAMS = {"word": 'a"b\\', "list": ["x", 'y"'], "none": [], "zero": 0, "off": False, "a.b": 1,
          "people": [{"name": "Ann"}, {"name": "Bo"}], "deep": {"er": {"n": 2.5}}}


@pytest.mark.parametrize("template, value", [
    ('"{{word}}"', 'a"b\\'),
    ('"{{missing}}{{! nothing }}"', ""),
    ('"{{a.b}} {{deep.er.n}} {{people.1.name}} {{list.size}}"', "1 2.5 Bo 2"),
    ('"{{#people}}{{name}}{{zero}};{{/people}}{{#list}}{{.}}{{/list}}"', 'Ann0;Bo0;xy"'),
    ('"{{^none}}a{{/none}}{{^off}}b{{/off}}{{#zero}}c{{/zero}}{{#off}}d{{/off}}"', "abc"),
    ("{{#toJson}}people{{/toJson}}", PARAMS["people"]),
    ('"{{#toJson}}word{{/toJson}}"', 'a"b\\'),
    ("\"{{#join delimiter='||'}}list{{/join delimiter='||'}}\"", 'x||y"'),
    ('"{{#url}}é {{word}}{{/url}}"', "%C3%A9+a%22b%5C"),
    ('"{{=<% %>=}}{{a}}<%zero%><%={{ }}=%>{{{zero}}}"', "{{a}}00"),
])
def test_rendering(client, template, value):
    reply = client.post("/_render/template", {"source": f'{{"v": {template} }}', "params": PARAMS})
    assert reply == {"template_output": {"v": value}}


@pytest.mark.parametrize("source, reason", [
    ("{{#a}}", "Failed to close"), ("{{#a}}{{/b}}", "Mismatched"), ("{{a", "Improperly closed"),
    ("{{>other}}", "not supported"), ("{{#a}}" * 101, "[100] deep"),
    ("{{#list}}" * 40 + "x" * 4000 + "{{/list}}" * 40, "[33554432] bytes"),
], ids=range(6))
def test_refusals(client, source, reason):
    body = {"source": source, "params": PARAMS}
    assert reason in str(client.error(400, "POST", "/_render/template", body))


def test_a_stored_template_searches_alone_and_beside_a_broken_one(client):
    client.load("books", {"1": {"title": "sea"}, "2": {"title": "sky"}})
    client.put("/_scripts/by_title", {"script": {
        "lang": "mustache", "source": {"query": {"match": {"title": "{{word}}"}}}}})
    good = {"id": "by_title", "params": {"word": "sky"}}
    assert [h["_id"] for h in client.post("/books/_search/template", good)["hits"]["hits"]] == ["2"]
    lines = b'{}\n{"source":"{"}\n{}\n{"id":"by_title","params":{"word":"sea"}}\n'
    replies = client.post("/books/_msearch/template", lines)["responses"]
    assert [reply["status"] for reply in replies] == [400, 200]
    client.delete("/_scripts/by_title")
    client.error(404, "POST", "/books/_search/template", good)
