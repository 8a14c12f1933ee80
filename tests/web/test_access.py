"""Who may do what, when the UI runs alone."""

import getpass
import socket
from urllib.parse import urlsplit

import pytest

from dpone.domain.access import AccessCode
from tests.web import walk

PURGE = "/quarantine/orders/orders/purge"


def held(demo):
    return sum(each["rows"] for each in demo.json("quarantine", "list").json["quarantines"])


@pytest.mark.parametrize("headers", [{}, {"authorization": "Bearer wrong"}, {"cookie": "a=b"}])
def test_every_route_is_closed_to_a_stranger(server, headers):
    with server.client() as client:
        client.headers.update(headers)
        assert set(walk.statuses(client).values()) == {401}
        assert client.get("/login", params={"key": "wrong é"}).status_code == 401
        assert client.get("/docs").status_code == 401
        assert "dpone ui" in client.get("/").text
        assert client.get("/api/results").json()["errors"][0]["code"] == "DPONE_UI_NOT_SIGNED_IN"


def test_a_viewer_reads_every_page_and_writes_nothing(viewer, demo):
    assert walk.statuses(viewer) == walk.for_a_viewer()
    assert held(demo) == 5
    assert "/editor" not in viewer.get("/contracts/orders").text
    assert "Replay" not in viewer.get("/quarantine/orders/orders").text


def test_no_page_holds_a_secret_or_names_another_host(server):
    with server.client() as client:
        signed = client.get(server.editor)
        assert (signed.status_code, signed.headers["location"]) == (303, "/")
        assert "HttpOnly" in signed.headers["set-cookie"]
        (session,) = client.cookies.values()
        assert session != server.key("editor")
        for address in (address for method, address in walk.routes() if method == "GET"):
            answer = client.get(address, params=walk.query(address))
            assert answer.status_code in (200, 404)
            assert "default-src 'self'" in answer.headers["content-security-policy"]
            for secret in (session, server.key("editor"), server.key("viewer"), "https://"):
                assert secret not in answer.text, address


@pytest.mark.parametrize(
    "headers",
    [
        {},
        {"sec-fetch-site": "cross-site"},
        {"sec-fetch-site": "same-site"},
        {"origin": "http://127.0.0.1:1"},
        {"origin": "null"},
    ],
)
def test_a_cookie_alone_cannot_write(server, demo, headers):
    with server.client() as client:
        client.get(server.editor)
        assert client.post(PURGE, data={"rows": "all"}, headers=headers).status_code == 403
        assert held(demo) == 5
        own = client.post(PURGE, data={"rows": "all"}, headers={"origin": server.url})
        assert (own.status_code, held(demo)) == (303, 0)


def test_a_write_is_recorded_with_who_made_it(editor, viewer):
    editor.post(PURGE, data={"rows": "all", "rule": "orders.currency.pattern"})
    listed = viewer.get("/activity").text
    assert f"<td>{getpass.getuser()}</td><td>purge</td>" in listed
    assert "all rows that broke orders.currency.pattern: 3 deleted" in listed


def test_nothing_is_written_that_cannot_be_recorded(editor, demo):
    demo.write(
        ".dpone/results/results.sqlite", b"not a database, and long enough to be read as one"
    )
    assert editor.post(PURGE, data={"rows": "all"}).status_code == 503
    assert held(demo) == 5


def test_a_huge_request_is_refused_unread(editor):
    answer = editor.post("/editor/change", json={"yaml": "#" * 5_000_000})
    assert (answer.status_code, "at most 4 MiB" in answer.text) == (400, True)


def test_it_listens_on_loopback_alone(server):
    port = urlsplit(server.url).port
    # A server that had bound every address would hold this one too.
    with socket.socket() as other:
        other.bind(("127.0.0.2", port))
        assert other.getsockname() == ("127.0.0.2", port)


def test_a_port_that_is_taken_is_named(server, demo):
    result = demo.json("ui", "--port", urlsplit(server.url).port)
    assert (result.exit, result.codes) == (3, ["DPONE_UI_PORT_UNAVAILABLE"])


def test_an_unknown_environment_stops_it_at_once(demo):
    assert demo.json("ui", "--environment", "prod").codes == ["DPONE_ENVIRONMENT_NOT_FOUND"]


def test_a_user_without_a_name_gets_as_far_as_the_port(server, demo, monkeypatch):
    for name in ("LOGNAME", "USER", "LNAME", "USERNAME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr("os.getuid", lambda: 1_000_660_000)
    assert demo.json("ui", "--port", urlsplit(server.url).port).codes == [AccessCode.PORT]


@pytest.mark.parametrize("damaged", ["warehouse.duckdb", ".dpone/results/results.sqlite"])
def test_only_an_editor_is_told_where_a_system_that_failed_is(damaged, viewer, editor, demo):
    demo.write(damaged, b"no database" * 2000)

    def telling(client):
        pages = [path for method, path in walk.routes() if method == "GET"]
        return [path for path in pages if str(demo.root) in client.get(path).text]

    assert telling(editor)
    assert telling(viewer) == []


def test_only_an_editor_is_told_why_a_check_could_not_run(viewer, editor, demo):
    demo.write("other.duckdb", b"no database" * 2000)
    registry = "platform/connection-registries/dev.yaml"
    demo.append(registry, "  other: {type: duckdb, connection: {path: other.duckdb}}\n")
    rule = "{rule: reconciliation, params: {against: t, againstConnection: other}}"
    demo.write("contracts/a/a.v1.yaml", f"id: a\nversion: 1\ndataset: orders\nquality: [{rule}]\n")
    assert demo.json(
        "contract", "test", "a@v1", "--connection", "warehouse", "--schema", "raw"
    ).exit
    for page in ("/contracts/a", "/api/results?contract=a"):
        assert str(demo.root) in editor.get(page).text
        seen = viewer.get(page).text
        assert ("It could not run" in seen, str(demo.root) in seen) == (True, False)
