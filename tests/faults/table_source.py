"""A source table that changes at random.

No load could notice a change below the lookback, so there is none, except a late commit in
PostgreSQL. Histories whose result is not promised are left out too, each with its reason.
"""

from tests.faults.random_source import LOOKBACK, RandomSource, list_values


class TableSource(RandomSource):
    """The table `s`. With `connect`, which opens PostgreSQL, a late commit is a real one."""

    def __init__(self, scenario, random, system, connect=None):
        super().__init__(scenario, random)
        self.system, self.connect = system, connect
        self.rows, self.deleted, self.uncommitted = list(self.versions), [], []
        self.written, self.batch = None, 0
        cursor = "BIGINT" if scenario.cursor == "number" else "TIMESTAMP"
        types = {"id": "BIGINT", "at": cursor, "n": "BIGINT", "code": "BIGINT", "note": "TEXT"}
        columns = ", ".join(f'"{name}" {self._spell(type_)}' for name, type_ in types.items())
        key = ", PRIMARY KEY (id)" if scenario.primary_key else ""
        engine = " ENGINE = MergeTree ORDER BY tuple()" if system.kind == "clickhouse" else ""
        system.sql(f"CREATE TABLE s ({columns}{key}){engine}")

    def describe(self, **options):
        return self.system.source("s", **self.cursor_options(), **options)

    def deliver(self):
        """Brings the table up to date, and gives its rows by origin."""
        if self.rows != self.written:
            empty = "TRUNCATE TABLE s" if self.system.kind == "clickhouse" else "DELETE FROM s"
            shuffled = self.random.sample(self.rows, len(self.rows))
            self.system.sql(empty, *([self._spell_insert(shuffled)] if shuffled else []))
            self.written = list(self.rows)
        return {f"batch-{self.batch}" if self.scenario.strategy == "batches" else "": self.rows}

    def start_next_batch(self):
        self.rows, self.deleted, self.batch = [], [], self.batch + 1

    def prepare_full_refresh(self):
        """Which of two new rows keeps a code is not promised."""
        self.rows = [row for row in self.rows if row.code == row.id]

    def allow_correction(self, row):
        """Between a replayed row and a primary key's sound row, the winner is not promised."""
        if not self.scenario.primary_key:
            return True
        if row in self.rows:
            self.frozen.add(row.id)
        return row in self.rows

    def weigh_changes(self):
        scenario = self.scenario
        # Whether an append takes up the rows that a merge passed over is not promised.
        repeats = not scenario.switching
        appending = repeats and not scenario.merging
        return {
            self.insert: 6,
            self.insert_null_cursor: 1,
            self.insert_outlier: 0.7,
            self.insert_bad_row_ahead: 0.7 * scenario.gated,
            self.update: 5,
            self.update_backward: 2 * repeats,
            self.update_to_taken_code: 1.5 * scenario.unique_code,
            self.edit_under_same_cursor: 2,
            self.repeat_row: 2 * (repeats and not scenario.primary_key),
            self.vary_added_column: 2 * appending,
            self.delete: 1.5,
            self.restore: 1.5,
            self.wait: 4,
            self.begin: 2,
            self.commit: 1,
            self.add_column: 0.4,
            self.add_backfilled_column: 0.4 * appending,
        }

    # The changes.

    def insert(self, *, bad=None):
        return self._put(self.make_version(self.now, bad=bad))

    def insert_null_cursor(self):
        return self._put(self.make_version(None))

    def insert_outlier(self):
        return self._put(self.make_version(self.pick(self.outliers)))

    def insert_bad_row_ahead(self):
        """Too near to be told from a true value by its size."""
        return self._put(self.make_version(self.now + 10 * LOOKBACK * self.unit, bad=True))

    def update(self):
        old = self._pick_row(self._is_past if self.scenario.switching else None)
        self._advance(1)
        return old and self._put(self.make_version(self.now, old.id))

    def update_backward(self):
        at = self.pick([None, *(self.now - steps * self.unit for steps in (1, 5, 20))])
        old = self._pick_row()
        return old and self._put(self.make_version(at, old.id))

    def update_to_taken_code(self):
        """Only as a key's newest version: one that loses anyway clashes with nothing."""
        old = self._pick_row(self._is_past)
        owner = old and self.pick(key for key in self.loaded_keys if key < old.id)
        if owner is None:
            return None
        self._advance(1)
        return self._put(self.make_version(self.now, old.id, bad=False)._replace(code=owner))

    def edit_under_same_cursor(self):
        old = self._pick_row(self._is_read_again)
        return old and self._put(self.make_version(old.at, old.id))

    def repeat_row(self):
        if old := self._pick_row(self._is_read_again):
            self.rows.append(old)
        return old

    def vary_added_column(self):
        """Only once the column is loaded: until then, the row could pass for a backfill."""
        old, column = self._pick_row(self._is_read_again), self.pick(self.loaded_columns)
        if not old or not column:
            return None
        added = dict(old.added) | {column: self.random.randrange(10**6, 10**9)}
        self.rows.append(old._replace(added=tuple(sorted(added.items()))))
        return self.rows[-1]

    def delete(self):
        if old := self._pick_row():
            # A backfill that no load has seen would return as a new version.
            if self.columns == self.loaded_columns:
                self.deleted += [row for row in self.rows if row.id == row.code == old.id]
            self.rows = [row for row in self.rows if row.id != old.id]
        return old

    def restore(self):
        restored, self.deleted = list(filter(self._is_read_again, self.deleted)), []
        self.rows += restored
        return restored

    def wait(self):
        self._advance(self.pick((1, 10, 25, 200)))

    def begin(self):
        row, connection = self.make_version(self.now), self.connect and self.connect()
        if connection:
            connection.execute(self._spell_insert([row]))
        self.uncommitted.append((row, connection))
        return row

    def commit(self):
        for row, connection in self.uncommitted:
            self.rows.append(row)
            if connection:
                connection.commit()
                connection.close()
                self.written = None
        self.uncommitted = []

    def add_column(self):
        self.commit()  # Otherwise ALTER TABLE would wait.
        name = self.name_new_column()
        self.system.sql(f"ALTER TABLE s ADD COLUMN {name} {self._spell('BIGINT')}")
        return name

    def add_backfilled_column(self):
        name = self.add_column()
        self.rows = [row._replace(added=(*row.added, (name, row.id))) for row in self.rows]
        return name

    def _put(self, new):
        """In place of the key's other versions or, as in a log of changes, beside them."""
        scenario = self.scenario
        beside = not (scenario.primary_key or scenario.switching) and self.random.random() < 0.4

        def stays(row):
            # A merge refuses two versions that tie.
            ties = scenario.rank_by_cursor(row) == scenario.rank_by_cursor(new)
            return row.id != new.id or (beside and not ties and row.code == row.id)

        self.rows = [*filter(stays, self.rows), new]
        return new

    def _advance(self, steps):
        self.now += steps * self.unit
        # Only PostgreSQL shows the transactions that outlast a lookback.
        if not self.connect and not all(self._is_read_again(row) for row, _ in self.uncommitted):
            self.commit()

    def _pick_row(self, fits=None):
        return self.pick(filter(fits, (row for row in self.rows if row.id not in self.frozen)))

    def _is_read_again(self, row):
        earliest = self.now - (LOOKBACK - 1) * self.unit
        return row.at in (None, *self.outliers) or earliest <= row.at <= self.now

    def _is_past(self, row):
        cursors = (each.at for each in self.versions if each.id == row.id)
        return all(at is None or at <= self.now for at in cursors)

    def _spell(self, type_):
        if self.system.kind != "clickhouse":
            return type_
        return "Nullable(DateTime64(6, 'UTC'))" if type_ == "TIMESTAMP" else f"Nullable({type_})"

    def _spell_insert(self, rows):
        def spell(row):
            values = list_values(row, self.columns)
            return ", ".join("NULL" if value is None else f"'{value}'" for value in values)

        return f"INSERT INTO s VALUES ({'), ('.join(map(spell, rows))})"
