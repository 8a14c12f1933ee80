"""What dpone stored, after damage or an edit by hand: it is read, or refused with a reason."""

import json
import re
import shutil
from datetime import UTC, datetime, timedelta

import pytest

from dpone.domain.authoring.process import SourceOptions
from dpone.domain.governance.index import WorkloadIndex
from dpone.domain.loads import cursors
from dpone.domain.loads.checkpoints import Checkpoints
from dpone.domain.results.parcels import Parcel
from dpone.domain.state.baseline import Baseline
from dpone_adapters.file.ledger import FileLedger
from dpone_adapters.results.sqlite import sqlite_store
from tests.faults.fuzzing import answer, edited, fuzz
from tests.faults.test_fuzz_files import fuzz_files
from tests.formats.sampled import TABLES, VERSIONS, restored
from tests.loads.test_file_ledger import Feed
from tests.support import Folder

NEWEST = VERSIONS[-1]
NOW = datetime(2026, 2, 1, tzinfo=UTC)


def kept_in(dump, schema, samples=NEWEST):
    text = (samples / dump).read_text(encoding="utf-8")
    return [
        each.replace("''", "'").encode()
        for each in re.findall(rf'\{{"schema": "{schema}.*\}}', text)
    ]


@pytest.mark.parametrize(
    ("name", "opened"),
    [
        ("baseline.json", Baseline.from_bytes),
        ("workload-index.json", lambda data: WorkloadIndex.from_bytes(data, "a").baseline()),
    ],
    ids=["baseline", "index"],
)
def test_a_file_that_verifies_itself_is_the_same_or_refused(name, opened):
    sound = (NEWEST / name).read_bytes()
    expected = opened(sound).nodes

    def read(_, data):
        assert opened(data).nodes == expected

    fuzz(200, lambda chance: edited(chance, sound), read)


def test_checkpoints_that_are_read_can_be_carried_on_from():
    bookmarks = kept_in("duckdb.sql", "dpone.bookmark", TABLES[0])
    checkpoints = kept_in("duckdb.sql", "dpone.checkpoints", TABLES[-1])
    sound = [*bookmarks, *checkpoints]
    busy = cursors.Activity(NOW, NOW - timedelta(hours=1), NOW - timedelta(hours=1))

    def read(chance, data):
        found = Checkpoints.read(data.decode(errors="replace"), has_rows=True, needed=True)
        for checkpoint in found.processes.values():
            assert all(type(name) is str for name in (*checkpoint.key, *checkpoint.late_columns))
            if cursor := checkpoint.cursor:
                cursors.is_before(cursors.start(cursor, SourceOptions()), checkpoint.seen_since)
                cursors.advance(cursor, cursor.high, chance.choice((None, busy)))

    assert all((bookmarks, checkpoints))
    for data in sound:
        assert Checkpoints.read(data.decode(), has_rows=True, needed=True).processes
    fuzz(500, lambda chance: edited(chance, chance.choice(sound)), read)


def test_a_file_ledger_that_is_read_can_be_carried_on_from(tmp_path):
    """Only the ledger knows the type of `price`, which the new file lacks and the filter needs."""
    feed = Feed(tmp_path)
    feed.deliver("a.csv", id=[1], day=["31/01/2026"], price=[1.5])
    feed.read()
    sound = feed.checkpoint.encode()
    feed.deliver("b.csv", id=[2], day=["13/02/2026"])

    def read(_, data):
        feed.checkpoint = data.decode(errors="replace")
        with feed.open(custom_predicate="price IS NULL") as rows:
            assert [row["id"] for batch in rows.batches for row in batch.to_pylist()] == [2]
            FileLedger.from_text(rows.checkpoint())

    read(None, sound)
    fuzz(150, lambda chance: edited(chance, sound), read)


def test_a_parcel_that_is_read_can_be_delivered(tmp_path):
    sound = kept_in("duckdb.sql", "dpone.results-parcel")

    def read(_, data):
        parcel = Parcel.from_text(data.decode(errors="replace"))
        for audit in parcel.audits:
            store.save(audit)
        for unsent in parcel.unsent:
            store.defer(unsent)
        store.mark(parcel.environment, parcel.told)

    with sqlite_store(tmp_path / "results.sqlite", create=True) as store:
        store.database.rows("PRAGMA synchronous = off")
        fuzz(200, lambda chance: edited(chance, chance.choice(sound)), read)


def test_seals(folder):
    house = restored(NEWEST, folder.root)
    house.write(
        "draft.yaml", house.read("contracts/c/c.v2.yaml").replace("Bo}]", "Bo}, {value: Al}]")
    )
    publish = "contract publish draft.yaml --dry-run"
    fuzz_files(house, 10, ["contracts/c/versions.json"], publish, damage=edited)


def test_the_index_of_a_deployment(tmp_path):
    home = Folder(tmp_path)
    shutil.copytree(NEWEST / "airflow", tmp_path / "store")
    (index,) = tmp_path.glob("store/deployments/*/*/airflow-index.json")
    promote = f"airflow promote {index.parent.name} --store store"
    fuzz_files(home, 20, [index], promote, damage=edited)


def test_the_manifest_of_a_bundle_that_was_signed_as_it_is(tmp_path):
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
    from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

    home = Folder(shutil.copytree(NEWEST / "bundle", tmp_path / "bundle"))
    (manifest,) = home.root.glob("*/catalog-bundle.json")
    sound, key = manifest.read_bytes(), Ed25519PrivateKey.generate()
    home.write(
        "key.pub", key.public_key().public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo)
    )
    flags = (
        "--bundle-dir",
        manifest.parent,
        "--signature",
        "bundle.sig",
        "--public-key",
        "key.pub",
    )

    def read(chance, data):
        home.write(manifest, data)
        home.write("bundle.sig", key.sign(data))
        if answer(home, chance, "supply-chain", "catalog-bundle-verify", *flags).exit == 0:
            assert json.loads(data) == json.loads(sound)

    fuzz(20, lambda chance: edited(chance, sound), read)
