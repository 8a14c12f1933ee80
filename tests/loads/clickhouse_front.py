"""ClickHouse's HTTP interface, as far as its client uses it, over the embedded engine.

It exercises the real HTTP client. It is no proof against a real server.
"""

import base64
import re
import tempfile
import threading
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from tests.loads.servers import PASSWORD, Server

_TRANSPORT = ("query", "wait_end", "send_progress", "http_", "enable_http", "client_protocol")
PROFILE = {}
"""The user's own settings, which those of a request override."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        login = base64.b64decode(self.headers.get("Authorization", "").removeprefix("Basic "))
        try:
            if login.decode() != f"loader:{PASSWORD}":
                raise RuntimeError(
                    "Code: 516. DB::Exception: Wrong password. (AUTHENTICATION_FAILED)"
                )
            status, answer = 200, self._answer(dict(parse_qsl(urlsplit(self.path).query)), body)
        except RuntimeError as error:
            status, answer = 500, str(error).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(answer)))
        if status != 200:
            self.send_header("X-ClickHouse-Exception-Code", re.search(r"\d+", answer.decode())[0])
        self.end_headers()
        self.wfile.write(answer)

    def _answer(self, parameters, body):
        import chdb

        with (
            closing(chdb.connect(self.server.folder)) as engine,
            tempfile.NamedTemporaryFile() as data,
        ):
            for name, value in (PROFILE | parameters).items():
                if name == "database":
                    engine.query(f"USE `{value}`")
                elif not name.startswith(_TRANSPORT):
                    engine.query(f"SET {name} = '{value}'")
            text = parameters.get("query", "").encode() + b"\n" + body
            if insert := re.match(rb"\s*(INSERT INTO [^\n]*) FORMAT ArrowStream\s", text):
                data.write(text[insert.end() :])
                data.flush()
                text = insert[1] + f" FROM INFILE '{data.name}' FORMAT ArrowStream".encode()
            form = re.search(rb"FORMAT (\w+)\s*$", text)
            return engine.query(text.decode(), form[1].decode() if form else "TabSeparated").bytes()

    def log_message(self, *_):
        pass


@contextmanager
def clickhouse_front(folder):
    import chdb

    with (
        closing(chdb.connect(str(folder))),
        ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as http,
    ):
        http.folder = str(folder)
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield Server(http.server_port, folder, "loader")
        finally:
            http.shutdown()
