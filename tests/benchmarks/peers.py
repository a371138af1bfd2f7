"""Other libraries, set up to reach a goal MSE as fast as they can.

A peer turns a `Job` into its variants. A variant makes one attempt from a random start, and raises `Reached`
the moment that any evaluation meets the goal, or has every row on its side.
It returns when it stalls, and is then restarted.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from boxscan.core.fitting.losses import encode_targets
from boxscan.core.models.activations import sigmoid, softmax
from boxscan.core.models.network import Network
from boxscan.core.tables.samples import Samples

_SURE = 0.49  # the largest error at which boxscan, too, stops searching and only scales its output


class Reached(Exception):
    pass


class OutOfTime(Exception):
    pass


@dataclass
class Job:
    design: str
    model: Network
    samples: Samples
    goal: float
    deadline: float = 0.0
    compiling: float = 0.0
    history: list[float] = field(default_factory=list)

    @property
    def sizes(self) -> list[int]:
        return [len(layer) for layer in self.model.graph.layers]

    @property
    def activation(self) -> str:
        return self.model.graph.nodes[self.sizes[0]].activation

    @property
    def wanted(self):
        return encode_targets(self.samples.targets, self.samples.classes).T.copy()

    def judge(self, errors, patience: int = 0) -> bool:
        """`check` for output minus target. Once every row is on its side, scaling meets any goal."""
        mse = float((errors * errors).mean())
        is_separated = self.samples.classes and mse < 0.2 and abs(errors).max() < _SURE
        return self.check(0.0 if is_separated else mse, patience)

    def check(self, mse: float, patience: int = 0) -> bool:
        """Raise at the goal or the deadline. True if the last `patience` evaluations gained very little."""
        if mse < self.goal:
            raise Reached
        if time.process_time() > self.deadline:
            raise OutOfTime
        self.history.append(min([mse, *self.history[-1:]]))
        return 0 < patience < len(self.history) and self.history[-1] > 0.995 * self.history[-1 - patience]

    def draw(self, random, gain: float) -> list[np.ndarray]:
        """Weights and biases, layer by layer: Glorot's rule, with the first layer's multiplied by `gain`."""
        if self.design == "cubic":
            return [random.normal(0, 0.7, size) for size in (4, 4, 2, 1)]
        arrays = []
        for fan_in, fan_out in zip(self.sizes, self.sizes[1:], strict=False):
            spread = (2 / (fan_in + fan_out)) ** 0.5 * (1 if arrays else gain)
            spread *= 2 if self.activation == "sigmoid" else 1
            arrays += [random.normal(0, spread, (fan_in, fan_out)), random.normal(0, spread / 2, fan_out)]
        return arrays

    def score(self, arrays, inputs, activate, affine):
        """The forward pass, for any array library."""
        if self.design == "cubic":
            first, second, third, bias = arrays
            x, y = inputs[:, :1], inputs[:, 1:]
            curve = (
                second[0] * (first[0] * x) ** 3 + second[1] * (first[1] * x) ** 2 + second[2] * first[2] * x
            )
            return third[0] * curve + third[1] * second[3] * first[3] * y + bias
        for index in range(0, len(arrays) - 2, 2):
            inputs = activate(affine(arrays[index + 1], inputs, arrays[index]))
        return affine(arrays[-1], inputs, arrays[-2])


Variants = dict[str, Callable[[np.random.Generator], None]]
_GAINS = (1, 3)


class _Stalled(Exception):
    pass


def prepare_scikit_learn(job: Job) -> Variants:
    from sklearn.neural_network import MLPClassifier, MLPRegressor

    if job.design == "cubic":
        return {}
    wanted = job.wanted

    class Watched(MLPClassifier if job.samples.classes else MLPRegressor):
        def _forward_pass(self, activations):
            activations = super()._forward_pass(activations)
            if job.judge(activations[-1] - wanted, 60):
                raise _Stalled
            return activations

    def attempt(inputs, random):
        activation = {"sigmoid": "logistic"}.get(job.activation, job.activation)
        design = {"hidden_layer_sizes": job.sizes[1:-1], "activation": activation}
        endless = {"tol": 0, "max_iter": 10**6, "max_fun": 10**6, "random_state": random.integers(2**31)}
        try:
            Watched(**design, solver="lbfgs", alpha=0, **endless).fit(inputs, job.samples.targets)
        except _Stalled:
            return

    return {kind: partial(attempt, job.samples.inputs.astype(kind)) for kind in ("float64", "float32")}


def prepare_scipy(job: Job) -> Variants:
    """Its analytic Jacobian is boxscan's own, so only the solvers differ."""
    from scipy.optimize import least_squares

    model, classes, wanted = job.model, job.samples.classes, job.wanted.T
    free = np.flatnonzero(~model.locked)
    if wanted.size * len(free) ** 2 > 2e9:  # One step would outlast any cap.
        return {}
    evaluator, parameters = model.evaluator(model.features(job.samples.inputs)), model.parameters.copy()

    def compute_outputs(vector):
        parameters[free] = vector
        scores = evaluator.forward(parameters)
        return softmax(scores) if classes > 2 else sigmoid(scores) if classes else scores

    def compute_residuals(vector):
        residuals = (compute_outputs(vector) - wanted).ravel()
        if job.judge(residuals, 15):
            raise _Stalled
        return residuals

    def compute_jacobian(vector):
        outputs = compute_outputs(vector)
        if classes > 2:
            slopes = outputs[:, None] * (np.eye(classes)[:, :, None] - outputs)
            return np.hstack([evaluator.jacobian(slope)[free] for slope in slopes]).T
        return evaluator.jacobian(outputs * (1 - outputs) if classes else np.ones_like(outputs))[free].T

    def attempt(method, spread, random):
        try:
            start = random.normal(0, spread, len(free))
            least_squares(compute_residuals, start, compute_jacobian, method=method, x_scale=1.0, gtol=1e-14)
        except _Stalled:
            return

    methods = ["trf", *["lm"] * (wanted.size >= len(free))]
    return {f"{m}, spread {spread}": partial(attempt, m, spread) for m in methods for spread in (0.5, 1)}


