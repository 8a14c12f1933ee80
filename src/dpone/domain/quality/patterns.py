"""Regular expressions that mean the same on every engine.

A pattern is read as ECMA-262, which the standard prescribes, and written in the part of the syntax
that RE2 and PostgreSQL share: every class is spelt out, so no locale or flag can change it.
"""

import re
from collections.abc import Iterable
from itertools import groupby
from operator import itemgetter

import attrs

MAX_LENGTH = 2_000
# The most that PostgreSQL repeats, and the most that RE2 does with repeats nested.
_MOST_REPEATS, _MOST_NESTED = 255, 1_000
_LAST = 0x10FFFF

Ranges = list[tuple[int, int]]


class UnportableError(Exception):
    """The message names what the pattern has that cannot mean the same everywhere."""


def _ranges(pairs: str) -> Ranges:
    return [(ord(low), ord(high)) for low, high in zip(pairs[::2], pairs[1::2], strict=True)]


def _inverse(ranges: Iterable[tuple[int, int]]) -> Ranges:
    gaps, start = [], 0
    for low, high in sorted(ranges):
        if low > start:
            gaps.append((start, low - 1))
        start = max(start, high + 1)
    return gaps if start > _LAST else [*gaps, (start, _LAST)]


_CLASSES = {
    "d": _ranges("09"),
    "w": _ranges("09AZ__az"),
    "s": _ranges(
        "\t\r  \xa0\xa0\u1680\u1680\u2000\u200a\u2028\u2029"
        "\u202f\u202f\u205f\u205f\u3000\u3000\ufeff\ufeff"
    ),
}
_CLASSES |= {name.upper(): _inverse(ranges) for name, ranges in _CLASSES.items()}
_DOT = _inverse(_ranges("\n\n\r\r\u2028\u2029"))
_CONTROLS = {"t": "\t", "n": "\n", "r": "\r", "f": "\f", "v": "\v"}


def portable(pattern: str) -> str:
    """Like the original, it matches anywhere in a value unless it is anchored."""
    if len(pattern) > MAX_LENGTH or pattern.count("(") > 100:
        raise UnportableError(f"more than {MAX_LENGTH:,} characters or 100 groups")
    reader = _Reader(pattern)
    written, _ = reader.alternatives()
    if reader.rest:
        raise UnportableError("a `)` that closes nothing")
    return written


def fixed_runs(pattern: str) -> list[tuple[str, int]] | None:
    """For a portable pattern such as `^AB-[0-9]{6}$`, which gives every place of a value a set of
    printable ASCII characters: each set, with how many places in a row have it.
    """
    reader, runs = _Reader(pattern), []
    if not reader.take(r"\^"):
        return None
    while reader.rest != "$":
        if not reader.rest or reader.take(r"[(|^$*+?{]|\[\^"):
            return None
        ranges = reader.characters()
        if not all(low >= ord(" ") and high <= ord("~") for low, high in ranges):
            return None
        count = reader.take(r"\{(\d+)\}")
        allowed = "".join(chr(code) for low, high in ranges for code in range(low, high + 1))
        runs.append((allowed, int(count[1]) if count else 1))
    return [(allowed, sum(n for _, n in run)) for allowed, run in groupby(runs, itemgetter(0))]


