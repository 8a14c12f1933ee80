"""Version 0.1 kept a target's checkpoint as the last line of its comment."""

_MARK = "dpone:"


def split_checkpoint(comment: str | None) -> tuple[str, str | None]:
    """What people wrote in the comment, and the checkpoint if there is one."""
    written, _, last = (comment or "").rpartition("\n")
    if last.startswith(_MARK + "{"):
        return written, last.removeprefix(_MARK)
    return comment or "", None
