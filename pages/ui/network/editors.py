"""Editing a model by hand: its weights, nodes, links, inputs and terms."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from boxscan.core import limits
from boxscan.core.expressions.printing import write
from boxscan.core.models import editing
from boxscan.core.models.activations import ACTIVATIONS
from boxscan.core.models.designs import HAND_SET_CUBIC
from boxscan.core.models.graph import name_node
from boxscan.core.models.network import Network
from boxscan.core.models.power_sum import PowerSum
from boxscan.core.project import Project

from ..shared.panels import show_design
from ..shared.state import Session
from ..shared.widgets import action, bound, editor, number_editor, preference, show_refusal
from . import edits

_LABELS = {name: activation.label for name, activation in ACTIVATIONS.items()}


def show_builder(session: Session, network: Network) -> None:
    project, graph = session.project, network.graph
    sizes = [len(members) for members in graph.layers[1:-1]]

    def set_width(layer: int, project: Project, width: int) -> Project:
        return edits.set_width(project, layer, width)

    show_design(project)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        editor(
            st.number_input,
            "Hidden layers",
            len(sizes),
            edits.set_depth,
            min_value=0,
            max_value=limits.HIDDEN_LAYERS,
            width=125,
        )
        for layer, size in enumerate(sizes):
            editor(
                st.number_input,
                f"Nodes in layer {layer + 1}",
                size,
                partial(set_width, layer + 1),
                min_value=1,
                max_value=limits.LAYER_WIDTH,
                width=125,
            )
        show_activation(project, width=150)
        if (
            project.design == "cubic"
            and len(network.graph.layers[0]) == len(network.inputs) == network.classes == 2
        ):
            action("Set it to y = 0.008x³ by hand", _set_cubic)


def _set_cubic(project: Project) -> Project:
    project = project.with_design("cubic", ())
    return project.with_hand_set(edits.get_network(project).with_weights(HAND_SET_CUBIC, others=0))


def show_activation(project: Project, **options: Any) -> None:
    """One activation for all the hidden nodes, if there are any."""
    if isinstance(network := project.model, Network) and (hidden := editing.list_hidden(network)):
        first, *others = {network.graph.nodes[index].activation for index in hidden}
        editor(
            st.selectbox,
            "Activation",
            None if others else first,
            lambda p, name: edits.set_activations(p, name) if name else p,
            options=list(_LABELS),
            format_func=_LABELS.get,
            placeholder="mixed",
            key="hidden activation",
            help="What every hidden node does to its sum. Click a node to change only that one.",
            **options,
        )


def show_nodes(session: Session, network: Network) -> None:
    nodes, first = network.graph.nodes, network.graph.layers[1].start

    def rewiring(make: Callable[..., Network]) -> Callable[..., Project]:
        return lambda project, value: edits.rewire(project, make(value))

    with st.container(horizontal=True):
        index = preference(
            st.selectbox, "Node", first, options=range(first, len(nodes)), format_func=name_node
        )
        node = nodes[index]
        allowed = network.output_activations if node.layer == nodes[-1].layer else list(_LABELS)
        editor(
            st.selectbox,
            "Activation",
            node.activation,
            rewiring(lambda name: network.with_node(index, name, node.steepness)),
            options=allowed,
            format_func=_LABELS.get,
        )
        number_editor(
            "Steepness",
            node.steepness,
            rewiring(lambda value: network.with_node(index, node.activation, value)),
            help="Multiplies the node's sum before its activation.",
        )
    with st.container(horizontal=True):
        free = [
            source for source in range(network.graph.layers[node.layer].start) if source not in node.sources
        ]
        editor(
            st.selectbox,
            "Add a link from",
            None,
            rewiring(lambda source: network.with_link(source, index)),
            options=free,
            format_func=name_node,
            help="It may skip layers.",
        )
        trimming = rewiring(lambda source: network.trimmed([network.graph.positions[source, index]]))
        editor(
            st.selectbox, "Trim the link from", None, trimming, options=node.sources, format_func=name_node
        )


def show_derived(session: Session) -> None:
    def drop(index: int, project: Project) -> Project:
        return project.with_derived_inputs(project.derived[:index] + project.derived[index + 1 :])

    editor(
        st.text_input,
        "Add a derived input",
        "",
        Project.with_derived,
        place="derived",
        placeholder="A formula of the inputs, such as x*y or sin(x)",
    )
    show_refusal("derived")
    for index, formula in enumerate(session.project.derived):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.text(write(formula))
            action("Remove", partial(drop, index), key=f"drop derived {index}", type="tertiary")


def show_terms(session: Session, model: PowerSum) -> None:
    is_absent = (model.locked[:-1].reshape(model.terms.shape) & (model.terms == 0))[:, 1:]
    terms = [
        [name for name, absent in zip(model.inputs, own, strict=True) if not absent] for own in is_absent
    ]
    has_constant = bool(not model.locked[-1] or model.parameters[-1])

    def build(terms: list[list[str]]) -> None:
        changed = editing.with_terms(model, terms)
        session.edit(lambda p: replace(edits.rewire(p, changed), design=f"power:{len(terms)}"))

    def set_constant(project: Project, is_on: bool) -> Project:
        return edits.rewire(project, model.with_parameter(-1, float(is_on), locked=not is_on))

    def set_term(index: int, names: list[str]) -> None:
        build([names if other == index else own for other, own in enumerate(terms)])

    show_design(session.project)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        padded = terms + [list(model.inputs)] * limits.POWER_TERMS
        bound(
            st.number_input,
            "Terms",
            len(terms),
            lambda n: build(padded[:n]),
            min_value=1,
            max_value=limits.POWER_TERMS,
            width=125,
        )
        for index, names in enumerate(terms):
            bound(
                st.multiselect,
                f"Inputs in term {index + 1}",
                names,
                partial(set_term, index),
                options=model.inputs,
                width=210,
            )
        editor(st.toggle, "Constant", has_constant, set_constant)
