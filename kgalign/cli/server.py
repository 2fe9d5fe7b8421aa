"""The commands `db`, which controls the local Neo4j server, and `browse`."""

import json
import webbrowser
from typing import TYPE_CHECKING

import click

from kgalign.graphdb.server import named_server
from kgalign.store.files import shipped

if TYPE_CHECKING:
    from kgalign.graphdb.local import Running


def print_addresses(running: "Running") -> None:
    click.echo(f"Browser:  {running.browser}")
    click.echo(f"Bolt:     {running.server.uri}")
    click.echo(f"Log in as {running.server.username}, with the password in {running.password_file}")


@click.group()
def db() -> None:
    """Start, stop or find kgalign's own Neo4j server."""
    if named := named_server():
        click.echo(f"NEO4J_URI is set, so other commands use {named} and not this server.", err=True)


@db.command()
def start() -> None:
    """Start the server, fetching Neo4j first if need be."""
    from kgalign.graphdb.local import LocalServer

    print_addresses(LocalServer().start())


@db.command()
def stop() -> None:
    """Stop the server. Its data stays."""
    from kgalign.graphdb.local import LocalServer

    click.echo("Stopped Neo4j." if LocalServer().stop() else "Neo4j was not running.")


@db.command()
def status() -> None:
    """Give the server's addresses and how to log in."""
    from kgalign.graphdb.local import LocalServer

    if running := LocalServer().status():
        print_addresses(running)
    else:
        click.echo("Neo4j is not running; start it with `kgalign db start`.")


@click.command()
@click.argument("dataset", required=False)
@click.option("--no-open", is_flag=True, help="Only print the address.")
def browse(dataset: str | None, no_open: bool) -> None:
    """Open Neo4j Browser, and say how to log in and load the style."""
    from kgalign.graphdb.browser import browser_address
    from kgalign.graphdb.local import LocalServer

    server = named_server()
    if server:
        password_place = "NEO4J_PASSWORD"
        click.echo("This address assumes Neo4j's usual port. Any Browser can connect to your server.", err=True)
    else:
        running = LocalServer().start()
        server = running.server
        password_place = str(running.password_file)
    parameters = f"{{dataset: {json.dumps(dataset or 'DATASET', ensure_ascii=False)}}}"
    address = browser_address(server, **({"cmd": "params", "arg": parameters} if dataset else {}))

    statements = shipped("cypher")
    click.echo(f"Browser: {address}")
    click.echo(f"1. Log in as {server.username}, with the password in {password_place}")
    click.echo(f"2. Drag {statements / 'style.grass'} onto its window, to colour the graphs and the predictions.")
    click.echo(f"3. Run  :params {parameters}  and then any file of {statements / 'explore'}")
    if not no_open:
        webbrowser.open(address)
