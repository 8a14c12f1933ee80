"""Every route of the app, and what each must answer to whom."""

import re

from dpone.web.app import create_app

_SAMPLES = {"name": "orders", "workload": "orders", "process": "orders"}
# Pages that only lead to writing.
_FOR_EDITORS = ("/editor", "/quarantine/orders/orders/purge")


def routes():
    """As (method, address) in the demo project. A route that is added later is here too."""
    found = {("GET", "/no/such/page")}
    pending = list(create_app(None, None).routes)
    for route in pending:
        if included := getattr(route, "original_router", None):
            pending += included.routes
            continue
        path = route.path.replace("/static/{name}", "/static/app.css")
        address = re.sub(r"{(\w+)[^}]*}", lambda match: _SAMPLES[match[1]], path)
        found |= {(method, address) for method in route.methods}
    assert {("GET", "/api/openapi.json"), ("POST", "/editor/publish")} <= found
    return sorted(found)


def query(address):
    return {"rows": "all"} if address.endswith("/purge") else {}


def statuses(client, prefix=""):
    return {
        (method, path): client.request(method, prefix + path, params=query(path)).status_code
        for method, path in routes()
    }


def for_a_viewer():
    def status(method, address):
        if method not in ("GET", "HEAD") or address in _FOR_EDITORS:
            return 403
        return 404 if address == "/no/such/page" else 200

    return {route: status(*route) for route in routes()}
