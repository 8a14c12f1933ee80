"""Whatever is typed into a project's files, a command answers or gives structured errors."""

import shutil
from contextlib import contextmanager

import pytest

from tests.authoring.platform import Platform
from tests.faults.corpus import CONTRACT, FILES, SHORT_CONTRACT, planted
from tests.faults.fuzzing import answer, edited, fuzz, garbled, mistyped
from tests.support import REPOSITORY, Folder


@pytest.fixture
def shop(folder):
    return planted(folder.root)


@contextmanager
def holding(project, path, data):
    sound = (project.root / path).read_bytes()
    project.write(path, data)
    try:
        yield
    finally:
        project.write(path, sound)


def fuzz_files(project, rounds, paths, *commands, damage=mistyped):
    """Each command is run for as long as those before it succeed."""

    def damaged(chance):
        path = chance.choice(paths)
        return path, damage(chance, (project.root / path).read_bytes())

    def read(chance, made):
        with holding(project, *made):
            all(answer(project, chance, *command.split()).exit == 0 for command in commands)

    for command in commands:
        sound = project.run(*command.split())
        assert sound.exit == 0, sound.stderr
    fuzz(rounds, damaged, read)


def test_a_flat_project(shop):
    paths = [path for path in FILES if path.endswith((".yaml", ".sql")) and "test" not in path]
    fuzz_files(shop, 30, paths, "check . --connections", "airflow preview . -s selector:all")


def test_a_domain_first_project(tmp_path):
    demo = Folder(shutil.copytree(REPOSITORY / "src/dpone/cli/demo/project", tmp_path / "demo"))
    paths = [str(path.relative_to(demo.root)) for path in sorted(demo.root.glob("*/sales/**/*.*"))]
    fuzz_files(demo, 8, paths, "check .")


def test_contracts(shop):
    for path in (CONTRACT, SHORT_CONTRACT):
        shop.write("draft.yaml", FILES[path])
        fuzz_files(
            shop,
            10,
            ["draft.yaml"],
            "contract test draft.yaml --connection landing --no-record",
            f"contract diff {path} draft.yaml",
            "contract lint draft.yaml",
        )


def test_a_test_and_the_options_of_its_load(shop):
    paths = ["tests/orders.test.yaml", "tests/expected.jsonl", "pipelines/orders/pipeline.yaml"]
    fuzz_files(shop, 8, paths, "test .")


def test_rows_in_files(shop):
    fuzz_files(shop, 6, ["tests/my rows.csv"], "test .", damage=garbled)


def test_recipes(flat):
    platform = Platform(flat)
    sound = dict(platform.texts)

    def damaged(chance):
        kind = chance.choice(sorted(sound))
        return kind, mistyped(chance, sound[kind].encode()).decode(errors="replace")

    def read(chance, made):
        platform.texts = sound | dict([made])
        platform.publish()  # Pinned afresh, or the digest would be all that is tested.
        flat.write(flat.path("a"), platform.source("a", "batch: 7"))
        if answer(flat, chance, "recipe", "validate").exit == 0:
            answer(flat, chance, "check", ".")

    platform.use("a")
    assert flat.run("check", ".").exit == 0
    fuzz(15, damaged, read)


@pytest.mark.parametrize(("name", "damage"), [("schema.yml", mistyped), ("manifest.json", edited)])
def test_what_dbt_wrote(flat, name, damage):
    flat.write(name, (REPOSITORY / "tests/versions/dbt" / name).read_bytes())
    fuzz_files(flat, 8, [name], f"contract import-dbt {name}", damage=damage)
