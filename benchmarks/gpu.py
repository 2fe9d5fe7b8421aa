"""Check the CUDA path against the CPU's, on an export. It needs no Neo4j and no DGL.

    python -m benchmarks.gpu EXPORT_FOLDER [TEXT_MODEL]

It fails if an MRR on the training's own holdouts differs by over 2 points.
"""

import os
import sys
import tempfile
import time
from pathlib import Path

import torch

import kgalign

MAX_MRR_GAP = 2  # Each holdout has about 1,500 queries.


def main(folder: Path, model: str) -> None:
    if not torch.cuda.is_available():
        sys.exit("torch finds no GPU")
    validation = {}
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["KGALIGN_HOME"] = scratch
        for device, names in (("cuda", "not yet encoded"), ("cuda", "cached"), ("cpu", "not yet encoded")):
            os.environ["KGALIGN_CACHE"] = str(Path(scratch) / device)
            settings = kgalign.Settings.checked(device=device, text_model=model)
            start = time.monotonic()
            validation[device] = kgalign.train(folder, settings).figures["slice"]
            mrr = {task: figures["mrr"] for task, figures in validation[device].items()}
            print(f"{device}, names {names}: {time.monotonic() - start:.0f} s, MRR {mrr}", flush=True)
    if max(abs(own["mrr"] - validation["cuda"][task]["mrr"]) for task, own in validation["cpu"].items()) > MAX_MRR_GAP:
        sys.exit("The figures differ.")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2] if sys.argv[2:] else kgalign.Settings().text_model)
