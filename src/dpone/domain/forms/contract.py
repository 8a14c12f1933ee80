"""The form of a whole contract. It is read from the raw tree, so an unfinished draft has one."""

from collections.abc import Iterator, Sequence
from typing import get_args

import attrs

from dpone.domain.edits import found
from dpone.domain.forms.inputs import Ask, Input, Keys
from dpone.domain.forms.rules import KINDS, METRICS, OPERATORS, SQL, THRESHOLDS, WHERE, RuleKind
from dpone.domain.quality.contract import LogicalType
from dpone.domain.quality.library import OUR_ENGINES
from dpone.domain.tree import Map, Seq

_MOST_PARTS = 2_000  # Each is some 4 kB of a page, which is sent again with every change.
_DIMENSIONS = "accuracy completeness conformity consistency coverage timeliness uniqueness"
_TABLE = (
    Ask("name", "Name", main=True),
    Ask("physicalName", "Table or file", main=True, hint="As its name"),
)
_COLUMN = (
    Ask("name", "Name", main=True),
    Ask("logicalType", "Type", "choice", True, get_args(LogicalType)),
    Ask("required", "Required", "flag", True),
    Ask("unique", "Unique", "flag", True),
    Ask("primaryKey", "Key", "flag", True),
    Ask("classification", "Classified", "choice", True, ("public", "confidential", "restricted")),
)
_OPTIONS = (
    Ask("pattern", "Pattern"),
    Ask("format", "Format", "choice", choices=("email", "uuid", "ipv4", "uri")),
    Ask("minimum", "At least", "number"),
    Ask("maximum", "At most", "number"),
    Ask("minLength", "Shortest", "number"),
    Ask("maxLength", "Longest", "number"),
)
_SEVERITY = Ask("severity", "Severity", "choice", True, ("error", "warning"), "blocks")
_ABOUT = (
    Ask("id", "Id"),
    Ask("description", "Description"),
    Ask("dimension", "Dimension", "choice", choices=tuple(_DIMENSIONS.split())),
)
_SLA = (
    Ask("element", "Column", main=True, hint="table.column"),
    Ask("value", "Limit", "number", True),
    Ask("unit", "Unit", main=True),
    _SEVERITY,
)


@attrs.frozen
class Part:
    """A column or a rule. `column` is the one that it is, or stands under."""

    keys: Keys
    title: str
    inputs: Sequence[Input]
    column: str | None = None
    options: Sequence[Input] = ()


@attrs.frozen
class TableForm:
    keys: Keys
    name: str
    inputs: Sequence[Input]
    columns: Sequence[Part]
    rules: Sequence[Part]


@attrs.frozen
class ContractForm:
    """`rules` are those that stand under no table, and the service levels."""

    inputs: Sequence[Input]
    tables: Sequence[TableForm]
    rules: Sequence[Part]


def is_crowded(tree: Map) -> bool:
    """Whether it has more tables, columns and rules than a form is drawn for."""
    tables = _entries(tree, ("schema",))
    columns = [place for keys in tables for place in _entries(tree, (*keys, "properties"))]
    lists = [(*keys, "quality") for keys in ((), *tables, *columns[:_MOST_PARTS])]
    rules = sum(len(_entries(tree, keys)) for keys in (*lists, ("slaProperties",)))
    return len(tables) + len(columns) + rules > _MOST_PARTS


def form_of(tree: Map) -> ContractForm:
    levels = (
        _part(tree, keys, f"Service level: {_text(tree, (*keys, 'property'))}", _SLA)
        for keys in _entries(tree, ("slaProperties",))
    )
    return ContractForm(
        [Ask("id", "Id", main=True).at(tree, ()), _owner(tree), *_dataset(tree)],
        [_table(tree, keys) for keys in _entries(tree, ("schema",))],
        [*_rules(tree, ()), *levels],
    )


def _owner(tree: Map) -> Input:
    """Wherever the file has it."""
    if "owner" in tree or "kind" not in tree:
        return Ask("owner", "Owner", main=True).at(tree, ())
    for custom in _custom(tree, "owner", "Owner"):
        return custom
    owner = Ask("name", "Owner", main=True).at(tree, ("team",))
    return attrs.evolve(owner, locked=owner.locked or isinstance(tree.get("team"), Seq))


def _dataset(tree: Map) -> Iterator[Input]:
    """airflow-dq's files name their table here, whatever their schema object is called."""
    if "dataset" in tree:
        yield Ask("dataset", "Dataset", main=True).at(tree, ())
    yield from _custom(tree, "dataset", "Dataset")


