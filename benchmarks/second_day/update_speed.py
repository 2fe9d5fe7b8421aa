"""Time an update of 100 rows beside ingest, train and writeback, by the commands and with the server up.

    python -m benchmarks.second_day.update_speed path/to/shared [TIMES ...]

Each of TIMES is a multiple of the table's size, by default 1 and 10. It starts a server of its own.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks.environment import own_environment
from benchmarks.second_day.people import read_people
from kgalign.graphdb.local import LocalServer

UPDATES = 3
UPDATED_ROWS = 100


def seconds_of(home: Path, *arguments: object) -> float:
    started = time.monotonic()
    command = [sys.executable, "-m", "kgalign", *map(str, arguments)]
    subprocess.run(command, env=own_environment(KGALIGN_HOME=home), stdout=sys.stderr, check=True)
    return time.monotonic() - started


def measure(shared: Path, times: int, home: Path) -> str:
    """Return the row of the table for this multiple of the data."""
    people = read_people(shared, times)
    name = f"people-{times}"
    file = home / "people.csv"
    people[UPDATES * UPDATED_ROWS :].to_csv(file, index=False)
    lines = [["ingest", "--name", name, "--graph", f"people={file}"], ["train", name], ["writeback", name]]
    steps = [seconds_of(home, *line) for line in lines]
    updates = []
    for number in range(UPDATES):
        people[number * UPDATED_ROWS : (number + 1) * UPDATED_ROWS].to_csv(file, index=False)
        updates.append(seconds_of(home, "update", name, "--graph", f"people={file}"))
    cells = [f"{len(people):,}", *(f"{seconds:.0f}" for seconds in steps), ", ".join(f"{own:.1f}" for own in updates)]
    return f"| {' | '.join(cells)} | {median(updates) / sum(steps):.1%} |"


def main(shared: Path, times: list[int]) -> None:
    with tempfile.TemporaryDirectory() as home:
        local = LocalServer(Path(home))
        local.start()
        print("| Rows | ingest | train | writeback | update | Median update's share of the three |")
        print("|---|---|---|---|---|---|")
        try:
            for multiple in times:
                print(measure(shared, multiple, Path(home)), flush=True)
        finally:
            local.stop()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("shared", type=Path)
    parser.add_argument("times", nargs="*", type=int, default=[1, 10])
    main(**vars(parser.parse_args()))
