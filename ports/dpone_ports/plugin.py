"""What a plugin's own module needs to say what it offers. It imports no driver, Arrow or SQL."""

from dpone.domain import wording
from dpone.domain.authoring.csv_options import CsvOptions
from dpone.domain.authoring.process import SinkOptions, SourceOptions
from dpone.domain.codes import ProjectCode
from dpone.domain.connectors import Connector
from dpone.domain.digest import digest
from dpone.domain.environments import Credentials, Host, Port, Vault
from dpone.domain.errors import Code, DponeError, Location
from dpone.domain.fields import Between, Columns, Count, InvalidValueError, Matches, Positive
from dpone.domain.loads.codes import ConnectionCode, LoadCode, extra_missing
from dpone.domain.results.codes import ResultsCode
from dpone_ports.baseline_store import BaselineStore, BaselineStoreSpec
from dpone_ports.connectors import ConnectorSpec, lazily
from dpone_ports.credentials import CredentialResolver
from dpone_ports.endpoint import Endpoint
from dpone_ports.hooks import Hooks, hookimpl
from dpone_ports.notifier import Notifier
from dpone_ports.recipes import RecipeSpec

__all__ = [
    "BaselineStore",
    "BaselineStoreSpec",
    "Between",
    "Code",
    "Columns",
    "ConnectionCode",
    "Connector",
    "ConnectorSpec",
    "Count",
    "CredentialResolver",
    "Credentials",
    "CsvOptions",
    "DponeError",
    "Endpoint",
    "Hooks",
    "Host",
    "InvalidValueError",
    "LoadCode",
    "Location",
    "Matches",
    "Notifier",
    "Port",
    "Positive",
    "ProjectCode",
    "RecipeSpec",
    "ResultsCode",
    "SinkOptions",
    "SourceOptions",
    "Vault",
    "digest",
    "extra_missing",
    "hookimpl",
    "lazily",
    "wording",
]
