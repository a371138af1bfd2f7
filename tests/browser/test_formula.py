"""The Formula page, as someone with a laboratory table uses it."""

import numpy as np
from playwright.sync_api import expect


def test_typing_locking_choosing_and_exporting_a_formula(tab, tmp_path):
    minutes = np.arange(20)
    celsius = 21 + 64 * np.exp(-minutes / 6) + np.random.default_rng(0).normal(0, 0.02, 20)
    table = tmp_path / "cooling.csv"
    table.write_text(
        "minutes,celsius\n" + "".join(f"{m},{c:.3f}\n" for m, c in zip(minutes, celsius, strict=True))
    )
    tab.open().import_file(table).go("Formula")
    tab.type("Type your own formula", "celsius = room + a*exp(-minuts/T)").sees("Did you mean 'minutes'?")
    tab.type("Type your own formula", "celsius = room + a*exp(-minutes/T)").sees("95% confidence")

    def read(name):
        return float(tab.page.get_by_role("textbox", name=name, exact=True).input_value())

    tab.go("Workbench")
    assert np.allclose([read("room"), read("a"), read("T")], [21, 64, 6], atol=0.1)
    tab.type("room", "15")
    assert read("room") == 15 and read("T") > 7
    expect(tab.page.get_by_text("locked", exact=True)).to_have_count(1)
    tab.go("Formula").page.get_by_text("1 term ·").first.click()
    tab.settle().press("Export").press("Excel").sees("1 term ·").sees("Paste it into C2")
