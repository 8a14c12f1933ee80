"""Finds the values that the type of an existing ClickHouse column would cut, round or drop."""

from dpone.domain.loads.columns import Column, innermost
from dpone_adapters.sql.exactness import FINAL_ZEROS, WORDS, Exactness
from dpone_adapters.sql.session import Session


class ClickHouseExactness(Exactness):
    def may_lose(self, staged: Column, target: Column) -> bool:
        """No such type is safe: under `Nullable`, text that cannot be parsed becomes NULL."""
        return innermost(staged.type).kind == "text" and innermost(target.type).kind == "other"

    def count_lost(self, session: Session, table: str, staged: Column, target: Column) -> int:
        def words(value: str) -> str:
            plain = f"replaceRegexpAll(lower({value}), {session.text(FINAL_ZEROS)}, '\\\\1')"
            return f"extractAll({plain}, {session.text(WORDS)})"

        given = session.name(staged.name)
        stored = f"CAST({given}, {session.text(target.native)})"
        if not staged.type.item:
            given, stored = f"[{given}]", f"[{stored}]"
        text, value = "assumeNotNull(_dpone_text)", "assumeNotNull(_dpone_value)"
        match innermost(target.type).name:
            case "IPv4" | "IPv6":  # These have many spellings for one value.
                changed = "0"
            case "FixedString":  # Once it is padded, the zeros that ended it are not known.
                changed = f"length({text}) < length({value}) AND endsWith({text}, '\\0')"
            case _:
                changed = f"NOT hasAll({words(f'toString({value})')}, {words(text)})"
        lost = f"_dpone_text IS NOT NULL AND (_dpone_value IS NULL OR {changed})"
        found = f"arrayExists((_dpone_text, _dpone_value) -> {lost}, {given}, {stored})"
        return int(session.value(f"SELECT countIf({found}) FROM {table}"))
