"""Damages sound input at random. Every round has a seed of its own, so each can be run again.

DPONE_FUZZ=50 runs fifty times as many rounds, and DPONE_FUZZ_SEED=7 runs other ones.
"""

import faulthandler
import json
import os
import random
import re
import signal
import sys
import traceback
from contextlib import contextmanager, suppress

import pytest

from dpone import DponeError

TIMES = int(os.environ.get("DPONE_FUZZ", "1"))
SEED = os.environ.get("DPONE_FUZZ_SEED", "0")
HANGING = 10  # Seconds of CPU time. A round takes milliseconds.

WORDS = (
    *("", "~", "[]", "{}", "[[]]", "[{}]", "[~]", "[a, a]", "{a: b}", "{a: ~}", "''", "' '", "a b"),
    *("0", "-1", "1.5", "1e99", "1e-99", "1e999999999", "9" * 25, "9" * 5000, "NaN", "inf", "²", "٣"),
    *("true", "0001-01-01", "9999-12-31T23:59:59-23:59", "0001-01-01T00:00+23:59", "2026-02-30"),
    *(".", "..", "../a", "/", "a/", "a//b", "a.b.c.d", "a" * 300, "a/" * 600, "é", "İ", "😀", "'%s'"),
    *(r'"\0"', r'"a\nb"', r'"a\n"', r'"\ud800"', r'"\U7fffffff"', r'"\x1b[2J"', r"'\'", "'{0}'"),
    *("'{{ ds }}'", "'a''b'", "'a\"b'", "'('", f"'{'(' * 200}1{')' * 200}'", "';'", "'--'", "'[/a]'"),
    *("a@v0", "a@v" + "9" * 5000, "'#'", "'*'", "'*/0 * * * *'", "'0 0 30 2 *'", "{$param: ~}"),
    *("=", "<<", "0x_", "0o8", ".inf", r'"\ud83d\ude00"'),
)  # fmt: skip
MARKS = (
    *(mark.encode() for mark in "[]{}:,-?#&*!|>'\"%@`\\\t\r\n \0\ufeff\xa0\x85\u2028+;.^$()"),
    *(b"\xff", b"\xff\xfe", b"\xc3", b"---\n", b"...\n", b"%YAML 9.9\n---\n", b"? ", b"<<: ", b"|9"),
)  # fmt: skip
VALUES = (
    *(None, True, 0, -1, 1.5, 10**400, float("nan"), float("inf"), [], {}, [[]], [None], [{}]),
    *("", "a", "\0", "\ud800", "../a", "NaN", "sNaN", "1e999999999", "0001-01-01", {"a": None}),
    *("9999-12-31 23:59:59-23:59", "2026-01-01 00:00:00", "2026-01-01 00:00:00+00:00"),
)
_WORD = re.compile(rb"""'[^'\n]*'|"[^"\n]*"|[^\s:,\[\]{}]+""")
_GROUP = re.compile(rb"\[[^\[\]\n]*\]|\{[^{}\n]*\}")


def _replaced(chance, data, span, new):
    found = list(span.finditer(data))
    # A wrong key stops at the first check. A wrong value gets further.
    values = [each for each in found if data[each.end() : each.end() + 1] != b":"]
    if not (among := values if chance.random() < 0.9 else found):
        return data
    old = chance.choice(among)
    return data[: old.start()] + new + data[old.end() :]


def garbled(chance, data):
    """Bytes put in, taken out, repeated or cut off."""
    at = chance.choice((0, len(data), *(chance.randint(0, len(data)) for _ in range(8))))
    end = at + chance.randint(1, 12)
    return chance.choice(
        (
            data[:at] + chance.choice(MARKS) + data[at:],
            data[:at] + chance.choice(MARKS) + data[at + 1 :],
            data[:at] + data[end:],
            data[:end] + data[at:],
            data[:at],
        )
    )


