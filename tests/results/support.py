"""Records reports as a scheduler's task would: with settings and an environment alone."""

from dpone.app.environments import read_settings
from dpone.composition.loads import recorder
from dpone.composition.plugins import load_plugins
from dpone.composition.project import project_ports


def record(house, *reports, job="orders", root=None, plugins=(), environment=None, link=None):
    loaded = load_plugins(plugins)
    with project_ports(house.root, loaded) as ports:
        config, found = read_settings(ports, environment)
    keep = recorder(config.records, found, root=root or house.root, plugins=loaded, link=link)
    return keep(reports, job)


def codes(warnings):
    assert all(warning.severity == "warning" for warning in warnings)
    return [warning.code.removeprefix("DPONE_") for warning in warnings]


def runs(house, *flags):
    listed = house.json("results", "list", *flags)
    assert listed.exit == 0, listed.json["errors"]
    return [audit["run_id"] for audit in listed.json["audits"]]
