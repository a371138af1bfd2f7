"""The edits that the diagram and the Network page make. Each keeps the hand work in the rest of the model."""

from dataclasses import replace
from functools import lru_cache

from boxscan.core.errors import InputError
from boxscan.core.expressions.curves import name_variables
from boxscan.core.expressions.parsing import parse_expression
from boxscan.core.expressions.tree import Expression
from boxscan.core.models import editing
from boxscan.core.models.model import Model
from boxscan.core.models.network import Network
from boxscan.core.project import Project

from ..shared.widgets import read_number

_FEATURES = {"x²": "x^2", "y²": "y^2", "xy": "x*y", "sin x": "sin(x)", "sin y": "sin(y)"}


def get_network(project: Project) -> Network:
    if not isinstance(project.model, Network):
        raise InputError("This model has no nodes. Choose a network design first.")
    return project.model


def rewire(project: Project, model: Model) -> Project:
    """Another shape needs other weights, so a refit follows unless they are being set by hand."""
    return replace(project.with_structure(model), outcome=None)


def _reshape(project: Project, network: Network) -> Project:
    return replace(rewire(project, network), design=editing.name_shape(network))


def set_width(project: Project, layer: int, width: int) -> Project:
    project = project.ungrown
    if not 0 < layer < len(get_network(project).graph.layers) - 1:
        return project
    return _reshape(project, editing.with_width(get_network(project), layer, width, project.samples.inputs))


def set_depth(project: Project, depth: int) -> Project:
    project = replace(project.ungrown, pretrained=False)  # The outputs' imported weights go with their links.
    return _reshape(project, editing.with_depth(get_network(project), max(0, depth), project.samples.inputs))


def remove_node(project: Project, node: int) -> Project:
    return _reshape(project, editing.without_nodes(get_network(project), [node]))


def set_activations(project: Project, activation: str) -> Project:
    return _reshape(project, editing.with_activation(get_network(project), activation))


def set_activation(project: Project, node: int, activation: str) -> Project:
    network = get_network(project)
    return rewire(project, network.with_node(node, activation, network.graph.nodes[node].steepness))


def set_weight(project: Project, parameter: int, text: str) -> Project:
    return project.with_hand_set(project.model.with_parameter(parameter, read_number(text)))


def set_lock(project: Project, parameter: int, is_locked: bool) -> Project:
    model = project.model
    return project.with_structure(
        model.with_parameter(parameter, model.parameters[parameter], locked=is_locked)
    )


def cut_link(project: Project, parameter: int) -> Project:
    return rewire(project, get_network(project).trimmed([parameter]))


def list_features(project: Project) -> dict[str, Expression]:
    """The usual derived inputs, by label. x and y are the plotted inputs, if those are plain numbers."""
    inputs, encoder = project.roles.inputs, project.model.encoder
    axes = [name for name in project.plotted if name in inputs]
    letters = {
        letter
        for letter, name in zip("xy", axes, strict=False)
        if (own := encoder[inputs.index(name)]).kind == "number" and own.fill is None
    }
    return _parse_features(inputs, tuple(axes), tuple(project.origin.items()), frozenset(letters))


@lru_cache
def _parse_features(
    inputs: tuple[str, ...],
    axes: tuple[str, ...],
    origin: tuple[tuple[str, float], ...],
    letters: frozenset[str],
) -> dict[str, Expression]:
    names = name_variables(inputs, axes, dict(origin))
    usable = {label: text for label, text in _FEATURES.items() if set(text) & set("xy") <= letters}
    return {label: parse_expression(text, names) for label, text in usable.items()}


def toggle_feature(project: Project, label: str) -> Project:
    formula = list_features(project).get(label)
    if formula in project.derived:
        return project.with_derived_inputs([other for other in project.derived if other != formula])
    return project if formula is None else project.with_derived_inputs([*project.derived, formula])
