"""Shows what the repair of a broken version would change in its text, and saves it."""

from dpone.app.console.dashboard import version_named
from dpone.app.console.editing import Broken, draft_bytes
from dpone.app.console.journal import recorded
from dpone.app.console.ports import Console
from dpone.app.versions.repairing import Repair
from dpone.domain.quality.contract import text_of
from dpone.domain.results.actions import Action
from dpone.domain.versions.codes import VersionCode


def review(text: str, broken: Broken, *, ports: Console) -> str:
    """The text that would be replaced, if the repair can be saved. Nothing is written."""
    _repair(text, broken, ports, dry_run=True)
    return text_of(ports.shelf.file(broken.name, broken.version)[0])


def save(text: str, broken: Broken, who: str, *, ports: Console) -> Action:
    def work() -> str:
        _repair(text, broken, ports, dry_run=False)
        return f"saved as {broken.path}"

    return recorded(who, "repair", broken.name, f"version {broken.version}", work, ports=ports)


def _repair(text: str, broken: Broken, ports: Console, *, dry_run: bool) -> None:
    version_named(broken.name, broken.version, ports=ports)
    if ports.repair is None:
        raise VersionCode.NO_FOLDER.error(
            "This server has no folder to save contracts in.",
            fix=f"Download the YAML, and save it as {broken.path} in the project.",
        )
    ports.repair(Repair(broken.path, broken.seen, draft_bytes(text), dry_run))
