"""The command `serve`."""

from pathlib import Path

import click

import kgalign
from kgalign.cli import options


@click.command()
@click.argument("dataset", required=False)
@click.option("--port", type=click.IntRange(0, 65535), help="[default: 7480, or else any that is free]")
@click.option("--no-open", is_flag=True, help="Only print the address.")
@options.text_model
@click.option("--max-upload", metavar="MB", type=click.IntRange(1), default=1000, show_default=True)
@click.option("--listen", metavar="ADDRESS", default="127.0.0.1", help="Give 0.0.0.0 to serve colleagues on a network.")
@click.option("--host-name", metavar="NAME", multiple=True, help="A further name by which they reach this machine.")
@click.option("--certificate", type=options.PATH, help="A PEM file with a certificate and its key, for HTTPS.")
def serve(
    dataset: str | None,
    port: int | None,
    no_open: bool,
    text_model: str | None,
    max_upload: int,
    listen: str,
    host_name: tuple[str, ...],
    certificate: Path | None,
) -> None:
    """Open the workbench in your browser.

    There you load files, train, review, check, explore and export. It also answers lookups, for programs and for
    OpenRefine. Only this machine can reach it, and only with the token in the address that it prints.
    """
    kgalign.serve(
        dataset,
        port=port,
        listen=listen,
        host_names=host_name,
        certificate=certificate,
        max_upload=max_upload,
        settings=kgalign.Settings.checked(**options.given(text_model=text_model)),
        open_browser=not no_open,
        announce=_announce,
    )


def _announce(address: str) -> None:
    click.echo("The workbench is at this address, which holds its token. Ctrl-C stops it.", err=True)
    click.echo(address)
