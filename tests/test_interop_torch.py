"""PyTorch modules, and the ONNX files that PyTorch writes. `.ci/run` installs PyTorch for these."""

import numpy as np
import pandas as pd
import pytest

import boxscan
from boxscan.core.cli import main

torch = pytest.importorskip("torch")
nn = torch.nn

ROWS = pd.DataFrame(np.random.default_rng(0).normal(size=(120, 2)), columns=["a", "b"])
TENSOR = torch.tensor(ROWS.to_numpy(), dtype=torch.float32)


class Residual(nn.Module):
    def __init__(self, bend=nn.functional.leaky_relu):
        super().__init__()
        self.first, self.second, self.last, self.bend = (
            nn.Linear(2, 40),
            nn.Linear(40, 40),
            nn.Linear(40, 1),
            bend,
        )
        self.register_buffer("mean", torch.tensor([0.5, -1.0]))

    def forward(self, x):
        hidden = torch.tanh(self.first((x.view(x.size(0), -1) - self.mean) / 2))
        return self.last(hidden + self.bend(self.second(hidden))).squeeze(-1)


def make_sequential(outputs, *ending):
    layers = [nn.Linear(2, 8), nn.BatchNorm1d(8), nn.ReLU(), nn.Dropout(0.5), nn.Linear(8, 6), nn.Tanh()]
    module = nn.Sequential(*layers, nn.Linear(6, outputs), *ending)
    module(3 * TENSOR + 1)  # moves the running statistics
    return module


def answer(module):
    with torch.no_grad():
        return module.eval()(TENSOR).double().reshape(len(ROWS), -1)


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


@pytest.mark.parametrize(
    ("classes", "outputs", "ending", "to_probabilities"),
    [
        (2, 1, [nn.Sigmoid()], lambda given: given),
        (2, 1, [], torch.sigmoid),
        (2, 2, [], lambda given: given.softmax(1)),
        (3, 3, [nn.LogSoftmax(1)], torch.exp),
        (3, 3, [nn.Softmax(1)], lambda given: given),
    ],
)
def test_a_sequential_left_in_training_mode_comes_in_whole(classes, outputs, ending, to_probabilities):
    module = make_sequential(outputs, *ending)
    state = {name: tensor.clone() for name, tensor in module.state_dict().items()}
    result = boxscan.inspect(module, TENSOR, torch.arange(len(ROWS)) % classes)
    assert all(layer.training for layer in module.modules())
    assert all(torch.equal(state[name], tensor) for name, tensor in module.state_dict().items())
    assert result.is_whole
    assert result.project.design == "8,6:relu"
    found = result.predict(result.table).filter(like="p_").to_numpy()[:, -outputs:]
    assert np.abs(found - to_probabilities(answer(module)).numpy()).max() < 1e-6


@pytest.mark.parametrize(("bend", "is_whole"), [(nn.functional.leaky_relu, True), (nn.ELU(), False)])
def test_a_module_with_its_own_forward_pass(bend, is_whole):
    module = Residual(bend)
    result = boxscan.inspect(module, ROWS)
    assert result.is_whole == is_whole
    assert is_whole or "It uses ELU" in result.origin
    assert np.abs(result.predict(ROWS).prediction - answer(module).numpy()[:, 0]).max() < 1e-6


def test_a_hook_that_changes_the_answers_is_caught_by_the_check():
    module = nn.Sequential(nn.Linear(2, 1))
    module[0].register_forward_hook(lambda layer, given, output: output.abs())
    assert not boxscan.inspect(module, ROWS).is_whole


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("make", [Residual, lambda: make_sequential(1)])
@pytest.mark.parametrize("options", [{}, {"dynamo": False}])
def test_the_command_imports_what_the_exporter_wrote(make, options, tmp_path, monkeypatch):
    module = make().eval()
    monkeypatch.chdir(tmp_path)
    torch.onnx.export(module, (TENSOR[:4],), "model.onnx", **options)
    ROWS.assign(y=ROWS.a * ROWS.b).to_csv("rows.csv", index=False)
    assert main(["import", "model.onnx", "rows.csv", "--target", "y", "--save", "p.json"]) == 0
    for result in (boxscan.load("p.json"), boxscan.inspect("model.onnx", ROWS)):
        assert np.abs(result.predict(ROWS).prediction - answer(module).numpy()[:, 0]).max() < 1e-6
