"""What is generated from the code must be committed as the code has it now."""

import json

import pytest
from jsonschema import Draft202012Validator

from benchmarks import figures
from contracts import generate as schemas
from docs import generate as pages


@pytest.mark.parametrize("generator", [schemas, pages, figures], ids=["contracts", "docs", "speed"])
def test_generated_files_are_current(generator):
    stale = [path.name for path, text in generator.generated().items() if path.read_text() != text]
    assert not stale, "run `nox -s generate`"


def test_every_schema_is_valid_and_has_a_model():
    files = set(schemas.HERE.glob("*.json"))
    assert files == set(schemas.generated())
    for file in files:
        Draft202012Validator.check_schema(json.loads(file.read_text()))
