"""Contract checks for hand-written DAGs."""

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from airflow.sdk import BaseOperator
from airflow.sdk.bases.decorator import get_unique_task_id

from dpone.airflow.moved import AirflowFailException, AirflowSkipException
from dpone.airflow.operators import CHECKS, DponeOperator
from dpone.airflow.site import Site, StrPath
from dpone.domain.dags.checks import Checks, OnFail, ShippedContractDocument

if TYPE_CHECKING:
    from dpone.app.airflow.worker import Verdict, Worker
    from dpone.domain.loads.results import Outcome


def build_contract_checks(
    contract: str,
    *,
    connection: str,
    schema: str | None = None,
    dataset: str | None = None,
    checks: Iterable[str] | None = None,
    on_fail: OnFail = "fail",
    into: str | None = None,
    allow_empty: bool = False,
    timeout_seconds: int | None = None,
    report_each: bool = False,
    store: StrPath | None = None,
    environment: str | None = None,
    **operator: Any,
) -> "ContractChecksOperator":
    """Add one task that audits the tables of `contract`, such as `orders@v3`, and return it.

    The contract and `connection` are those of the current deployment, which is found as `load_dags`
    finds it. `report_each` adds a mapped task that shows each check by name, and scans nothing.
    Any other argument is the operator's: `task_id`, `retries`, `pool` and so on.
    """
    only = None if checks is None else (checks,) if isinstance(checks, str) else tuple(checks)
    wanted = Checks(
        contract, connection, schema, dataset, only, on_fail, into, allow_empty, timeout_seconds
    )
    placed = {name: operator[name] for name in ("dag", "task_group") if name in operator}
    if "task_id" not in operator:
        usual = "check_" + re.sub(r"[^\w-]", "_", contract)
        operator["task_id"] = get_unique_task_id(usual, **placed)
    task = ContractChecksOperator(wanted=wanted, **operator)
    site = Site.of(task.dag.fileloc, store, environment)
    with site.current() as deployed:
        ids = wanted.chosen(deployed.document(deployed.contract(contract), ShippedContractDocument))
    task.store, task.folder = site.store, deployed.folder
    if report_each:
        CheckReportOperator.partial(
            task_id=f"{operator['task_id']}_each",
            audit=task.task_id,
            trigger_rule="none_skipped",
            map_index_template="{{ task.check }}",
            retries=0,
            **placed,
        ).expand(check=ids).set_upstream(task)
    return task


class ContractChecksOperator(DponeOperator):
    ui_color = "#fdf0d5"

    def __init__(self, *, wanted: Checks, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.wanted = wanted

    def work(self, worker: "Worker") -> "Outcome":
        from dpone.app.airflow.audits import check

        return check(worker, self.wanted, f"{self.dag_id}.{self.task_id}")


class CheckReportOperator(BaseOperator):
    """Shows one verdict of the task `audit`: red if it stopped that task, else green or pink."""

    def __init__(self, *, audit: str, check: str, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.audit, self.check = audit, check

    def execute(self, context: Any) -> None:
        told: dict[str, Verdict] = context["ti"].xcom_pull(task_ids=self.audit, key=CHECKS) or {}
        if (verdict := told.get(self.check)) is None:
            raise AirflowFailException(f"`{self.audit}` gave no verdict. See its log.")
        said = f"{self.check}: {verdict['status']}"
        if verdict["rows_failed"]:
            said += f", for {verdict['rows_failed']:,} rows"
        if verdict["stopped"]:
            raise AirflowFailException(said)
        if verdict["status"] != "pass":
            raise AirflowSkipException(said)
        self.log.info("%s", said)