def _prepare_torch(job: Job):
    import torch
    from torch.nn import functional

    torch.set_num_threads(1)
    inputs, wanted = (torch.tensor(part, dtype=torch.float32) for part in (job.samples.inputs, job.wanted))
    classes, activate = job.samples.classes, getattr(torch, job.activation, None)
    two_classes = functional.binary_cross_entropy_with_logits
    loss = functional.cross_entropy if classes > 2 else two_classes if classes else functional.mse_loss

    def draw(random, gain):
        return [torch.tensor(a, dtype=torch.float32, requires_grad=True) for a in job.draw(random, gain)]

    def check(scores, patience):
        scores = scores.detach()
        outputs = scores.softmax(1) if classes > 2 else scores.sigmoid() if classes else scores
        if job.judge((outputs - wanted).numpy(), patience):
            raise _Stalled

    def score(arrays, rows=None):
        return job.score(arrays, inputs if rows is None else inputs[rows], activate, torch.addmm)

    def backward(arrays, patience, rows=None):
        for array in arrays:
            array.grad = None
        scores = score(arrays, rows)
        if rows is None:
            check(scores, patience)
        cost = loss(scores, wanted if rows is None else wanted[rows])
        cost.backward()
        return cost

    return torch, draw, score, check, backward


def prepare_torch_adam(job: Job) -> Variants:
    torch, draw, score, check, backward = _prepare_torch(job)
    rows = len(job.samples)

    def attempt(rate, batch, random):
        arrays = draw(random, 3)
        optimizer = torch.optim.Adam(arrays, rate, betas=(0.9, 0.99), fused=True)
        try:
            while not batch:
                backward(arrays, 200)
                optimizer.step()
            while True:
                # Measuring every row costs as much as many batches, so it is done only now and then.
                for picked in torch.from_numpy(random.integers(rows, size=(max(10, rows // 2_000), batch))):
                    backward(arrays, 0, picked)
                    optimizer.step()
                with torch.no_grad():
                    check(score(arrays), 30)
                optimizer.param_groups[0]["lr"] *= 0.97
        except _Stalled:
            return

    rates = (0.1, 0.3, 1.0) if rows < 100 else (0.01, 0.03, 0.1)
    batches = (0,) if rows < 2_000 else (0, 512) if rows < 20_000 else (512, 2_048)
    return {f"rate {r}, batch {b or 'all'}": partial(attempt, r, b) for r in rates for b in batches}


def prepare_torch_lbfgs(job: Job) -> Variants:
    torch, draw, _, _, backward = _prepare_torch(job)

    def attempt(gain, memory, random):
        arrays = draw(random, gain)
        optimizer = torch.optim.LBFGS(
            arrays, max_iter=10**6, tolerance_change=1e-12, history_size=memory, line_search_fn="strong_wolfe"
        )
        try:
            optimizer.step(partial(backward, arrays, 60))
        except _Stalled:
            return

    return {f"gain {g}, memory {m}": partial(attempt, g, m) for g in _GAINS for m in (10, 30)}


def prepare_jax(job: Job) -> Variants:
    """Twenty steps at a time run in one compiled loop. The time to compile it goes in `job.compiling`."""
    import jax
    import jax.numpy as jnp
    import optax

    inputs, wanted = jnp.asarray(job.samples.inputs, "float32"), jnp.asarray(job.wanted, "float32")
    classes, solver = job.samples.classes, optax.lbfgs(memory_size=20)
    two_classes = optax.sigmoid_binary_cross_entropy
    loss = optax.softmax_cross_entropy if classes > 2 else two_classes if classes else optax.squared_error

    def score(arrays):
        activate = getattr(jax.nn, job.activation, None)
        return job.score(arrays, inputs, activate, lambda bias, rows, weights: rows @ weights + bias)

    def measure_cost(arrays):
        return loss(score(arrays), wanted).mean()

    def step(carry):
        arrays, state, _, count = carry
        cost, slope = optax.value_and_grad_from_state(measure_cost)(arrays, state=state)
        move, state = solver.update(slope, state, arrays, value=cost, grad=slope, value_fn=measure_cost)
        arrays = optax.apply_updates(arrays, move)
        scores = score(arrays)
        outputs = jax.nn.softmax(scores) if classes > 2 else jax.nn.sigmoid(scores) if classes else scores
        is_separated = (classes > 0) & (jnp.abs(outputs - wanted).max() < _SURE)
        return arrays, state, jnp.where(is_separated, 0.0, jnp.square(outputs - wanted).mean()), count + 1

    def advance(arrays, state):
        start = (arrays, state, jnp.float32(np.inf), 0)
        return jax.lax.while_loop(lambda carry: (carry[2] >= job.goal) & (carry[3] < 20), step, start)[:3]

    def draw(random, gain):
        return [array.astype("float32") for array in job.draw(random, gain)]

    arrays = draw(np.random.default_rng(0), 1)
    began = time.process_time()
    begin = jax.jit(solver.init).lower(arrays).compile()
    advance = jax.jit(advance).lower(arrays, begin(arrays)).compile()
    job.compiling = time.process_time() - began

    def attempt(gain, random):
        arrays = draw(random, gain)
        state = begin(arrays)
        while True:
            arrays, state, mse = advance(arrays, state)
            if not np.isfinite(mse) or job.check(float(mse), 3):
                return

    return {f"gain {gain}": partial(attempt, gain) for gain in _GAINS}


PEERS: dict[str, Callable[[Job], Variants]] = {
    "scikit-learn": prepare_scikit_learn,
    "SciPy": prepare_scipy,
    "PyTorch Adam": prepare_torch_adam,
    "PyTorch L-BFGS": prepare_torch_lbfgs,
    "JAX": prepare_jax,
}
