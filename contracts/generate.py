"""Writes the JSON Schemas in this folder from the models. Run it with `nox -s generate`."""

import json
from pathlib import Path

from dpone.composition.plugins import load_plugins
from dpone_adapters.json_schema import schema_of, versioned_models

HERE = Path(__file__).parent


def generated() -> dict[Path, str]:
    connectors = load_plugins(installed=False).connectors
    return {
        HERE / f"{version}.schema.json": json.dumps(schema_of(model, connectors), indent=2) + "\n"
        for version, model in versioned_models().items()
    }


if __name__ == "__main__":
    for path, text in generated().items():
        path.write_text(text, encoding="utf-8")
