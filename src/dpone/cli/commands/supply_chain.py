"""`dpone supply-chain`."""

import json
from pathlib import Path
from typing import Annotated, Literal

import typer

from dpone.cli import output
from dpone.cli.options import Format, named_project
from dpone.domain.envelope import envelope, failure_document
from dpone.domain.errors import DponeError

app = typer.Typer(name="supply-chain", help="Build and verify signed catalog bundles.")


@app.command("catalog-bundle-build")
def build(
    kind: Annotated[Literal["recipe_catalog", "connection_registry"], typer.Option()],
    source: Annotated[str, typer.Option(metavar="FILE", help="The catalog or the registry.")],
    bundle_root: Annotated[str, typer.Option(metavar="DIR", help="Where bundles are kept.")],
    publisher_id: Annotated[str, typer.Option(metavar="NAME", help="Who will sign it.")],
    project_root: Annotated[
        str | None, typer.Option(metavar="DIR", help="The project, from which `--source` counts.")
    ] = None,
    environment: Annotated[
        str | None, typer.Option(metavar="NAME", help="The one environment that it is for.")
    ] = None,
    form: Format = "text",
) -> None:
    """Pack a valid catalog into a folder that is named after its contents."""
    from dpone.composition.bundles import build_bundle
    from dpone.composition.project import within

    root, start = named_project(project_root)
    path = within(root, start, source)
    built = build_bundle(root, kind, path, publisher_id, environment, Path(bundle_root))
    if form == "json":
        output.result(built)
        return
    output.summary(
        "supply-chain catalog-bundle-build",
        "OK" if built["status"] == "created" else "already built",
        [f"bundle: {built['bundle_dir']}", f"next: sign {built['manifest']}"],
    )


@app.command("catalog-bundle-verify")
def verify(
    bundle_dir: Annotated[str, typer.Option(metavar="DIR")],
    signature: Annotated[
        str,
        typer.Option(
            "--signature",
            "--sigstore-bundle",
            metavar="FILE",
            help="Of the manifest: raw, base64, or a cosign bundle.",
        ),
    ],
    public_key: Annotated[
        str,
        typer.Option("--public-key", "--trusted-root", metavar="FILE", help="The trusted PEM key."),
    ],
    policy: Annotated[
        str | None, typer.Option(metavar="FILE", help="Which kinds and publishers to accept.")
    ] = None,
    file: Annotated[
        str | None, typer.Option("--output", metavar="FILE", help="Save the JSON receipt here too.")
    ] = None,
    form: Format = "text",
) -> None:
    """Verify a bundle's contents and its signature, offline."""
    from dpone.composition.bundles import verify_bundle

    output.require_not_input(file, signature, public_key, policy)
    try:
        receipt = verify_bundle(
            Path(bundle_dir), Path(signature), Path(public_key), Path(policy) if policy else None
        )
    except DponeError as error:
        # An earlier receipt must not go on saying that the bundle is good.
        if file:
            output.save(file, json.dumps(failure_document(error.problems), indent=2))
        raise
    if file:
        output.save(file, json.dumps({**receipt, **envelope()}, indent=2))
    if form == "json":
        output.result(receipt)
        return
    output.summary(
        "supply-chain catalog-bundle-verify",
        "OK",
        [
            f"{receipt['kind']} from {receipt['publisher_id']}: {receipt['bundle_id']}",
            f"signed by the key {receipt['trusted_key_sha256']}",
            f"policy: {receipt['policy_id'] or 'none, so any kind and publisher is accepted'}",
        ],
    )
