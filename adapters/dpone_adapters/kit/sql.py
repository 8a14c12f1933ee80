"""The shared SQL layer. An engine that builds on it gets every strategy, and the gate."""

from dpone.domain.quality.patterns import fixed_runs
from dpone.domain.quality.setting import Setting
from dpone_adapters import streams
from dpone_adapters.audit.auditor import SqlAuditor
from dpone_adapters.audit.flavour import Flavour, Relation, timed_out
from dpone_adapters.audit.planner import SqlSubject
from dpone_adapters.destination import sql_destination
from dpone_adapters.posix.access import require_writable
from dpone_adapters.posix.deadline import awaited
from dpone_adapters.posix.root import unavailable
from dpone_adapters.posix.scratch import scratch_folder
from dpone_adapters.sql import comments, reads, writes
from dpone_adapters.sql.activity import without_brief_transactions
from dpone_adapters.sql.exactness import FINAL_ZEROS, PART_OF_A_MICROSECOND, WORDS, Exactness
from dpone_adapters.sql.expressions import among, as_text, call, flag
from dpone_adapters.sql.faults import fault
from dpone_adapters.sql.scratch import FEW_ROWS, Scratch, ScratchTable
from dpone_adapters.sql.session import BatchingSession, Session, Statement, bytewise
from dpone_adapters.sql.tables import Placement, SqlTables, TableNames
from dpone_adapters.sql.target import SqlTarget
from dpone_adapters.sql.transactional import TransactionalTarget
from dpone_adapters.sql.updates import NewRows, TableUpdate
from dpone_adapters.tls import authorities
from dpone_adapters.waiting import busy, folder_held, tried_for, waited_for

__all__ = [
    "FEW_ROWS",
    "FINAL_ZEROS",
    "PART_OF_A_MICROSECOND",
    "WORDS",
    "BatchingSession",
    "Exactness",
    "Flavour",
    "NewRows",
    "Placement",
    "Relation",
    "Scratch",
    "ScratchTable",
    "Session",
    "Setting",
    "SqlAuditor",
    "SqlSubject",
    "SqlTables",
    "SqlTarget",
    "Statement",
    "TableNames",
    "TableUpdate",
    "TransactionalTarget",
    "among",
    "as_text",
    "authorities",
    "awaited",
    "busy",
    "bytewise",
    "call",
    "comments",
    "fault",
    "fixed_runs",
    "flag",
    "folder_held",
    "reads",
    "require_writable",
    "scratch_folder",
    "sql_destination",
    "streams",
    "timed_out",
    "tried_for",
    "unavailable",
    "waited_for",
    "without_brief_transactions",
    "writes",
]
