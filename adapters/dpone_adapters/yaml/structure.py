"""Trees into models, strictly: nothing is coerced and no key is ignored."""

import re
import types
from collections.abc import Callable, Mapping
from decimal import Decimal
from functools import cache, lru_cache
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin

import attrs
from cattrs import BaseConverter, BaseValidationError, override
from cattrs.cols import homogenous_tuple_structure_factory, mapping_structure_factory
from cattrs.gen import make_dict_structure_fn

from dpone.domain import wording
from dpone.domain.connectors import PER_CONNECTOR, Connectors, model_for
from dpone.domain.environments import Connection
from dpone.domain.errors import Code, DponeError
from dpone.domain.fields import InvalidValueError, OneOrMany, Open, Refused, Verbatim, key_of
from dpone.domain.plugins.offers import Unusable, withheld
from dpone.domain.tree import Map, Placed
from dpone_adapters.yaml import scalars
from dpone_adapters.yaml.faults import problems_in

T = TypeVar("T")
Hook = Callable[[Any, Any], Any]


class Structurer:
    def __init__(self, connectors: Connectors) -> None:
        self._connectors = connectors
        self._converter = converter = BaseConverter()
        for scalar, hook in (
            (str, scalars.text),
            (Verbatim, scalars.verbatim),
            (bool, scalars.boolean),
            (int, scalars.integer),
            (Decimal, scalars.decimal),
            (Map, _raw),
        ):
            converter.register_structure_hook(scalar, hook)
        converter.register_structure_hook_factory(attrs.has, self._model)
        factories: dict[object, Callable[[Any], Hook]] = {
            Literal: scalars.one_of,
            tuple: self._list,
            Mapping: self._mapping,
            Union: self._union,
            types.UnionType: self._union,
            Annotated: self._annotated,
        }
        converter.register_structure_hook_factory(
            lambda hint: get_origin(hint) in factories,
            lambda hint: factories[get_origin(hint)](hint),
        )

    def read(self, tree: Map, model: type[T], code: Code) -> Placed[T]:
        """Raise every fault of `tree` at once."""
        try:
            return Placed(self._converter.structure(tree, model), tree)
        except (BaseValidationError, InvalidValueError) as error:
            raise DponeError(*problems_in(error, tree, code)) from None

    def _hook(self, hint: Any) -> Hook:
        hook: Hook = self._converter.get_structure_hook(hint)
        return hook

    def _model(self, model: type) -> Hook:
        @cache
        def fields_hook(connector: str | None) -> Hook:
            hooks = {
                field.name: _untouched if field.type is object else self._hook(field.type)
                for field in attrs.fields(model)
            }
            if connector is not None:
                name, role = PER_CONNECTOR[model]
                declared = model_for(self._connectors, connector, role)
                hooks[name] = self._hook(declared)
            overrides: dict[str, Any] = {
                field.name: override(rename=key_of(field), struct_hook=hooks[field.name])
                for field in attrs.fields(model)
            }
            return make_dict_structure_fn(
                model,
                self._converter,
                _cattrs_forbid_extra_keys=True,
                _cattrs_detailed_validation=True,
                _cattrs_use_linecache=False,
                **overrides,
            )

        def structure(value: object, _: object) -> object:
            return fields_hook(None)(value if type(value) is Map else _raw(value), model)

        def structure_by_connector(value: object, _: object) -> object:
            tree = _raw(value)
            if not isinstance(connector := tree.get("type"), str):
                raise InvalidValueError("names no connector", "type", fix="Add `type`.")
            if model is Connection and (fault := withheld(self._connectors, connector)):
                # Other connections of the registry are still of use.
                return Connection(connector, Unusable(fault))
            # Left out, the options must still be the connector's own model, with its defaults.
            return fields_hook(connector)({PER_CONNECTOR[model][0]: None, **tree}, model)

        def structure_open(value: object, _: object) -> object:
            kept = {key: item for key, item in _raw(value).items() if _concerns(model, key)}
            return fields_hook(None)(kept, model)

        if issubclass(model, Open):
            return structure_open
        return structure_by_connector if model in PER_CONNECTOR else structure

    def _list(self, hint: Any) -> Hook:
        items = homogenous_tuple_structure_factory(hint, self._converter)

        def structure(value: object, _: object) -> object:
            if value is None:
                return ()
            if not isinstance(value, list):
                raise scalars.misshapen(value, "a list, such as `[a, b]`")
            return items(value, hint)

        return structure

    def _mapping(self, hint: Any) -> Hook:
        items = mapping_structure_factory(hint, self._converter)
        return lambda value, _: items(_raw(value), hint)

    def _union(self, hint: Any) -> Hook:
        """The alternatives of a union differ in shape: text, list, mapping or nothing."""
        by_shape = {_shape(option): option for option in get_args(hint)}
        first = get_args(hint)[0]

        def structure(value: object, _: object) -> object:
            shape = (
                dict
                if isinstance(value, dict)
                else list
                if isinstance(value, list)
                else type(value)
            )
            option = by_shape.get(shape, first)
            return None if option is types.NoneType else self._hook(option)(value, option)

        return structure

    def _annotated(self, hint: Any) -> Hook:
        base, marker = get_args(hint)
        if isinstance(marker, Refused):
            return lambda *_: _refuse(marker)
        inner = self._hook(base)
        if isinstance(marker, OneOrMany):
            return lambda value, _: inner([value] if isinstance(value, str) else value, base)
        check = scalars.check_for(marker)
        return lambda value, _: check(inner(value, base))


def _shape(hint: Any) -> type:
    origin = get_origin(hint)
    if origin is Annotated:
        return _shape(get_args(hint)[0])
    if origin is Mapping or hint is Map or attrs.has(hint):
        return dict
    return list if origin is tuple else hint if hint is types.NoneType else str


def _raw(value: object, _: object = None) -> dict[str, Any]:
    """A key with nothing beneath it is an empty mapping."""
    if value is None:
        return {}
    if not isinstance(value, dict):
        raise scalars.misshapen(value, "a mapping of keys to values")
    return value


def _untouched(value: object, _: object) -> object:
    return value


@lru_cache(maxsize=4096)
def _concerns(model: type, key: str) -> bool:
    """Whether a key of an open mapping is one of ours, or a slip that would hide one."""
    keys = [key_of(field) for field in attrs.fields(model)]
    if key in keys or key[:1].isdecimal():  # `{value: 1,5}` has the key `5`.
        return True
    # `{required:true}` has one key, and no value.
    return wording.nearest(re.split("[:= ]", key)[0], keys, least=0.85) is not None


def _refuse(marker: Refused) -> None:
    raise InvalidValueError("is not supported", fix=marker.fix)
