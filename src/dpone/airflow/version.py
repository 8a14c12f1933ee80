"""Which Airflow this is."""

import re

from dpone.domain.dags.codes import AirflowCode

OLDEST = (3, 1)


def require_supported() -> None:
    try:
        from airflow import __version__
    except ImportError:
        raise AirflowCode.UNSUPPORTED.error(
            "Apache Airflow is not installed.",
            fix="Install dpone-engine again with the extra `airflow`.",
        ) from None
    if tuple(map(int, re.findall(r"[0-9]+", __version__)[:2])) < OLDEST:
        raise AirflowCode.UNSUPPORTED.error(
            f"This is Airflow {__version__}, and dpone needs 3.1 or later.", fix="Upgrade Airflow."
        )
