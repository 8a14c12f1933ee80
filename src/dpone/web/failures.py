"""An error as an answer: JSON for a program, and a page or a piece of one for a person."""

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from dpone.domain.access import AccessCode
from dpone.domain.codes import PipelineCode, ProjectCode
from dpone.domain.envelope import failure_document
from dpone.domain.errors import Code, DponeError, Exit
from dpone.domain.quality.codes import QualityCode
from dpone.domain.versions.codes import VersionCode
from dpone.web.pages import PART, own_path, page

_BY_CODE: dict[Code, int] = {
    AccessCode.ANONYMOUS: 401,
    AccessCode.FORBIDDEN: 403,
    QualityCode.NOT_FOUND: 404,
    PipelineCode.NOT_FOUND: 404,
    PipelineCode.PROCESS_NOT_FOUND: 404,
    VersionCode.OUTDATED: 409,
}
_TITLES = {401: "Sign in", 403: "Not allowed", 404: "Not found"}
_BY_EXIT = {Exit.USAGE: 400, Exit.UNAVAILABLE: 503}


def failure(request: Request, error: DponeError, status: int | None = None) -> Response:
    status = status or status_of(error)
    visitor = getattr(request.state, "visitor", None)
    if own_path(request).startswith("/api/"):
        problems = map(visitor.told, error.problems) if visitor else error.problems
        return JSONResponse(failure_document(problems), status)
    # Only a visitor can load the styles.
    name = "problems" if PART in request.headers else "failure" if visitor else "closed"
    title = _TITLES.get(status, "That did not work")
    return page(request, name, status, problems=error.problems, title=title)


def status_of(error: DponeError) -> int:
    return _BY_CODE.get(error.code) or _BY_EXIT.get(error.exit, 422)


async def handle(request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        first, *others = dict.fromkeys(
            ProjectCode.USAGE.problem(
                f"`{_parameter(each['loc'])}`: {each['msg']}.", fix="Correct it, or leave it out."
            )
            for each in error.errors()
        )
        return failure(request, DponeError(first, *others))
    if isinstance(error, HTTPException):
        cause = "There is nothing at this address." if error.status_code == 404 else error.detail
        refusal = ProjectCode.USAGE.error(cause, fix="Start again from the overview.")
        return failure(request, refusal, error.status_code)
    assert isinstance(error, DponeError)
    return failure(request, error)


def _parameter(place: tuple[int | str, ...]) -> str:
    """A place is the part of the request, then a parameter if one is at fault, then more."""
    return [key for key in place[:2] if isinstance(key, str)][-1]


def only_editors() -> DponeError:
    return AccessCode.FORBIDDEN.error(
        "You may read here, but not write or run SQL.", fix="Sign in as an editor."
    )
