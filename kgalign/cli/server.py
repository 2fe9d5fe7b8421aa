"""kgalign db and kgalign browse: the local Neo4j server, and Browser."""

import json
import webbrowser
from typing import TYPE_CHECKING
from urllib.parse import quote, urlencode, urlsplit

import click

from kgalign.graphdb.server import named_server
from kgalign.store.files import shipped

if TYPE_CHECKING:
    from kgalign.graphdb.local import Running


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
    from kgalign.graphdb.local import LocalServer

    show(LocalServer().start())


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
        show(running)
    else:
        click.echo("Neo4j is not running; start it with `kgalign db start`.")


@click.command()
@click.argument("dataset", required=False)
@click.option("--no-open", is_flag=True, help="Only print the address.")
def browse(dataset: str | None, no_open: bool) -> None:
    """Open Neo4j Browser, and say how to log in and load the style."""
    from kgalign.graphdb.local import LocalServer

    if server := named_server():
        parts = urlsplit(server.uri)
        host = parts.netloc.removesuffix(f":{parts.port}")
        page = f"https://{host}:7473/browser/" if "+s" in parts.scheme else f"http://{host}:7474/browser/"
        password = "in NEO4J_PASSWORD"
        click.echo("This address assumes Neo4j's usual port. Any Browser can connect to your server.", err=True)
    else:
        running = LocalServer().start()
        server, page, password = running.server, running.browser, f"in {running.password_file}"
    fields = {"dbms": server.uri.replace("://", f"://{quote(server.username)}@", 1)}
    fields |= {"db": server.database} if server.database else {}
    setting = f"{{dataset: {json.dumps(dataset or 'DATASET', ensure_ascii=False)}}}"
    fields |= {"cmd": "params", "arg": setting} if dataset else {}
    address = f"{page}?{urlencode(fields, quote_via=quote)}"
    click.echo(f"Browser: {address}")
    click.echo(f"1. Log in as {server.username}, with the password {password}")
    click.echo(
        f"2. Drag {shipped('cypher') / 'style.grass'} onto its window, to colour the graphs and the predictions."
    )
    click.echo(f"3. Run  :params {setting}  and then any file of {shipped('cypher') / 'explore'}")
    if not no_open:
        webbrowser.open(address)
