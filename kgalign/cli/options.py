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
    help="Most new facts for a graph.  [default: 1000, or a tenth of the graph's facts if that is fewer]",
)
min_confidence = click.option(
    "--min-confidence", type=click.FloatRange(0, 1), help="For the joint method.  [default: 0.5]"
)
encoding = click.option("--encoding", default="utf-8", show_default=True, help="Of the files that are read.")
text_model = click.option(
    "--text-model",
    metavar="NAME",
    help="A sentence encoder on the Hugging Face hub or in a folder, or ngrams for none.  [default: LaBSE]",
)


def assignments(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    """The callback of an option that is given as KEY=VALUE, once for each key."""
    found = lists(context, option, values)
    if repeated := [key for key, own in found.items() if len(own) > 1]:
        raise click.BadParameter(f"{repeated[0]!r} is given twice")
    return {key: own[0] for key, own in found.items()}


def lists(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> dict[str, list[str]]:
    """The callback of KEY=VALUE where a key may come again."""
    found: dict[str, list[str]] = {}
    for text in values:
        key, equals, value = text.partition("=")
        if not key or not equals:
            raise click.BadParameter(f"{text!r} is not {option.metavar}")
        found.setdefault(key, []).append(value)
    return found


def given(**values: object) -> dict[str, object]:
    """Without the options that were left out, whose defaults the settings hold."""
    return {name: value for name, value in values.items() if value is not None}


def files(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> dict[str, Path]:
    """The callback of GRAPH=FILE."""
    found = assignments(context, option, values)
    if missing := [key for key, file in found.items() if not file]:
        raise click.BadParameter(f"no file follows {missing[0]}=")
    return {key: Path(file).expanduser() for key, file in found.items()}


def pair_files(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> dict[tuple[str, str], Path]:
    """The callback of A,B=FILE."""
    return {key.partition(",")[::2]: file for key, file in files(context, option, values).items()}
