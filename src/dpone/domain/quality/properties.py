"""The checks that a property implies by its flags and its type's options."""

from collections.abc import Callable, Iterable, Iterator
from itertools import zip_longest
from typing import cast, get_args

from dpone.domain import wording
from dpone.domain.errors import Location
from dpone.domain.quality import rules
from dpone.domain.quality.contract import Field, LogicalType
from dpone.domain.quality.files import EnumValue, Property, TypeOptions
from dpone.domain.quality.literals import invalid, number, pattern, value_range
from dpone.domain.quality.rules import Limit, Test
from dpone.domain.tree import Tree

_OLD_TYPES = {"decimal": "number", "datetime": "timestamp", "text": "string", "map": "object"}
_SENSITIVE_TAGS = {"pii", "phi", "sensitive", "confidential"}
_HEX, _OCTET = "[0-9a-fA-F]", r"(25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)"
FORMATS = {
    "uuid": f"^{_HEX}{{8}}(-{_HEX}{{4}}){{3}}-{_HEX}{{12}}$",
    "email": r"^[^@\s]+@[^@\s]+\.[^@\s]+$",
    "ipv4": rf"^{_OCTET}(\.{_OCTET}){{3}}$",
    "uri": r"^[A-Za-z][A-Za-z0-9+.-]*:\S*$",
}
_RULE_KEYS = (
    "required",
    "unique",
    "primaryKey",
    "quality",
    "logicalTypeOptions",
    "relationships",
    "enum",
)


def field_of(declared: Property, at: Location) -> Field:
    typed = (declared.logical_type or "").lower()
    logical = _OLD_TYPES.get(typed, typed)
    if logical and logical not in get_args(LogicalType):
        fix = wording.choose(typed, get_args(LogicalType))
        raise invalid(f"{wording.shown(typed)} is no logical type.", fix, at)
    options = declared.logical_type_options
    return Field(
        declared.name,
        declared.physical_name or declared.name,
        cast(LogicalType, logical) or None,
        declared.required,
        classified=_is_sensitive(declared.classification, declared.tags)
        or any(map(_holds_a_secret, (*declared.properties, declared.items))),
        timezone=options.default_timezone if options and not options.timezone else None,
    )


def implied(
    declared: Property, at: Callable[..., Location]
) -> Iterator[tuple[str, Test, Location]]:
    """Each as the name of its rule, its test, and its place. `at` finds a key of the property."""
    if declared.required:
        yield "notNull", rules.Missing(), at("required")
    if declared.unique:
        yield "unique", rules.Duplicate(), at("unique")
    if declared.enum:
        values = (item.value if isinstance(item, EnumValue) else item for item in declared.enum)
        listed = tuple(sorted({value for value in values if value is not None}))
        yield "acceptedValues", rules.Invalid(listed), at("enum")
    if any(map(_declares_a_rule, (*declared.properties, declared.items))):
        why = "Rules on the fields inside a column are not run."
        yield (
            "nested",
            rules.Inert("unsupported", why),
            at("properties" if declared.properties else "items"),
        )
    if options := declared.logical_type_options:
        for rule, test, key in _of_options(options, at):
            yield rule, test, at("logicalTypeOptions", key)


def _of_options(
    options: TypeOptions, at: Callable[..., Location]
) -> Iterator[tuple[str, Test, str]]:
    for least, most in _limits(options):
        key = "minimum" if least else "maximum"
        yield "valueRange", value_range(least, most, at("logicalTypeOptions", key)), key
    for key, ends in (
        ("minLength", (options.min_length, options.max_length)),
        ("minItems", (options.min_items, options.max_items)),
    ):
        if any(ends):
            place = at("logicalTypeOptions", key)
            least, most = (Limit(str(number(end, place))) if end else None for end in ends)
            yield "length", rules.OutOfRange(least, most, length=True), key
    if options.pattern:
        regex = pattern(options.pattern, at("logicalTypeOptions", "pattern"))
        yield "pattern", rules.Invalid(pattern=regex), "pattern"
    if options.format in FORMATS:
        yield "format", rules.Invalid(pattern=pattern(FORMATS[options.format], None)), "format"
    elif options.format:
        yield (
            "format",
            rules.Inert("skipped", "It only describes how values are written."),
            "format",
        )
    if options.multiple_of is not None:
        if options.multiple_of <= 0:
            raise invalid(
                "`multipleOf` is not above zero.", "Correct it.", at("logicalTypeOptions")
            )
        yield "multipleOf", rules.NotMultiple(options.multiple_of), "multipleOf"
    inside = {
        "uniqueItems": options.unique_items,
        "minProperties": options.min_properties,
        "maxProperties": options.max_properties is not None,
        "required": options.required,
    }
    for key in (key for key, stated in inside.items() if stated):
        yield key, rules.Inert("unsupported", "Rules on what is inside a column are not run."), key


def _limits(options: TypeOptions) -> Iterator[tuple[Limit | None, Limit | None]]:
    def ends(inclusive: str | None, exclusive: str | None) -> list[Limit]:
        # Before 3.1, an exclusive bound was a flag on the inclusive one.
        flag = {"true": True, "false": False}.get((exclusive or "").lower())
        found = [Limit(inclusive, inclusive=not flag)] if inclusive else []
        return found + ([Limit(exclusive, inclusive=False)] if exclusive and flag is None else [])

    return zip_longest(
        ends(options.minimum, options.exclusive_minimum),
        ends(options.maximum, options.exclusive_maximum),
    )


def _is_sensitive(classification: object, tags: Iterable[object]) -> bool:
    classified = str(classification or "public").lower() != "public"
    return classified or any(str(tag).lower() in _SENSITIVE_TAGS for tag in tags)


def _holds_a_secret(tree: Tree) -> bool:
    """A column is shown whole, so one classified field inside it classifies it."""
    if isinstance(tree, list):
        return any(map(_holds_a_secret, tree))
    if not isinstance(tree, dict):
        return False
    tags = tree.get("tags")
    own = _is_sensitive(tree.get("classification"), tags if isinstance(tags, list) else [tags])
    return own or any(_holds_a_secret(tree.get(key)) for key in ("properties", "items"))


def _declares_a_rule(tree: Tree) -> bool:
    if isinstance(tree, list):
        return any(map(_declares_a_rule, tree))
    return isinstance(tree, dict) and (
        any(tree.get(key) and tree[key] != "false" for key in _RULE_KEYS)
        or any(_declares_a_rule(tree.get(key)) for key in ("properties", "items"))
    )
