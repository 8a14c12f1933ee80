"""A real `dpone ui`, and a real browser to look at it with."""

import json
import re
import signal
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from urllib.parse import urlsplit

import httpx
from playwright.sync_api import sync_playwright

from tests.support import DPONE, program, validate_result

# The browser reaches only loopback, and does nothing of its own accord.
QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@dataclass
class Server:
    """`editor` and `viewer` are the links that sign in."""

    editor: str
    viewer: str
    pid: int = 0

    @property
    def url(self):
        return f"http://{urlsplit(self.editor).netloc}"

    def key(self, role):
        return getattr(self, role).partition("key=")[2]

    def client(self, role=None):
        headers = {"authorization": f"Bearer {self.key(role)}"} if role else {}
        return httpx.Client(base_url=self.url, headers=headers, trust_env=False, timeout=60)


@contextmanager
def serving(root, *options, command=DPONE):
    """It must end on Ctrl-C, and have printed nothing but its links."""
    argv = [*command, "ui", "--port", "0", "--format", "json", *options]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(argv, cwd=root, text=True, **pipes) as process:
        try:
            said = json.loads(process.stdout.readline())
            validate_result(said)
            yield Server(said["editor"], said["viewer"], process.pid)
        finally:
            process.send_signal(signal.SIGINT)
            try:
                printed = "".join(process.communicate(timeout=30))
            finally:
                process.kill()
            print(printed)  # noqa: T201
    assert not printed.strip()


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"), args=QUIET)
        yield browser
        browser.close()


@contextmanager
def tab(browser, link, **options):
    """A signed-in page. No script may fail in it, and nothing may break its security policy."""
    faults = []
    with browser.new_context(**{"viewport": {"width": 1360, "height": 860}, **options}) as context:
        page = context.new_page()
        page.set_default_timeout(20_000)
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda said: said.type == "error" and faults.append(said.text))
        page.goto(link)
        yield page
    assert [fault for fault in faults if not re.search(r"status of (4\d\d|503)", fault)] == []
