"""A folder of daily Parquet files that arrive late, change, vanish and return at random."""

from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from tests.faults.random_source import RandomSource, list_values
from tests.loads.warehouse import from_file


class Content(NamedTuple):
    rows: tuple
    columns: tuple


class FileSource(RandomSource):
    """`files` maps a day to its file's content. `history` has every pair that there has been."""

    def __init__(self, scenario, random, folder):
        super().__init__(scenario, random)
        self.folder, self.files, self.history = folder, {}, []
        folder.mkdir(exist_ok=True)
        self._write(0, self.versions)

    def describe(self, **options):
        return from_file("day-*.parquet", **self.cursor_options(), **options)

    def deliver(self):
        return {self._path(day).name: content.rows for day, content in self.files.items()}

    def prepare_full_refresh(self):
        """Any folder will do."""

    def allow_correction(self, row):
        """A replayed row has no file name, so the winner of a tie with it is not promised."""
        if not self.scenario.merging:
            return True
        alone = sum(self._tie(row, other) for other in self.versions) == 1
        if alone:
            self.frozen.add(row.id)
        return alone

    def commit(self):
        """Files have no open transactions."""

    def weigh_changes(self):
        return {
            self.add_next_file: 4,
            self.add_late_file: 3,
            self.change_file: 3,
            self.copy_file: 1,
            self.touch_file: 1,
            self.remove_file: 1.5,
            self.deliver_again: 1.5,
            self.add_column: 0.4,
        }

    # The changes.

    def insert(self, *, bad=None):
        return self._write(self._next_day(), [self.make_version(self.now, bad=bad)])

    def add_next_file(self):
        self.now += self.pick((1, 25, 200)) * self.unit
        return self._write(self._next_day(), self._add_rows([]))

    def add_late_file(self):
        return self._write(self._unused_day(), self._add_rows([]))

    def change_file(self):
        if day := self._pick_day():
            kept = [row for row in self.files[day].rows if self.random.random() < 0.8]
            return self._write(day, self._add_rows(kept))
        return None

    def copy_file(self):
        day = self._pick_day()
        return day and self._write(self._unused_day(), *self.files[day])

    def touch_file(self):
        if day := self._pick_day():
            self._path(day).touch()
        return day

    def remove_file(self):
        if day := self._pick_day():
            self._path(day).unlink()
            del self.files[day]
        return day

    def deliver_again(self):
        """A file as it once was, whether it has since been changed, removed or left alone."""
        day, content = self.pick(self.history)
        return self._write(day, *content)

    def add_column(self):
        name = self.name_new_column()
        if self.scenario.merging:
            # Whether a file without a column clears it in a merged row is not promised.
            self.history = [(day, Content(old.rows, None)) for day, old in self.history]
            for day, content in list(self.files.items()):
                self._write(day, content.rows)
        return name

    def _add_rows(self, rows):
        for _ in range(self.random.randint(1, 3)):
            new = self._make_row()
            if self.scenario.merging:  # A merge refuses two versions that tie within a file.
                rows = [row for row in rows if not self._tie(row, new)]
            rows += [new] * (2 if self.random.random() < 0.15 else 1)
        return rows

    def _make_row(self):
        """A new key, another version of a known one, or a row that some file has had already."""
        old = self.pick(row for row in self.versions if row.id not in self.frozen)
        cursors = [self.now] * 4 + [None, self.pick(self.outliers), self.pick(self.versions).at]
        luck = self.random.random()
        if not old or luck < 0.35:
            return self.make_version(self.pick(cursors))
        if luck < 0.9:
            return self.make_version(self.pick([*cursors, *[old.at] * 4]), old.id)
        return old

    def _tie(self, row, other):
        rank = self.scenario.rank_by_cursor
        return (row.id, rank(row)) == (other.id, rank(other))

    def _pick_day(self):
        return self.pick(day for day in self.files if day)

    def _next_day(self):
        return max(day for day, _ in self.history) + 5

    def _unused_day(self):
        used = {day for day, _ in self.history}
        return self.pick(day for day in range(max(used) + 2) if day not in used)

    def _path(self, day):
        return self.folder / f"day-{day:04}.parquet"

    def _write(self, day, rows, columns=None):
        content = Content(tuple(rows), tuple(self.columns) if columns is None else columns)
        cursor = pa.int64() if self.scenario.cursor == "number" else pa.timestamp("us")
        types = {"id": pa.int64(), "at": cursor, "n": pa.int64(), "code": pa.int64()}
        types |= {"note": pa.string()} | dict.fromkeys(content.columns, pa.int64())
        values = zip(*(list_values(row, content.columns) for row in rows), strict=True)
        pq.write_table(pa.table(list(map(list, values)), schema=pa.schema(types)), self._path(day))
        self.files[day] = content
        self.history.append((day, content))
        return day, content.rows
