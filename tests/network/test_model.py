import numpy as np
import pytest
import torch

from fsdash.network.forward import outputs_of
from fsdash.network.layout import MemberProducts, PaddedProducts
from fsdash.network.model import Network
from fsdash.targets.classes import Classes

COLUMNS = [slice(0, 2), slice(1, 6)]


@pytest.mark.parametrize("activation", ["relu", "sigmoid", "tanh"])
@pytest.mark.parametrize("dropout", [False, True])
def test_gradients_equal_autograds(activation, dropout):
    torch.manual_seed(0)
    network = Network(COLUMNS, [5, 4, 3], activation, 0, "cpu")
    network.weights.flat.normal_()
    x, y = torch.randn(9, 6), torch.randint(3, (9,))
    masks = [2.0 * (torch.rand(width, 9) > 0.5) for width in (5, 4)] if dropout else []
    network.backpropagate(x, torch.eye(3)[y], Classes("abc"), masks)

    flat = network.weights.flat.clone().requires_grad_()
    views = network.views(flat)
    for member, span in enumerate(COLUMNS):
        signal = x[:, span] @ views.first_by_member[member] + views.biases[0][member].T
        for depth, weight in enumerate(views.later):
            signal = getattr(torch, activation)(signal) * (masks[depth].T if dropout else 1)
            signal = signal @ weight[member].T + views.biases[depth + 1][member].T
        torch.nn.functional.cross_entropy(signal, y).backward(retain_graph=True)
    torch.testing.assert_close(network.gradient.flat, flat.grad)


def test_a_member_survives_the_trip_through_plain_arrays():
    network = Network(COLUMNS, [5, 4, 3], "tanh", 0, "cpu")
    network.weights.flat.normal_()
    X = np.random.default_rng(0).normal(size=(7, 6)).astype(np.float32)
    np.testing.assert_allclose(
        outputs_of(network.layers(1), "tanh", X[:, 1:]), network.outputs(X)[1], atol=1e-5
    )


def test_deepening_keeps_the_trained_hidden_layers():
    network = Network([slice(0, 3)], [4, 4, 2], "relu", 0, "cpu")
    network.weights.flat.normal_()
    before, after = network.layers(), network.deepened(1).layers()
    assert [weight.shape for weight, _ in after] == [(4, 3), (4, 4), (4, 4), (2, 4)]
    np.testing.assert_equal(after[:2], before[:2])


def test_the_gpus_padded_products_equal_the_cpus():
    torch.manual_seed(0)
    network = Network(COLUMNS, [5, 3], "relu", 0, "cpu")
    x, delta, results = torch.randn(9, 7), torch.randn(2, 5, 9), []
    for products in (MemberProducts(COLUMNS), PaddedProducts(COLUMNS, network.device)):
        network.gradient.flat.fill_(torch.nan)
        products.backward(x, delta, network.gradient)
        results.append((products.forward(x, network.weights), network.gradient.first.clone()))
    torch.testing.assert_close(*results)
