"""What a page has to work with: the server's state, and that of the browser that asks."""

import getpass
import secrets
from collections import OrderedDict, deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, NamedTuple
from urllib.parse import quote, unquote

import pandas as pd
from fastapi import Depends
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from kgalign.api.decision_store import DecisionStore
from kgalign.api.live.dataset import LiveDataset
from kgalign.api.live.leases import Leases
from kgalign.api.live.workspace import Workspace
from kgalign.data.errors import KgalignError
from kgalign.data.settings import Settings
from kgalign.graphdb import catalogue
from kgalign.graphdb.database import Database
from kgalign.graphdb.headers import Header
from kgalign.web import rendering
from kgalign.web.access import Access
from kgalign.web.guard import COOKIE_SECONDS
from kgalign.web.work.drafts import Drafts
from kgalign.web.work.jobs import Jobs

PATIENCE = 1.0  # A page waits this many seconds for work in the background, and then says that it is loading.
VISITOR_COOKIE = "kgalign-visitor"
REVIEWER_COOKIE = "kgalign-reviewer"
MAX_VISITORS = 1000
MAX_UNDO = 100


class Notice(NamedTuple):
    text: str
    kind: Literal["done", "warning", "failed"]


class Step(NamedTuple):
    """Something that a visitor has stored, and can undo."""

    description: str
    stored: pd.DataFrame
    page: str
    """This is where it was done."""


@dataclass
class Visitor:
    """One browser."""

    id: str
    notices: list[Notice] = field(default_factory=list)
    """The next page shows these."""
    steps: dict[str, deque[Step]] = field(default_factory=dict)


@dataclass
class Site:
    """All that lasts from one request to the next."""

    workspace: Workspace
    access: Access
    drafts: Drafts
    jobs: Jobs
    settings: Settings
    """A first training has these."""
    max_upload: int
    is_shared: bool
    """Whether people on other machines may use it."""
    leases: Leases = field(default_factory=Leases)
    visitors: OrderedDict[str, Visitor] = field(default_factory=OrderedDict)


class Opened(NamedTuple):
    database: Database
    header: Header
    live: LiveDataset


class Context:
    def __init__(self, request: Request) -> None:
        self.request = request
        self.site: Site = request.app.state.site
        self.dataset = request.query_params.get("dataset", "")
        visitor_id = request.cookies.get(VISITOR_COOKIE, "")[:32] or secrets.token_hex(8)
        visitors = self.site.visitors
        self.visitor = visitors.pop(visitor_id, None) or Visitor(visitor_id)
        # A program keeps no cookie, so each of its requests would push a reviewer out.
        if not rendering.is_for_program(request):
            visitors[visitor_id] = self.visitor
        if len(visitors) > MAX_VISITORS:
            visitors.popitem(last=False)

    @property
    def reviewer(self) -> str:
        """The name that decisions are stored under. Only on the server's own machine is there a default."""
        named = unquote(self.request.cookies.get(REVIEWER_COOKIE, ""))
        return named or ("" if self.site.is_shared else getpass.getuser())

    @property
    def here(self) -> str:
        query = self.request.url.query
        return str(self.request.scope["path"]) + (f"?{query}" if query else "")

    def url(self, path: str, /, **query: object) -> str:
        """Return the address of a page about the same dataset."""
        return rendering.url(path, dataset=self.dataset, **query)

    @contextmanager
    def opened(self, patience: float | None = PATIENCE) -> Iterator[Opened]:
        """Connect, and open the dataset that the request names."""
        with self.site.workspace.connected() as database:
            header = catalogue.require(database, self.dataset)
            yield Opened(database, header, self.site.workspace.open(database, header, patience))

    @contextmanager
    def reading(self) -> Iterator[Opened]:
        """Do what `opened` does, and keep other requests from changing what is open."""
        with self.opened() as opened, opened.live.lock:
            yield opened

    def required_reviewer(self) -> str:
        if not self.reviewer:
            raise KgalignError("nothing was stored, as decisions need your name; enter it at the top of the page")
        return self.reviewer

    def store(self, opened: Opened, data_mark: str) -> DecisionStore:
        """Return the visitor's way to decide about a page that showed the data with this mark."""
        reviewer = self.required_reviewer()
        if data_mark != opened.header.data_mark:
            raise KgalignError("nothing was stored, as the data has changed since that page was shown; look again")
        return DecisionStore(opened.database, opened.header, opened.live.trained.stored, reviewer, overwrites=False)

    def notify(self, text: object, kind: Literal["done", "warning", "failed"] = "done") -> None:
        self.visitor.notices.append(Notice(rendering.as_sentence(text), kind))

    @property
    def steps(self) -> deque[Step]:
        """What the visitor can undo in this dataset, the latest last."""
        return self.visitor.steps.setdefault(self.dataset, deque(maxlen=MAX_UNDO))

    def page(self, name: str, /, status: int = 200, **values: Any) -> Response:
        notices, self.visitor.notices = self.visitor.notices, []
        return self._with_cookie(rendering.template(name, status, context=self, notices=notices, **values))

    def redirect(self, address: str) -> Response:
        """Send the browser on to a page of this server. Any other address leads to the start."""
        is_own = address.startswith("/") and address[1:2] not in ("/", "\\") and address.isprintable()
        return self._with_cookie(RedirectResponse(address if is_own else "/", 303))

    def named(self, response: Response, reviewer: str) -> Response:
        """Have the browser remember its reviewer's name."""
        response.set_cookie(REVIEWER_COOKIE, quote(reviewer), COOKIE_SECONDS, httponly=True, samesite="strict")
        return response

    def _with_cookie(self, response: Response) -> Response:
        if VISITOR_COOKIE not in self.request.cookies:
            response.set_cookie(VISITOR_COOKIE, self.visitor.id, COOKIE_SECONDS, httponly=True, samesite="strict")
        return response


async def _context(request: Request) -> Context:
    """Return a request's context. This is async so that only the event loop changes the list of visitors."""
    return Context(request)


Page = Annotated[Context, Depends(_context)]
