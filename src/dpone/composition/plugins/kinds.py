"""What each hook must give. An offer is judged here, before a command can trip over it."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, partial
from typing import TYPE_CHECKING, Any, cast, get_args

import attrs

from dpone.composition.plugins.offers import Kind
from dpone.composition.plugins.registry import Plugin
from dpone.domain.authoring.process import SinkOptions, SourceOptions, StrategyMode
from dpone.domain.digest import fingerprint
from dpone.domain.errors import DponeError, Location
from dpone.domain.fields import ID
from dpone.domain.loads.writes import WriteKind
from dpone.domain.tree import Map, planted
from dpone_adapters.sql.dialects import require_dialect
from dpone_adapters.yaml.structure import Structurer
from dpone_ports.baseline_store import BaselineStoreSpec
from dpone_ports.connectors import ConnectorSpec
from dpone_ports.hooks import API_VERSION, OLDEST_SINK_API

if TYPE_CHECKING:
    from dpone.domain.environments import Credentials, Vault
    from dpone.domain.recipes.recipe import Recipe
    from dpone_ports.credentials import CredentialResolver
    from dpone_ports.notifier import Notifier
    from dpone_ports.recipes import RecipeSpec


def _name(name: object) -> str:
    if not isinstance(name, str) or not re.fullmatch(ID.pattern, name):
        raise ValueError(f"{name!r} is not a name of {ID.rule}")
    return name


def _specs(
    given: Iterable[Any], model: type, name: Callable[[Any], str] = lambda spec: spec.name
) -> Iterator[tuple[str, Any]]:
    if not isinstance(given, Iterable):
        raise TypeError(f"it must yield each {model.__name__}, or return a list of them")
    for spec in given:
        if not isinstance(spec, model):
            raise TypeError(f"it gave a {type(spec).__name__} in place of a {model.__name__}")
        yield _name(name(spec)), spec


def _functions(given: object) -> Iterator[tuple[str, Any]]:
    if not isinstance(given, Mapping) or not all(map(callable, given.values())):
        raise TypeError("it must return a mapping from names to functions")
    return ((_name(name), function) for name, function in given.items())


def _connector(spec: ConnectorSpec, plugin: Plugin) -> ConnectorSpec:
    if plugin.built_in:  # A test holds these to the same, so that no command waits for it.
        return spec
    from dpone.domain.plugins.options import options_of

    if spec.connector.sink and plugin.api < OLDEST_SINK_API:
        spec = _refuse_sink(spec, plugin)
    connector = spec.connector
    options_of(connector.connection)
    json.dumps(dict(connector.example_connection))  # A scaffold will write it out.
    for role, base in (("source", SourceOptions), ("sink", SinkOptions)):
        if (model := getattr(connector, role)) is None:
            if getattr(spec, role):
                raise TypeError(f"it opens a {role}, and its Connector has no `{role}` options")
        elif not (isinstance(model, type) and issubclass(model, base)):
            raise TypeError(f"`{role}` must be {base.__name__}, or a subclass of it")
        elif not callable(getattr(spec, role)):
            raise TypeError(f"its Connector has `{role}` options, and no `{role}` opens one")
        elif model is not base:
            options_of(model)
    if not (spec.auditor is None or callable(spec.auditor)):
        raise TypeError("`auditor` must be a function that opens one")
    if connector.dialect is not None:
        require_dialect(connector.dialect)
    for field, given, known in (
        ("writes", connector.writes, WriteKind),
        ("strategies", connector.allowed_strategies, StrategyMode),
    ):
        if isinstance(given, str):
            raise TypeError(f"`{field}` must be a tuple of them")
        if unknown := set(given) - set(get_args(known)):
            raise ValueError(f"`{field}` has the unknown {min(unknown)!r}")
    openers: dict[str, Any] = {
        role: partial(_opened, opener, plugin, connector.extra)
        for role in ("source", "sink", "auditor")
        if (opener := getattr(spec, role))
    }
    return attrs.evolve(spec, **openers)


def _refuse_sink(spec: ConnectorSpec, plugin: Plugin) -> ConnectorSpec:
    """The connector's source and auditor stay."""
    problem = plugin.problem(
        f"is written for version {plugin.api} of the plugin API, and its sink "
        f"`{spec.connector.name}` must be written for version {OLDEST_SINK_API}"
    )
    fix = (
        f"Upgrade {plugin.distribution or 'the plugin'}. If it is yours, port the sink as "
        f"docs/plugin-guide.md shows, and set `DPONE_API = {API_VERSION}`."
    )
    connector = attrs.evolve(spec.connector, sink=None, sink_refusal=attrs.evolve(problem, fix=fix))
    return attrs.evolve(spec, connector=connector, sink=None)


