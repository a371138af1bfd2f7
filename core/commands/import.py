"""boxscan import"""

from argparse import Namespace
from pathlib import Path

from .. import limits
from ..interop.importing import import_onnx
from ..keeping.disk import read_bytes
from ..keeping.paths import require_free_path, save_project
from ..reports import count, describe_errors, describe_task
from ..results import measure_fit
from .console import note, print_json, read_file, say


def run(options: Namespace) -> None:
    require_free_path(options.save)
    data, path = read_bytes(options.model, limits.FILE_BYTES), Path(options.model)
    project, notes = import_onnx(
        data,
        read_file(options).table,
        options.target,
        title=path.stem.encode(errors="replace").decode(),
        folder=path.parent,
        inputs=options.inputs,
        kind=options.kind,
        classes=options.classes,
    )
    save_project(project, options.save)
    note(*notes)
    size = len(project.model.parameters)
    if not options.json:
        imported = f"Imported {project.design}, with {count(size, 'parameter')}."
        say(describe_task(project), imported, f"On these rows: {describe_errors(project)}")
        return
    mse, wrong = measure_fit(project)
    print_json(
        {
            "rows": len(project.samples),
            "inputs": project.roles.inputs,
            "classes": project.roles.classes,
            "design": project.design,
            "parameters": size,
            "mse": mse,
            "misclassified": wrong,
        }
    )
