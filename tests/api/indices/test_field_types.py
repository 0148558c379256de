"""Field types beyond text, numbers and dates, and the parameters that shape a document's fields."""

import math
from random import Random

import pytest

INDEX = "things"


def fill(client, properties, documents, **mappings):
    client.put(f"/{INDEX}", {"mappings": {"properties": properties, **mappings}})
    client.load(INDEX, documents)


def matches(client, query):
    return sorted(int(found) for found in client.ids(INDEX, {"query": query, "size": 5000}))


def sorted_values(client, key, **body):
    return [hit["sort"][0] for hit in client.search(INDEX, {"sort": [key], **body})["hits"]["hits"]]


def aggregate(client, aggregation):
    return client.search(INDEX, {"size": 0, "aggs": {"it": aggregation}})["aggregations"]["it"]


def buckets(client, field, **options):
    found = aggregate(client, {"terms": {"field": field, **options}})["buckets"]
    return {bucket["key"]: bucket["doc_count"] for bucket in found}


def fetched(client, field, option="fields"):
    hits = client.search(INDEX, {option: [field], "sort": ["_id"]})["hits"]["hits"]
    return [next(iter(hit.get("fields", {}).values()), None) for hit in hits]


def properties(client):
    return client.get(f"/{INDEX}/_mapping")[INDEX]["mappings"]["properties"]


def refusal(client, document):
    return str(client.error(400, "POST", f"/{INDEX}/_doc", document))


def arc(a, b):
    (lat_a, lon_a), (lat_b, lon_b) = map(math.radians, a), map(math.radians, b)
    haversine = (math.sin((lat_a - lat_b) / 2) ** 2
                 + math.cos(lat_a) * math.cos(lat_b) * math.sin((lon_a - lon_b) / 2) ** 2)
    return 2 * 6371008.7714 * math.asin(math.sqrt(haversine))


def test_every_form_of_a_point_means_the_same(client):
    forms = [{"lat": 45, "lon": "11.25"}, [11.25, 45], "45, 11.25", "POINT (11.25 45 3)", "u2",
             {"type": "Point", "coordinates": [11.25, 45]}, [[0, 0], [11.25, 45]]]
    fill(client, {"at": {"type": "geo_point"}}, [{"at": form} for form in forms + ["44,11"]])
    box = {"top": 45, "bottom": 45, "left": 11.25, "right": 11.25}
    assert matches(client, {"geo_bounding_box": {"at": box}}) == list(range(len(forms)))
    assert fetched(client, {"field": "at", "format": "wkt"})[4] == ["POINT (11.25 45.0)"]
    assert "illegal latitude value [91.0]" in refusal(client, {"at": "91,0"})
    client.error(400, "POST", f"/{INDEX}/_search", {"sort": ["at"]})


def test_circles_boxes_and_distances_agree_with_geometry(client):
    r = Random(1)
    places = [[(r.uniform(-90, 90), r.uniform(-180, 180)) for _ in range(r.choice([0, 1, 1, 3]))]
              for _ in range(2500)]
    fill(client, {"at": {"type": "geo_point"}},
         [{"at": [[lon, lat] for lat, lon in points]} for points in places])

    def having(test):
        return [n for n, points in enumerate(places) if any(map(test, points))]

    for centre in [(0, 0), (88, 10), (-30, 179.5), (60, -178)]:
        origin = f"{centre[0]},{centre[1]}"
        for km in [400, 3000, 15000, 30000]:
            assert matches(client, {"geo_distance": {"at": origin, "distance": f"{km}km"}}) == \
                having(lambda point: arc(point, centre) <= km * 1000)
        nearest = sorted(min(arc(point, centre) for point in each) for each in places if each)
        assert sorted_values(client, {"_geo_distance": {"at": origin}}) == \
            pytest.approx(nearest[:10], abs=0.05)
    box = {"top_left": "40,150", "bottom_right": "-10,-120"}
    assert matches(client, {"geo_bounding_box": {"at": box}}) == \
        having(lambda point: -10 <= point[0] <= 40 and not -120 < point[1] < 150)
    farthest = {"_geo_distance": {"at": "0,0", "order": "desc"}}
    assert sorted_values(client, farthest)[0] == "Infinity"


