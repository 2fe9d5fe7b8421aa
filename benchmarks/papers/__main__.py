"""Run the papers' experiments, and write their tables and plots into docs/benchmarks.md.

    python -m benchmarks.papers DATA [NAME ...]

DATA holds dbp5l, dbp15k, openea, text and lexicons. A NAME such as 'dbp5l-*' picks experiments. Each result is kept in
the work folder, so an interrupted command goes on where it was, and two commands can share the work. Delete a result to
measure it again.
"""

import argparse
import json
import logging
import sys
from fnmatch import fnmatch
from pathlib import Path

from kgalign import KgalignError
from kgalign.data.progress import log

from .page import write_page
from .plan import experiments
from .running import run_once

ROOT = Path(__file__).parents[2]


def main(data: Path, names: list[str], work: Path, page: Path) -> None:
    plan = experiments()
    for pattern in names:
        picked = [name for name in plan if fnmatch(name, pattern)]
        if not picked:
            sys.exit(f"{pattern} is none of {', '.join(plan)}")
        for name in picked:
            run_once(name, plan[name], data, work)
    paths = {name: work / f"{name}.json" for name in plan}
    done = {name: json.loads(path.read_text("utf-8")) for name, path in paths.items() if path.exists()}
    log.info("%d of %d experiments are done", len(done), len(plan))
    write_page(page, done)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("names", nargs="*", default=["*"])
    parser.add_argument("--work", type=Path, default=ROOT / "benchmarks/work", help="where results are kept")
    parser.add_argument("--page", type=Path, default=ROOT / "docs/benchmarks.md")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    try:
        main(**vars(parser.parse_intermixed_args()))
    except KgalignError as error:
        sys.exit(str(error))
