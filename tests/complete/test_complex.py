import pytest
import torch

from kgalign.complete.complex import Batch, gradients, loss, product
from kgalign.complete.table import AlignmentLoss, Table


def as_complex(vectors):
    return torch.complex(*vectors.chunk(2, -1))


def test_the_score_is_equation_1():
    s, r, o = torch.randn(3, 5, 8, generator=torch.Generator().manual_seed(0))
    expected = (as_complex(s) * as_complex(r) * as_complex(o).conj()).sum(1).real
    torch.testing.assert_close((product(s, r) * o).sum(1), expected)


@pytest.fixture
def batch():
    generator = torch.Generator().manual_seed(0)
    vectors = [0.5 * torch.randn(*shape, 8, generator=generator) for shape in ((4, 2), (4, 2), (6,))]
    return Batch(*vectors, false_negatives=torch.tensor([[-1, 2], [0, -1], [-1, -1], [5, 5]]))


def test_the_loss_is_equation_2_with_n3(batch):
    expected = 0
    for fact in range(4):
        for end in range(2):
            s, o = as_complex(batch.ends[fact, [end, 1 - end]])
            r = as_complex(batch.relations[fact, end])
            wrong = [x for k, x in enumerate(as_complex(batch.negatives)) if k != batch.false_negatives[fact, end]]
            expected -= torch.stack([(s * r * x.conj()).sum().real for x in [o, *wrong]]).log_softmax(0)[0]
            expected += 0.1 * sum(x.abs().pow(3).sum() for x in (s, r, o))
    torch.testing.assert_close(loss(batch, "n3", 0.1), expected)


@pytest.mark.parametrize("regulariser", ["n3", "l2"])
@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-5), (torch.bfloat16, 0.03)])
def test_the_written_out_gradients_are_those_of_autograd(batch, regulariser, dtype, tolerance):
    found = gradients(batch, regulariser, 0.1, dtype)
    cross_entropy = loss(batch, regulariser, 0)
    vectors = [part.requires_grad_() for part in (batch.ends, batch.relations, batch.negatives)]
    expected = (cross_entropy, *torch.autograd.grad(loss(batch, regulariser, 0.1), vectors))
    torch.testing.assert_close(tuple(found), expected, atol=tolerance, rtol=tolerance)


def test_steps_on_repeated_rows_are_those_of_dense_adagrad():
    generator = torch.Generator().manual_seed(0)
    table = Table(6, 4, 0.1, generator, 1e-3)
    expected = table.vectors.clone()
    squares = torch.full_like(expected, 1e-12)
    for rows in torch.tensor([[0, 2, 2], [2, 5, 0], [1, 1, 1]]):
        steps = torch.randn(3, 4, generator=generator)
        table.step(rows, steps)
        dense = torch.zeros(6, 4).index_add_(0, rows, steps)
        squares += dense**2
        expected -= 0.1 * dense / squares.sqrt()
    torch.testing.assert_close(table.vectors, expected)


@pytest.mark.parametrize(("weight", "expected"), [(0.5, [0.5, 3.0, 9]), (100, [4 / 3, 4 / 3, 9])])
def test_a_proximal_step_moves_the_less_trained_row_further_and_never_overshoots(weight, expected):
    table = Table(3, 1, 1.0, torch.Generator(), 1)
    table.vectors = torch.tensor([[0.0], [4], [9]])
    table.squares = torch.tensor([[1.0], [0.25], [1]])
    table.proximal_step(AlignmentLoss(torch.tensor([[0, 1]]), torch.tensor([weight])), 1)
    assert table.vectors.flatten().tolist() == pytest.approx(expected)
