"""The address of Neo4j Browser, with the login and a command filled in."""

from urllib.parse import quote, urlencode, urlsplit

from kgalign.graphdb.local import LocalServer
from kgalign.graphdb.server import Server


def browser_address(server: Server, **command: str) -> str:
    """Return the address for a server. `command` may give Browser's parameters `cmd` and `arg`."""
    fields = {"dbms": server.uri.replace("://", f"://{quote(server.username)}@", 1)}
    if server.database:
        fields["db"] = server.database
    return f"{_page(server)}?{urlencode(fields | command, quote_via=quote)}"


def login_hint(server: Server) -> str:
    """Return a sentence that says how to log in to Browser. It holds no password."""
    running = LocalServer().status()
    is_own = running is not None and running.server.uri == server.uri
    password = f"the password in the file {running.password_file}" if running and is_own else "your Neo4j password"
    return f"Log in as {server.username}, with {password}."


def cluster_query(uid: str, keys: list[int]) -> str:
    """Return a query for some entities' links and facts. It holds no text of a user's, so nothing needs quoting."""
    return (
        f"MATCH (d:KgaDataset {{uid: '{uid}', state: 'ready'}})\n"
        f"MATCH (e:KgaEntity {{dataset: d.dataset}}) WHERE e.key IN {keys}\n"
        "OPTIONAL MATCH path = (e)-[:SAME_AS|PREDICTED_SAME_AS|FACT|PREDICTED_FACT]-(:KgaEntity)\n"
        "RETURN e, path LIMIT 100"
    )


def _page(server: Server) -> str:
    """Return where kgalign's own server has its Browser, or another if it uses Neo4j's default ports."""
    running = LocalServer().status()
    if running and running.server.uri == server.uri:
        return running.browser
    parts = urlsplit(server.uri)
    host = parts.netloc.removesuffix(f":{parts.port}")
    return f"https://{host}:7473/browser/" if "+s" in parts.scheme else f"http://{host}:7474/browser/"
