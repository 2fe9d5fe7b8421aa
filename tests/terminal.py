"""Commands as a user types them."""

import shlex

from click.testing import CliRunner

from kgalign.cli import main


def kgalign(line, **options):
    return CliRunner().invoke(main, shlex.split(line), catch_exceptions=False, **options)


def succeeds(line, **options):
    result = kgalign(line, **options)
    assert result.exit_code == 0, result.stderr
    return result