def _opened(opener: Callable[[Any], Any], plugin: Plugin, extra: str | None, endpoint: Any) -> Any:
    """The install command is that of the plugin's own distribution."""
    from dpone.domain.loads.codes import ConnectionCode

    try:
        return opener(endpoint)
    except ImportError as error:
        if (error.name or "").startswith(("dpone_ports.", "dpone_adapters.")):
            cause = f"imports a name that version {API_VERSION} of the plugin API lacks"
            raise DponeError(plugin.problem(f"{cause}: {plugin.told(error)}")) from None
        wanted = f"{plugin.distribution}[{extra}]" if extra and plugin.distribution else None
        raise ConnectionCode.EXTRA_MISSING.error(
            f"The plugin {plugin} could not import what it needs: {error}.",
            fix=f"Run `pip install '{wanted}'`." if wanted else "Install that.",
        ) from None
    except DponeError:
        raise
    except Exception as error:  # noqa: BLE001 - its text may quote a secret of the endpoint
        cause = plugin.told(error)
        for secret in filter(None, endpoint.secrets.values()):
            cause = cause.replace(secret, "***")
        raise DponeError(plugin.problem(f"could not open `{endpoint.name}`: {cause}")) from None


def _store(spec: BaselineStoreSpec, plugin: Plugin) -> BaselineStoreSpec:
    from dpone.domain.plugins.options import options_of

    options_of(spec.options)
    return attrs.evolve(spec, open=partial(_opened, spec.open, plugin, None))


def _resolver(resolver: "CredentialResolver", plugin: Plugin) -> "CredentialResolver":
    def resolve(wanted: "Credentials", vault: "Vault | None") -> Mapping[str, str]:
        from dpone.domain.loads.codes import ConnectionCode

        try:
            return resolver(wanted, vault)
        except DponeError:
            raise
        except Exception as error:  # noqa: BLE001 - its text may quote a secret
            place = plugin.place(error)
            raise ConnectionCode.CREDENTIALS_UNAVAILABLE.error(
                f"`{wanted.resolver}`, of the plugin {plugin}, raised {type(error).__name__}"
                + (f" at {place}." if place else "."),
                fix="Check `credentials`, and that the store of secrets can be reached.",
            ) from None

    return resolve


def _recipes(given: Iterable[Any]) -> Iterator[tuple[str, Any]]:
    from dpone_ports.recipes import RecipeSpec

    return _specs(given, RecipeSpec)


def _data(spec: "RecipeSpec") -> Any:
    """By way of JSON, so that nothing but data is left of it."""
    return json.loads(json.dumps({"parameters": spec.parameters, "processes": spec.processes}))


def _recipe(spec: "RecipeSpec", plugin: Plugin) -> "Recipe":
    from dpone.domain.recipes.codes import RecipeCode
    from dpone.domain.recipes.parameters import ParameterSchema
    from dpone.domain.recipes.recipe import Recipe

    data = _data(spec)
    if not data["processes"] or not all(isinstance(each, dict) for each in data["processes"]):
        raise TypeError("`processes` must be a list of one or more mappings")
    tree = cast(Map, planted({"properties": data["parameters"]}, Location(spec.name)))
    parameters = _reader().read(tree, ParameterSchema, RecipeCode.INVALID).value.properties
    recipe = Recipe.offered(spec.name, spec.description, parameters, data["processes"])
    return attrs.evolve(
        recipe, plugin=None if plugin.built_in else plugin.name, sha256=fingerprint(data)
    )


@cache
def _reader() -> Structurer:
    return Structurer({})


CONNECTORS: Kind[ConnectorSpec] = Kind(
    "connector",
    "dpone_connectors",
    partial(_specs, model=ConnectorSpec, name=lambda spec: spec.connector.name),
    _connector,
)
RECIPES: "Kind[Recipe]" = Kind("recipe", "dpone_recipes", _recipes, _recipe)
# All that `check` needs of a recipe, and much quicker to find than whether it is valid.
RECIPE_DIGESTS: Kind[str] = Kind(
    "recipe", "dpone_recipes", _recipes, lambda spec, _: fingerprint(_data(spec))
)
RESOLVERS: "Kind[CredentialResolver]" = Kind(
    "credential resolver", "dpone_credential_resolvers", _functions, _resolver
)
BASELINE_STORES: Kind[BaselineStoreSpec] = Kind(
    "baseline store", "dpone_baseline_stores", partial(_specs, model=BaselineStoreSpec), _store
)
NOTIFIERS: "Kind[Notifier]" = Kind("notifier", "dpone_notifiers", _functions, lambda own, _: own)
