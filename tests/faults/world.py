"""A source that changes at random, a pipeline that loads it, and the model that judges the result."""

import json
import random
from collections import Counter
from contextlib import ExitStack
from dataclasses import replace
from datetime import datetime, timedelta

from tests.faults.model import Books, Row
from tests.loads import servers
from tests.quality.bench import PATH, odcs

# The mode, the key, and whether there is a cursor.
STRATEGIES = {
    "refresh": ("full_refresh", (), False),
    "merge": ("incremental_merge", ("id",), True),
    "append": ("incremental_append", (), True),
    "keyed append": ("incremental_append", ("id",), True),
    "batches": ("incremental_append", (), False),
}
_NOTES = (None, "", "NULL", "a,b", "née", " pad ")
_LOOKBACK = timedelta(minutes=30)


def require_clear(failure):
    """A failure is told as errors with a cause and a fix. Gives their messages."""
    assert "Traceback" not in failure.stderr, failure.stderr
    errors = json.loads(failure.stdout)["errors"]
    assert {bool(error["fix"]) for error in errors} == {True}, failure.stdout
    return [error["message"] for error in errors]


class World:
    """`server` is the source's, if that is PostgreSQL: a late commit is then a real transaction."""

    def __init__(self, house, source, sink, strategy, seed, *, gated=True, server=None):
        self.house, self.source, self.sink, self.server = house, source, sink, server
        self.strategy, self.random = strategy, random.Random(seed)
        self.books = Books(strategy == "merge", bool(STRATEGIES[strategy][1]), gated)
        self.rows, self.late, self.added = [], [], []
        self.now, self.serial, self.batch = datetime(2024, 3, 1), 0, 0  # noqa: DTZ001
        self.story, self.unfinished, self.stale = [f"{strategy}, seed {seed}"], None, True
        self.connections = ExitStack()
        self._create()

    def _create(self):
        types = {"id": "BIGINT", "at": "TIMESTAMP", "n": "BIGINT", "code": "BIGINT", "note": "TEXT"}
        columns = ", ".join(f'"{name}" {self._type(type_)}' for name, type_ in types.items())
        engine = " ENGINE = MergeTree ORDER BY tuple()" if self.source.kind == "clickhouse" else ""
        self.source.sql(f"CREATE TABLE s ({columns}){engine}")
        self.rows.append(Row(0, self.now, 0, 0))  # A refresh with no rows would be refused.
        mode, key, incremental = STRATEGIES[self.strategy]
        cursor = {"incremental_column": "at", "lookback_minutes": _LOOKBACK.seconds // 60}
        unique = ", {name: code, unique: true}" if self.books.merging else ""
        self.house.write(PATH, odcs(f"{{name: n, logicalTypeOptions: {{minimum: 0}}}}{unique}"))
        options = {"allow_non_empty": True} if self.strategy == "batches" else {}
        self.house.define(
            "t",
            self.source.source("s", **(cursor if incremental else {})),
            self.sink.sink("t", mode, key, **options),
            extra="quality: {contract: c@v1, on_fail: quarantine}" if self.books.gated else "",
        )

    def _type(self, name):
        return f"Nullable({name})" if self.source.kind == "clickhouse" else name

    # What happens in the source.

    def change(self, times=6):
        if self.strategy == "batches" and self.unfinished:
            return  # A batch stays as it is until it has been loaded.
        deeds = {self.insert: 8, self.update: 6, self.tick: 4, self.begin: 2, self.commit: 1}
        deeds |= {self.tie: 2, self.delete: 1, self.add_column: 0.5}
        for deed in self.random.choices(list(deeds), list(deeds.values()), k=times):
            self.story.append(f"{deed.__name__} {deed() or ''}")
        self.stale = True

    def change_both(self):
        """With a new row for the target and one for any quarantine, so that no step is skipped."""
        self.change(2)
        while self.insert().n >= 0:
            pass
        while self.books.is_bad(self.insert()):
            pass

    def insert(self):
        row = self._version(self.serial + 1, None if self.random.random() < 0.1 else self.now)
        twins = self.strategy in ("refresh", "append", "batches") and self.random.random() < 0.2
        self.rows += [row] * (1 + twins)
        return row

    def update(self):
        """In place or, as in a log of changes, beside the older versions."""
        if old := self._pick(lambda row: row.at):
            self.now += timedelta(seconds=1)
            if self.random.random() < 0.6 or old.code != old.id:
                self.rows = [row for row in self.rows if row.id != old.id]
            self.rows.append(self._version(old.id, self.now))
        return old and self.rows[-1]

    def tie(self):
        """An edit that leaves the cursor as it was. A keyed append would not see it."""
        old = self._pick(lambda row: row.at == self.now and self.strategy != "keyed append")
        if old:
            self.serial += 1
            self.rows[self.rows.index(old)] = old._replace(n=self.serial, code=old.id)
        return old

    def delete(self):
        if old := self._pick(lambda _: True):
            self.rows = [row for row in self.rows if row.id != old.id]
        return old

    def tick(self):
        self.now += timedelta(minutes=self.random.choice((1, 10, 25, 200)))
        if not self.server and self.late and self.now - self.late[0][0].at > _LOOKBACK * 0.9:
            self.commit()  # Only PostgreSQL shows the transactions that outlast a lookback.

    def begin(self):
        row, connection = self._version(self.serial + 1, self.now), None
        if self.server:
            database = self.source.entry["connection"]["database"]
            connection = servers.postgres_connection(self.server, database, autocommit=False)
            self.connections.callback(connection.close)
            connection.execute(self._insertion([row]))
        self.late.append((row, connection))
        return row

    def commit(self):
        for row, connection in self.late:
            self.rows.append(row)
            if connection:
                connection.commit()
                connection.close()
        self.late, self.stale = [], True

    def add_column(self):
        self.commit()
        self.added.append(f"extra{len(self.added):02}")
        self.source.sql(f"ALTER TABLE s ADD COLUMN {self.added[-1]} {self._type('BIGINT')}")

    def _pick(self, fits):
        newest = {row.id: row for row in self.rows if row.id}
        return self.random.choice([row for row in newest.values() if fits(row)] or [None])

    def _version(self, id_, at):
        self.serial += 1
        n, code, luck = self.serial, id_, self.random.random()
        # Only an older row is copied from: two rows that traded codes would both be sound.
        owners = [row.id for row in self.books.target if row.id < id_]
        if luck < 0.3:
            n = -n
        elif luck < 0.45 and self.books.merging and self.books.gated and owners:
            code = self.random.choice(owners)
        more = tuple((name, self.serial) for name in self.added if self.random.random() < 0.7)
        return Row(id_, at, n, code, self.random.choice(_NOTES), more)

    def _insertion(self, rows):
        def spelt(row):
            values = (*row[:-1], *map(dict(row.more).get, self.added))
            return ", ".join("NULL" if value is None else f"'{value}'" for value in values)

        return f"INSERT INTO s VALUES ({'), ('.join(map(spelt, rows))})"

    def write_source(self):
        if self.stale:
            empty = "TRUNCATE TABLE s" if self.source.kind == "clickhouse" else "DELETE FROM s"
            shuffled = self.random.sample(self.rows, len(self.rows))
            self.source.sql(empty, *([self._insertion(shuffled)] if shuffled else []))
        self.stale = False

    # What people do. `run` takes the words of a command, and gives its result.

    def load(self, run, *, afresh=False):
        if afresh:  # Which of two new rows keeps a code is not promised.
            self.commit()
            self.rows = [row for row in self.rows if row.id == row.code]
            self.rows += [] if any(row.id == 0 for row in self.rows) else [Row(0, self.now, 0, 0)]
        self.write_source()
        new = self.books.loaded(self.rows, afresh=afresh or self.strategy == "refresh")
        flags = ["--full-refresh"] if afresh else []
        flags += ["--run-id", f"batch-{self.batch}"] if self.strategy == "batches" else []
        # The quarantine is written first, so that no row is lost behind a cursor that has moved.
        result = self._judged(
            run, ["run", "t", *flags], replace(new, target=self.books.target), new
        )
        if self.strategy == "batches" and not self.unfinished:
            self.rows, self.batch, self.stale = [], self.batch + 1, True
        return result

    def replay(self, run):
        new = self.books.replayed()
        half = replace(new, held=self.books.held)
        return self._judged(run, ["quarantine", "replay", "t"], half, new)

    def purge(self, run):
        new = self.books.purged()
        return self._judged(run, ["quarantine", "purge", "t", "--all"], new, new)

    def correct(self):
        table = self.sink.name("t__quarantine")
        wrong = sorted({row.n for row in self.books.held if row.n < 0})
        chosen = self.random.sample(wrong, min(len(wrong), 3))
        if not chosen:
            return
        self.story.append(f"correct {chosen}")
        which = f"n IN ({', '.join(map(str, chosen))})"
        if self.sink.kind == "clickhouse":
            update = f"ALTER TABLE {table} UPDATE n = -n WHERE {which} SETTINGS mutations_sync = 2"
        elif self.sink.kind == "file":
            rows = f"SELECT * REPLACE (if({which}, -n, n) AS n) FROM {table}"
            update = f"CREATE TABLE q AS {rows}; COPY q TO {table}"
        else:
            update = f"UPDATE {table} SET n = -n WHERE {which}"
        self.sink.sql(update)
        for n in chosen:
            self.books = self.books.corrected(n)

    # What must be so afterwards.

    def _judged(self, run, argv, half, new):
        result = run(*argv, "--format", "json")
        # A replay exits with 1 while a row still fails.
        done = result.exit == 0 or '"still_failing"' in result.stdout
        errors = [] if done or result.exit < 0 else require_clear(result)
        self.story.append(f"{' '.join(argv)}: exit {result.exit} {errors or ''}")
        self.unfinished = None if done else argv[-1] if argv[0] == "run" else argv[1]
        found = target, held = self.look()
        for books in (new,) if done else (self.books, half, new):
            if found == (books.target, books.held):
                self.books = books
                return result
        raise AssertionError(
            self.told(
                f"the target lacks {new.target - target} and has {target - new.target} too many",
                f"the quarantine lacks {new.held - held} and has {held - new.held} too many",
            )
        )

    def look(self):
        return self._rows("t"), self._rows("t__quarantine")

    def _rows(self, table):
        def row(found):
            at = found["at"] and datetime.fromisoformat(str(found["at"]))
            more = tuple((name, found[name]) for name in self.added if found.get(name) is not None)
            return Row(found["id"], at, found["n"], found["code"], found["note"], more)

        if not self.sink.has(table):
            return Counter()
        return Counter(map(row, self.sink.query(f"SELECT * FROM {self.sink.name(table)}")))

    def require_settled(self, run):
        """With nothing in its way, one more load succeeds and leaves no staging."""
        self.load(run)
        assert not self.unfinished, self.told()
        left = self.sink.leftovers(self.house.root.parent)
        assert not left, self.told(f"staging was left: {left}")

    def told(self, *ending):
        return "\n".join((*self.story, *ending))
