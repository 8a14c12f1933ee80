"""JSON Schemas from models: attrs classes for what users write, TypedDicts for what we print."""

import importlib
import inspect
import pkgutil
import types
import typing
from collections.abc import Mapping
from decimal import Decimal
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

import attrs

import dpone.domain
from dpone.domain.connectors import PER_CONNECTOR, Connectors
from dpone.domain.fields import Between, Format, Matches, OneOrMany, Refused, Verbatim, key_of
from dpone.domain.tree import Map

Schema = dict[str, Any]

_SCALARS: dict[object, Schema] = {
    str: {"type": "string"},
    int: {"type": "integer"},
    float: {"type": "number"},
    Decimal: {"type": "number"},
    Verbatim: {"type": "string"},
    bool: {"type": "boolean"},
    types.NoneType: {"type": "null"},
    Map: {"type": "object"},
    object: {},
}


def versioned_models() -> dict[str, type]:
    """Every model of the domain whose `schema` or `kind` is a version such as `dpone.flow.v1`."""
    found = {}
    for module in pkgutil.walk_packages(dpone.domain.__path__, "dpone.domain."):
        for model in vars(importlib.import_module(module.name)).values():
            if isinstance(model, type) and model.__module__ == module.name:
                hints = inspect.get_annotations(model)
                for version in get_args(hints.get("schema") or hints.get("kind")):
                    if isinstance(version, str) and version.startswith("dpone."):
                        found[version] = model
    return dict(sorted(found.items()))


def schema_of(model: type, connectors: Connectors) -> Schema:
    writer = _Writer(connectors, typed_by_hand=attrs.has(model))
    body = writer.model(model)
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **body,
        **({"$defs": dict(sorted(writer.definitions.items()))} if writer.definitions else {}),
    }


@attrs.frozen
class _Writer:
    connectors: Connectors
    typed_by_hand: bool
    definitions: dict[str, Schema] = attrs.field(factory=dict)
    models: dict[str, type] = attrs.field(factory=dict)

    def model(self, model: Any) -> Schema:
        hints = get_type_hints(model, include_extras=True)
        if attrs.has(model):
            hints = {key_of(field): hints[field.name] for field in attrs.fields(model)}
            required = [key_of(f) for f in attrs.fields(model) if f.default is attrs.NOTHING]
        else:
            required = [name for name in hints if name in model.__required_keys__]
        described = inspect.cleandoc(vars(model).get("__doc__") or "")
        schema: Schema = {"description": " ".join(described.split())} if described else {}
        schema |= {
            "type": "object",
            "properties": {name: self.hint(hint) for name, hint in hints.items()},
            "required": required,
        }
        for field in attrs.fields(model) if attrs.has(model) else ():
            if text := field.metadata.get("help"):
                key = key_of(field)
                schema["properties"][key] = {**schema["properties"][key], "description": text}
        # Output may gain keys within a version; a file that we read may not.
        if self.typed_by_hand:
            schema["additionalProperties"] = False
        if model in PER_CONNECTOR:
            self._by_connector(schema, *PER_CONNECTOR[model])
        return schema

    def hint(self, hint: Any) -> Schema:
        origin, args = get_origin(hint), get_args(hint)
        if hint is str and self.typed_by_hand:
            # An editor sees `2024` and `no` as a number and a boolean; we read them as typed.
            return {"type": ["string", "number", "boolean"]}
        if origin is None:
            return _SCALARS[hint] if hint in _SCALARS else self._reference(hint)
        if origin is Annotated:
            return self._annotated(*args)
        if origin is Literal:
            return {"enum": list(args)}
        if origin in (Union, types.UnionType):
            return {"anyOf": [self.hint(option) for option in args]}
        if origin in (list, tuple):
            return {"type": "array", "items": self.hint(args[0])}
        if origin in (dict, Mapping):
            return {"type": "object", "additionalProperties": self.hint(args[1])}
        assert origin is typing.NotRequired, f"no schema for {hint}"
        return self.hint(args[0])

    def _reference(self, model: type) -> Schema:
        name = model.__name__
        while self.models.setdefault(name, model) is not model:
            name += "_"  # Two plugins may each have a class `Connection`.
        if name not in self.definitions:
            self.definitions[name] = {}  # A model may refer to itself.
            self.definitions[name] = self.model(model)
        return {"$ref": f"#/$defs/{name}"}

    def _annotated(self, base: Any, marker: object) -> Schema:
        schema = self.hint(base)
        match marker:
            case Refused(fix):
                return {"not": {}, "description": f"Not supported. {fix}"}
            case OneOrMany():
                return {"anyOf": [schema["items"], schema]}
            case Matches(pattern, rule):
                return {**schema, "pattern": f"^(?:{pattern})$", "description": f"Write {rule}."}
            case Between(least, most):
                return {**schema, "minimum": least, **({"maximum": most} if most else {})}
        assert isinstance(marker, Format), f"no schema for {marker}"
        return {"type": "string", "description": f"A {marker.name} value."}

    def _by_connector(self, schema: Schema, field: str, role: str) -> None:
        models = {name: getattr(c, role) for name, c in self.connectors.items() if getattr(c, role)}
        schema["properties"] |= {"type": {"enum": sorted(models)}, field: {"type": "object"}}
        schema["allOf"] = [
            {
                "if": {"properties": {"type": {"const": name}}},
                "then": {"properties": {field: self.hint(model)}},
            }
            for name, model in sorted(models.items())
        ]
