"""One experiment, through `ingest`, `train` and `evaluate`."""

import json
import tempfile
import time
from pathlib import Path
from secrets import token_hex
from typing import Any

import torch
from filelock import FileLock, Timeout

import kgalign
from kgalign.data.progress import log
from kgalign.data.results import Figures
from kgalign.graphdb import catalogue, reading
from kgalign.graphdb.database import connect
from kgalign.graphdb.local import LocalServer
from kgalign.store.files import atomically
from kgalign.store.run import load_run

from .plan import Experiment
from .probes import PROBES, Trial


def run_once(name: str, experiment: Experiment, data: Path, work: Path) -> None:
    """Run an experiment, unless its result is in `work`, or another process is at it."""
    result = work / f"{name}.json"
    try:
        with FileLock(work / f"{name}.lock", blocking=False):
            if not result.exists():
                log.info("Experiment %s", name)
                figures = measure(experiment, data)
                with atomically(result) as draft:
                    draft.write_text(json.dumps(figures), "utf-8")
    except Timeout:
        log.info("Another process runs %s", name)


def measure(experiment: Experiment, data: Path) -> Figures:
    server = LocalServer().start().server
    dataset = f"benchmark-{token_hex(4)}"
    texts: dict[str, Any] = {}
    if experiment.corpus:
        texts["corpus"] = {"left": data / "text/fr.txt", "right": data / "text/en.txt"}
        texts["lexicon"] = {("left", "right"): data / "lexicons/fr-en.train.txt"}
    kgalign.ingest(data / experiment.folder, name=dataset, split=experiment.split, server=server)
    try:
        with tempfile.TemporaryDirectory() as scratch:
            start = time.monotonic()
            folder = Path(scratch) / "run"
            kgalign.train(dataset, experiment.settings, output=folder, server=server, **texts)
            figures: Figures = {"seconds": round(time.monotonic() - start), "threads": torch.get_num_threads()}
            figures |= kgalign.evaluate(dataset, run=folder, detailed=True, server=server)
            if experiment.probes:
                with connect(server) as database:
                    header = catalogue.require(database, dataset)
                    given = reading.training_graph(database, header), reading.held_out(database, header)
                trial = Trial(load_run(folder), *given, data)
                figures |= {probe: PROBES[probe](trial) for probe in experiment.probes}
            return figures
    finally:
        kgalign.drop(dataset, server=server)
