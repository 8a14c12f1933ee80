"""JSON Lines files as a typed SELECT."""

import json
import re
from collections import Counter, deque
from collections.abc import Mapping, Sequence
from decimal import Decimal

from dpone.domain import wording
from dpone.domain.errors import DponeError
from dpone.domain.loads.columns import ORIGIN, TEXT, DataType
from dpone_adapters.duckdb.session import DuckDbSession
from dpone_adapters.file import FileOptions
from dpone_adapters.file import spellings as spelt
from dpone_adapters.file.columns import FileQuery, KnownColumns, require_text_columns, unite_names
from dpone_adapters.file.files import DataFile, listed, path_inside
from dpone_adapters.file.inference import Inference, nothing_of, preferring
from dpone_adapters.file.jsonl_likeness import likeness
from dpone_adapters.file.spellings import Spelling
from dpone_ports.source import Read

# A number that may have more digits, or a larger exponent, than a double.
_LONG_NUMBER = (
    r"[:,\[]\s*(-?(\d+\.\d{17}|\d{2,}\.\d{9}|\d{9,}(\.\d|[eE])|[\d.]+[eE][-+]?\d{3})[-+\deE]*)"
)
_HEAD = 50
_NUMBERS = (spelt.INTEGER, spelt.JSON_FLOAT, spelt.DECIMAL)
_SPELLINGS: dict[str, Sequence[Spelling]] = {
    "BOOLEAN": (spelt.BOOLEAN,),
    "VARCHAR": spelt.ISO,
    **dict.fromkeys(("BIGINT", "UBIGINT", "HUGEINT"), (spelt.INTEGER, spelt.DECIMAL)),
    "DOUBLE": _NUMBERS[1:],
    "NULL": (),
}


def jsonl_select(
    files: Sequence[DataFile],
    request: Read,
    known: KnownColumns,
    session: DuckDbSession,
    guessing: bool,
) -> FileQuery:
    for file in files:
        if file.is_gzipped and request.limit is None:
            deque(file.blocks(), maxlen=0)  # For its checksum.
    try:
        return FileQuery(_select(files, request, known, session, guessing))
    except DponeError as error:
        if error.code is session.failure:
            _require_sound(files)
        raise


def _select(
    files: Sequence[DataFile],
    request: Read,
    known: KnownColumns,
    session: DuckDbSession,
    guessing: bool,
) -> str:
    options, name, text = request.source.options, session.name, session.text
    assert isinstance(options, FileOptions)
    paths = listed([file.path for file in files], session)
    limit = "" if request.limit is None or options.custom_predicate else f" LIMIT {request.limit}"
    reader_options, origin = "hive_partitioning = false", []
    objects = f"(FROM read_ndjson_objects({paths}, {reader_options}){limit})"
    if request.incremental:
        reader_options += f", filename = '{ORIGIN}'"
        origin = [f"{path_inside(files[0].path, files[0])} AS {ORIGIN}"]
    by_key = _shapes(files, objects, session)
    if not by_key:  # There is no row, or only `{}`, to name the columns.
        if not request.expected and not known.unread:
            raise files[0].invalid("It has no rows, so its columns are unknown.", fix="Add a row.")
        expected = {} if known.unread else request.expected
        empty = [f"{nothing_of(type_)} AS {name(key)}" for key, type_ in expected.items()]
        lines = f"read_ndjson_objects({paths}, {reader_options})"
        return f"SELECT {', '.join(empty + origin)} FROM {lines}"
    names = unite_names([(files[0], by_key)], request, known)
    shapes = {names[key]: shape for key, shape in by_key.items()}
    require_text_columns(shapes, options, known)
    scalars = {
        k: shape for k, shape in shapes.items() if isinstance(shape, str) and shape in _SPELLINGS
    }
    wanted_json = {key for key, type_ in request.expected.items() if type_.kind == "json"}
    plain = [key for key in scalars if key not in wanted_json]
    columns = (f"{text(key)}: '{'VARCHAR' if names[key] in plain else 'JSON'}'" for key in by_key)
    renamed = [f"{name(key)} AS {name(column)}" for key, column in names.items()]
    relation = (
        f"(SELECT {', '.join(renamed + origin)} FROM read_json({paths}, records = true, "
        f"format = 'newline_delimited', columns = {{{', '.join(columns)}}}, "
        f"{reader_options}){limit})"
    )
    inference = Inference(session, relation, {key: name(key) for key in plain}, guessing)
    # A declared string stays one, though it may look like a date.
    strings = {k for k in plain if scalars[k] == "VARCHAR" and request.stated(k) == TEXT}
    spellings = {
        key: _spellings(scalars[key], request.expected.get(key))
        for key in plain
        if key not in options.text_columns and key not in strings
    }
    values = {key: name(key) for key in shapes}
    for key, fits in inference.best(inference.likely(spellings)).items():
        if fits is None:
            values[key] = nothing_of(request.stated(key))
        elif fits:
            values[key] = inference.read(key, fits[0], request.expected.get(key))
    typed = [f"{value} AS {name(key)}" for key, value in values.items()]
    return f"SELECT {', '.join(typed + [ORIGIN] * request.incremental)} FROM {relation}"


