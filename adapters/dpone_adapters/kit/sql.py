"""The shared SQL layer. A target and a flavour on top of it get every strategy, and the gate."""

from dpone.domain.quality.patterns import fixed_runs
from dpone.domain.quality.setting import Setting
from dpone_adapters import streams
from dpone_adapters.audit.auditor import SqlAuditor
from dpone_adapters.audit.flavour import Flavour, Relation, among, as_text, call, timed_out
from dpone_adapters.audit.planner import SqlSubject
from dpone_adapters.posix.access import require_writable
from dpone_adapters.posix.deadline import awaited
from dpone_adapters.posix.root import unavailable
from dpone_adapters.posix.scratch import scratch_folder
from dpone_adapters.sql import comments, reads, writes
from dpone_adapters.sql.activity import without_brief_transactions
from dpone_adapters.sql.exactness import FINAL_ZEROS, PART_OF_A_MICROSECOND, WORDS, Exactness
from dpone_adapters.sql.faults import fault
from dpone_adapters.sql.session import Session, Statement, bytewise
from dpone_adapters.sql.target import SqlTarget
from dpone_adapters.sql.transactional import TransactionalTarget
from dpone_adapters.tls import authorities
from dpone_adapters.waiting import folder_held, waited_for

__all__ = [
    "FINAL_ZEROS",
    "PART_OF_A_MICROSECOND",
    "WORDS",
    "Exactness",
    "Flavour",
    "Relation",
    "Session",
    "Setting",
    "SqlAuditor",
    "SqlSubject",
    "SqlTarget",
    "Statement",
    "TransactionalTarget",
    "among",
    "as_text",
    "authorities",
    "awaited",
    "bytewise",
    "call",
    "comments",
    "fault",
    "fixed_runs",
    "folder_held",
    "reads",
    "require_writable",
    "scratch_folder",
    "streams",
    "timed_out",
    "unavailable",
    "waited_for",
    "without_brief_transactions",
    "writes",
]
