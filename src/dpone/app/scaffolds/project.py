"""`init project` and `init domain`."""

from typing import Literal

from dpone.app.discovery import OWNERSHIP, require_layout
from dpone.app.project import read_config
from dpone.app.scaffolds.workshop import ScaffoldPorts, Workshop, workshop
from dpone.domain.authoring.sources import FragmentFile, PipelineFile
from dpone.domain.codes import ProjectCode
from dpone.domain.environments import RegistryFile
from dpone.domain.project.config import CONFIG, Layout, ProjectFile
from dpone.domain.project.domains import OwnershipFile, init_domain_command
from dpone.domain.scaffolds import documents
from dpone.domain.scaffolds.codes import ScaffoldCode
from dpone.domain.scaffolds.report import ScaffoldReport
from dpone.domain.scaffolds.request import require_name


def init_project(
    mode: Literal["flat", "domain_first"] | None, airflow: bool, *, ports: ScaffoldPorts
) -> ScaffoldReport:
    """Settings that are already there are kept, and a layout is never changed."""
    with workshop(ports) as shop:
        draft = shop.draft
        if draft.read(CONFIG) is None:
            shop.create(CONFIG, ProjectFile, documents.project(Layout(mode or "flat"), airflow))
        file = read_config(draft, shop.ports.compiler)
        layout = file.value.layout
        if mode not in (None, layout.mode):
            raise ProjectCode.LAYOUT_MISMATCH.error(
                f"The project is {layout.mode}, and `init` does not move files.",
                fix=f"Move them yourself, then write `mode: {mode}` here.",
                at=file.at("layout", "mode"),
            )
        require_layout(draft, layout)
        if airflow and not file.value.airflow.enabled:
            shop.put(CONFIG, "airflow", "enabled", True)
        draft.keep(CONFIG)
        if airflow:
            # A loader that is there may have been given a store or an environment.
            draft.write(documents.LOADER, draft.read(documents.LOADER) or documents.LOADER_TEXT)
        ignore_the_cache(shop)
        for model in (PipelineFile, FragmentFile, RegistryFile):
            shop.refresh_schema(model)
        if layout.mode == "flat":
            return shop.finish("dpone init pipeline orders")
        return shop.finish(init_domain_command("sales"))


def init_domain(
    name: str, team: str, contact: str, approvers: str, *, ports: ScaffoldPorts
) -> ScaffoldReport:
    require_name("domain", name)
    with workshop(ports) as shop:
        file = read_config(shop.draft, shop.ports.compiler)
        layout = file.value.layout
        require_layout(shop.draft, layout)
        if layout.mode == "flat":
            raise ScaffoldCode.LAYOUT_REQUIRED.error(
                "In a flat project, a domain comes with its first pipeline.",
                fix=f"Run `dpone init pipeline NAME --domain {name}`.",
                at=file.at("layout"),
            )
        path = f"{layout.root}/{name}/{OWNERSHIP}"
        ownership = {
            "schema": "dpone.domain-ownership.v1",
            "domain": name,
            "owner": {"team": team, "contact": contact},
            "approvers": {"github_team": approvers},
        }
        shop.create(path, OwnershipFile, ownership)
        shop.ports.compiler.document(shop.draft, path, OwnershipFile, ProjectCode.OWNERSHIP_INVALID)
        return shop.finish(f"dpone init pipeline NAME --domain {name}")


def ignore_the_cache(shop: Workshop) -> None:
    shop.draft.write(".gitignore", documents.ignoring_the_cache(shop.draft.read(".gitignore")))
