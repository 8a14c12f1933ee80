"""What every adapter of a port must do, as pytest classes to subclass. They need pytest."""

import pkgutil

import pytest

# A failed assertion then shows its values, with no conftest.py to write.
pytest.register_assert_rewrite(*(f"{__name__}.{m.name}" for m in pkgutil.iter_modules(__path__)))
