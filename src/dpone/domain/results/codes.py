"""Error codes of stored results, alerts and lineage."""

from dpone.domain.errors import Code, Exit


class ResultsCode(Code):
    UNAVAILABLE = (
        "DPONE_RESULTS_UNAVAILABLE",
        Exit.UNAVAILABLE,
        "The results store cannot be used, or a later version of dpone has migrated it.",
    )
    DEFERRED = (
        "DPONE_RESULTS_DEFERRED",
        Exit.OK,
        "Results wait in an outbox, because the store did not take them.",
    )
    NOT_KEPT = (
        "DPONE_RESULTS_NOT_KEPT",
        Exit.OK,
        "Neither the store nor any outbox took a run's results.",
    )
    ALERT_FAILED = (
        "DPONE_ALERT_FAILED",
        Exit.UNAVAILABLE,
        "An alert was not delivered. Only `results drain` fails for it.",
    )
    LINEAGE_FAILED = (
        "DPONE_LINEAGE_FAILED",
        Exit.UNAVAILABLE,
        "A lineage event was not delivered. Only `results drain` fails for it.",
    )
    TOO_MANY_ROWS = "DPONE_EXPORT_TOO_LARGE", Exit.UNSAFE, "An export would hold too many rows."
