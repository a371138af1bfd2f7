"""A network from an ONNX file keeps its weights in the dashboard, and a click is still met."""

import numpy as np
import onnx
from onnx.helper import make_node
from playwright.sync_api import expect

from boxscan.core.keeping.files import read_project
from tests.onnx_building import build


def test_an_uploaded_network_is_read_and_survives_a_click(tab, tmp_path):
    disc = [make_node("Mul", ["x", "x"], ["squares"]), make_node("Gemm", ["squares", "w", "b"], ["y"])]
    onnx.save(build(*disc, w=[[0.5], [0.5]], b=[-4.5]), tmp_path / "disc.onnx")
    onnx.save(build(make_node("Erf", ["x"], ["y"])), tmp_path / "other.onnx")
    tab.open().choose("Example", "Circle").go("Network").press("Import ONNX")
    tab.upload(tmp_path / "other.onnx")
    expect(tab.page.get_by_text("aren't supported: Erf")).to_be_in_viewport(timeout=60_000)
    tab.upload(tmp_path / "disc.onnx").sees("with 9 parameters")
    tab.go("Workbench").click(0.5, 0.5).has_rows(201)
    project = read_project(tab.download_project(tmp_path).read_bytes())
    points, clicked = project.samples.inputs, project.samples.targets[-1]
    assert np.allclose(project.ungrown.model.scores(points)[:, 0], np.square(points).sum(axis=1) / 2 - 4.5)
    assert project.model.predict(points)[-1] == clicked != project.ungrown.model.predict(points)[-1]
