"""Runs commands on a pipeline with a random source, and holds the result to the model."""

import json
import random
from collections import Counter
from copy import deepcopy
from dataclasses import replace
from datetime import datetime

from tests.faults.file_source import FileSource
from tests.faults.model import Model, Row
from tests.faults.table_source import TableSource
from tests.loads.outside import correct_held_rows, empty_table, set_lock_timeout
from tests.quality.bench import PATH, odcs

_MODES = {"refresh": "full_refresh", "merge": "incremental_merge"}


def require_clear(failure):
    """A failure is told as errors with a cause and a fix. Gives their messages."""
    assert "Traceback" not in failure.stderr, failure.stderr
    errors = json.loads(failure.stdout)["errors"]
    assert {bool(error["fix"]) for error in errors} == {True}, failure.stdout
    return [error["message"] for error in errors]


class World:
    """The pipeline `t` loads the table `t`. A second writer, `u`, loads the sound rows there too.

    Without a `source` system, the source is a folder. `connect` opens a transaction in PostgreSQL.
    `models` has every state that fits what was seen: a failed command may have committed a change
    that does not show yet. `unfinished` names the last command if it failed.
    """

    def __init__(self, house, source, sink, scenario, seed, connect):
        self.house, self.sink, self.connect = house, sink, connect
        self.random = random.Random(seed)
        if source is None:
            self.source = FileSource(scenario, self.random, house.root / "data")
        else:
            late = (lambda: connect(source)) if source.kind == "postgres" else None
            self.source = TableSource(scenario, self.random, source, late)
        self.processes = ("t", "u") if scenario.two_writers else ("t",)
        self.models, self.unfinished = [Model(scenario)], None
        self.story = [f"{scenario}, seed {seed}"]
        set_lock_timeout(house, sink, 3)
        self._define(scenario)

    @property
    def model(self):
        return self.models[0]

    @property
    def scenario(self):
        return self.model.scenario

    def _define(self, scenario):
        for model in self.models:
            model.scenario = scenario
        unique = ", {name: code, unique: true}" if scenario.unique_code else ""
        self.house.write(PATH, odcs(f"{{name: n, logicalTypeOptions: {{minimum: 0}}}}{unique}"))
        shared = scenario.two_writers or scenario.strategy == "batches"
        sink = self.sink.sink(
            "t",
            _MODES.get(scenario.strategy, "incremental_append"),
            ("id",) if scenario.keyed else (),
            **({"allow_non_empty": True} if shared else {}),
        )
        gate = "quality: {contract: c@v1, on_fail: quarantine}" if scenario.gated else ""
        self.house.define("t", self.source.describe(), sink, extra=gate)
        if scenario.two_writers:
            sound = self.source.describe(custom_predicate="n >= 0 AND code = id")
            self.house.define("u", sound, sink)

    # What happens in the source.

    def change(self, times=6):
        if self.scenario.strategy == "batches" and self.unfinished:
            return  # A batch stays as it is until it has been loaded.
        self.source.loaded_keys = sorted({row.id for row in self.model.target})
        self.source.loaded_columns = self._find_loaded_columns()
        self.story += [self.source.change() for _ in range(times)]

    def change_both(self):
        """With a new row for the target and one for any quarantine, so that no step is skipped."""
        self.change(2)
        self.story += [f"insert {self.source.insert(bad=bad)}" for bad in (True, False)]

    def _find_loaded_columns(self):
        loaded = [model.columns.get(name, ()) for model in self.models for name in self.processes]
        return [name for name in self.source.columns if all(name in each for each in loaded)]

    # What people do. `run` takes the words of a command, and gives its result.

    def load(self, run, process="t", *, full_refresh=False):
        batches = self.scenario.strategy == "batches"
        argv = ["run", process, *(["--run-id", f"batch-{self.source.batch}"] if batches else [])]
        if full_refresh:
            argv.append("--full-refresh")
            self.source.prepare_full_refresh()
        delivery = self.source.deliver()
        if process == "u":
            delivery = {name: list(filter(Row.is_sound, rows)) for name, rows in delivery.items()}

        def expect(model):
            model.load(process, delivery, self.source.columns, full_refresh=full_refresh)

        result = self._run_and_judge(run, argv, expect)
        if batches and not self.unfinished:
            self.source.start_next_batch()
        return result

    def load_under_reader(self, run):
        """A REPEATABLE READ transaction in PostgreSQL spans the load."""
        before, _ = self.read_tables()
        with self.connect(self.sink) as reader:
            reader.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
            # Adding a column has to wait for a transaction that has read the table.
            locks = (
                self.source.columns == self._find_loaded_columns() and self.random.random() < 0.5
            )
            self.story.append(f"a reader opens, {'with' if locks else 'without'} a lock")
            reader.execute("SELECT count(*) FROM t" if locks else "SELECT 1")
            self.load(run)
            found = reader.execute("SELECT to_jsonb(t) FROM t").fetchall()
        seen = Counter(self._to_row(values) for (values,) in found)
        assert seen in (before, self.model.target), self.tell(f"the reader saw {seen}")

    def switch_strategy(self, run):
        """If the merge has to be refused, either starts over or goes back to the append."""
        old = self.scenario
        self._define(replace(old, strategy="append" if old.merging else "merge"))
        self.story.append(f"switch to {self.scenario.strategy}")
        if old.merging or not self.model.has_key_twice():
            return self.load(run)
        self.source.deliver()
        refusal = self._run_and_judge(run, ["run", "t"], lambda _: None)
        assert refusal.exit == 4, self.tell("a merge into doubled keys was not refused")
        if self.random.random() < 0.7:
            return self.load(run, full_refresh=True)
        self._define(old)
        self.story.append("switch back")
        return self.load(run)

    def replay(self, run):
        return self._run_and_judge(run, ["quarantine", "replay", "t"], Model.replay)

    def purge(self, run):
        return self._run_and_judge(run, ["quarantine", "purge", "t", "--all"], Model.purge)

    def correct(self):
        """Up to three held rows, and one for each key: a replay's order is not promised."""
        if any(model.old_held is not None for model in self.models):
            return  # The quarantine that shows may be about to be replaced.
        held = sorted(self.model.held, key=repr)
        keys, numbers = {row.id for row in held if row.is_sound()}, []
        for row in self.random.sample(held, len(held)):
            wanted = row.n < 0 and row.id not in keys and len(numbers) < 3
            if wanted and self.source.allow_correction(row):
                keys.add(row.id)
                numbers.append(row.n)
        if numbers:
            self.story.append(f"correct {numbers}")
            correct_held_rows(self.sink, f"n IN ({', '.join(map(str, numbers))})")
            for model in self.models:
                model.correct(numbers)

    def empty_target(self):
        self.story.append("empty the target")
        empty_table(self.sink, "t")
        for model in self.models:
            model.empty_target()

    # What must be so afterwards.

    def _run_and_judge(self, run, argv, expect):
        result = run(*argv, "--format", "json")
        # A replay exits with 1 while a row still fails.
        done = result.exit == 0 or '"still_failing"' in result.stdout
        errors = [] if done or result.exit < 0 else require_clear(result)
        self.story.append(f"{' '.join(argv)}: exit {result.exit} {errors or ''}")
        self.unfinished = None if done else argv[0] if argv[0] == "run" else argv[1]
        outcomes = [new for old in self.models for new in self._list_outcomes(old, expect, done)]
        found, before, self.models = self.read_tables(), self.model, []
        for outcome in outcomes:
            if outcome.visible_tables() == found and outcome not in self.models:
                self.models.append(outcome)
        differences = list(_list_differences(outcomes[0], *found))
        if not done:
            differences += ["or, had it changed nothing:", *_list_differences(before, *found)]
        assert self.models, self.tell(*differences)
        return result

    def _list_outcomes(self, old, expect, done):
        """The first is that of success."""
        new = deepcopy(replace(old, old_held=None))
        expect(new)
        if done:
            return [new]
        if self.sink.kind not in ("file", "clickhouse"):
            return [new, old]
        # These sinks cannot switch two tables at once. The next command completes the quarantine.
        return [new, old, replace(old, old_held=None), replace(new, old_held=old.held)]

    def read_tables(self):
        return self._read_table("t"), self._read_table("t__quarantine")

    def _read_table(self, table):
        if not self.sink.has(table):
            return Counter()
        return Counter(map(self._to_row, self.sink.query(f"SELECT * FROM {self.sink.name(table)}")))

    def _to_row(self, values):
        at = datetime.fromisoformat(values["at"]) if isinstance(values["at"], str) else values["at"]
        names = [name for name in self.source.columns if values.get(name) is not None]
        added = tuple((name, values[name]) for name in names)
        return Row(values["id"], at, values["n"], values["code"], values["note"], added)

    def require_settled(self, run):
        """With nothing in their way, the loads succeed and leave no staging."""
        for process in self.processes:
            self.load(run, process)
            assert not self.unfinished, self.tell()
        left = self.sink.leftovers(self.house.root.parent)
        assert not left, self.tell(f"staging was left: {left}")

    def tell(self, *ending):
        return "\n".join((*self.story, *ending))


def _list_differences(model, target, held):
    for name, wanted, found in (("target", model.target, target), ("quarantine", model.held, held)):
        if wanted - found:
            yield f"the {name} lacks {list((wanted - found).elements())}"
        if found - wanted:
            yield f"the {name} should not have {list((found - wanted).elements())}"