def test_several_ranges_of_a_document_keep_their_own_ends(client):
    def spans(*pairs):
        return {"span": [{"gte": low, "lte": high} for low, high in pairs]}

    fill(client, {"span": {"type": "integer_range"}, "net": {"type": "ip_range"}},
         [spans((1, 10), (3, 5)), spans((1, 5), (3, 10)), {"span": {"gt": 10}},
          {"net": "10.1.0.0/16"}])

    def related(relation, **ends):
        return matches(client, {"range": {"span": {**ends, "relation": relation}}})

    assert related("within", gte=2, lte=6) == [0]
    assert related("contains", gte=2, lte=6) == [0]
    assert related("contains", gte=11) == [2]
    assert related("intersects", gte=10, lt=11) == [0, 1]
    assert matches(client, {"terms": {"net": ["9.0.0.1", "10.1.255.255"]}}) == [3]
    assert "min value is greater" in refusal(client, spans((2, 1)))


def test_a_key_of_a_flattened_field_is_a_keyword(client):
    fill(client, {"tags": {"type": "flattened"}},
         [{"tags": {"a": "x", "b": {"c": [2, "y"]}, "z": "a"}}, {"tags": {"a": "w", "aa": "x"}},
          {"tags.b.c": "x"}])
    assert matches(client, {"term": {"tags": "x"}}) == [0, 1, 2]
    assert matches(client, {"match": {"tags.a": "x"}}) == [0]
    assert matches(client, {"query_string": {"query": "tags.b.c:2"}}) == [0]
    assert matches(client, {"range": {"tags.a": {"gt": "w"}}}) == [0]
    assert matches(client, {"wildcard": {"tags.b.c": "*x"}}) == [2]
    assert matches(client, {"exists": {"field": "tags.a"}}) == [0, 1]
    assert sorted_values(client, "tags.a") == ["w", "x", None]
    assert sorted_values(client, "tags.a", search_after=["w"]) == ["x", None]
    assert sorted_values(client, {"tags.b.c": "desc"}) == ["y", "x", None]
    assert buckets(client, "tags.b.c", missing="m") == {"2": 1, "m": 1, "x": 1, "y": 1}
    assert buckets(client, "tags.none") == {}
    assert aggregate(client, {"value_count": {"field": "tags.a"}})["value"] == 2
    assert aggregate(client, {"cardinality": {"field": "tags.a"}})["value"] == 2
    assert aggregate(client, {"missing": {"field": "tags.a"}})["doc_count"] == 1
    assert fetched(client, "tags.a") == [["x"], ["w"], None]
    assert fetched(client, "tags.a", "docvalue_fields") == [["x"], ["w"], None]


def test_a_constant_is_learned_and_holds_for_earlier_documents(client):
    fill(client, {"tier": {"type": "constant_keyword", "meta": {"k": "v"}}}, [{}])
    assert matches(client, {"term": {"tier": "hot"}}) == []
    client.load(INDEX, {"1": {"tier": "hot"}, "2": {}})
    assert properties(client)["tier"] == {"type": "constant_keyword", "value": "hot",
                                          "meta": {"k": "v"}}
    assert matches(client, {"wildcard": {"tier": "h?t"}}) == [0, 1, 2]
    assert matches(client, {"term": {"tier": "cold"}}) == []
    assert buckets(client, "tier") == {"hot": 3}
    assert sorted_values(client, "tier") == ["hot"] * 3
    assert fetched(client, "tier") == [["hot"]] * 3
    assert "only accepts values" in refusal(client, {"tier": "cold"})


def test_an_alias_reads_its_target_and_takes_no_values(client):
    fill(client, {"n": {"type": "long"}, "m": {"type": "alias", "path": "n"}}, [{"n": 2}, {"n": 1}])
    assert matches(client, {"range": {"m": {"gt": 1}}}) == [0]
    assert sorted_values(client, "m") == [1, 2]
    assert fetched(client, "m") == [[2], [1]]
    assert "Cannot write to a field alias" in refusal(client, {"m": 1})
    client.error(400, "PUT", f"/{INDEX}/_mapping",
                 {"properties": {"k": {"type": "alias", "path": "m"}}})


@pytest.mark.parametrize("mapping, given, held", [
    ({"type": "unsigned_long"}, [2**64 - 1, 0, 2**63], [0, 2**63, 2**64 - 1]),
    ({"type": "half_float"}, [2049, 0.25, 2051], [0.25, 2048, 2052]),
    ({"type": "scaled_float", "scaling_factor": 10}, [1.26, -0.04, 7], [0, 1.3, 7]),
    ({"type": "version"}, ["1.10.0", "x", "1.2.0", "1.2.0-rc.11", "1.2.0-rc.2"],
     ["1.2.0-rc.2", "1.2.0-rc.11", "1.2.0", "1.10.0", "x"]),
    ({"type": "wildcard"}, ["b", "a"], ["a", "b"]),
])
def test_values_sort_match_and_count_as_their_type_holds_them(client, mapping, given, held):
    fill(client, {"v": mapping}, [{"v": value} for value in given])
    assert sorted_values(client, "v") == held
    assert sorted_values(client, "v", search_after=held[:1]) == held[1:]
    assert buckets(client, "v") == dict.fromkeys(held, 1)
    assert matches(client, {"term": {"v": given[0]}}) == [0]
    assert len(matches(client, {"range": {"v": {"gt": held[0]}}})) == len(held) - 1


