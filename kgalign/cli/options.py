"""Options that several commands share."""

from pathlib import Path

import click

PATH = click.Path(path_type=Path)

dataset = click.argument("dataset")
run = click.option("--run", metavar="ID|FOLDER", help="The run to use.  [default: the dataset's latest]")
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
facts = click.option(
    "--facts",
    type=click.IntRange(min=0),
    help="The limit of new facts for a graph.  [default: 1000, or a tenth of the graph's facts if that is fewer]",
)
min_confidence = click.option(
    "--min-confidence",
    type=click.FloatRange(0, 1),
    help="The lowest confidence to take, of a joint run.  [default: 0.5]",
)
encoding = click.option(
    "--encoding", default="utf-8", show_default=True, help="The encoding of the files that are read."
)
text_model = click.option(
    "--text-model",
    metavar="NAME",
    help="A sentence encoder on the Hugging Face hub or in a folder, or ngrams for none.  [default: LaBSE]",
)


def assignments(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    """Parse an option that is given as KEY=VALUE, once for each key."""
    found = lists(context, option, values)
    if repeated := [key for key, own in found.items() if len(own) > 1]:
        raise click.BadParameter(f"{repeated[0]!r} is given twice")
    return {key: own[0] for key, own in found.items()}


def lists(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> dict[str, list[str]]:
    """Parse an option that is given as KEY=VALUE, where a key may come again."""
    found: dict[str, list[str]] = {}
    for text in values:
        key, equals, value = text.partition("=")
        if not key or not equals:
            raise click.BadParameter(f"{text!r} is not {option.metavar}")
        found.setdefault(key, []).append(value)
    return found


def given(**values: object) -> dict[str, object]:
    """Return the options that the user gave. The settings hold the defaults of the others."""
    return {name: value for name, value in values.items() if value not in (None, ())}


def files(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> dict[str, Path]:
    """Parse an option that is given as GRAPH=FILE."""
    found = assignments(context, option, values)
    if missing := [key for key, file in found.items() if not file]:
        raise click.BadParameter(f"no file follows {missing[0]}=")
    return {key: Path(file).expanduser() for key, file in found.items()}


def pair_files(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> dict[tuple[str, str], Path]:
    """Parse an option that is given as A,B=FILE."""
    return {graph_pair(key): file for key, file in files(context, option, values).items()}


def graph_pair(text: str) -> tuple[str, str]:
    """Return the names of the two graphs in A,B."""
    first, _, second = text.partition(",")
    return first, second
