"""The prefix that keeps a merged graph's labels and types out of the queries on a user's own graph."""

from kgalign.data.errors import KgalignError
from kgalign.data.progress import log
from kgalign.graphdb.database import Database
from kgalign.graphdb.merged.header import MergeHeader, all_headers, read_header

BESIDE_OWN_NODES = "Merged_"
MAX_CHARACTERS = 50


def check_prefix(prefix: str) -> None:
    if not prefix.isprintable() or len(prefix) > MAX_CHARACTERS:
        raise KgalignError(f"{prefix!r} cannot be a prefix: use up to {MAX_CHARACTERS} printable characters")


def default_prefix(database: Database, earlier: MergeHeader | None) -> str:
    """Return the earlier merge's prefix. A first merge has none, unless the database holds nodes of the user's."""
    if earlier:
        return earlier.prefix
    return BESIDE_OWN_NODES if _holds_user_nodes(database) else ""


def possible_prefixes(database: Database | None, name: str, given: str | None) -> list[str]:
    """Return the prefixes with which a user may know the labels and types of this merged graph."""
    earlier = read_header(database, name) if database else None
    prefixes = [earlier.prefix if earlier else None, given, BESIDE_OWN_NODES]
    return [prefix for prefix in prefixes if prefix]


def check_unused(database: Database, header: MergeHeader) -> None:
    """Refuse a label or type that the user's graph has and no merged one, and warn of one that another merge has."""
    wanted = _names(header)
    by_dataset = {name: _names(other) for name, other in all_headers(database).items()}
    new = wanted - by_dataset.get(header.dataset, set())
    for name, names in by_dataset.items():
        if shared := sorted(new & names):
            log.warning("The merged graph %s has the %s %r too; --prefix tells the two apart", name, *shared[0])
    in_use = {tuple(record) for record in database.read("merge/names_in_use")}
    taken = sorted((new & in_use).difference(*by_dataset.values()))
    if taken and _holds_user_nodes(database):
        kind, name = taken[0]
        raise KgalignError(
            f"your graph at {database.server} has the {kind} {name!r} too, and your queries would find the merged one; "
            f"name another --prefix, or --prefix={header.prefix} to have that"
        )


def _names(header: MergeHeader) -> set[tuple[str, str]]:
    return {("label", label) for label in header.labels} | {("edge type", name) for name in header.types}


def _holds_user_nodes(database: Database) -> bool:
    return bool(database.read("merge/any_user_node"))
