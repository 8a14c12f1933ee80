"""What the random table and the random folder share: a clock, and new versions of rows."""

from datetime import UTC, datetime, timedelta

from tests.faults.model import Row

LOOKBACK = 30
"""In minutes, or in values for a number."""

_NOTES = (None, "", "NULL", "a,b", "née", " pad ")


class RandomSource:
    """A subclass has a method for each kind of change, and weighs those in `weigh_changes`.

    Row 0 never changes, since a refresh with no rows would be refused. `frozen` has the other keys
    that may no longer change. `loaded_keys` and `loaded_columns` say what has reached the target.
    """

    def __init__(self, scenario, random):
        self.scenario, self.random = scenario, random
        if scenario.cursor == "number":
            self.now, self.unit, self.outliers = 100, 1, (99_999_999,)
        else:
            clock = datetime.now(UTC).replace(tzinfo=None, second=0, microsecond=0)
            self.now, self.unit = clock - timedelta(days=90), timedelta(minutes=1)
            # Twelve hours are also ahead of the PostgreSQL server, whose zone is nine ahead of UTC.
            self.outliers = (clock + timedelta(hours=12), clock.replace(2199, 1, 1))
        self.versions, self.frozen, self.columns = [Row(0, self.now, 0, 0)], {0}, []
        self.loaded_keys, self.loaded_columns = [], []

    def change(self):
        """Makes one change, and describes it."""
        weights = self.weigh_changes()
        (change,) = self.random.choices(list(weights), list(weights.values()))
        return f"{change.__name__} {change() or ''}"

    def make_version(self, at, id_=None, *, bad=None):
        """Without `id_`, of a new key. No two versions have the same `n`."""
        serial = len(self.versions)
        if bad is None:
            bad = self.random.random() < 0.3
        n = -serial if bad and self.scenario.gated else serial
        added = tuple((name, serial) for name in self.columns if self.random.random() < 0.7)
        id_ = id_ or serial
        self.versions.append(Row(id_, at, n, id_, self.random.choice(_NOTES), added))
        return self.versions[-1]

    def name_new_column(self):
        self.columns.append(f"extra{len(self.columns):02}")
        return self.columns[-1]

    def pick(self, choices):
        return self.random.choice(list(choices) or [None])

    def cursor_options(self):
        if not self.scenario.cursor:
            return {}
        unit = "values" if self.scenario.cursor == "number" else "minutes"
        return {"incremental_column": "at", f"lookback_{unit}": LOOKBACK}


def list_values(row, columns):
    return (*row[:-1], *map(dict(row.added).get, columns))
