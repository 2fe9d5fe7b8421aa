"""Check the CUDA path against the CPU's, on an export. It needs no Neo4j and no DGL.

    python -m benchmarks.gpu EXPORT_FOLDER [TEXT_MODEL]

It fails if a step of training makes the GPU wait for the host, or if a figure on the slices differs by over 2 points.
"""

import os
import sys
import tempfile
import time
from pathlib import Path

import torch

import kgalign
from kgalign.complete.embeddings import Embeddings
from kgalign.compute.graph import tensors
from kgalign.compute.hardware import repeatable
from kgalign.store.export import read_export

TOLERANCE = 2  # points; the slices hold about 1,500 questions each


def check_step(folder: Path) -> None:
    with repeatable(device := torch.device("cuda")):
        graph = tensors(read_export(folder), device)
        embeddings = Embeddings(graph, kgalign.Settings(), torch.Generator(device))
        s, r, o = graph.facts[:1000].T
        batch = torch.stack([graph.entity_class[s], graph.relation_class[r], graph.entity_class[o]], 1)
        torch.cuda.set_sync_debug_mode("error")
        embeddings.step(batch, embeddings.pools[0][:500])
        torch.cuda.set_sync_debug_mode("default")
    print("A step never waits for the host.")


def main(folder: Path, model: str) -> None:
    if not torch.cuda.is_available():
        sys.exit("torch finds no GPU")
    slices = {}
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["KGALIGN_HOME"] = scratch
        for device, names in (("cuda", "not yet encoded"), ("cuda", "cached"), ("cpu", "not yet encoded")):
            os.environ["KGALIGN_CACHE"] = str(Path(scratch) / device)
            settings = kgalign.Settings.checked(device=device, text_model=model)
            start, slices[device] = time.monotonic(), kgalign.train(folder, settings).figures["slice"]
            mrr = {task: figures["mrr"] for task, figures in slices[device].items()}
            print(f"{device}, names {names}: {time.monotonic() - start:.0f} s, MRR {mrr}", flush=True)
    if max(abs(own["mrr"] - slices["cuda"][task]["mrr"]) for task, own in slices["cpu"].items()) > TOLERANCE:
        sys.exit("The figures differ.")
    check_step(folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2] if sys.argv[2:] else kgalign.Settings().text_model)
