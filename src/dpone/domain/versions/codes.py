"""Error codes of contract versions and drafts."""

from dpone.domain.errors import Code, Exit


class VersionCode(Code):
    BREAKING = (
        "DPONE_CONTRACT_BREAKING",
        Exit.FAILED,
        "A version may stop rows that the one before let pass, or drops what readers rely on.",
    )
    EDITED = (
        "DPONE_CONTRACT_EDITED",
        Exit.FAILED,
        "A published version no longer says what it did, or its record cannot be read.",
    )
    OUTDATED = (
        "DPONE_CONTRACT_OUTDATED",
        Exit.UNSAFE,
        "Since a draft was begun, another version was published or the file to repair changed.",
    )
    LEFT_OUT = (
        "DPONE_CONTRACT_RULE_LEFT_OUT",
        Exit.OK,
        "A draft lacks a dbt test that cannot be converted, or a rule that could not be proved.",
    )
    DBT_INVALID = "DPONE_DBT_FILE_INVALID", Exit.FAILED, "This is no schema.yml or manifest.json."
    NO_FOLDER = (
        "DPONE_CONTRACTS_READ_ONLY",
        Exit.FAILED,
        "The web UI was given no project to publish contracts in.",
    )
