"""A table with dates, categories and a wild value, from upload to predictions."""

from playwright.sync_api import expect


def test_dates_and_categories_go_from_upload_to_predictions(tab, tmp_path):
    days = [(1 + row * 5 % 12, 1 + row * 7 % 11, ("north", "south")[row % 2]) for row in range(30)]
    rows = [f"{day}/{month}/2023,{side},{month + 20 * (side == 'north')}" for day, month, side in days]
    (tmp_path / "sales.csv").write_text("\n".join(["when,side,sales", *rows, "1/1/2023,north,99999"]))
    tab.open("Table").press("Import").upload(tmp_path / "sales.csv").sees("Choose the date order")
    tab.press("day first").sees("That row is set aside").toggle("Set aside").sees("It is kept").toggle(
        "Set aside"
    )
    tab.press("Use this table")
    expect(tab.plot).to_contain_text("2023-07")
    expect(tab.plot).to_contain_text("south")
    tab.settle().go("Table").press("Predict").choose("side", "north").type("when", "6/3/2023")
    assert abs(float(tab.metric("sales").inner_text()) - 23) < 0.5
    tab.type("when", "6/3/1923").sees("far outside the data")
