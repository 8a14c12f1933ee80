"""The store's tables. A released step is never edited: a change is one more step."""

from collections.abc import Sequence

from dpone.domain.results.codes import ResultsCode
from dpone_adapters.results.database import Database

# Times are microseconds since 1970 and flags are 0 or 1, which both engines compare alike.
STEPS = (
    """
    CREATE TABLE dpone_audits (
        id TEXT PRIMARY KEY, series TEXT NOT NULL, latest INTEGER NOT NULL,
        environment TEXT NOT NULL, job TEXT NOT NULL, run_id TEXT NOT NULL, link TEXT,
        contract_id TEXT NOT NULL, contract TEXT NOT NULL, owner TEXT, origin TEXT NOT NULL,
        connection TEXT NOT NULL, tables TEXT NOT NULL, checked_at BIGINT NOT NULL,
        verdict TEXT NOT NULL, passed INTEGER NOT NULL, on_fail TEXT,
        rows_quarantined BIGINT NOT NULL, rows_failed BIGINT NOT NULL, anomalies INTEGER NOT NULL,
        dimensions TEXT NOT NULL,
        n_pass INTEGER NOT NULL, n_warn INTEGER NOT NULL, n_fail INTEGER NOT NULL,
        n_error INTEGER NOT NULL, n_skipped INTEGER NOT NULL, n_unsupported INTEGER NOT NULL
    );
    CREATE UNIQUE INDEX dpone_audits_by_time ON dpone_audits (checked_at, id);
    CREATE UNIQUE INDEX dpone_audits_by_contract ON dpone_audits (contract_id, checked_at, id);
    CREATE UNIQUE INDEX dpone_audits_by_series ON dpone_audits (series, checked_at, id);
    CREATE INDEX dpone_audits_by_run ON dpone_audits (run_id);
    CREATE UNIQUE INDEX dpone_audits_latest ON dpone_audits (checked_at, id) WHERE latest = 1;
    CREATE TABLE dpone_results (
        audit TEXT NOT NULL, place INTEGER NOT NULL, check_id TEXT NOT NULL, rule TEXT NOT NULL,
        dataset TEXT NOT NULL, column_name TEXT, status TEXT NOT NULL, blocking INTEGER NOT NULL,
        dimension TEXT NOT NULL, rows_checked BIGINT, rows_failed BIGINT,
        observed DOUBLE PRECISION, expected TEXT NOT NULL, message TEXT NOT NULL, samples TEXT,
        anomalous INTEGER NOT NULL,
        PRIMARY KEY (audit, place)
    );
    CREATE INDEX dpone_results_by_check ON dpone_results (check_id, audit);
    CREATE TABLE dpone_alerts (
        mark TEXT PRIMARY KEY, environment TEXT NOT NULL, sent_at BIGINT NOT NULL
    );
    CREATE INDEX dpone_alerts_by_time ON dpone_alerts (sent_at)
    """,
    """
    CREATE TABLE dpone_unsent (
        id TEXT PRIMARY KEY, environment TEXT NOT NULL, due_at BIGINT NOT NULL,
        document TEXT NOT NULL
    )
    """,
    """
    CREATE TABLE dpone_actions (
        id TEXT PRIMARY KEY, environment TEXT NOT NULL, began_at BIGINT NOT NULL, who TEXT NOT NULL,
        verb TEXT NOT NULL, subject TEXT NOT NULL, state TEXT NOT NULL, detail TEXT NOT NULL
    );
    CREATE UNIQUE INDEX dpone_actions_by_time ON dpone_actions (began_at, id)
    """,
)


def migrate(database: Database, steps: Sequence[str] = STEPS) -> None:
    """Take all the missing steps, or none. A store that is up to date is only read."""
    if _version(database, len(steps)) == len(steps):
        return
    with database.writing():
        database.prepare()
        database.rows("CREATE TABLE IF NOT EXISTS dpone_migrations (version INTEGER PRIMARY KEY)")
        # Asked again, because another process may have had its turn first.
        for done in range(_version(database, len(steps)), len(steps)):
            for statement in steps[done].split(";"):
                database.rows(statement)
            database.rows("INSERT INTO dpone_migrations VALUES (?)", [done + 1])


def _version(database: Database, known: int) -> int:
    if not database.has("dpone_migrations"):
        return 0
    version: int = database.rows("SELECT coalesce(max(version), 0) FROM dpone_migrations")[0][0]
    if version > known:
        raise ResultsCode.UNAVAILABLE.error(
            f"The results store is at version {version}, and this dpone knows up to {known}.",
            fix="Upgrade dpone.",
        )
    return version
