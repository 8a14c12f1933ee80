"""What a CSV file cannot say about itself. A file source and a test's fixture both take these."""

from typing import Annotated, Literal

import attrs

from dpone.domain.fields import Between, Columns, Format, Matches, OneOrMany

_DATE_FORMAT = Matches(
    r"[^%]*(%-?[aAbBcdfGgHhIjmMnpSTuUVwWxXyYzZ%][^%]*)+", "a `strptime` format, such as `%d/%m/%Y`"
)


# Without slots, so that a source's options can inherit from this too.
@attrs.frozen(kw_only=True, slots=False)
class CsvOptions:
    """`text_columns` is also for JSON Lines."""

    text_columns: Columns = ()
    encoding: Annotated[str, Format("encoding")] = "utf-8"
    delimiter: Annotated[str, Matches(r'[^"\r\n]|\\t', "one character, or `\\t`")] | None = None
    skip_rows: Annotated[int, Between(0, 1_000_000_000)] = 0
    skip_footer: Annotated[int, Between(0, 1_000)] | None = None
    trust_header: bool = False
    null_values: Columns = ()
    decimal_separator: Literal[".", ","] | None = None
    date_format: Annotated[tuple[Annotated[str, _DATE_FORMAT], ...], OneOrMany()] = ()
