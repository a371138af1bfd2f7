"""The cost model: what a fit takes on an ordinary computer, from its arithmetic alone.

Budgets are counted with it and not with a clock, so a result doesn't depend on how busy the machine is.
"""

from ..models.designs import count_free_parameters
from ..models.model import Model
from ..models.network import Network
from .solvers.minimize import LARGEST_SYSTEM

# Measured, in seconds.
_PER_FIT, _PER_ROW = 1e-3, 1e-6
_PER_STEP = 32e-6
_PER_SOLVER_PRODUCT = 2e-11
_PER_NETWORK_PRODUCT = 2e-10
_LOSS_PRODUCTS = 100  # what a row's activations and loss cost, counted as products


def estimate_step_seconds(model: Model, rows: int) -> float:
    """One step of Gauss-Newton, or of L-BFGS where the system would be too large."""
    size, columns = count_free_parameters(model), rows * (model.classes if model.classes > 2 else 1)
    system = min(size, columns)
    solving = system**2 * max(size, min(columns, 3 * size)) if system <= LARGEST_SYSTEM else 0
    return _PER_STEP + _PER_SOLVER_PRODUCT * solving + _PER_NETWORK_PRODUCT * (size + _LOSS_PRODUCTS) * rows


def estimate_seconds(model: Model, rows: int, steps: int) -> float:
    """A whole run of so many `steps`."""
    # A step of a power sum's search, or of annealing step nodes, is a small fit in itself.
    inner = 25 if has_hidden_steps(model) else 1 if isinstance(model, Network) else 5
    return _PER_FIT + _PER_ROW * rows + steps * inner * estimate_step_seconds(model, rows)


def has_hidden_steps(model: Model) -> bool:
    return isinstance(model, Network) and any(node.activation == "step" for node in model.graph.nodes[:-1])
