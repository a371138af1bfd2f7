"""Taking a network from an ONNX file, for the present table."""

from dataclasses import dataclass, replace

import streamlit as st

from boxscan.core import limits
from boxscan.core.errors import InputError
from boxscan.core.project import Project
from boxscan.core.reports import count
from boxscan.pages.ui.shared.state import Session
from boxscan.pages.ui.shared.widgets import plain, show_notes, show_refusal

_PLACE = "onnx"


@dataclass
class _Upload:
    """`notes` are about the model with this `digest`."""

    notes: tuple[str, ...] = ()
    digest: bytes = b""


def show_onnx_upload(session: Session) -> None:
    if st.button("Import ONNX", icon=":material/upload:"):
        _show_dialog(session)
    upload = session.state(_Upload)
    show_notes(upload.notes if upload.digest == session.project.model.digest else ())


@st.dialog("Import an ONNX network")
def _show_dialog(session: Session) -> None:
    project = session.project
    target = project.roles.target
    st.write(f"It should predict **{plain(target)}** in this table. Its weights are read; it is never run.")
    columns = [name for name in project.table.names if name != target]
    inputs = st.multiselect("Its inputs, in its order", columns, list(project.roles.inputs))
    file = st.file_uploader("ONNX file", max_upload_size=limits.FILE_BYTES >> 20)
    upload = session.state(_Upload)
    if file and session.edit(lambda present: _import(present, file.getvalue(), inputs, upload), _PLACE):
        st.rerun()
    show_refusal(_PLACE)


def _import(project: Project, data: bytes, inputs: list[str], upload: _Upload) -> Project:
    from boxscan.core.interop.importing import import_onnx  # onnx is optional, and takes a while to load.

    if project.challenge:
        raise InputError("A challenge is met by adding rows. To import a network, end the challenge first.")
    roles = project.roles
    imported, notes = import_onnx(
        data,
        project.table,
        roles.target,
        title=project.title,
        inputs=inputs,
        kind=roles.kind,
    )
    size = count(len(imported.model.parameters), "parameter")
    upload.notes, upload.digest = (f"Imported {imported.design}, with {size}.", *notes), imported.model.digest
    curves = tuple(curve for curve in project.curves if curve.columns <= set(imported.columns))
    return replace(imported, curves=curves, roles=replace(imported.roles, name=roles.name))
