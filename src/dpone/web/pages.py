"""Renders templates. All text is escaped, and every link counts from where the app is mounted."""

from functools import cache, partial
from urllib.parse import quote, urlencode

import jinja2
from starlette.requests import Request
from starlette.responses import HTMLResponse

from dpone.domain import wording
from dpone.domain.authoring.quality import contract_id
from dpone.domain.results import health
from dpone.web import filters

# A script sends it to ask for the piece of a page that has this id.
PART = "dpone-part"
# For whoever may load no file. The security policy allows it by its digest.
CLOSED_STYLE = (
    "body{max-width:560px;margin:18vh auto;padding:0 24px;font:15px/1.5 system-ui,sans-serif}"
    "h1{font-size:22px;margin:0}"
)


def page(request: Request, name: str, status: int = 200, /, **values: object) -> HTMLResponse:
    return HTMLResponse(rendered(request, name, **values), status)


def rendered(request: Request, name: str, /, **values: object) -> str:
    path = own_path(request)
    # A list starts again from its first page whenever anything else about it changes.
    query = {k: v for k, v in request.query_params.items() if k not in ("after", "page", "done")}
    text = (
        _templates()
        .get_template(f"{name}.html")
        .render(
            visitor=getattr(request.state, "visitor", None),
            home=request.app.state.home,
            path=path,
            url=partial(url, request),
            here=lambda **changes: url(request, *path.split("/")[1:], **query | changes),
            **values,
        )
    )
    # Half of a surrogate pair can come from a file's name, and has no UTF-8.
    return text.encode(errors="replace").decode()


def url(request: Request, /, *steps: object, **query: object) -> str:
    """Parameters that say nothing are left out."""
    said = {
        key: value for key, value in query.items() if value or (value == 0 and value is not False)
    }
    path = "/".join(quote(str(step), safe="@") for step in steps)
    return f"{_mount(request)}/{path}" + (f"?{urlencode(said, safe=':')}" if said else "")


def own_path(request: Request) -> str:
    return str(request.scope["path"]).removeprefix(_mount(request))


def _mount(request: Request) -> str:
    return str(request.scope.get("root_path", ""))


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("dpone.web"),
        autoescape=True,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters |= {
        "ago": filters.ago,
        "figure": filters.figure,
        "percent": filters.percent,
        "prose": filters.prose,
        "stamp": filters.stamp,
        "counted": wording.counted,
        "contract_id": contract_id,
        "active": health.active,
        "broken": health.broken,
        "pass_rate": health.pass_rate,
    }
    environment.globals["closed_style"] = CLOSED_STYLE
    environment.tests["web_address"] = filters.is_web_address
    return environment
