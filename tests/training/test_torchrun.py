"""Training by several processes."""

import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

import kgalign
from kgalign.store.run import load_run


def test_two_processes_under_torchrun_save_one_run_as_good_as_one_process(name, named, folder, tmp_path):
    kgalign.ingest(folder, name=name, split=kgalign.Split(known_links=0.5, split_facts=True))
    kgalign.export(name, tmp_path / "export")
    launch = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1", "-m"]
    with socket.create_server(("127.0.0.1", 0)) as free:
        launch.insert(-1, f"--master-port={free.getsockname()[1]}")
    line = ["kgalign", "train", tmp_path / "export", "--no-text", "--device", "cpu", "--set", "dimensions=32"]
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo" if sys.platform == "linux" else "lo0"}
    done = subprocess.run([*launch, *line], capture_output=True, text=True, env=environment, timeout=300)
    assert (done.returncode, done.stdout.count("Saved the run")) == (0, 1), done.stderr
    assert kgalign.datasets()[1]["dataset"].tolist().count(name) == 1
    together = kgalign.evaluate(name)
    alone = kgalign.train(name, kgalign.Settings(text=False, device="cpu", dimensions=32))
    assert together["object"]["mean"]["mrr"] > 40
    assert together["object"]["mean"]["mrr"] == pytest.approx(kgalign.evaluate(name)["object"]["mean"]["mrr"], abs=1)
    losses = load_run(Path(done.stdout.split(" in ")[-1].strip())).manifest.figures["losses"]
    assert losses[:3] == pytest.approx(alone.figures["losses"][:3], rel=0.01)
