"""Finds the values that the type of an existing DuckDB column would cut or round."""

import re

from dpone.domain.loads.columns import Column, innermost
from dpone_adapters.sql.exactness import FINAL_ZEROS, PART_OF_A_MICROSECOND, WORDS, Exactness
from dpone_adapters.sql.session import Session

# These store what they are given, or refuse it.
_EXACT = re.compile(r"ENUM\(.*\)|BIT|VARIANT|GEOMETRY.*", re.DOTALL)
# These have many spellings for one value.
_TIMES = ("interval", "TIME WITH TIME ZONE")


class DuckDbExactness(Exactness):
    def may_lose(self, staged: Column, target: Column) -> bool:
        own = innermost(target.type)
        is_text = innermost(staged.type).kind == "text"
        return is_text and own.kind == "other" and not _EXACT.fullmatch(own.name)

    def count_lost(self, session: Session, table: str, staged: Column, target: Column) -> int:
        def words(value: str) -> str:
            plain = rf"regexp_replace(lower({value}), {session.text(FINAL_ZEROS)}, '\1', 'g')"
            return f"regexp_extract_all({plain}, {session.text(WORDS)})"

        name = session.name(staged.name)
        given, stored = f"{name}::VARCHAR", f"{name}::{target.native}::VARCHAR"
        lost = f"NOT list_has_all({words(stored)}, {words(given)})"
        if innermost(target.type).name in _TIMES:
            lost = f"regexp_matches({given}, {session.text(PART_OF_A_MICROSECOND)})"
        return int(
            session.value(f"SELECT count_if({stored} <> {given} AND {lost}) FROM {table}") or 0
        )
