"""The `quality` block of a pipeline or a process."""

import re
from collections import Counter
from decimal import Decimal
from typing import Annotated, Literal

import attrs

from dpone.domain.fields import Columns, InvalidValueError, Matches, Name, Refused

# No file name has room for more digits, and `int` raises on a few thousand.
VERSION_NUMBER = "[0-9]{1,255}"
REF = Matches(
    f"[A-Za-z0-9][A-Za-z0-9_.-]*@v{VERSION_NUMBER}", "a contract and its version: `orders@v3`"
)
ContractRef = Annotated[str, REF]
OnFail = Literal["fail", "warn", "quarantine"]
GateType = Literal[
    "min_rows",
    "not_null",
    "unique",
    "accepted_values",
    "freshness",
    "custom_sql",
    "row_count_reconciliation",
    "typed_hash_reconciliation",
]


@attrs.frozen
class Tolerance:
    value: Decimal
    mode: Literal["absolute", "pct"] = "absolute"


@attrs.frozen
class Gate:
    """`unit` is that of a `freshness` gate's `threshold`."""

    type: GateType
    id: Name | None = None
    severity: Literal["error", "warning"] = "error"
    side: Literal["source", "target"] = "target"
    mode: Literal["full", "sample"] = "full"
    threshold: Decimal | None = None
    tolerance: Tolerance | None = None
    column: str | None = None
    columns: Columns = ()
    values: tuple[str, ...] = ()
    unit: str = "hours"
    sql: str | None = None


@attrs.frozen
class Quality:
    """`dataset` names the contract's schema object, where the target's name does not."""

    contract: ContractRef | None = None
    on_fail: OnFail | None = None
    mode: Literal["fail", "warn"] | None = None
    gates: tuple[Gate, ...] = ()
    dataset: str | None = None
    checks: Annotated[None, Refused("Write them as `gates`, or in a contract.")] = None
    acceptance: Annotated[None, Refused("Write it as `gates`, or in a contract.")] = None

    def __attrs_post_init__(self) -> None:
        if self.mode and self.on_fail and self.mode != self.on_fail:
            raise InvalidValueError("contradicts `on_fail`", "mode", fix="Keep only `on_fail`.")
        for gate_id, count in Counter(gate.id for gate in self.gates).items():
            if gate_id and count > 1:
                raise InvalidValueError(
                    f"uses the id `{gate_id}` twice", "gates", fix="Rename one of the gates."
                )


def effective(pipeline: Quality | None, process: Quality | None) -> Quality | None:
    """What applies to a process, in one spelling. Its own settings win; gates add up by id."""
    blocks = [block for block in (process, pipeline) if block]
    contract = next((block.contract for block in blocks if block.contract), None)
    gates = {gate.id or gate: gate for block in reversed(blocks) for gate in block.gates}
    if not contract and not gates:
        return None
    policies = (policy for block in blocks if (policy := block.on_fail or block.mode))
    dataset = next((block.dataset for block in blocks if block.dataset), None)
    return Quality(contract, next(policies, "fail"), gates=tuple(gates.values()), dataset=dataset)


def contract_id(ref: str) -> str:
    """The `orders` of `orders@v3`. Text that does not end in a version is an id already."""
    name, _, number = ref.rpartition("@v")
    return name if name and number.isdigit() else ref


def version_number(ref: str) -> int:
    """The 3 of `orders@v3`, and 0 if there is none."""
    number = ref.rpartition("@v")[2]
    return int(number) if re.fullmatch(VERSION_NUMBER, number) else 0
