"""Opens a schema.yml or a manifest.json."""

import json
from pathlib import Path

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from dpone.domain.drafts.dbt import DbtProject
from dpone.domain.errors import DponeError, Location
from dpone.domain.limits import MIB
from dpone.domain.versions.codes import VersionCode
from dpone_adapters.dbt import manifest, properties
from dpone_adapters.posix.root import unavailable

_MOST_JSON, _MOST_YAML = 512 * MIB, 4 * MIB


def read_dbt(file: Path, shown: str) -> DbtProject:
    """dbt allows YAML's anchors and merges, which our own parser refuses."""
    is_manifest = file.suffix.lower() == ".json"
    most = _MOST_JSON if is_manifest else _MOST_YAML
    try:
        if file.stat().st_size > most:
            raise _invalid(f"It is larger than {most // MIB} MiB.", Location(shown))
        data = file.read_bytes()
        document = json.loads(data) if is_manifest else YAML().load(data)
    except OSError as error:
        raise unavailable(shown, error) from None
    # ruamel lets the others through, for `0x_`, a mapping as a key or an unknown `%YAML`.
    except (YAMLError, ValueError, RecursionError, LookupError, TypeError, AssertionError) as error:
        mark = getattr(error, "problem_mark", None)
        at = Location(shown, mark.line + 1 if mark else getattr(error, "lineno", None))
        raise _invalid(f"This is not valid {'JSON' if is_manifest else 'YAML'}.", at) from None
    if not is_manifest and _outgrows(document, 4 * _MOST_YAML):
        raise _invalid(f"Its aliases expand to more than {4 * most // MIB} MiB.", Location(shown))
    try:
        project = (manifest.read if is_manifest else properties.read)(document, shown)
    except (AttributeError, LookupError, TypeError, ValueError):
        raise _invalid("It is not laid out as dbt lays it out.", Location(shown)) from None
    if not (project.tables or project.strays):
        raise _invalid("It describes no model, seed, snapshot or source.", Location(shown))
    return project


def _outgrows(document: object, most: int) -> bool:
    """Aliases of aliases make a few lines stand for gigabytes, or for themselves."""
    pending = [document]
    while pending and most >= 0:
        node = pending.pop()
        if isinstance(node, dict | list):
            pending += [*node, *node.values()] if isinstance(node, dict) else node
            most -= 16 * len(node)
        elif isinstance(node, str):
            most -= len(node)
    return most < 0


def _invalid(cause: str, at: Location) -> DponeError:
    fix = "Name a schema.yml that `dbt parse` accepts, or the target/manifest.json that it writes."
    return VersionCode.DBT_INVALID.error(cause, fix=fix, at=at)
