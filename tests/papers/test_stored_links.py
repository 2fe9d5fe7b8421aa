"""The links that the papers' methods store in a run."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from helpers import QUICK
from worlds import train, world

from kgalign.data.clusters import extended_clusters
from kgalign.results.links import predicted_links

WITHOUT_TORCH = """
import pathlib, sys
from kgalign.results.links import predicted_links
from kgalign.store.run import load_run
print(len(predicted_links(load_run(pathlib.Path(sys.argv[1])))["entity"]), "torch" in sys.modules)
"""


@pytest.fixture(scope="module")
def run():
    return train(world(60, graphs=3).graph, QUICK.model_copy(update={"method": "asymmetric"}))


def test_the_links_are_read_without_torch(run, tmp_path):
    run.save(tmp_path / "run")
    printed = subprocess.check_output([sys.executable, "-c", WITHOUT_TORCH, tmp_path / "run"], text=True)
    assert printed.split() == [str(len(predicted_links(run)["entity"])), "False"]


def test_a_run_that_stores_no_links_computes_the_same_ones(run):
    older = replace(run, tensors={name: array for name, array in run.tensors.items() if "mutual_best" not in name})
    for stored, computed in zip(predicted_links(run).values(), predicted_links(older).values(), strict=True):
        assert len(stored) > 5
        assert stored.equals(computed)


def test_an_accepted_link_displaces_the_stored_links_of_both_its_ends(run):
    before = predicted_links(run)["entity"][["start", "end"]].to_numpy()
    graphs = run.entities["graph"].to_numpy()
    first, second = before[(graphs[before] == ["g0", "g1"]).all(1)][:2]
    known = extended_clusters(run.entities["canon"].to_numpy(), np.array([[first[0], second[1]]]))
    after = predicted_links(replace(run, entities=run.entities.assign(canon=known)))["entity"]
    after = after[["start", "end"]].to_numpy().tolist()
    assert first.tolist() not in after
    assert second.tolist() not in after
    assert len(after) > len(before) / 2
