"""Error codes of recipes."""

from dpone.domain.errors import Code, Exit


class RecipeCode(Code):
    REF_INVALID = "DPONE_RECIPE_REF_INVALID", Exit.USAGE, "A ref is not `id@MAJOR.MINOR.PATCH`."
    NOT_FOUND = (
        "DPONE_RECIPE_NOT_FOUND",
        Exit.FAILED,
        "No such recipe, profile, catalog or artifact.",
    )
    INVALID = (
        "DPONE_RECIPE_INVALID",
        Exit.FAILED,
        "A catalog, recipe, profile or component is not valid, or is not what its pin says.",
    )
    PARAMETER_INVALID = (
        "DPONE_RECIPE_PARAMETER_INVALID",
        Exit.FAILED,
        "A parameter is unknown, missing, or outside its schema.",
    )
    OVERRIDE_FORBIDDEN = (
        "DPONE_RECIPE_OVERRIDE_FORBIDDEN",
        Exit.FAILED,
        "A pipeline sets a parameter that is locked, or is not on the allowlist.",
    )
    DIGEST_MISMATCH = (
        "DPONE_RECIPE_DIGEST_MISMATCH",
        Exit.UNSAFE,
        "An artifact's bytes are not the pinned ones.",
    )
    UNTRUSTED = (
        "DPONE_RECIPE_CATALOG_UNTRUSTED",
        Exit.UNSAFE,
        "A catalog's id is not in `trusted_catalog_ids`.",
    )
    ANSWERS_UNSAFE = (
        "DPONE_RECIPE_ANSWERS_UNSAFE",
        Exit.UNSAFE,
        "An answer or parameter looks like a credential or a template.",
    )
    ARTIFACT_UNSAFE = (
        "DPONE_RECIPE_ARTIFACT_UNSAFE",
        Exit.UNSAFE,
        "An artifact holds code, a template, a credential, or a file that is not pinned.",
    )
    LIMIT_EXCEEDED = "DPONE_RECIPE_LIMIT_EXCEEDED", Exit.UNSAFE, "A bound on recipes is passed."
    DEPRECATED = "DPONE_RECIPE_ARTIFACT_DEPRECATED", Exit.OK, "A pinned artifact is deprecated."
    UNLISTED = (
        "DPONE_RECIPE_UNLISTED",
        Exit.OK,
        "A pipeline pins a recipe that the catalog does not offer.",
    )
    PIN_STALE = (
        "DPONE_RECIPE_PIN_STALE",
        Exit.OK,
        "A pipeline was written from a plugin's recipe that has changed, or is not installed.",
    )
    ROUTE_NOT_SUPPORTED = (
        "DPONE_ROUTE_NOT_SUPPORTED",
        Exit.USAGE,
        "No installed connectors offer this source, sink and strategy.",
    )
    ROUTE_NOT_SCAFFOLDABLE = (
        "DPONE_ROUTE_NOT_SCAFFOLDABLE",
        Exit.USAGE,
        "The route works, but no built-in recipe writes it.",
    )