def _custom(tree: Map, name: str, label: str) -> Iterator[Input]:
    for keys in _entries(tree, ("customProperties",)):
        if _text(tree, (*keys, "property")) == name:
            yield Ask("value", label, main=True).at(tree, keys)


def _table(tree: Map, keys: Keys) -> TableForm:
    columns, rules = [], list[Part]()
    for place in _entries(tree, (*keys, "properties")):
        name = _text(tree, (*place, "name"))
        options = [ask.at(tree, (*place, "logicalTypeOptions")) for ask in _OPTIONS]
        column = _part(tree, place, name, _COLUMN)
        columns.append(attrs.evolve(column, column=name, options=options))
        rules += _rules(tree, place, name)
    inputs = [ask.at(tree, keys) for ask in _TABLE]
    name = _text(tree, (*keys, "name"))
    return TableForm(keys, name, inputs, columns, [*rules, *_rules(tree, keys)])


def _rules(tree: Map, parent: Keys, column: str | None = None) -> Iterator[Part]:
    for keys in _entries(tree, (*parent, "quality")):
        title, inputs = _rule(tree, keys, under_column=column is not None)
        part = _part(tree, keys, title, (_SEVERITY, *_ABOUT))
        yield attrs.evolve(part, inputs=[*inputs, *part.inputs], column=column)


def _rule(tree: Map, keys: Keys, *, under_column: bool) -> tuple[str, list[Input]]:
    """A rule has one of three shapes: the standard's metric, its query, or a custom body."""

    def said(*more: str) -> str:
        return _text(tree, (*keys, *more))

    operators = [ask.at(tree, keys) for ask in OPERATORS]
    if said("query") or said("type") == SQL:
        query = Ask("query", "Query", "sql", True, hint="SELECT count(*) FROM {object}")
        return KINDS[SQL].title, [query.at(tree, keys), *operators]
    if said("engine") in OUR_ENGINES:
        body, name = (*keys, "implementation"), said("implementation", "rule")
        arguments = (*body, "params")
    else:
        body, name = keys, said("metric") or said("rule")
        short = found(tree, (*keys, "params")) or "kind" not in tree
        arguments = (
            *keys,
            "params" if short and not found(tree, (*keys, "arguments")) else "arguments",
        )
    kind = METRICS.get(name) or KINDS.get(name)
    if kind is None:
        return name or said("engine") or "Prose", []
    inputs = [] if under_column else _columns(tree, kind, body, arguments)
    bounded = bool(said("metric")) or any(each.shown for each in operators)
    # Beside a metric's own operator, one among its arguments would be a second.
    asks = [attrs.evolve(a, main=a.main and not (bounded and "mustBe" in a.key)) for a in kind.asks]
    asks += THRESHOLDS if kind.graded else ()
    inputs += (
        each
        for ask in (*asks, WHERE)
        if (each := ask.at(tree, arguments)).shown or not (bounded and "mustBe" in ask.key)
    )
    if bounded:
        unit = Ask("unit", "Counted in", "choice", choices=("rows", "percent"))
        if kind.graded:
            counting = (attrs.evolve(a, label=f"Bad rows {a.label.lower()}") for a in OPERATORS)
            operators = [ask.at(tree, keys) for ask in (*counting, unit)]
        inputs += operators
    return kind.title, inputs


def _columns(tree: Map, kind: RuleKind, body: Keys, arguments: Keys) -> list[Input]:
    if kind.column is None:
        return []
    label = "Columns" if kind.column == "columns" else "Column"
    places = [(arguments, key) for key in ("properties", "columns", "column")]
    parent, key = next((p for p in places if found(tree, (*p[0], p[1]))), (body, "property"))
    return [Ask(key, label, kind.column, True).at(tree, parent)]


def _part(tree: Map, keys: Keys, title: str, asks: Sequence[Ask]) -> Part:
    return Part(keys, title, [ask.at(tree, keys) for ask in asks])


def _entries(tree: Map, keys: Keys) -> list[Keys]:
    listed = found(tree, keys)
    items = enumerate(listed) if isinstance(listed, Seq) else ()
    return [(*keys, index) for index, item in items if isinstance(item, Map)]


def _text(tree: Map, keys: Keys) -> str:
    return value if isinstance(value := found(tree, keys), str) else ""
