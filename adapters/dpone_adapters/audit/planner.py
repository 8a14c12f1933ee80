"""Measures the checks of a dataset in as few scans as it can."""

import queue
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime, timedelta
from decimal import Decimal, InvalidOperation
from functools import partial
from typing import Any

import attrs
from sqlglot import exp

from dpone.domain.errors import DponeError, Problem
from dpone.domain.loads.codes import ConnectionCode
from dpone.domain.loads.columns import Column
from dpone.domain.quality import rules
from dpone.domain.quality.contract import Check
from dpone.domain.quality.moment import aware
from dpone.domain.quality.report import Row
from dpone.domain.quality.verdicts import Measurement
from dpone_adapters.audit import labels, values
from dpone_adapters.audit.blame import blame
from dpone_adapters.audit.flavour import Flavour, Relation, cannot
from dpone_adapters.audit.scene import Scene, within
from dpone_adapters.sql import reads
from dpone_adapters.sql.expressions import as_text, when

Answers = dict[str, Measurement | Problem]
Job = Callable[[Scene], Answers]

_MOST_FUSED = 400
# No zone is further ahead of another. A row from beyond that is a typo, and must not look fresh.
_AHEAD = timedelta(hours=26)
_AGGREGATES = {"sum": exp.Sum, "avg": exp.Avg, "min": exp.Min, "max": exp.Max}


@attrs.frozen
class _Part:
    """One check's share of a scan: the rows in its scope, and one more aggregate."""

    check: Check
    rows: exp.Expr
    aggregate: exp.Expr
    read: Callable[[Any], Measurement]
    joins: tuple[exp.Join, ...] = ()


@attrs.frozen
class SqlSubject:
    """`lanes` are further connections to the same rows, on which scans may run at once."""

    scene: Scene
    lanes: Sequence[Flavour[Any]] = ()

    @property
    def columns(self) -> Sequence[Column]:
        return self.scene.rows.columns

    def measure(self, checks: Sequence[Check]) -> Mapping[str, Measurement | Problem]:
        answers: Answers = {}
        jobs = list(self._plan(checks, answers))
        if not self.lanes or len(jobs) < 2:
            for job in jobs:
                answers |= job(self.scene)
            return self._completed(answers, checks)
        idle: queue.SimpleQueue[Flavour[Any]] = queue.SimpleQueue()
        for flavour in (self.scene.flavour, *self.lanes):
            idle.put(flavour)

        def on_a_lane(job: Job) -> Answers:
            flavour = idle.get()
            try:
                return job(attrs.evolve(self.scene, flavour=flavour))
            finally:
                idle.put(flavour)

        pool = ThreadPoolExecutor(1 + len(self.lanes))
        try:
            for found in pool.map(on_a_lane, jobs):
                answers |= found
        finally:
            pool.shutdown(wait=False, cancel_futures=True)  # Ctrl-C does not wait for a scan.
        return self._completed(answers, checks)

    def samples(self, check: Check, columns: Sequence[str], limit: int) -> Sequence[Row]:
        rows = labels.blamed(labels.labelled([check], self.scene))
        select = rows.select(*(as_text(reads.column(name)) for name in columns)).limit(limit)
        return [dict(zip(columns, row, strict=True)) for row in self.scene.run(select)]

    def _plan(self, checks: Sequence[Check], answers: Answers) -> Iterator[Job]:
        """One pass over a relation answers its references, and another the rules without a join."""
        scene = self.scene
        scans: dict[tuple[int, bool], tuple[Relation, list[_Part]]] = {}
        alone: list[Job] = []
        for n, check in enumerate(checks):
            try:
                if isinstance(check.test, rules.Query):
                    query = scene.query(check.test.sql, check)
                    alone.append(partial(_alone, check.id, partial(_query, query)))
                    continue
                relation, part = _part(check, scene, f"_dpone_j{n}")
                # A join hands on every column of its scan, which costs more than a scan of its own.
                kind = id(relation), bool(part.joins)
                scans.setdefault(kind, (relation, []))[1].append(part)
                if isinstance(check.test, rules.Duplicate):
                    alone.append(partial(_alone, f"{check.id} surplus", partial(_surplus, check)))
            except DponeError as error:
                answers[check.id] = _problem(error)
        for relation, parts in scans.values():
            for start in range(0, len(parts), _MOST_FUSED):
                yield partial(_scan, relation, parts[start : start + _MOST_FUSED])
        # A count of distinct keys inside the scan would keep it from running in parallel.
        yield from alone

    def _completed(self, answers: Answers, checks: Sequence[Check]) -> Answers:
        for check in checks:
            counted, surplus = answers[check.id], answers.pop(f"{check.id} surplus", None)
            if isinstance(counted, Measurement) and isinstance(surplus, Measurement):
                answers[check.id] = attrs.evolve(surplus, rows=counted.rows)
            elif isinstance(surplus, Problem):
                answers[check.id] = surplus
        return answers


