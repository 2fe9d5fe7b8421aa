import json

from filelock import FileLock
from helpers import QUICK

from benchmarks.papers.plan import Experiment
from benchmarks.papers.running import run_once
from kgalign import Split


def test_an_experiment_runs_once_and_not_while_another_process_has_it(folder, tmp_path):
    split = Split(known_links=0.5, known_relation_links=0, split_facts=True)
    experiment = Experiment(folder.name, QUICK.model_copy(update={"method": "soft"}), split, probes=("matching",))
    result = tmp_path / "one.json"
    with FileLock(tmp_path / "one.lock"):
        run_once("one", experiment, folder.parent, tmp_path)
    assert not result.exists()
    run_once("one", experiment, folder.parent, tmp_path)
    first = json.loads(result.read_text())
    run_once("one", experiment, folder.parent, tmp_path)
    assert json.loads(result.read_text())["run"] == first["run"]
    assert 0 < sum(first["matching"]["fitted mutual"]) <= sum(first["matching"]["fitted optimum"]) + 1e-3
