import pytest

from dpone.web.filters import figure


@pytest.mark.parametrize(
    ("value", "shown"),
    [
        (2005.0, "2,005"),
        (32.2134, "32.21"),
        (1000.4, "1,000.4"),
        (1.00002, "1.00002"),
        (-0.5, "-0.5"),
    ],
)
def test_a_fraction_never_looks_like_a_whole_number(value, shown):
    assert figure(value) == shown
