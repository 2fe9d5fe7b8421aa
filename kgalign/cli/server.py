"""kgalign db: the local Neo4j server."""

from typing import TYPE_CHECKING

import click

from kgalign.store.server import named_server

if TYPE_CHECKING:
    from kgalign.store.local import Running


def show(running: "Running") -> None:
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
    from kgalign.store.local import LocalServer

    show(LocalServer().start())


@db.command()
def stop() -> None:
    """Stop the server. Its data stays."""
    from kgalign.store.local import LocalServer

    click.echo("Stopped Neo4j." if LocalServer().stop() else "Neo4j was not running.")


@db.command()
def status() -> None:
    """Give the server's addresses and how to log in."""
    from kgalign.store.local import LocalServer

    if running := LocalServer().status():
        show(running)
    else:
        click.echo("Neo4j is not running; start it with `kgalign db start`.")
