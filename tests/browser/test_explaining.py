"""From an uploaded table to what matters in it."""

import re

from playwright.sync_api import expect

from tests.test_explaining import make_voyage


def test_a_table_with_categories_goes_from_upload_to_a_ranking_a_threshold_and_a_rule(tab, tmp_path):
    make_voyage().to_csv(tmp_path / "voyage.csv", index=False)
    tab.open().import_file(tmp_path / "voyage.csv")
    usual = tab.metric("Wrong on new rows").inner_text()
    tab.go("Explain")
    expect(
        tab.page.locator(".stVegaLiteChart")
        .first.locator("svg text")
        .filter(has_text=re.compile("[a-z]"))
        .first
    ).to_have_text("sex")
    tab.press("One row").sees("If sex were").press("Errors")
    tab.page.get_by_role("slider").press("Home")
    expect(tab.settle().metric("Wrong on new rows")).not_to_have_text(usual)
    tab.press("Undo")
    expect(tab.metric("Wrong on new rows")).to_have_text(usual)
    tab.go("Formula").sees("sex is")
