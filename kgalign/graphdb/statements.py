"""The Cypher statements that kgalign comes with, one to a file of `cypher/`."""

from functools import cache

from kgalign.store.files import shipped


@cache
def statement(name: str) -> str:
    return (shipped("cypher") / f"{name}.cypher").read_text("utf-8")
