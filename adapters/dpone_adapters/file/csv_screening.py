"""Finds the CSV files that DuckDB would misread without an error. Those are rewritten first."""

import re
from collections.abc import Iterable, Sequence

_REOPENED_QUOTE = re.compile(rb'" +"')


def has_plain_top(lines: Sequence[str], delimiter: str) -> bool:
    """Whether DuckDB skips exactly these `lines`: the header, and those above it.

    It takes the first line break of a file for its line end, even one in quotes, and checks
    nothing while it skips. So one odd break or quote there can swallow rows, or the whole file.
    """
    mark = re.escape(delimiter)
    field = f'(?:"[^"]*"|[^"{mark}]*)'
    texts = [line.rstrip("\r\n") for line in lines]
    ends = {line[len(text) :] for line, text in zip(lines, texts, strict=True)}
    return (
        len(ends) == 1
        and all('"' not in text or re.fullmatch(f"{field}({mark}{field})*", text) for text in texts)
        and not re.match(f'"[^"]*{mark}', texts[0])  # After a BOM, it misses an opening quote.
    )


def has_plain_rows(blocks: Iterable[bytes]) -> bool:
    """DuckDB reads `"a" "b"` as `a b`, and drops a space or a quote that follows a stray CR."""
    for block in blocks:
        # A search for one byte is many times quicker, and rules out most blocks.
        quotes, spaces, returns = b'"' in block, b" " in block, b"\r" in block
        if quotes and spaces and b'" ' in block and _REOPENED_QUOTE.search(block):
            return False
        if returns and ((spaces and b"\r " in block) or (quotes and b'\r"' in block)):
            return False
    return True