def test_binary_values_must_be_base64(client):
    fill(client, {"b": {"type": "binary", "doc_values": True}}, [{"b": "AP8"}, {"b": "AAEC"}])
    assert fetched(client, "b", "docvalue_fields") == [["AP8="], ["AAEC"]]
    assert "Base64" in refusal(client, {"b": "a!"})


def test_index_settings_give_the_defaults_of_what_is_ignored(client):
    client.put(f"/{INDEX}", {
        "settings": {"index.mapping.ignore_malformed": True, "index.mapping.ignore_above": 2},
        "mappings": {"properties": {"n": {"type": "long"}, "k": {"type": "keyword"},
                                    "strict": {"type": "long", "ignore_malformed": False}}}})
    client.load(INDEX, [{"n": [1, "x"], "k": "ab"}, {"k": "abc"}])
    assert matches(client, {"term": {"_ignored": "n"}}) == [0]
    assert matches(client, {"term": {"_ignored": "k"}}) == [1]
    assert matches(client, {"term": {"n": 1}}) == [0]
    assert "[strict]" in refusal(client, {"strict": "x"})


def test_dates_follow_their_locale(client):
    fill(client, {"day": {"type": "date", "locale": "de", "format": "EEEE, d. MMMM yyyy"}},
         [{"day": "Sonntag, 3. März 2024"}])
    assert sorted_values(client, "day") == [1709424000000]
    assert fetched(client, {"field": "day", "format": "MMMM"}) == [["März"]]


def test_the_first_matching_template_defines_a_new_field(client):
    templates = [
        {"off": {"match": "raw", "mapping": {"enabled": False}}},
        {"ids": {"match_pattern": "regex", "match": ".+_id", "unmatch": "x.*",
                 "mapping": {"type": "keyword", "copy_to": "all.{name}s"}}},
        {"numbers": {"match_mapping_type": ["long", "double"], "path_unmatch": "keep.*",
                     "mapping": {"type": "{dynamic_type}", "index": False}}},
        {"flat": {"match": "stats", "mapping": {"subobjects": False}}},
    ]
    fill(client, {}, [{"raw.a": 1, "a_id": 5, "x_id": 1.5, "keep": {"n": 1},
                       "stats": {"t": 1, "t.max": 2, "u": {"v": True}}}],
         dynamic_templates=templates)
    found = properties(client)
    assert found.pop("all")["properties"] == {"a_ids": {"type": "long", "index": False}}
    quiet = {"type": "long", "index": False}
    assert found == {
        "raw": {"type": "object", "enabled": False},
        "a_id": {"type": "keyword", "copy_to": ["all.a_ids"]},
        "x_id": {"type": "float", "index": False},
        "keep": {"properties": {"n": {"type": "long"}}},
        "stats": {"subobjects": False,
                  "properties": {"t": quiet, "t.max": quiet, "u.v": {"type": "boolean"}}},
    }
    assert matches(client, {"term": {"stats.t.max": 2}}) == [0]
    broken = [{"bad": {"match": "*", "mapping": {"type": "nothing"}}}]
    client.error(400, "PUT", f"/{INDEX}/_mapping", {"dynamic_templates": broken})


def test_capabilities_are_merged_across_indices(client):
    client.create("one", {"a.n": {"type": "long"}, "w": {"type": "wildcard"}})
    client.create("two", {"a.n": {"type": "long", "doc_values": False}})
    client.load("one", [{"a.n": 5}])
    fields = client.get("/one,two/_field_caps", fields="a.*,w", include_unmapped=True)["fields"]
    assert fields["a.n"] == {"long": {
        "type": "long", "metadata_field": False, "searchable": True, "aggregatable": False,
        "non_aggregatable_indices": ["two"]}}
    assert {kind: caps["indices"] for kind, caps in fields["w"].items()} == {
        "keyword": ["one"], "unmapped": ["two"]}
    assert list(fields["a"]) == ["object"]
    reply = client.post("/one,two/_field_caps", {"index_filter": {"range": {"a.n": {"gt": 1}}}},
                        fields="*", filters="-metadata,-parent", include_empty_fields=False)
    assert (reply["indices"], list(reply["fields"])) == (["one"], ["a.n"])
    assert client.get("/one/_mapping/field/a.*")["one"]["mappings"] == {
        "a.n": {"full_name": "a.n", "mapping": {"n": {"type": "long"}}}}
