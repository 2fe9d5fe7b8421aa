"""The command line, which parses, calls the API and prints. Results go to stdout, and progress to stderr."""

import gc
import io
import logging
import sys
from typing import Any

import click

from kgalign.cli import (
    datasets,
    demo,
    diff,
    evaluation,
    explain,
    ingest,
    match,
    merge,
    missing,
    prediction,
    results,
    review,
    rules,
    serve,
    server,
    training,
    update,
)
from kgalign.data.errors import KgalignError
from kgalign.data.progress import log


class _Commands(click.Group):
    """A group of commands that reports an expected failure in one line, with no traceback."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            # For this one, click ends quietly, as `| head` expects.
            raise
        except (KgalignError, OSError) as error:
            raise click.ClickException(str(error)) from error


class _StderrHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        click.echo(record.getMessage(), err=True)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="kgalign")
def main() -> None:
    """Align knowledge graphs in Neo4j, and predict the facts that each one lacks.

    Commands use the server that NEO4J_URI names, with NEO4J_USERNAME, NEO4J_PASSWORD and NEO4J_DATABASE. With none
    named, kgalign starts its own.
    """
    # Python's collector would otherwise walk the large libraries again and again as they load.
    gc.set_threshold(200_000)
    log.handlers = [_StderrHandler()]
    log.propagate = False
    log.setLevel(logging.INFO)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Names come in any script, whatever the terminal can show.
        sys.stdout.reconfigure(errors="backslashreplace")


for command in (
    datasets.drop,
    datasets.list_datasets,
    datasets.query,
    demo.demo,
    diff.diff,
    evaluation.evaluate,
    explain.explain,
    ingest.download,
    ingest.ingest,
    match.match,
    merge.merge,
    missing.missing,
    prediction.predict,
    results.export,
    results.report,
    results.writeback,
    review.review,
    rules.rules,
    serve.serve,
    server.browse,
    server.db,
    training.train,
    update.update,
):
    main.add_command(command)
