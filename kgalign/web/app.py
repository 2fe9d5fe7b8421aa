"""The application, put together from its pages and services."""

from collections.abc import Collection
from importlib.metadata import version

from fastapi import FastAPI
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from kgalign.web.context import Site
from kgalign.web.errors import handle_errors
from kgalign.web.guard import STATIC, Guard
from kgalign.web.pages import deciding, explore, jobs, overview, review, start, take_away
from kgalign.web.services import lookups, reconciliation


def create_app(site: Site, host_names: Collection[str], on_network: bool) -> ASGIApp:
    # FastAPI's own pages of documentation would load scripts from the network.
    app = FastAPI(title="kgalign", version=version("kgalign"), docs_url=None, redoc_url=None)
    app.state.site = site
    for part in (start, jobs, overview, review, deciding, explore, take_away):
        app.include_router(part.router, include_in_schema=False)
    app.include_router(lookups.router)
    app.include_router(reconciliation.router)
    app.mount(STATIC.rstrip("/"), StaticFiles(packages=[("kgalign.web", "static")]))
    handle_errors(app)
    return Guard(app, site.access, host_names, on_network, site.max_upload)
