"""What the stage's buttons, cards and loss curve ask for."""

import hashlib
from typing import Any

from pydantic import BaseModel, NonNegativeInt, ValidationError

from boxscan.core.errors import InputError
from boxscan.core.models.network import Network
from boxscan.core.project import Project

from ..network import edits
from ..shared.state import Session


class Command(BaseModel):
    """`id` rises with each command. `shape` names the network in which `node` and `parameter` count.

    `take` names the frames among which `number` counts.
    """

    id: int
    kind: str
    shape: str = ""
    take: str | None = None
    number: NonNegativeInt | None = None
    layer: NonNegativeInt = 0
    node: NonNegativeInt = 0
    parameter: NonNegativeInt = 0
    by: int = 0
    activation: str = ""
    label: str = ""
    text: str = ""
    is_locked: bool = False


def read_commands(entries: Any, after: int) -> list[Command]:
    try:
        commands = [Command.model_validate(entry) for entry in entries or ()]
    except ValidationError:
        return []
    return [command for command in commands if command.id > after]


def name_wiring(network: Network) -> str:
    return hashlib.sha256(repr(network.graph).encode()).hexdigest()[:12]


def obey(session: Session, command: Command) -> None:
    workspace = session.workspace
    transport = {"play": workspace.play, "step": workspace.step, "reset": workspace.reset}
    if command.kind == "pause":
        if workspace.playback and workspace.playback.take == command.take:
            workspace.pause(command.number)
        elif workspace.is_playing:
            workspace.pause()
    elif command.kind in transport:
        transport[command.kind]()
    elif command.kind != "again":
        session.edit(lambda project: _edit(project, command, workspace.is_playing))


def _edit(project: Project, command: Command, is_playing: bool) -> Project:
    network, by = edits.get_network(project), 1 if command.by > 0 else -1
    widths = dict(enumerate(map(len, network.graph.layers)))
    match command.kind:
        case "widen":
            return edits.set_width(project, command.layer, widths.get(command.layer, 0) + by)
        case "deepen":
            return edits.set_depth(project, len(widths) - 2 + by)
        case "feature":
            return edits.toggle_feature(project, command.label)
    is_there = command.node < len(network.graph.nodes) and command.parameter < len(network.parameters)
    if command.shape != name_wiring(network) or not is_there:
        raise InputError("The network changed just before that click. Try it again.")
    match command.kind:
        case "activate":
            return edits.set_activation(project, command.node, command.activation)
        case "remove":
            return edits.remove_node(project, command.node)
        case "cut":
            return edits.cut_link(project, command.parameter)
        case "set":
            return edits.set_weight(project, command.parameter, command.text)
        case "lock":
            # While it plays, the weight has moved on from the one in the box.
            if is_playing and command.is_locked:
                project = project.with_structure(
                    edits.set_weight(project, command.parameter, command.text).model
                )
            return edits.set_lock(project, command.parameter, command.is_locked)
    return project
