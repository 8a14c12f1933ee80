"""A pattern for the lines of JSON that are built as a given one is."""

import re

_STRING = r'"(?:[^"\\]|\\.)*"'
_TOKEN = re.compile(rf"(?P<key>{_STRING}\s*:)|(?P<value>{_STRING}|[-+.\w]+)|.", re.DOTALL)
# The values that DuckDB gives one type. No number here has more digits than a double keeps.
_KINDS = (
    r'"(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u[0-9a-cA-C][0-9a-fA-F]{3})*"',
    r"0|[1-9][0-9]{0,17}",
    r"-[1-9][0-9]{0,17}",
    r"-?(?:0|[1-9][0-9]{0,7})\.[0-9]{1,8}",
    r"true|false",
)
# Past this, RE2 gives up its automaton and is slower than the parser.
_LONGEST_LINE = 2_000


def likeness(line: str) -> str:
    """What it matches has the keys of `line`, and for each value one of the same type, or null."""

    def generalized(token: re.Match[str]) -> str:
        kinds = (kind for kind in _KINDS if token["value"] and re.fullmatch(kind, token[0]))
        kind = next(kinds, None)
        return f"(?:{kind}|null)" if kind else re.escape(token[0])

    return _TOKEN.sub(generalized, line) if len(line) <= _LONGEST_LINE else ""
