"""Lookups as JSON, and by the Reconciliation Service API 0.2."""

import html
import json
import re
from urllib.parse import quote

import pandas as pd
import pytest
import reconciler
from shops import CODES, a, b
from workbench import ARABIC, JAPANESE, NAMED, SCRIPT

import kgalign

AS_JSON = {"Content-Type": "application/json"}


@pytest.fixture
def endpoint(bench):
    return html.unescape(re.search(r'value="(http[^"]*/reconcile/[^"]*)"', bench.request("GET", "/take-away").text)[1])


def test_json_gives_the_answers_of_python_in_the_order_of_the_records_and_follows_decisions(bench):
    records = [{"name": ARABIC, "sku": CODES[5]}, {}, {"name": "qqq xxx"}, {"name": JAPANESE, "sku": [CODES[6]]}]

    def asked():
        return bench.request("POST", "/api/match", json={"graph": "b", "records": records, "top": 2}).json()[
            "candidates"
        ]

    first, empty, stranger, last = asked()
    expected = kgalign.load(bench.dataset).match(records[0], "b", top=2)
    assert [(own["id"], own["confidence"]) for own in first] == list(
        zip(expected["other_id"], expected["confidence"], strict=True)
    )
    assert (empty, [own for own in stranger if own["match"]]) == ([], [])
    assert [(own["id"], own["cluster"]) for own in last] == [(a(6), f"a:{a(6)}"), (b(6), f"a:{a(6)}")]

    with kgalign.review(bench.dataset) as review:
        review.split(f"a:{a(6)}")
    assert {own["cluster"] for own in asked()[-1]} == {None}
    assert bench.request("GET", "/api/cluster", {"graph": "a", "id": a(6)}).json()["size"] == 1
    record = bench.request("GET", "/api/cluster", {"graph": "a", "id": a(5)}).json()["record"]
    assert record["code"] == [{"value": CODES[5], "chosen": True, "sources": [f"a:{a(5)}", f"b:{b(5)}"]}]
    assert [own["name"] for own in bench.request("GET", "/api/search", {"q": "東京"}).json()] == [JAPANESE] * 2

    refused = bench.request("POST", "/api/match", json={"graph": "c", "records": records})
    assert (refused.status_code, "one of a, b" in refused.json()["detail"]) == (400, True)
    misspelt = bench.request("POST", "/api/match", json={"graph": "b", "records": [{"name": ARABIC, "skew": "x"}]})
    assert (misspelt.status_code, "skew" in misspelt.json()["detail"]) == (400, True)
    not_a_number = '{"graph": "b", "records": [], "top": NaN}'
    assert bench.request("POST", "/api/match", data=not_a_number, headers=AS_JSON).status_code == 422
    described = bench.request("GET", "/openapi.json").json()
    assert described["paths"]["/api/match"]["post"]["security"] == [{"HTTPBearer": []}]
    assert set(described["components"]["schemas"]["Candidate"]["properties"]) == set(first[0])


def test_an_existing_client_reconciles_a_column(endpoint, monkeypatch):
    monkeypatch.setattr(reconciler.webutils.http, "trust_env", False)
    numbers = [1, *range(5, 10), *range(13, 20)]
    table = pd.DataFrame({"name": [NAMED[n] for n in numbers], "code": [CODES[n] for n in numbers]})
    found = reconciler.reconcile(
        table["name"], "b", property_mapping={"sku": table["code"]}, reconciliation_endpoint=endpoint
    )
    assert found["id"].tolist() == [f"b:{b(n)}" for n in numbers]
    assert found["match"].all()


def test_the_service_does_what_the_specification_requires(bench, endpoint):
    session = bench.session
    manifest = session.get(endpoint).json()
    assert "0.2" in manifest["versions"]
    assert all(re.fullmatch(r"[a-z]+:\S+", manifest[space]) for space in ("identifierSpace", "schemaSpace"))
    assert manifest["defaultTypes"] == [{"id": "a", "name": "a"}, {"id": "b", "name": "b"}]

    batch = {
        "by name": {"query": ARABIC, "type": ["a"], "type_strict": "should", "limit": 1},
        "by id": {"query": f"b:{b(6)}"},
        "by properties": {
            "properties": [{"pid": "code", "v": [CODES[7], {"id": "Q1", "name": CODES[7]}]}],
            "type": "a",
        },
        "by the other graph's heading": {"properties": [{"pid": "sku", "v": CODES[8]}], "type": "a"},
        "nothing": {"query": "qqq xxx"},
    }
    answers = session.post(endpoint, {"queries": json.dumps(batch)}).json()
    assert session.get(endpoint, params={"queries": json.dumps(batch)}).json() == answers
    results = {key: answer["result"] for key, answer in answers.items()}
    assert [results[key][0]["id"] for key in list(batch)[:4]] == [f"a:{a(5)}", f"b:{b(6)}", f"a:{a(7)}", f"a:{a(8)}"]
    assert len(results["by name"]) == 1
    assert not any(own["match"] for own in results["nothing"])
    for result in results.values():
        assert [own["score"] for own in result] == sorted((own["score"] for own in result), reverse=True)
        assert all(own["name"] and own["type"] and (own["score"] >= 90 or not own["match"]) for own in result)
    for malformed in ("{", "[]", '{"q": {}}', '{"q": {"query": "x", "type": "c"}}'):
        assert session.post(endpoint, {"queries": malformed}).status_code == 400

    def suggested(kind, **query):
        service = manifest["suggest"][kind]
        return [
            own["id"]
            for own in session.get(service["service_url"] + service["service_path"], params=query).json()["result"]
        ]

    both = suggested("entity", prefix="東京")
    assert set(both) == {f"a:{a(6)}", f"b:{b(6)}"}
    assert suggested("entity", prefix="東京", cursor=1) == both[1:]
    assert (suggested("property", prefix="sk"), suggested("type", prefix="b")) == (["sku"], ["b"])

    preview = session.get(manifest["preview"]["url"].replace("{{id}}", quote(f"b:{b(1)}", safe="")))
    assert SCRIPT in html.unescape(preview.text)
    assert "<script" not in preview.text
    extension = {"ids": [f"a:{a(5)}", "a:missing"], "properties": [{"id": "code"}]}
    rows = session.post(endpoint, {"extend": json.dumps(extension)}).json()["rows"]
    assert rows == {f"a:{a(5)}": {"code": [{"str": CODES[5]}]}, "a:missing": {"code": []}}


def test_the_key_reads_one_dataset_and_only_local_pages_may_use_it(bench, endpoint, other_name, folder):
    session = bench.session
    local = {"Origin": "http://127.0.0.1:3333"}
    for method in ("GET", "OPTIONS"):
        assert (
            session.request(method, endpoint, headers=local).headers["Access-Control-Allow-Origin"] == local["Origin"]
        )
    assert session.get(endpoint, headers={"Origin": "https://other.example"}).status_code == 403
    assert session.get(endpoint[:-1] + "x").status_code == 401
    assert session.get(endpoint, params={"callback": "f"}).text.startswith("/**/f({")
    assert session.get(endpoint, params={"callback": "alert(1)//"}).status_code == 400

    kgalign.ingest(folder, name=other_name)
    found = session.get(f"{endpoint}/suggest/entity", params={"prefix": JAPANESE, "dataset": other_name}).json()
    assert len(found["result"]) == 2
    key = endpoint.rpartition("/")[2]
    assert session.get(bench.url("/api/datasets"), headers={"Authorization": f"Bearer {key}"}).status_code == 401
