"""Catalog bundles: a directory named after its contents, whose manifest is what gets signed."""

from collections.abc import Mapping
from typing import Annotated, Literal, Self, TypedDict

import attrs

from dpone.domain import paths, stored, wording
from dpone.domain.digest import digest, fingerprint
from dpone.domain.envelope import Framed
from dpone.domain.errors import DponeError, Location
from dpone.domain.fields import Name, Refused, Sha256
from dpone.domain.governance.codes import GovernanceCode
from dpone.domain.tree import Placed

BundleKind = Literal["recipe_catalog", "connection_registry"]

MANIFEST = "catalog-bundle.json"
COMPLETE = "_SUCCESS"
ENTRYPOINT = "payload/catalog.yaml"

_REBUILD = "Build the bundle again from its source, and sign the new one."
_KEYS_ONLY = Refused("Keyless signatures need a network. Sign with a key, and remove this.")


class ArtifactDocument(TypedDict):
    logical_id: str
    path: str
    sha256: str
    size_bytes: int


class ManifestDocument(TypedDict):
    """The contents of a bundle. `bundle_id` is the fingerprint of all the other fields."""

    schema: Literal["dpone.catalog-bundle.v1"]
    bundle_id: str
    kind: BundleKind
    publisher_id: str
    environment: str | None
    entrypoint: str
    artifacts: list[ArtifactDocument]


class BuildDocument(Framed):
    """A bundle that was built. `manifest` is the file to sign."""

    schema: Literal["dpone.catalog-bundle-build.v1"]
    status: Literal["created", "no_op"]
    bundle_id: str
    bundle_dir: str
    manifest: str
    artifacts: int


class VerificationDocument(Framed):
    """A bundle that is whole, signed by the trusted key, and allowed by the policy if any."""

    schema: Literal["dpone.catalog-bundle-verification.v1"]
    status: Literal["verified"]
    bundle_id: str
    kind: BundleKind
    publisher_id: str
    environment: str | None
    manifest_sha256: str
    trusted_key_sha256: str
    policy_id: str | None


@attrs.frozen
class TrustPolicyFile:
    """Which bundles to accept. A list that is left out allows anything; an empty one, nothing."""

    schema: Literal["dpone.catalog-trust-policy.v1"]
    policy_id: Name
    allowed_kinds: tuple[BundleKind, ...] | None = None
    allowed_publishers: tuple[str, ...] | None = None
    allowed_environments: tuple[str, ...] | None = None
    trusted_root_sha256: Sha256 | None = None
    certificate_identity: Annotated[None, _KEYS_ONLY] = None
    certificate_oidc_issuer: Annotated[None, _KEYS_ONLY] = None
    verifier: Annotated[None, Refused("Remove it; no outside program is run.")] = None


@attrs.frozen
class Bundle:
    manifest: ManifestDocument

    @classmethod
    def pack(
        cls,
        kind: BundleKind,
        publisher: str,
        environment: str | None,
        entrypoint: bytes,
        artifacts: Mapping[str, bytes],
    ) -> tuple[Self, dict[str, bytes]]:
        """The bundle, and its files in the order to write them: the mark of completion is last."""
        placed = {
            name: (f"payload/artifacts/{digest(data).removeprefix('sha256:')}.yaml", data)
            for name, data in artifacts.items()
        }
        placed = {"catalog": (ENTRYPOINT, entrypoint), **dict(sorted(placed.items()))}
        manifest = ManifestDocument(
            schema="dpone.catalog-bundle.v1",
            bundle_id="",
            kind=kind,
            publisher_id=publisher,
            environment=environment,
            entrypoint=ENTRYPOINT,
            artifacts=[
                ArtifactDocument(
                    logical_id=name, path=path, sha256=digest(data), size_bytes=len(data)
                )
                for name, (path, data) in placed.items()
            ],
        )
        manifest["bundle_id"] = _identity(manifest)
        return cls(manifest), {
            **dict(placed.values()),
            MANIFEST: stored.to_bytes(manifest),
            COMPLETE: b"",
        }

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        code = GovernanceCode.BUNDLE_INTEGRITY
        manifest = stored.from_bytes(data, ManifestDocument, code, MANIFEST, _REBUILD)
        listed = [artifact["path"] for artifact in manifest["artifacts"]]
        if manifest["bundle_id"] != _identity(manifest):
            raise damaged("The manifest does not match its own id.", MANIFEST)
        if manifest["entrypoint"] not in listed or not all(map(paths.is_confined, listed)):
            raise damaged("The manifest lacks its entrypoint, or lists an unsafe path.", MANIFEST)
        return cls(manifest)

    @property
    def folder(self) -> str:
        return self.manifest["bundle_id"].replace(":", "-")

    def built(self, place: str, *, created: bool) -> BuildDocument:
        return BuildDocument(
            schema="dpone.catalog-bundle-build.v1",
            status="created" if created else "no_op",
            bundle_id=self.manifest["bundle_id"],
            bundle_dir=place,
            manifest=f"{place}/{MANIFEST}",
            artifacts=len(self.manifest["artifacts"]),
        )

    def require_allowed(self, policy: Placed[TrustPolicyFile]) -> None:
        claims = {
            "allowed_kinds": self.manifest["kind"],
            "allowed_publishers": self.manifest["publisher_id"],
            "allowed_environments": self.manifest["environment"],
        }
        for key, claim in claims.items():
            allowed = getattr(policy.value, key)
            # A bundle without an environment is the same in all of them.
            if claim is not None and allowed is not None and claim not in allowed:
                raise GovernanceCode.POLICY_DENIED.error(
                    f"`{key}` does not hold {wording.shown(claim)}.",
                    fix="Use a bundle that the policy allows.",
                    at=policy.at(key),
                )


def damaged(cause: str, path: str) -> DponeError:
    return GovernanceCode.BUNDLE_INTEGRITY.error(cause, fix=_REBUILD, at=Location(path))


def _identity(manifest: ManifestDocument) -> str:
    return fingerprint({key: value for key, value in manifest.items() if key != "bundle_id"})
