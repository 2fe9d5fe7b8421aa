"""What the workbench refuses."""

import re

import psutil
import pytest
from shops import a, b
from terminal import kgalign as terminal
from workbench import command

import kgalign
from kgalign.web.access import Access

PAGES = ["/", "/overview", "/review", "/take-away", "/api/datasets", "/openapi.json", "/jobs/0123456789abcdef/file"]


@pytest.fixture
def empty(serving, server):
    with serving(server) as bench:
        yield bench


def test_nothing_is_answered_without_the_token(empty):
    for path in PAGES:
        assert empty.session.get(empty.url(path)).status_code == 401
    for wrong in ({"params": {"token": "é"}}, {"headers": {"Authorization": "Bearer x"}}):
        assert empty.session.get(empty.root, **wrong).status_code == 401
    signed_in = empty.session.get(empty.address)
    assert re.search("HttpOnly.*SameSite=strict", signed_in.headers["Set-Cookie"])
    assert empty.token not in signed_in.text + signed_in.headers["Set-Cookie"]
    assert empty.session.get(empty.root).status_code == 200


def test_the_token_is_private_and_lasts_and_a_ticket_works_once(tmp_path):
    access = Access(tmp_path)
    ticket = access.ticket()
    assert [access.admits(ticket), access.admits(ticket), access.admits("")] == [True, False, False]
    assert Access(tmp_path).token == access.token
    assert access.token_file.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "rebound.example"}, 421),
        ({"Host": "127.0.0.1.example"}, 421),
        ({"Host": "192.0.2.1"}, 421),
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:3333"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
        ({"Host": "localhost:1", "Origin": "http://localhost:1", "Sec-Fetch-Site": "same-origin"}, 204),
    ],
)
def test_other_hosts_and_other_sites_are_refused_even_with_the_token(empty, headers, status):
    response = empty.request("POST", "/lease", headers=headers)
    assert response.status_code == status
    assert "Access-Control-Allow-Origin" not in response.headers


def test_on_a_network_it_answers_to_addresses_and_given_names_and_asks_who_decides(bench, serving, server):
    with serving(server, bench.dataset, ["matching.example"], on_network=True) as shared:
        hosts = ("192.0.2.1:80", "Matching.Example", "rebound.example")
        assert [shared.request("POST", "/lease", headers={"Host": own}).status_code for own in hosts] == [204, 204, 421]
        shared.session.get(shared.address)
        pair = {"graph": "a", "id": a(7), "other_graph": "b", "other_id": b(7)}
        answer = shared.request("POST", "/decide", pair, data={"decision": "accept", "data": "-", "back": "/"})
        assert "decisions need your name" in answer.text


def test_a_decision_on_other_data_is_refused_and_no_redirect_leaves_the_server(bench):
    pair = {"graph": "a", "id": a(7), "other_graph": "b", "other_id": b(7)}
    answer = bench.request("POST", "/decide", pair, data={"decision": "accept", "data": "data-0", "back": "/"})
    assert "the data has changed" in answer.text
    with kgalign.review(bench.dataset) as review:
        assert review.decisions().empty
    for back in ("//other.example", "https://other.example", "/\\other.example", "/\t/other.example"):
        assert bench.request("POST", "/reviewer", data={"back": back}, allow_redirects=False).headers["Location"] == "/"


def test_sizes_are_limited_however_they_are_sent(empty, tmp_path):
    too_large = empty.request("POST", "/upload/sources", files={"files": ("a.csv", b"x" * (2 * 10**6 + 1))})
    assert (too_large.status_code, "over the limit of 2 MB" in too_large.text) == (413, True)
    chunks = (b" " * 10**6 for _ in range(11))
    assert (
        empty.request("POST", "/api/match", data=chunks, headers={"Content-Type": "application/json"}).status_code
        == 413
    )
    assert not (tmp_path / "workbench" / "uploads").exists()


def test_a_request_can_name_no_path(bench, tmp_path):
    secret = tmp_path / "secret.csv"
    secret.write_text("id,name\n1,Confidential\n")
    for records in (str(secret), [str(secret)]):
        assert bench.request("POST", "/api/match", json={"graph": "a", "records": records}).status_code == 422
    for path in ("/static/..%2Ftemplates%2Fbase.html", "/drafts/..%2F..", "/jobs/..%2Ftoken/file", "/jobs/%2E%2E/file"):
        assert bench.request("GET", path).status_code in (400, 404)

    uploaded = bench.request("POST", "/upload/sources", files={"files": ("../../../secret.csv", "id,name\n1,Public\n")})
    assert "Confidential" in secret.read_text()
    assert [path.name for path in (tmp_path / "workbench" / "uploads").glob("*/files/*")] == ["secret.csv"]
    draft = uploaded.url.removeprefix(bench.root)
    assert "Confidential" not in bench.request("POST", draft, data={"sheet-0": "/../../../../../secret.csv"}).text

    kgalign.export(bench.dataset, tmp_path / "export")
    bench.dataset = str(tmp_path / "export")
    assert "has no dataset" in bench.request("POST", "/learn").text


def test_the_command_listens_on_loopback_and_can_use_https(named, certificate, tmp_path):
    both = tmp_path / "both.pem"
    both.write_text(certificate.read_text() + certificate.with_name("private.key").read_text())
    with command("--port", "0", "--certificate", str(both)) as bench:
        assert bench.root.startswith("https://127.0.0.1:")
        assert "Secure" in bench.session.get(bench.address, verify=certificate).headers["Set-Cookie"]
        port = int(bench.root.rpartition(":")[2])
        listening = [own.laddr for own in psutil.net_connections("tcp") if own.status == "LISTEN"]
        assert [own.ip for own in listening if own.port == port] == ["127.0.0.1"]
        assert "cannot listen" in terminal(f"serve --no-open --port {port}").stderr
    assert "no PEM file" in terminal(f"serve --no-open --certificate {certificate}").stderr
    assert "has no dataset" in terminal("serve --no-open missing").stderr
