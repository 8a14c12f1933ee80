"""Cuts an engine's message short before it can quote a row.

Engines put values in quotes, in brackets or bare, anywhere in a sentence, so no pattern finds them
all. Only the engine's own vocabulary is let through.
"""

import re

_VOCABULARY = """
a an and are array as at be because bigint bit bool boolean by byte bytea bytes can can't cannot
cast casting character characters check column commit constraint conversion convert converting could
data database date datetime decimal digit division does double driver duplicate element empty
encoding encountered end enum error expected exceeds failed few field file float for foreign format
found from function hex hexadecimal here implemented in incorrect input integer interval invalid is
json key keys large literal long magic malformed many map mismatch mode more multiplication addition
subtraction must name no not null number numeric object of on one only or out overflow parquet parse
path precision primary range read real requested returned returns row rows scalar sequence small
smallint specification start string subquery syntax table text than the time timestamp timezone to
too transaction transactioncontext truncated type unexpected unique unknown unsigned used uuid value
varchar varying violates violation when with without write zero zone
"""
_WORD = (
    rf"(?:{'|'.join(_VOCABULARY.split())}|(?:u?int|float|decimal|ipv|utf|date(?:time)?)\d{{1,3}})"
)
_SAFE = re.compile(rf"(?:{_WORD}(?:[:,;]? +|$))*", re.IGNORECASE)


def redacted(message: str) -> str:
    safe = _SAFE.match(message)
    assert safe
    if safe[0] == message:
        return message
    return f"{safe[0].rstrip(':,; ')} (the rest may quote a row, and is not shown)".lstrip()
