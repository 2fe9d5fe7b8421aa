import pytest
import torch

from kgalign.complete.complex import gradients, product
from kgalign.complete.table import Pull, Table


def as_complex(vectors):
    return torch.complex(*vectors.chunk(2, -1))


def test_the_score_is_equation_1():
    s, r, o = torch.randn(3, 5, 8, generator=torch.Generator().manual_seed(0))
    expected = (as_complex(s) * as_complex(r) * as_complex(o).conj()).sum(1).real
    torch.testing.assert_close((product(s, r) * o).sum(1), expected)


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-5), (torch.bfloat16, 0.03)])
def test_the_written_out_gradients_are_those_of_autograd(dtype, tolerance):
    torch.manual_seed(0)
    inputs = [(0.5 * torch.randn(*shape, 8)).requires_grad_() for shape in ((4, 2), (4, 2), (6,))]
    ends, relations, negatives = inputs
    clashes, loss, n3 = torch.tensor([[-1, 2], [0, -1], [-1, -1], [5, 5]]), 0, 0
    for n in range(4):
        for end in range(2):
            s, r, o = as_complex(ends[n, end]), as_complex(relations[n, end]), as_complex(ends[n, 1 - end])
            rivals = [as_complex(row) for k, row in enumerate(negatives) if k != clashes[n, end]]
            loss -= torch.stack([(s * r * x.conj()).sum().real for x in [o, *rivals]]).log_softmax(0)[0]
            n3 += sum(x.abs().pow(3).sum() for x in (s, r, o))
    found = gradients(*(x.detach() for x in inputs), clashes, 0.1, dtype)
    expected = (loss.detach(), *torch.autograd.grad(loss + 0.1 * n3, inputs))
    torch.testing.assert_close(found, expected, atol=tolerance, rtol=tolerance)


@pytest.mark.parametrize("host", ["cpu", "another device"])
def test_sparse_updates_are_those_of_torchs_adagrad(monkeypatch, host):
    monkeypatch.setattr("kgalign.complete.table.HOST", host)
    table = Table(6, 4, 0.1, torch.Generator().manual_seed(0))
    reference = table.vectors.clone().requires_grad_()
    optimiser = torch.optim.Adagrad([reference], lr=0.1)
    for rows in ([0, 2, 2], [2, 5, 0], [1, 1, 1]):
        rows, steps = torch.tensor(rows), torch.randn(3, 4, generator=torch.Generator().manual_seed(rows[1]))
        reference.grad = torch.zeros(6, 4).index_add_(0, rows, steps)
        optimiser.step()
        table.descend(rows, steps)
    torch.testing.assert_close(table.vectors, reference.detach())


@pytest.mark.parametrize(("weight", "expected"), [(0.5, [0.5, 3.0, 9]), (100, [4 / 3, 4 / 3, 9])])
def test_a_pull_moves_the_less_trained_row_further_and_never_overshoots(weight, expected):
    table = Table(3, 1, 1.0, torch.Generator())
    table.vectors, table.squares = torch.tensor([[0.0], [4], [9]]), torch.tensor([[1.0], [0.25], [1]])
    table.pull(Pull(torch.tensor([[0, 1]]), torch.tensor([weight])), 1)
    assert table.vectors.flatten().tolist() == pytest.approx(expected)
