"""Runs every page of the manual, top to bottom, in one shell inside a fresh demo project.

A `console` block is a transcript: after each `$` command come lines that its output must hold, in
order, where `...` stands for anything. A command must succeed unless an `error:` line is shown.
A `python` block is run. Any block that starts with `# PATH` is written there instead.
A page that installs something is run by tests/wheels, in an environment of its own.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import REPOSITORY, Folder, program

PAGES = [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(console|python|toml|yaml)\n(.*?)^```", re.MULTILINE | re.DOTALL)
INSTALLING = [page for page in PAGES if "\n$ pip install" in page.read_text()]
END = "--- end of command"


def steps(page):
    for language, body in BLOCK.findall(page.read_text()):
        if path := re.match(r"# (\S+\.(ya?ml|toml|py))\n", body):
            file = shlex.quote(path[1])
            yield f"mkdir -p \"$(dirname {file})\"; cat >{file} <<'END'\n{body}END", []
        elif language == "python":
            yield f"python - <<'END'\n{body}END", []
        elif language == "console":
            for step in re.split(r"^\$ ", body, flags=re.MULTILINE)[1:]:
                command, *expected = step.replace("\\\n", " ").splitlines()
                yield command, expected


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    home = Folder(tmp_path_factory.mktemp("docs"))
    assert home.run("demo").exit == 0
    return home.root / "dpone-demo"


@pytest.mark.parametrize(
    "page", [p for p in PAGES if any(steps(p)) and p not in INSTALLING], ids=lambda p: p.name
)
def test_a_page_does_what_it_says(page, demo, tmp_path):
    follow(page, shutil.copytree(demo, tmp_path / "dpone-demo"), Path(sys.executable).parent)


def follow(page, project, programs):
    path = f"{programs}{os.pathsep}{os.environ['PATH']}"
    script = "".join(
        f'{{ {command}\n}} </dev/null\necho "{END} $?"\n' for command, _ in steps(page)
    )
    done = subprocess.run(
        [program("bash"), "-o", "pipefail", "-c", script],
        cwd=project,
        env={**os.environ, "PATH": path},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    results = re.findall(rf"(.*?){END} (\d+)\n", done.stdout, re.DOTALL)
    for (command, expected), (output, status) in zip(steps(page), results, strict=True):
        fails = any(line.startswith("error:") for line in expected)
        assert (status != "0") == fails, f"$ {command}\n{output}"
        lines = iter(output.splitlines())
        for line in (line for line in expected if line.strip() not in ("", "...")):
            pattern = ".*".join(map(re.escape, line.split("...")))
            assert any(re.fullmatch(pattern, seen) for seen in lines), (
                f"{line}\n$ {command}\n{output}"
            )


@pytest.mark.parametrize("page", [*PAGES, *REPOSITORY.glob("ADR/*.md")], ids=lambda p: p.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def test_the_example_runs(demo):
    example = REPOSITORY / "examples/review_comment.py"
    output = subprocess.check_output([sys.executable, example, demo, "baseline.json"], text=True)
    assert "| sales-data | `order_totals` | modified (sql) |" in output
