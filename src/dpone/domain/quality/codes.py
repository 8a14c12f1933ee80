"""Error codes of data contracts."""

from dpone.domain.errors import Code, Exit


class QualityCode(Code):
    NOT_FOUND = "DPONE_CONTRACT_NOT_FOUND", Exit.FAILED, "No such contract, or no such version."
    INVALID = (
        "DPONE_CONTRACT_INVALID",
        Exit.FAILED,
        "A contract or a gate is not valid, or does not describe the table that it is attached to.",
    )
    RETIRED = "DPONE_CONTRACT_RETIRED", Exit.FAILED, "A process is held to a retired contract."
    NOTICE = (
        "DPONE_CONTRACT_NOTICE",
        Exit.OK,
        "A part of a contract is not enforced, or may not mean what it seems to.",
    )
    VIOLATED = (
        "DPONE_CONTRACT_VIOLATED",
        Exit.FAILED,
        "A blocking rule is broken, or could not run. As a warning, it did not stop a load.",
    )
    CHECK_FAILED = "DPONE_CHECK_FAILED", Exit.FAILED, "A rule cannot be applied to this table."
    QUARANTINED = "DPONE_ROWS_QUARANTINED", Exit.OK, "A load held back rows that break a rule."
