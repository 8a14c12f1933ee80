"""Finds the CSV files that DuckDB would misread without an error. Those are rewritten first."""

import re
from collections.abc import Iterable, Sequence

# Each starts at its rarest byte, which makes the search several times quicker.
_REOPENED_QUOTE = re.compile(rb' (?<=" ) *"')
_STRAY_RETURN = re.compile(rb'\r[ "]')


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


def has_plain_rows(blocks: Iterable[bytes], delimiter: str) -> bool:
    """Whether the `blocks` of whole lines are free of three things that DuckDB lets pass.

    It reads `"a" "b"` as `a b`, and drops a space or a quote that follows a stray CR. And where it
    gives a file one thread, as in a large glob, it drops every row from a quote that never closes.
    """
    before_last_quote = b""
    for block in blocks:
        # A search for one byte is quicker still, and rules out most blocks.
        if b"\r" in block and _STRAY_RETURN.search(block):
            return False
        if b'"' in block:
            if b" " in block and _REOPENED_QUOTE.search(block):
                return False
            before_last_quote = _before_last_quote(block) or before_last_quote
    # A quote that never closes is the last one, and starts a field.
    starts = (b"\n", b"\r", delimiter.encode())
    return not before_last_quote.endswith((*starts, *(start + b" " for start in starts)))


def _before_last_quote(block: bytes) -> bytes | None:
    """The text up to the last quote that is not one of a pair. The last line mostly has it."""
    for text in (block[block.rfind(b"\n", 0, -1) + 1 :], block):
        before, quote, _ = text.replace(b'""', b"").rpartition(b'"')
        if quote:
            return b"\n" + before
    return None
