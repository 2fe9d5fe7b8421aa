"""Time `train` and `predict` beside another program that answers the same queries, with and without cached names.

    python -m benchmarks.peer FOLDER PEER

FOLDER holds `task`, a plain folder of graphs, and `queries.tsv`. PEER is a Python script, which is called as
`PEER FOLDER --labse CACHE_FILE`. kgalign's answers are left in FOLDER/kgalign.tsv. Neo4j's memory is not counted.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from secrets import token_hex

import kgalign
from benchmarks.environment import own_environment
from kgalign.graphdb.local import LocalServer


def measure(*lines: list[object], environment: dict[str, str]) -> tuple[float, float]:
    """Return the seconds that some Python commands take together, and the peak GB of the largest."""
    start = time.monotonic()
    peak = 0
    for line in lines:
        with subprocess.Popen([sys.executable, *map(str, line)], env=environment, stdout=sys.stderr) as process:
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"failed: {line}")
        peak = max(peak, usage.ru_maxrss)
    return time.monotonic() - start, peak / 2**20


def main(folder: Path, peer: Path) -> None:
    server = LocalServer().start().server
    name = f"benchmark-{token_hex(4)}"
    kgalign.ingest(folder / "task", name=name, server=server)
    options: list[object] = ["--queries", folder / "queries.tsv", "--top", 100, "--output", folder / "kgalign.tsv"]
    named = {f"NEO4J_{key.upper()}": value for key, value in vars(server).items() if value}
    try:
        with tempfile.TemporaryDirectory() as cache:
            environment = own_environment(**named, KGALIGN_CACHE=cache)
            for names in ("names not yet encoded", "names cached"):
                theirs = measure([peer, folder, "--labse", Path(cache) / "peer.pt"], environment=environment)
                ours = measure(
                    ["-m", "kgalign", "train", name],
                    ["-m", "kgalign", "predict", name, *options],
                    environment=environment,
                )
                print(
                    f"{names}: kgalign {ours[0]:.0f} s and {ours[1]:.1f} GB, peer {theirs[0]:.0f} s and "
                    f"{theirs[1]:.1f} GB, {theirs[0] / ours[0]:.2f} times as fast",
                    flush=True,
                )
    finally:
        kgalign.drop(name, server=server)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
