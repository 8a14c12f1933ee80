"""Error codes of project files and of the command line."""

from dpone.domain.errors import Code, Exit


class ProjectCode(Code):
    USAGE = "DPONE_USAGE", Exit.USAGE, "A command, option or value is not valid."
    NOT_FOUND = "DPONE_PROJECT_NOT_FOUND", Exit.USAGE, "No dpone.yaml in this folder or above."
    CONFIG_INVALID = "DPONE_PROJECT_CONFIG_INVALID", Exit.FAILED, "dpone.yaml is not valid."
    LAYOUT_MISMATCH = (
        "DPONE_PROJECT_LAYOUT_MIGRATION_REQUIRED",
        Exit.FAILED,
        "The files are in both layouts, or not in the one that dpone.yaml names.",
    )
    PATH_UNSAFE = (
        "DPONE_DISCOVERY_PATH_INVALID",
        Exit.UNSAFE,
        "A path leaves the project, is a link or a special file, or has no place in the layout.",
    )
    FILE_UNAVAILABLE = (
        "DPONE_FILE_UNAVAILABLE",
        Exit.UNAVAILABLE,
        "The operating system refused to read or write a file.",
    )
    FILE_EXISTS = "DPONE_FILE_EXISTS", Exit.FAILED, "Writing would destroy something unrelated."
    LOCKED = "DPONE_PROJECT_LOCKED", Exit.UNAVAILABLE, "Another command held a lock for too long."
    OWNERSHIP_MISSING = (
        "DPONE_DOMAIN_OWNERSHIP_MISSING",
        Exit.FAILED,
        "A domain folder has no ownership.yaml.",
    )
    OWNERSHIP_INVALID = (
        "DPONE_DOMAIN_OWNERSHIP_INVALID",
        Exit.FAILED,
        "ownership.yaml is not valid, or a pipeline contradicts it.",
    )
    DAG_INVALID = "DPONE_DAG_INVALID", Exit.FAILED, "A DAG file is not valid."
    ENVIRONMENT_INVALID = (
        "DPONE_ENVIRONMENT_INVALID",
        Exit.FAILED,
        "A connection registry or a binding set is not valid.",
    )
    INLINE_SECRET = (
        "DPONE_INLINE_SECRET",
        Exit.FAILED,
        "A password or token is written in a project file.",
    )
    PLUGIN_INVALID = (
        "DPONE_PLUGIN_INVALID",
        Exit.UNAVAILABLE,
        "A plugin failed to load, is for another API version, or claims a name that is taken.",
    )
    PLUGIN_FAILED = (
        "DPONE_PLUGIN_FAILED",
        Exit.FAILED,
        "A plugin's adapter raised an exception that it should have handled.",
    )
    PIPELINE_UNLISTED = (
        "DPONE_PIPELINE_UNLISTED",
        Exit.OK,
        "A pipeline in a flat project is in no catalog, so it is not a workload.",
    )
    TABLE_OVERWRITTEN = (
        "DPONE_TABLE_OVERWRITTEN",
        Exit.OK,
        "A full refresh removes the rows that another load writes to the same table.",
    )
    OTHERS_BROKEN = (
        "DPONE_OTHER_PIPELINES_BROKEN",
        Exit.OK,
        "The pipeline that was asked for is valid; others are not.",
    )


class PipelineCode(Code):
    NOT_FOUND = "DPONE_PIPELINE_SOURCE_NOT_FOUND", Exit.FAILED, "No such pipeline in the project."
    PATH_INVALID = (
        "DPONE_PIPELINE_SOURCE_PATH_INVALID",
        Exit.UNSAFE,
        "A pipeline's path leaves the project or passes through a link.",
    )
    YAML_INVALID = "DPONE_PIPELINE_YAML_INVALID", Exit.FAILED, "A pipeline file is not valid YAML."
    INVALID = (
        "DPONE_AUTHORING_COMPILATION_FAILED",
        Exit.FAILED,
        "A pipeline has a key or value that is unknown, missing, unsupported or contradictory.",
    )
    FRAGMENT_PATH_INVALID = (
        "DPONE_AUTHORING_FOLDER_PATH_INVALID",
        Exit.FAILED,
        "A fragment lies outside its pipeline's folder.",
    )
    DEPENDENCY_MISSING = (
        "DPONE_AUTHORING_DEPENDENCY_READ_FAILED",
        Exit.FAILED,
        "A fragment or SQL file is missing, or is not UTF-8 text.",
    )
    DOMAIN_MISMATCH = (
        "DPONE_PIPELINE_DOMAIN_MISMATCH",
        Exit.FAILED,
        "A pipeline names another domain than the one it belongs to.",
    )
    SQL_INVALID = (
        "DPONE_SQL_INVALID",
        Exit.FAILED,
        "A source query is not one SELECT, or its tables cannot be found for inferred edges.",
    )
    APPEND_WITHOUT_CURSOR = (
        "DPONE_APPEND_WITHOUT_CURSOR",
        Exit.OK,
        "An append from a database has no `incremental_column`, so it reads every row each time.",
    )
    PROCESS_AMBIGUOUS = (
        "DPONE_PIPELINE_PROCESS_AMBIGUOUS",
        Exit.USAGE,
        "A sampled workload has several processes, and `--selector` names none.",
    )
    PROCESS_NOT_FOUND = (
        "DPONE_PIPELINE_PROCESS_NOT_FOUND",
        Exit.USAGE,
        "`--selector` names no process of the workload.",
    )
