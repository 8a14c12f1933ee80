from tests.loads.conftest import house, postgres_server, system  # noqa: F401
