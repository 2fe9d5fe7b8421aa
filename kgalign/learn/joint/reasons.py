"""Why the judge weighed each pair as it did, by kind of evidence. A run keeps this for `explain`."""

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from kgalign.core.arrays import Reals, maxima
from kgalign.learn.joint.judge import BATCH, Judge
from kgalign.learn.joint.matching import Candidates

LEAST = 0.01  # a less likely pair is kept only as a seat's first or second choice
KINDS = {
    "names": "meaning, meaning lead, spelling, spelling lead, translation, translation lead, numbers, numbers differ, "
    "one number",
    "values": "values, values lead, fields, fields agree, fields differ",
    "types": "types clash, part and whole",
    "relations": "roles, neighbours' roles",
    "other graphs": "through others, through known, against others, apart in others",
    "embeddings": "embedding, embeddings of subjects, embeddings of objects",
    "subjects and objects": "subjects, objects, names of subjects, names of objects",
    "sizes": "size gap, smaller size",
}
KIND_OF = {feature: kind for kind, features in KINDS.items() for feature in features.split(", ")}


def reasons(judge: Judge, inputs: Tensor, pairs: Candidates, chances: Reals) -> pd.DataFrame:
    """`x`, `y`, and for each kind of evidence the log-odds that it gives the pair over an average also-ran.

    All other features count the facts that the two have in common, or should have.
    """
    kept = (chances >= LEAST) | pairs.seconds(chances).any(0)
    for seats in pairs.seats:
        kept |= chances == maxima(seats, chances, pairs.seat_count)[seats]
    weights = torch.from_numpy(1 - chances).float()
    usual = (weights @ inputs + torch.eye(len(judge.names))[0]) / (weights.sum() + 1)
    kinds, names = pd.factorize(np.array([KIND_OF.get(name, "shared facts") for name in judge.names], object))
    by_kind = torch.eye(len(names))[kinds]
    rows = torch.from_numpy(np.flatnonzero(kept))
    shares = torch.cat([judge.shares(inputs[part], usual) @ by_kind for part in rows.split(BATCH)])
    table = pd.DataFrame(shares.numpy().round(2), columns=names)
    return table.loc[:, table.any()].assign(x=pairs.x[kept], y=pairs.y[kept])
