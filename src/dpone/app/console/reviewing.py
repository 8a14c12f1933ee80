"""Shows what publishing a draft would change, and publishes it."""

import attrs

from dpone.app.console.editing import DRAFT, Origin, draft_bytes
from dpone.app.console.journal import recorded
from dpone.app.console.ports import Console
from dpone.app.versions.comparing import with_affected
from dpone.app.versions.publishing import PublishRequest
from dpone.domain import wording
from dpone.domain.errors import DponeError, Location, Problems, errors_in
from dpone.domain.quality.codes import QualityCode
from dpone.domain.quality.contract import Contract, require_publishable, version_path
from dpone.domain.results.actions import Action
from dpone.domain.versions.codes import VersionCode
from dpone.domain.versions.diff import compare
from dpone.domain.versions.report import Comparison


@attrs.frozen
class Review:
    """What publishing would do. `before` is the text of the latest version."""

    name: str
    base: int
    before: str
    comparison: Comparison


def review(text: str, origin: Origin, *, ports: Console) -> Review:
    """Nothing is written."""
    draft = _sound(text, ports)
    name = _name(draft, origin)
    numbers = ports.shelf.versions(name).get(name) or [0]
    if origin.name and numbers[-1] != origin.base:
        raise VersionCode.OUTDATED.error(
            f"Version {numbers[-1]} of {wording.shown(name)} came out while you were editing.",
            fix="Open it in another tab and make your change there, so that nobody's is undone.",
        )
    if not numbers[-1]:
        return Review(name, 0, "", Comparison(None, name))
    try:
        old = ports.shelf.contract(name, numbers[-1])
    except DponeError as error:
        refusal = QualityCode.INVALID.problem(
            f"Version {numbers[-1]} has errors, so no change to it can be judged.",
            fix="Open that version in the editor, and repair it first.",
            at=Location(version_path(name, numbers[-1])),
        )
        raise DponeError(refusal, *error.problems) from None
    changes = Comparison(old.ref, name, tuple(compare(old, draft)))
    return Review(name, numbers[-1], old.text, with_affected(changes, name, ports.shelf.project()))


def publish(text: str, origin: Origin, who: str, *, breaking: bool, ports: Console) -> Action:
    """`origin` is as the review had it. `breaking` allows a breaking change."""
    if (write := ports.publish) is None:
        raise VersionCode.NO_FOLDER.error(
            "This server has no folder to publish contracts in.",
            fix="Download the YAML, and run `dpone contract publish` on it in the project.",
        )
    draft = _sound(text, ports)
    name = _name(draft, origin)

    def work() -> str:
        done = write(draft, PublishRequest(name, breaking, base=origin.base, by=who))
        Problems(done.errors).raise_any()
        changes, unchanged = done.comparison, done.outcome == "unchanged"
        if unchanged:
            return f"nothing was written, as it is the same as {changes.new}"
        note = f", with {wording.counted(changes.breaking, 'breaking change')}"
        return f"published {changes.new}{note if changes.breaking else ''}"

    asked = f"a draft of version {origin.base}" if origin.base else "a new contract"
    return recorded(who, "publish", name, asked, work, ports=ports)


def _name(draft: Contract, origin: Origin) -> str:
    name = origin.name or draft.id
    require_publishable(name, "Give it an id of")
    return name


def _sound(text: str, ports: Console) -> Contract:
    compiler = ports.compiler()
    draft = compiler.contract(draft_bytes(text), DRAFT)
    errors_in(compiler.lint(draft)).raise_any()
    return draft
