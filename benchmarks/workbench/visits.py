"""A visitor who goes through the workbench's pages over HTTP, and times each from the request to its last byte."""

import html
import re
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

import requests

from benchmarks.environment import own_environment

DECISIONS = 100  # The other pages are timed while this many decisions are stored.
LOADING = 202


@contextmanager
def serving(home: Path) -> Iterator[str]:
    """Run the workbench, and yield its address with the token."""
    command = [sys.executable, "-m", "kgalign", "serve", "--no-open", "--port", "0"]
    environment = own_environment(KGALIGN_HOME=home)
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            yield process.stdout.readline().strip()
        finally:
            process.terminate()


class Visitor:
    def __init__(self, address: str, dataset: str) -> None:
        self._root = address.partition("/?")[0]
        self._dataset = dataset
        self._session = requests.Session()
        self._session.trust_env = False
        self._session.get(address).raise_for_status()
        self.page = ""

    def visit(self, path: str, **query: str) -> None:
        """Get a page, and wait for it if it is loading."""
        while True:
            response = self._session.get(self._root + path, params={"dataset": self._dataset, **query})
            if response.status_code != LOADING:
                return self._keep(response)

    def press(self, form: str, **fields: str) -> None:
        """Send the form of this class on the present page, and follow it to the next."""
        found = re.search(rf'<form class="{form}" method="post" action="([^"]*)"(.*?)</form>', self.page, re.DOTALL)
        assert found, f"the page has no form {form}"
        hidden = re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', found[2])
        fields |= {name: html.unescape(value) for name, value in hidden}
        self._keep(self._session.post(self._root + html.unescape(found[1]), fields))

    def _keep(self, response: requests.Response) -> None:
        response.raise_for_status()
        self.page = response.text
        assert "notice failed" not in self.page, self.page


def page_times(visitor: Visitor, links: list[dict[str, str]]) -> dict[str, float]:
    """Return each page's median seconds. The decisions that this makes are undone at its end."""
    times = defaultdict(list)

    def timed(title: str, request: Callable[..., None], *arguments: str, **fields: str) -> None:
        started = time.monotonic()
        request(*arguments, **fields)
        times[title].append(time.monotonic() - started)

    timed("Opening the dataset, once", visitor.visit, "/review")
    has_facts = "queue=fact" in visitor.page
    if has_facts:
        timed("Finding the facts to review, once", visitor.visit, "/review", queue="fact")
    else:
        timed("Comparing two runs, once", visitor.visit, "/changes")
    visitor.visit("/review")
    for number in range(DECISIONS - len(links)):
        timed("A decision and the next case", visitor.press, "decide", decision="accept" if number % 2 else "reject")

    for link in links:
        entity = {"graph": link["graph"], "id": link["id"]}
        pair = entity | {"other_graph": link["other_graph"], "other_id": link["other_id"]}
        timed("Check", visitor.visit, "/check")
        visitor.press("decide", decision="accept")
        timed("Overview, just after a decision", visitor.visit, "/overview")
        timed("Overview", visitor.visit, "/overview")
        timed("Start", visitor.visit, "/")
        timed("Review", visitor.visit, "/review")
        timed("Any pair", visitor.visit, "/case", **pair)
        timed("Decided", visitor.visit, "/decisions")
        timed("Search", visitor.visit, "/explore", q=link["name"])
        timed("An entity", visitor.visit, "/entity", **entity)
        timed("Take away", visitor.visit, "/take-away")
        if has_facts:
            timed("Review of relations", visitor.visit, "/review", queue="relation")
            timed("Review of facts", visitor.visit, "/review", queue="fact")
            timed("An entity's predicted facts", visitor.visit, "/entity/facts", **entity)
        else:
            timed("Changes", visitor.visit, "/changes")

    visitor.visit("/review")
    while 'class="undo"' in visitor.page:
        timed("Undo", visitor.press, "undo")
    return {title: median(seconds) for title, seconds in times.items()}
