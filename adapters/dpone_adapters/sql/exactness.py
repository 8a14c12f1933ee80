"""Refuses text that the type of an existing column would cut or round.

A column of a type such as `name` or `HUGEINT` is given text, which its engine converts without a
word about what is lost. So the text is staged as it is, tested, and only then converted.
"""

from collections.abc import Iterable

from dpone.domain.errors import DponeError
from dpone.domain.loads.codes import LoadCode
from dpone.domain.loads.columns import Column, DataType
from dpone_adapters.sql.session import Session

# In the text of a time or an interval.
PART_OF_A_MICROSECOND = (
    r"(?i)\.\d{6}\d*[1-9]|\.\d{3}\d*[1-9]0* *(ms|milli)|\.\d*[1-9]0* *(us|micro)"
)
# The words and numbers of a text, once the zeros that end a fraction are gone.
WORDS = r"-?[\pL\pN]+(?:\.\pN+)?"
FINAL_ZEROS = r"(\.\d*[1-9])0+\b|\.0+\b"


class Exactness:
    """An engine states which of its types can lose something, and how to find such a value.

    This class itself is for an engine whose types refuse what they cannot hold.
    """

    def may_lose(self, staged: Column, target: Column) -> bool:
        """Whether converting could change a value. It asks the engine nothing."""
        return False

    def count_lost(self, session: Session, table: str, staged: Column, target: Column) -> int:
        """How many values would change. One that cannot be converted at all may fail it."""
        return 0

    def is_converted(self, arriving: DataType, target: Column) -> bool:
        """Whether such values take the type of `target`, which is neither widened nor refused."""
        if arriving.item and target.type.item:
            return arriving.item.kind == "text" and target.type.item.kind == "other"
        return arriving.kind == "text" and target.type.kind == "other"

    def staged_as(self, arriving: Column, target: Column) -> Column | None:
        """The column in which to stage values that are then to be cast to `target`'s type.

        It is `arriving` itself, or `target` where that can lose nothing. None means that the values
        are not converted: the target's column follows them, as any other does.
        """
        if not self.is_converted(arriving.type, target):
            return None
        # Only a shortcut gives a native type, and its rows may be in that type's binary form.
        return arriving if arriving.native or self.may_lose(arriving, target) else target

    def require_exact(
        self, session: Session, table: str, pairs: Iterable[tuple[Column, Column]]
    ) -> None:
        """`pairs` are columns of the staging `table`, each with the target's column of its name."""
        for staged, target in pairs:
            if not self.may_lose(staged, target):
                continue
            try:
                lost = self.count_lost(session, table, staged, target)
            except DponeError as error:
                if error.code not in (LoadCode.SINK_FAILED, LoadCode.VALUE_INEXACT):
                    raise
                cause = error.problems[0].message
                raise _refusal(target, f"cannot hold. {cause}") from None
            if lost:
                raise _refusal(target, "would cut, round or change.")


def _refusal(target: Column, effect: str) -> DponeError:
    return LoadCode.VALUE_INEXACT.error(
        f"`{target.name}` holds a value that the target's type, {target.native}, {effect}",
        fix="Round, cut or replace it in a query, or give the target's column a wider type.",
        column=target.name,
    )
