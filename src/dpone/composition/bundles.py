"""Catalog bundles, as folders that may lie anywhere."""

from pathlib import Path

from dpone.app import bundles
from dpone.composition.plugins import load_plugins
from dpone.composition.project import wired
from dpone.domain.governance.bundles import (
    BuildDocument,
    BundleKind,
    TrustPolicyFile,
    VerificationDocument,
)
from dpone.domain.governance.codes import GovernanceCode
from dpone.domain.tree import Placed
from dpone_adapters.posix.filesystem import PosixFileSystem, read_named
from dpone_adapters.posix.lock import PosixLock
from dpone_adapters.posix.root import PosixRoot
from dpone_adapters.yaml.parser import parse
from dpone_adapters.yaml.structure import Structurer


def build_bundle(
    root: Path, kind: BundleKind, source: str, publisher: str, environment: str | None, into: Path
) -> BuildDocument:
    with PosixRoot.open(root) as project:
        ports = wired(project, load_plugins())
        bundle, contents = bundles.pack_bundle(kind, source, publisher, environment, ports=ports)
    with PosixRoot.open(into, create=True) as store:
        created = bundles.store_bundle(
            bundle, contents, files=PosixFileSystem(store), lock=PosixLock(store)
        )
    return bundle.built(str(into / bundle.folder), created=created)


def verify_bundle(
    folder: Path, signature: Path, public_key: Path, policy: Path | None
) -> VerificationDocument:
    from dpone_adapters.signatures import PublicKeyVerifier  # cryptography is slow to import

    with PosixRoot.open(folder) as bundle:
        return bundles.verify_bundle(
            folder.resolve().name,
            read_named(signature),
            read_named(public_key),
            _policy(policy) if policy else None,
            files=PosixFileSystem(bundle),
            verifier=PublicKeyVerifier(),
        )


def _policy(file: Path) -> Placed[TrustPolicyFile]:
    code = GovernanceCode.POLICY_INVALID
    return Structurer({}).read(parse(read_named(file), str(file), code), TrustPolicyFile, code)