@attrs.define
class _Reader:
    rest: str

    def take(self, regex: str) -> re.Match[str] | None:
        if match := re.match(regex, self.rest, re.DOTALL):
            self.rest = self.rest[match.end() :]
        return match

    def alternatives(self) -> tuple[str, int]:
        """Up to the next unmatched `)`: the text, and the most that anything in it is repeated."""
        written, heaviest = "", 1
        while self.rest and self.rest[0] != ")":
            if mark := self.take(r"[|^$]"):
                written += mark[0]
                continue
            atom, weight = self._atom()
            repeat, times = self._repeat()
            written, heaviest = written + atom + repeat, max(heaviest, weight * times)
            if heaviest > _MOST_NESTED:
                raise UnportableError(f"nested repeats that come to more than {_MOST_NESTED:,}")
        return written, heaviest

    def characters(self) -> Ranges:
        """Those of one place: a class, or a single one."""
        if opening := self.take(r"\[\^?"):
            ranges = self._class()
            return _inverse(ranges) if opening[0] == "[^" else ranges
        return _DOT if self.take(r"\.") else self._character()

    def _atom(self) -> tuple[str, int]:
        if self.take(r"\(\?<?[=!]"):
            raise UnportableError("a lookahead or lookbehind")
        if self.take(r"\((\?:|\?P?<\w+>|(?!\?))"):
            inner, weight = self.alternatives()
            if not self.take(r"\)"):
                raise UnportableError("a `(` that is never closed")
            return f"(?:{inner})", weight
        if self.take(r"\("):
            raise UnportableError("flags, such as `(?i)`")
        if self.take(r"[*+?]|\{\d*,?\d+,?\}"):
            raise UnportableError("a repeat of nothing, or one without its lower bound")
        return _written(self.characters()), 1

    def _repeat(self) -> tuple[str, int]:
        # Whether a repeat is lazy changes what it captures, but not whether there is a match.
        match = self.take(r"([*+?]|\{(\d{1,9})(?:,(\d{0,9}))?\})\??")
        if not match:
            return "", 1
        counts = [int(count) for count in match.groups()[1:] if count]
        if counts != sorted(counts) or max(counts, default=0) > _MOST_REPEATS:
            raise UnportableError(f"a repeat that is backwards, or above {_MOST_REPEATS}")
        return match[1], max([1, *counts])

    def _class(self) -> Ranges:
        ranges: Ranges = []
        while not self.take(r"\]"):
            if not self.rest or self.take(r"\[:\w+:\]"):
                raise UnportableError("a `[` that is never closed, or a POSIX class")
            first = self._character()
            if _single(first) and self.take(r"-(?=[^\]])"):
                last = self._character()
                if _single(last) and last < first:
                    raise UnportableError("a range that runs backwards")
                first = (
                    [(first[0][0], last[0][0])]
                    if _single(last)
                    else [*first, *_ranges("--"), *last]
                )
            ranges += first
        return ranges

    def _character(self) -> Ranges:
        if code := self.take(r"\\x([0-9A-Fa-f]{2})|\\u(?![Dd][89A-Fa-f])([0-9A-Fa-f]{4})"):
            return _ranges(chr(int(code[1] or code[2], 16)) * 2)
        match = self.take(r"\\?.")
        assert match
        typed, letter = match[0], match[0][-1]
        if len(typed) == 2 and letter in _CLASSES:
            return _CLASSES[letter]
        if len(typed) == 2 and letter in _CONTROLS:
            return _ranges(_CONTROLS[letter] * 2)
        if typed == "\\" or (len(typed) == 2 and letter.isalnum()):
            raise UnportableError(f"`{typed}`, which engines read differently")
        return _ranges(letter * 2)


def _single(ranges: Ranges) -> bool:
    return len(ranges) == 1 and ranges[0][0] == ranges[0][1]


def _written(ranges: Ranges) -> str:
    outside = _inverse(ranges)
    inside = _inverse(outside)
    if not outside:
        return "(?:[^\n]|\n)"
    if not inside or (inside[0][0] == 0 and inside[-1][1] != _LAST):
        raise UnportableError("a class that is empty, or holds NUL")
    if _single(inside):
        return _literal(inside[0][0])
    negated = inside[0][0] == 0
    spans = (
        _literal(low) if low == high else f"{_literal(low)}-{_literal(high)}"
        for low, high in (outside if negated else inside)
    )
    return f"[{'^' * negated}{''.join(spans)}]"


def _literal(code: int) -> str:
    character = chr(code)
    return f"\\{character}" if character in r"\.+*?()|[]{}^$-" else character
