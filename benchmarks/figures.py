"""Keeps what the benchmarks measure in figures.json, and draws the docs' tables and chart from it.

A benchmark replaces only its own entries, so each can be run alone.
"""

import json
import math
import re
from collections.abc import Sequence
from html import escape
from pathlib import Path

FIGURES = Path(__file__).with_name("figures.json")
DOCS = Path(__file__).parent.parent / "docs"
PAGE, CHART = DOCS / "benchmarks.md", DOCS / "speed.svg"
_SLOT = re.compile(r"^<!-- figures: (.+) -->\n(?:\n?(?:\|.*\n)+)?", re.MULTILINE)


def table(name: str, header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """It goes under the line `<!-- figures: NAME -->` of the page."""
    cells = [list(map(str, row)) for row in (header, *rows)]
    _keep("tables", name, cells)
    print(f"{name}\n{_markdown(cells)}", flush=True)


def versus(job: str, peer: str, ours: float, theirs: float, target: float) -> None:
    """A bar of the chart. `target` is how many times as fast as the peer we mean to be."""
    said = {"ours_seconds": round(ours, 3), "peer_seconds": round(theirs, 3), "target": target}
    _keep("comparisons", f"{job}, beside {peer}", said)


def generated() -> dict[Path, str]:
    kept = _kept()
    page = _SLOT.sub(
        lambda slot: f"<!-- figures: {slot[1]} -->\n\n{_markdown(kept['tables'][slot[1]])}",
        PAGE.read_text(),
    )
    return {PAGE: page, CHART: _chart(kept["comparisons"])}


def write() -> None:
    for path, text in generated().items():
        path.write_text(text)


def _kept() -> dict:
    return json.loads(FIGURES.read_text())


def _keep(kind: str, name: str, value: object) -> None:
    kept = _kept()
    kept[kind][name] = value
    # One entry on each line, so that two runs merge in git.
    parts = (
        f'"{kind}": {{\n'
        + ",\n".join(f"{json.dumps(k)}: {json.dumps(v)}" for k, v in sorted(entries.items()))
        + "\n}"
        for kind, entries in kept.items()
    )
    FIGURES.write_text("{\n" + ",\n".join(parts) + "\n}\n")


def _markdown(cells: Sequence[Sequence[str]]) -> str:
    header, *rows = cells
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, ["---"] * len(header), *rows))


def _chart(comparisons: dict) -> str:
    left, per_doubling, pitch, top = 470, 62, 24, 44
    bottom = top + pitch * len(comparisons)

    def x(times: float) -> int:
        return round(left + per_doubling * math.log2(2 * min(max(times, 0.5), 32)))

    marks = [
        '<rect width="100%" height="100%" fill="#fff"/>',
        '<text x="12" y="22" font-weight="600">Times as fast. A tick is the target, and orange '
        "falls short of it.</text>",
    ]
    for times in (0.5, 1, 2, 4, 8, 16, 32):
        colour = "#475569" if times == 1 else "#e2e8f0"
        marks += (
            f'<path d="M{x(times)} {top - 6}V{bottom}" stroke="{colour}"/>',
            f'<text x="{x(times)}" y="{bottom + 16}" text-anchor="middle">{times:g}x</text>',
        )
    ratios = {name: c["peer_seconds"] / c["ours_seconds"] for name, c in comparisons.items()}
    for row, (name, times) in enumerate(sorted(ratios.items(), key=lambda each: -each[1])):
        y, target = top + row * pitch, comparisons[name]["target"]
        start, end = sorted((x(1), x(times)))
        marks += (
            f'<text x="{left - 10}" y="{y + 12}" text-anchor="end">{escape(name)}</text>',
            f'<rect x="{start}" y="{y}" width="{end - start}" height="16" '
            f'fill="{"#2563eb" if times >= target else "#ea8a00"}"/>',
            f'<path d="M{x(target)} {y - 2}v20" stroke="#0f172a" stroke-width="2"/>',
            f'<text x="{max(end, x(target)) + 6}" y="{y + 12}">{times:.2f}x</text>',
        )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="900" height="{bottom + 28}" '
        'font-family="system-ui, sans-serif" font-size="12" fill="#0f172a">\n'
        + "\n".join(marks)
        + "\n</svg>\n"
    )


if __name__ == "__main__":
    write()