def _part(check: Check, scene: Scene, alias: str) -> tuple[Relation, _Part]:
    test, scope = check.test, scene.scope(check)
    rows = scene.flavour.count_where(scope.copy()) if scope else exp.Count(this=exp.Star())
    if isinstance(test, rules.Duplicate):
        scene.columns(check)
        return scene.rows, _Part(check, rows, rows, lambda _: Measurement())
    if rules.blames_rows(test):
        found = blame(check, scene, alias)
        failed = scene.flavour.count_where(found.condition)
        return scene.rows, _Part(
            check, rows, failed, lambda n: Measurement(failed=int(n)), found.joins
        )

    # CASE makes an aggregate of no rows NULL on every engine.
    if isinstance(test, rules.Age):
        column = scene.typed(check, values.TIMES)
        latest = values.as_stored(
            scene.setting.moment.as_of(test.as_of).now + _AHEAD, column, scene.zone(column)
        )
        plausible = within(scope, scene.value(column) <= values.instant(latest, scene.flavour))
        extreme = (exp.Max if test.of == "newest" else exp.Min)(
            this=when(plausible, scene.value(column))
        )
        return scene.whole, _Part(check, rows, as_text(extreme), partial(_time, column))
    assert isinstance(test, rules.Aggregate | rules.Reconciliation)
    relation = scene.rows if isinstance(test, rules.Aggregate) and test.batch else scene.whole
    if test.metric == "rowCount":
        return relation, _Part(check, rows, rows, _number)
    column = scene.typed(check, values.NUMBERS)
    value = scene.value(column)
    rounded = column.type.kind == "float" or test.metric == "avg"
    value = exp.cast(value, "double") if rounded else scene.flavour.exact(value, column)
    aggregate = _AGGREGATES[test.metric](this=when(scope or exp.true(), value))
    return relation, _Part(check, rows, as_text(aggregate), partial(_number, rounded=rounded))


def _scan(relation: Relation, parts: Sequence[_Part], scene: Scene) -> Answers:
    places: dict[exp.Expr, int] = {}
    for part in parts:
        for each in (part.rows, part.aggregate):
            places.setdefault(each, len(places))
    select = scene.select(relation).select(*(each.copy() for each in places), copy=False)
    select.set("joins", [join.copy() for part in parts for join in part.joins])
    try:
        (row,) = scene.run(select)
        return {
            part.check.id: attrs.evolve(
                part.read(row[places[part.aggregate]]), rows=int(row[places[part.rows]])
            )
            for part in parts
        }
    except DponeError as error:
        problem = _problem(error)
    if len(parts) == 1:
        return {parts[0].check.id: problem}
    # Find the broken rule, so that the others still report. Users' SQL is the likeliest.
    ours = [
        p for p in parts if not p.check.where and not isinstance(p.check.test, rules.Expression)
    ]
    first = ours if 0 < len(ours) < len(parts) else parts[: len(parts) // 2]
    taken = {part.check.id for part in first}
    rest = [part for part in parts if part.check.id not in taken]
    return _scan(relation, first, scene) | _scan(relation, rest, scene)


def _alone(key: str, measure: Callable[[Scene], Measurement], scene: Scene) -> Answers:
    try:
        return {key: measure(scene)}
    except DponeError as error:
        return {key: _problem(error)}


def _surplus(check: Check, scene: Scene) -> Measurement:
    flavour, key = scene.flavour, scene.columns(check)
    if scene.rows.table and flavour.is_unique(scene.rows.table, [column.name for column in key]):
        return Measurement(failed=0)
    if labels.can_clash_with_kept(check, scene):
        select = labels.blamed(labels.labelled([check], scene, counting=True)).select(
            exp.Count(this=exp.Star())
        )
    else:
        rows = scene.select(scene.rows).where(labels.keyed(check, scene))
        parts = [(scene.value(column), column) for column in key]
        select = flavour.surplus(rows, parts, scene.setting.timeout_seconds)
    return Measurement(failed=int(scene.run(select)[0][0] or 0))


def _query(query: exp.Query, scene: Scene) -> Measurement:
    rows = scene.run(exp.select("*").from_(reads.aliased(query.copy(), "asked")).limit(2))
    if len(rows) != 1 or len(rows[0]) != 1:
        raise cannot("The query does not give exactly one value.", "Select one aggregate.")
    (value,) = rows[0]
    # Text is not repeated, nor read as a number: it may be anything from a row.
    return _number(value) if isinstance(value, int | float | Decimal) else Measurement()


def _number(value: object, rounded: bool = False) -> Measurement:
    """Floats are summed in any order, so only 12 of their digits can be compared."""
    try:
        number = Decimal(int(value) if isinstance(value, bool) else str(value))
    except InvalidOperation:
        return Measurement()
    return Measurement(value=Decimal(f"{number:.12g}") if rounded else number)


def _time(column: Column, text: str | None) -> Measurement:
    if text is None:
        return Measurement()
    try:
        if column.type.kind == "date":
            return Measurement(value=date.fromisoformat(text))
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise cannot(f"`{column.name}` holds a time that is infinite, or out of range.") from None
    return Measurement(value=aware(moment) if column.type.kind == "timestamptz" else moment)


def _problem(error: DponeError) -> Problem:
    """A lost connection is no rule's fault, and may pass: it is raised, to be tried again."""
    if error.code is ConnectionCode.UNAVAILABLE:
        raise error
    return error.problems[0]
