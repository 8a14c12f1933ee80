"""The static check: everything that can be known without a connection."""

from collections.abc import Iterator

import attrs

from dpone.app.discovery import PIPELINES, pipeline_files
from dpone.app.environments import check_environment_files
from dpone.app.ports import ProjectPorts
from dpone.app.project import OpenProject, opened, read_config
from dpone.app.selection import ProjectQuery, select_from
from dpone.domain import wording
from dpone.domain.codes import ProjectCode
from dpone.domain.errors import Location, Problem, Problems, errors_in, warnings_in
from dpone.domain.plugins.offers import offered
from dpone.domain.plugins.pins import stale_pins
from dpone.domain.project.check_report import CheckReport
from dpone.domain.project.snapshot import WHOLE, Project
from dpone.domain.project.tables import overwritten
from dpone.domain.selection.unmatched import unknown_value


def check_project(query: ProjectQuery, *, ports: ProjectPorts) -> CheckReport:
    """Faults in pipelines are in the report. One that stops the project being read is raised."""
    with opened(ports, query.selectors) as current:
        return check_fully(current, query)


def check_fully(current: OpenProject, query: ProjectQuery) -> CheckReport:
    """With what only `check` asks. Nothing on the way to Airflow needs these.

    Plugins are asked for their recipes, and contracts are read that no pipeline names.
    """
    paths = _contract_paths(current) if query.is_whole else []
    if paths:  # A project may hold nothing else.
        query = query.allowing_empty()
    report = check_open_project(current, query)
    selected = report.selection.selected_ids if report.selection else ()
    pipelines = [report.project.pipelines[workload] for workload in selected]
    named = {contract.path for pipeline in pipelines for contract in pipeline.contracts.values()}
    found = Problems(stale_pins(pipelines, current.ports.offers.recipe_digests))
    if rest := [path for path in paths if path not in named]:
        from dpone.app.versions.filed import lint_filed

        found += dict.fromkeys(lint_filed(rest, current.inputs, current.ports.compiler).problems)
    # A broken contract has been reported already for each pipeline that names it.
    told = {(problem.code, problem.at, problem.message) for problem in report.errors}
    errors = (each for each in errors_in(found) if (each.code, each.at, each.message) not in told)
    return attrs.evolve(
        report,
        contracts=tuple(sorted({*named, *paths})),
        errors=(*report.errors, *errors),
        warnings=(*report.warnings, *warnings_in(found)),
    )


def _contract_paths(current: OpenProject) -> list[str]:
    if not current.inputs.entries("contracts"):  # Such a project is spared these imports.
        return []
    from dpone.app.versions.filed import filed_paths

    return filed_paths(current.inputs)


def check_open_project(current: OpenProject, query: ProjectQuery) -> CheckReport:
    project, errors, selection = current.project, Problems(), None
    with errors.gathered():
        selection = select_from(current, query)
    named = _unoffered(current) if project.config.alerts or project.config.baselines else Problems()
    with errors.gathered():
        named += check_environment_files(current)
    errors += errors_in(named)
    if selection is None:
        alone = query.request.target not in (None, WHOLE) and not query.request.has_expressions
        return CheckReport(project, None, tuple(errors), (), alone)
    warnings = [*selection.warnings, *warnings_in(named)]
    for workload in selection.selected_ids:
        warnings += project.pipelines[workload].warnings()
    warnings += overwritten(
        project.pipelines.values(), current.ports.connectors, set(selection.selected_ids)
    )
    attached = (project.pipelines[workload].contracts for workload in selection.selected_ids)
    for contract in {ref: each for own in attached for ref, each in own.items()}.values():
        for problem in (*current.ports.compiler.lint(contract), *contract.standing()):
            (errors if problem.severity == "error" else warnings).append(problem)
    if selection.request.target is None:
        warnings += (*_stale_terms(project), *_unlisted(current))
    return CheckReport(project, selection, tuple(errors), tuple(dict.fromkeys(warnings)))


def _unoffered(current: OpenProject) -> Problems:
    """An alert that no notifier takes would be missed just when it matters."""
    from dpone.app.baselines import configured

    ports, problems = current.ports, Problems()
    file, invalid = read_config(current.inputs, ports.compiler), ProjectCode.CONFIG_INVALID
    for n, route in enumerate(file.value.alerts):
        with problems.gathered():
            at = file.at("alerts", n, "notifier")
            offered(ports.offers.notifiers, route.notifier, "notifier", invalid, at)
    for name in file.value.baselines:
        with problems.gathered():
            configured(name, file, ports)
    # A faulty plugin fails the commands that need it, and this one does not.
    return Problems(p.as_warning() if p.code is ProjectCode.PLUGIN_INVALID else p for p in problems)


def _stale_terms(project: Project) -> list[Problem]:
    """A named selector is checked even if nothing uses it yet."""
    found: list[Problem] = []
    for rule in project.selectors.rules.values():
        for _, expression in rule:
            if typo := unknown_value(project.graph, expression, len(found) < wording.MAX_SEARCHES):
                found.append(typo)
    return found


def _unlisted(current: OpenProject) -> Iterator[Problem]:
    if current.project.config.layout.mode == "flat":
        listed = frozenset(pipeline.path for pipeline in current.project.pipelines.values())
        for path in pipeline_files(current.inputs, PIPELINES, skip=listed):
            yield ProjectCode.PIPELINE_UNLISTED.warning(
                "No catalog lists this pipeline, so it is neither checked nor run.",
                fix="List it under `workloads` in domains/DOMAIN.yaml, or remove it.",
                at=Location(path),
            )