def mistyped(chance, data):
    """YAML with a slip or two. Most leave it YAML, so that they reach what reads the tree."""
    for _ in range(chance.choice((1, 1, 1, 2, 3))):
        lines, kind = data.splitlines(keepends=True) or [b""], chance.random()
        if kind < 0.5:
            data = _replaced(chance, data, _WORD, chance.choice(WORDS).encode())
        elif kind < 0.65:
            data = _replaced(chance, data, _WORD, chance.choice(_WORD.findall(data) or [b""]))
        elif kind < 0.75:
            other = chance.choice((*_GROUP.findall(data), chance.choice(WORDS).encode()))
            data = _replaced(chance, data, _GROUP, other)
        elif kind < 0.82:
            data = _replaced(chance, data, re.compile(rb", \w+: [^,\[\]{}\n]+"), b"")
        elif kind < 0.92:
            at = chance.randrange(len(lines))
            lines[at : at + 1] = chance.choice(([], [lines[at], chance.choice(lines)]))
            data = b"".join(lines)
        else:
            data = garbled(chance, data)
    return data


def edited(chance, data):
    """JSON with one value replaced, removed or repeated, or else garbled."""
    if chance.random() < 0.15:
        return garbled(chance, data)
    top = [json.loads(data)]
    places, pending = [], [top]
    for node in pending:
        for key in list(node) if isinstance(node, dict) else range(len(node)):
            places.append((node, key))
            pending += [node[key]] if isinstance(node[key], dict | list) else []
    (node, key), kind = chance.choice(places), chance.random()
    if kind < 0.15 and node is not top:
        del node[key]
    elif kind < 0.25 and isinstance(node, list):
        node.append(node[key])
    else:
        node[key] = chance.choice(VALUES)
    return json.dumps(top[0]).encode()


def answer(folder, chance, *argv):
    """Run a command. It must succeed, or fail with problems that a terminal can print."""
    as_json = chance.random() < 0.5
    result = folder.run(*argv, *(["--format", "json"] if as_json else []))
    assert result.exit in range(5), f"exit {result.exit}"
    (result.stdout + result.stderr).encode()
    if as_json:
        assert all(each["message"] and each["fix"] for each in result.json.get("errors", ()))
    return result


class Hang(BaseException):
    """No `except Exception` of the product can swallow it."""


def _hang(*_):
    raise Hang


@contextmanager
def _interrupting():
    """By CPU time, because the product has its own use for the wall clock's timer.

    What no signal reaches, such as a loop in C, ends the whole process somewhat later.
    """
    previous = signal.signal(signal.SIGPROF, _hang)
    signal.setitimer(signal.ITIMER_PROF, HANGING, HANGING)  # C code may drop the first `Hang`.
    faulthandler.dump_traceback_later(120, exit=True, file=sys.__stderr__)
    try:
        yield
    finally:
        faulthandler.cancel_dump_traceback_later()
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, previous)


def fuzz(rounds, damage, read):
    """`read` what `damage` makes. Each kind of crash is reported once, with its input."""
    crashes = {}
    for number in range(rounds * TIMES):
        chance = random.Random(f"{SEED}/{read.__qualname__}/{rounds}/{number}")
        made = damage(chance)
        try:
            with _interrupting(), suppress(DponeError):
                read(chance, made)
        except (Exception, Hang) as error:  # noqa: BLE001
            frames = traceback.extract_tb(error.__traceback__)
            ours = [each for each in frames if re.search(r"/dpone(_\w+)?/", each.filename)]
            last = (ours or frames)[-1]
            crashes.setdefault(
                f"{type(error).__name__} at {last.filename}:{last.lineno}",
                f"round {number}: {error!r:.300}\n{made!r:.6000}",
            )
            if isinstance(error, Hang):
                break  # Each further one would take as long.
    if crashes:
        pytest.fail("\n\n".join(f"{kind}, {how}" for kind, how in crashes.items()), pytrace=False)
