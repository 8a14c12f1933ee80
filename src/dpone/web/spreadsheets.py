"""Quarantined rows as CSV in which a spreadsheet finds no formula."""

import csv
import io
import re

from dpone.domain.fields import NUMBER
from dpone.domain.quality import quarantine
from dpone.domain.quality.quarantine import QuarantineRowsDocument

_MARKS = (quarantine.ID, quarantine.RULES, quarantine.RUN, quarantine.AT)


def as_csv(held: QuarantineRowsDocument) -> bytes:
    """With a BOM, without which Excel takes UTF-8 for another encoding."""
    text, rows = io.StringIO(), held["page"]
    writer = csv.writer(text, quoting=csv.QUOTE_ALL)
    writer.writerow(map(_inert, (*(rows[0]["values"] if rows else ()), *_MARKS)))
    for row in rows:
        rules = quarantine.SEPARATOR.join(row["rules"])
        cells = (*row["values"].values(), row["id"], rules, row["run_id"], row["quarantined_at"])
        writer.writerow(map(_inert, cells))
    return text.getvalue().encode("utf-8-sig", errors="replace")


def _inert(cell: str | None) -> str | None:
    if cell and re.match(r"\s*[=+\-@]|[\t\r]", cell) and not re.fullmatch(NUMBER, cell):
        return f"'{cell}"
    return cell