def _spellings(shape: str, expected: DataType | None) -> list[Spelling]:
    own = _SPELLINGS[shape]
    if expected and expected.kind in ("integer", "float", "decimal") and shape != "BOOLEAN":
        own = _NUMBERS
    return preferring(own, expected)


def _shapes(
    files: Sequence[DataFile], objects: str, session: DuckDbSession
) -> Mapping[str, object]:
    """DuckDB's name for what each key holds."""
    long = session.text(_LONG_NUMBER)
    # A number has lost nothing if its double is printed in the same way.
    doubtful = (
        f"CASE WHEN regexp_matches(json, {long}) THEN len([n FOR n IN regexp_extract_all(json, "
        f"{long}, 1) IF TRY_CAST(n AS DOUBLE)::VARCHAR IS DISTINCT FROM n]) > 0 END"
    )
    # `json_group_structure` holds all its rows in memory, so it gets one of each structure.
    ((structure, orders, strays, long_numbers),) = session.rows(
        "SELECT json_group_structure(one), count(DISTINCT json_keys(one)), "
        "bool_or(NOT starts_with(one, '{')), bool_or(doubtful) "
        f"FROM (SELECT any_value(json) AS one, bool_or({doubtful}) AS doubtful "
        f"FROM {_telling(objects, session)} GROUP BY json_structure(json))"
    )
    if strays or long_numbers:
        _require_sound(files)
    shapes = json.loads(structure or "{}")
    if not isinstance(shapes, dict):
        return {}
    folded = Counter(key.casefold() for key in shapes)
    if (bad := next((k for k in shapes if not k or folded[k.casefold()] > 1), None)) is not None:
        raise files[0].invalid(
            f"The key {wording.shown(bad)} is empty, or is also spelt in another case.",
            fix="Give each key one spelling.",
        )
    return {key: shapes[key] for key in _as_they_come(objects, session)} if orders > 1 else shapes


def _telling(objects: str, session: DuckDbSession) -> str:
    """The lines less those that are built like a typical one. To match is quicker than to parse."""
    head = [line for (line,) in session.rows(f"FROM {objects} LIMIT {_HEAD}")]
    if not head:
        return objects
    typical = min(head, key=lambda line: line.count("null"))
    return (
        f"(FROM {objects} WHERE NOT regexp_full_match(json, {session.text(likeness(typical))}) "
        f"UNION ALL SELECT {session.text(typical)}::JSON)"
    )


def _as_they_come(objects: str, session: DuckDbSession) -> list[str]:
    """The keys, in the order of their first use. Numbering the rows takes a scan on one thread."""
    uses = (
        "SELECT unnest(keys) AS key, generate_subscripts(keys, 1) AS place, line "
        "FROM (SELECT json_keys(json) AS keys, min(line) AS line "
        f"FROM (SELECT json, row_number() OVER () AS line FROM {objects}) GROUP BY keys)"
    )
    ordered = session.rows(f"SELECT key FROM ({uses}) GROUP BY key ORDER BY min((line, place))")
    return [key for (key,) in ordered]


def _require_sound(files: Sequence[DataFile]) -> None:
    """Find the line at fault, if there is one."""
    decoder = json.JSONDecoder(parse_float=_exactly, object_pairs_hook=_once_each)
    for file in files:
        for number, line in enumerate(file.lines(errors="surrogateescape", newline="\n"), 1):
            try:
                line.encode()
                row = decoder.decode(line) if line.strip() else {}
                if "\\ud" in line.lower() and not _is_whole(row):
                    raise file.invalid(
                        "A text holds half of a character: one `\\ud...` of a pair.",
                        fix="Remove it. Most likely, the text was cut short inside an emoji.",
                        line=number,
                    )
            except ArithmeticError:
                raise file.invalid(
                    "A number has more digits than a double keeps, or is out of its range.",
                    fix="Put it in quotes.",
                    line=number,
                ) from None
            except KeyError:
                raise file.invalid(
                    "An object has one key twice.", fix="Keep one of them.", line=number
                ) from None
            except (ValueError, RecursionError):
                row = None
            if not isinstance(row, dict):
                raise file.invalid(
                    "This line is not one JSON object in UTF-8.",
                    fix="Write each row as `{...}` on a line of its own.",
                    line=number,
                )


def _is_whole(row: object) -> bool:
    return not re.search("[\ud800-\udfff]", json.dumps(row, ensure_ascii=False))


def _once_each(pairs: list[tuple[str, object]]) -> dict[str, object]:
    if len(found := dict(pairs)) < len(pairs):
        raise KeyError
    return found


def _exactly(number: str) -> float:
    value = float(number)
    if Decimal(number) not in (Decimal(repr(value)), Decimal(f"{value:.17g}")):
        raise ArithmeticError
    return value
