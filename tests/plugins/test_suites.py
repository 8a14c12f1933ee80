"""The conformance suites fail wrong adapters, and pass the built-in ones of the small hooks."""

import json
import pkgutil
import re
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import attrs
import pytest

from dpone.composition.plugins import load_plugins
from dpone_adapters.baselines import FileStoreOptions
from dpone_adapters.duckdb import DuckDbConnection
from dpone_ports import conformance
from dpone_ports.conformance.baseline_store import SharedBaselineStoreContract
from dpone_ports.conformance.credentials import SECRETS, ResolverCase, ResolverContract
from dpone_ports.conformance.notifier import NotifierCase, NotifierContract
from dpone_ports.conformance.sink_case import FIRST, INSERT, MERGE, SinkCase
from dpone_ports.plugin import Credentials, Endpoint
from tests.support import REPOSITORY

WRONG = Path(__file__).with_name("wrong_adapters.py")
# For each wrong adapter, a test that must fail it, and one that it must still pass.
VERDICTS = {
    "SourceDropsARow": ("every_value_arrives_exactly", "reading_changes_nothing"),
    "SourceMovesItsCursorEarly": ("since_keeps_ties", "every_value_arrives_exactly"),
    "SinkDropsARow": ("every_row_of_many_batches", "a_new_target_has_no_state"),
    "SinkPublishesPartly": ("rows_are_not_published_without", "a_replacement"),
    "SinkMovesItsCursorEarly": ("checkpoints_do_not_move_without", "a_replacement"),
    "GateDropsAHeldRow": ("each_row_is_either_published_or_held", "every_kind_of_rule"),
    "SourceForgetsItsPosition": ("a_checkpoint_passes", "every_value_arrives_exactly"),
    "SinkIgnoresDeletes": ("a_delete_needs_no", "a_replacement"),
    "SinkForgetsSeenRows": ("seen_rows_are_left_out", "of_repeated_rows"),
    "GateCommitsHeldRowsEarly": ("rows_held_rows_and_checkpoints", "each_row_is_either"),
    "GateOverlooksDeletes": ("the_gate_sees_what", "the_table_is_judged"),
    "ChecksCountBytes": ("a_stored_table_is_measured", "each_row_is_either"),
    "ResolverTrims": ("every_secret_arrives_exactly", "what_is_not_there"),
    "NotifierSwallowsAFailure": ("a_failure_is_raised", "all_of_an_alert"),
    "StoreLetsTheLastWriterWin": ("of_rival_swaps", "every_byte_comes_back"),
    "LockLetsAllIn": ("a_rival_waits", "a_failure_releases_it"),
    "FilesReadWithoutALimit": ("a_read_stops", "what_is_absent"),
    "ReleasesAreNeverRemoved": ("a_folder_is_put_and_removed", "an_empty_store"),
    "ResultsForgetMarks": ("a_mark_keeps", "all_of_an_audit"),
    "CompilerReadsNothing": ("every_fault_is_raised", "an_absent_file"),
}


def test_each_suite_fails_a_wrong_adapter():
    wanted = {
        (f"Test{adapter}", f"test_{test}"): outcome
        for adapter, tests in VERDICTS.items()
        for test, outcome in zip(tests, ("FAILED", "PASSED"), strict=True)
    }
    chosen = " or ".join(f"({adapter} and {test})" for adapter, test in wanted)
    argv = [sys.executable, "-m", "pytest", WRONG, "-k", chosen, "-rA", "--tb=no"]
    done = subprocess.run([*argv, "-p", "no:cacheprovider"], cwd=REPOSITORY, capture_output=True)
    lines = re.findall(r"(?m)^([A-Z]+) \S+?::(\w+)::(\w+)", done.stdout.decode())
    # One case that fails is enough, and ERROR and FAILED sort before PASSED.
    assert {
        (adapter, test): min(said for said, a, t in lines if a == adapter and t.startswith(test))
        for adapter, test in wanted
    } == wanted
    for module in pkgutil.iter_modules(conformance.__path__):
        assert f"conformance.{module.name} import" in WRONG.read_text()


def test_only_a_write_that_a_sink_lacks_is_skipped(tmp_path):
    spec = load_plugins().specs["duckdb"]
    spec = attrs.evolve(spec, connector=attrs.evolve(spec.connector, writes=("replace", "insert")))
    case = SinkCase.of(spec, Endpoint("db", DuckDbConnection("db"), tmp_path), "t", stored=list)
    with pytest.raises(pytest.skip.Exception, match="`upsert` is not among"):  # noqa: PT012
        case.load(FIRST, INSERT)
        case.load(FIRST, MERGE)
    assert case.state().has_rows


class TestResolvers(ResolverContract):
    @pytest.fixture(params=["env_var", "secret_files"])
    def case(self, request, tmp_path, monkeypatch):
        for key, secret in SECRETS.items():
            monkeypatch.setenv(f"MY_{key}", secret)
            (tmp_path / f"MY_{key}").write_text(secret + "\n")
        fields = {key: f"MY_{key}" for key in SECRETS}
        wanted = Credentials(request.param, fields=fields, path=str(tmp_path))
        return ResolverCase(load_plugins().resolvers[request.param], wanted)


class TestFileStore(SharedBaselineStoreContract):
    @pytest.fixture
    def store(self, tmp_path):
        endpoint = Endpoint("@main", FileStoreOptions("deep/main.json"), tmp_path)
        return load_plugins().baseline_stores["file"].open(endpoint)


class TestApprise(NotifierContract):
    @pytest.fixture
    def case(self):
        heard = []

        class Service(BaseHTTPRequestHandler):
            def do_POST(self):
                sent = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                heard.append(f"{sent['title']}\n{sent['message']}")
                self.send_response(200 if self.path == "/right" else 403)
                self.end_headers()

        with HTTPServer(("127.0.0.1", 0), Service) as server:
            threading.Thread(target=server.serve_forever, args=[0.01]).start()
            url = f"json://127.0.0.1:{server.server_port}"
            notify = load_plugins().notifiers["apprise"]
            yield NotifierCase(
                notify, {"url": f"{url}/right"}, lambda: heard, {"url": f"{url}/wrong"}
            )
            server.shutdown()
