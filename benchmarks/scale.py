"""Time each step from ingest to writeback on generated graphs, with its peak memory and the accuracy of what it wrote.

    python -m benchmarks.scale [--graphs N] [--entities N] [--facts N] [--relations N] [--seed N]

Sizes are for each graph. 30% of the links are known, and names are compared by n-grams. It starts a server of its own,
whose processor time and memory count too.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import pandas as pd
import psutil

import kgalign
from benchmarks.environment import own_environment
from benchmarks.generate import Sizes, add_options, generate
from kgalign.graphdb.local import LocalServer

NAME = "scale"
LINKS = """
MATCH (a:KgaEntity {dataset: $name}) WHERE a.key >= 0
RETURN sum(COUNT { (a)-[:PREDICTED_SAME_AS]->(b) WHERE (a)-[:HELD_OUT_SAME_AS]-(b) }) AS right,
       sum(COUNT { (a)-[:PREDICTED_SAME_AS]->() }) AS written, sum(COUNT { (a)-[:HELD_OUT_SAME_AS]->() }) AS wanted
"""
FACTS = """
MATCH (s {dataset: $name})-[p:PREDICTED_FACT]->(o)
RETURN s.graph AS graph, s.id AS subject, p.name AS relation, o.id AS object
"""


def measure(line: list[object], home: Path) -> str:
    """Run one command, and return its row of the table."""
    server = psutil.Process(int((home / "neo4j" / "pid").read_text()))
    start = time.monotonic()
    server_seconds_before = sum(server.cpu_times()[:2])
    joint_peak = 0
    command = [sys.executable, "-m", "kgalign", *map(str, line)]
    with psutil.Popen(command, env=own_environment(KGALIGN_HOME=home), stdout=sys.stderr) as process:
        while True:
            has_ended, status, usage = os.wait4(process.pid, os.WNOHANG)
            if has_ended:
                break
            with suppress(psutil.Error):
                joint_peak = max(joint_peak, process.memory_info().rss + server.memory_info().rss)
            time.sleep(0.1)
    if status:
        raise subprocess.CalledProcessError(status, command)
    busy = usage.ru_utime + usage.ru_stime + sum(server.cpu_times()[:2]) - server_seconds_before
    own_peak = usage.ru_maxrss * 1024
    seconds = time.monotonic() - start
    return f"| {line[0]} | {seconds:.0f} | {busy:.0f} | {own_peak / 1e9:.1f} | {joint_peak / 1e9:.1f} |"


def main(sizes: Sizes) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch) / "graphs"
        home = Path(scratch) / "home"
        unstated = Path(scratch) / "unstated.parquet"
        generate(folder, sizes).to_parquet(unstated)
        local = LocalServer(home)
        server = local.start().server
        print(f"{sizes}\n\n| Step | Seconds | Processor seconds | GB | GB with Neo4j |\n|---|---|---|---|---|")
        try:
            print(measure(["ingest", folder, "--name", NAME, "--known-links", 0.3], home), flush=True)
            print(measure(["train", NAME, "--text-model", "ngrams"], home), flush=True)
            print(measure(["writeback", NAME], home), flush=True)
            right, written, wanted = kgalign.query(LINKS, {"name": NAME}, server=server).iloc[0]
            facts = kgalign.query(FACTS, {"name": NAME}, server=server).astype("str")
        finally:
            local.stop()
        true = len(facts.merge(pd.read_parquet(unstated)))
    print(f"\n{written:,} links: precision {right / written:.2%}, recall {right / wanted:.2%}")
    print(f"{len(facts):,} new facts: {true / max(len(facts), 1):.2%} are true")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add_options(parser)
    main(Sizes(**vars(parser.parse_args())))
