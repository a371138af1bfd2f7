"""Taking a network from an ONNX file, for the present table."""

from dataclasses import dataclass, replace

import streamlit as st

from boxscan.core import limits
from boxscan.core.errors import InputError
from boxscan.core.project import Project
from boxscan.core.reports import count
from boxscan.pages.ui.shared.state import Session, read_widget
from boxscan.pages.ui.shared.widgets import bound, plain, show_notes, show_refusal

_PLACE = "onnx"


@dataclass
class _Upload:
    """`inputs` is None until the person changes them. `notes` are about the model with this `digest`."""

    inputs: list[str] | None = None
    notes: tuple[str, ...] = ()
    digest: bytes = b""


def show_onnx_upload(session: Session) -> None:
    menu = st.popover("Import ONNX", icon=":material/upload:", key="onnx menu", on_change="rerun")
    if not menu.open:
        return
    project, upload = session.project, session.state(_Upload)
    columns = [name for name in project.table.names if name != project.roles.target]
    if not set(upload.inputs or ()) <= set(columns):
        upload.inputs = None

    def take() -> None:
        if file := read_widget("onnx file"):
            session.edit(lambda present: _import(present, file.getvalue(), upload), _PLACE)

    def choose(inputs: list[str]) -> None:
        upload.inputs = inputs
        take()

    with menu, st.container(width=380):
        st.caption(f"A trained network that predicts {plain(project.roles.target)}. It is read, never run.")
        inputs = list(project.roles.inputs) if upload.inputs is None else upload.inputs
        bound(st.multiselect, "Its inputs, in its order", inputs, choose, options=columns)
        st.file_uploader(
            "ONNX file", key="onnx file", on_change=take, max_upload_size=limits.FILE_BYTES >> 20
        )
        show_refusal(_PLACE)
        show_notes(upload.notes if upload.digest == project.model.digest else ())


def _import(project: Project, data: bytes, upload: _Upload) -> Project:
    from boxscan.core.interop.importing import import_onnx  # onnx is optional, and takes a while to load.

    if project.challenge:
        raise InputError("A challenge is met by adding rows. To import a network, end the challenge first.")
    roles = project.roles
    imported, notes = import_onnx(
        data,
        project.table,
        roles.target,
        title=project.title,
        inputs=roles.inputs if upload.inputs is None else upload.inputs,
        kind=roles.kind,
    )
    size = count(len(imported.model.parameters), "parameter")
    upload.notes, upload.digest = (f"Imported {imported.design}, with {size}.", *notes), imported.model.digest
    curves = tuple(curve for curve in project.curves if curve.columns <= set(imported.columns))
    return replace(imported, curves=curves, roles=replace(imported.roles, name=roles.name))
