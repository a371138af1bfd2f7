import re
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

_FIND_FAULTS = """() => {
    const faults = [], main = document.querySelector('[data-testid=stMain]')
    for (const part of main.querySelectorAll('button, svg.marks, table, .katex-html'))
        if (part.getBoundingClientRect().bottom > innerHeight) faults.push(`off screen: ${part.tagName}`)
    for (const chart of main.querySelectorAll('svg.marks')) {
        const frame = chart.getBoundingClientRect()
        const labels = [...chart.querySelectorAll('text:not([opacity="0"])')]
            .filter(text => text.textContent).map(text => [text.textContent, text.getBoundingClientRect()])
        const share = (a, b) => [
            Math.min(a.right, b.right) - Math.max(a.left, b.left),
            Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top),
        ]
        labels.forEach(([text, box], index) => {
            const [across, up] = share(box, frame)
            if (across < box.width - 2 || up < box.height - 3) faults.push(`cut off: ${text}`)
            for (const [other, otherBox] of labels.slice(index + 1)) {
                const [across, up] = share(box, otherBox)
                if (across > 2 && up > 5) faults.push(`${text} overlaps ${other}`)
            }
        })
    }
    return faults
}"""


def get_slider(tab, label):
    return tab.page.get_by_role("group", name=label, exact=True).get_by_role("slider")


def slide(tab, label, notches):
    """With the arrow keys."""
    get_slider(tab, label).focus()
    for _ in range(abs(notches)):
        tab.page.keyboard.press("ArrowRight" if notches > 0 else "ArrowLeft")


def press_repeatedly(tab, label, times):
    for _ in range(times):
        tab.press(label)


def expect_check(tab, words):
    expect(tab.page.locator(".st-key-lesson-check")).to_contain_text(words)


def begin(tab, title):
    expect(tab.page.get_by_role("heading", name=title)).to_be_visible()
    expect_check(tab, "Not yet.")


def finish(tab):
    """The check passes, everything is on the screen and legible, and the keyboard leads on."""
    expect_check(tab, "Done.")
    assert not tab.settle().page.evaluate(_FIND_FAULTS)
    tab.page.locator(".st-key-lesson-next button:visible").press("Enter")


def read_address(tab):
    return {name: values[0] for name, values in parse_qs(urlsplit(tab.page.url).query).items()}


def test_the_logic_gates_can_be_solved_from_the_keyboard_in_a_small_window(visitor):
    tab = visitor(width=1280, height=600)
    tab.open("Lessons").page.get_by_role("button", name="Start lesson 2").press("Enter")
    moves = {
        "AND by hand": {"Weight of b": 7, "Bias": -7},
        "OR by hand": {"Bias": 3},
        "Take away the bias": {"Weight of a": -6},
        "Fail at XOR": {"Bias": 3},
        "XOR with a penalty node": {"Weight from B3 to B4": -4},
        "XOR as two half-planes": {"Bias of B3": 3, "Bias of B4": -2},
    }
    for title, sliders in moves.items():
        begin(tab, title)
        for label, notches in sliders.items():
            slide(tab, label, notches)
        finish(tab)
    begin(tab, "Three ways to count error")
    tab.press("All lessons").sees("6 of 6 steps")
    tab.open("Lessons?lesson=all").sees("6 of 6 steps")


@pytest.mark.slow
def test_the_cubic_lesson_can_be_completed_with_its_own_controls(visitor):
    tab = visitor(color_scheme="dark").open("Lessons?lesson=cubic")
    begin(tab, "Six more rows")
    press_repeatedly(tab, "Add a row", 6)
    finish(tab)

    begin(tab, "Check a formula directly")
    tab.type("Curve", "y = 0.01x^").sees("The chart still shows the last entry")
    tab.type("Curve", "y = 0.01x^3")
    finish(tab)

    begin(tab, "The step search stalls")
    tab.press("Run the step search")
    finish(tab)

    begin(tab, "The cubic design")
    tab.page.get_by_role("radio", name="sigmoid").press("ArrowRight")
    tab.page.keyboard.press("Space")
    finish(tab)

    begin(tab, "Set the weights by hand")
    slide(tab, "Weight from B1 to B3", 5)
    slide(tab, "Weight from B7 to B9", -4)
    expect(tab.metric("MSE")).to_have_text("0.007246")
    finish(tab)

    begin(tab, "Follow Alice through")
    press_repeatedly(tab, "Next layer", 4)
    expect_check(tab, "0.000065")
    finish(tab)

    begin(tab, "A row inside the band")
    tab.choose("Row", "Mike")
    expect_check(tab, "0.268941")
    finish(tab)

    begin(tab, "Optimize, and read the formula")
    tab.press("Optimize")
    expect(tab.page.locator(".st-key-lesson-readings annotation")).to_contain_text("x^{3}")
    finish(tab)

    begin(tab, "Can sigmoids do it after all?")
    tab.press("auto")
    get_slider(tab, "Zoom out").press("End")
    finish(tab)

    begin(tab, "Which cubic?")
    slide(tab, "k", -43)
    finish(tab)

    begin(tab, "Tighter isn't truer")
    get_slider(tab, "Multiply B9's weights by").press("End")
    finish(tab)
    begin(tab, "Exponents as weights")
    tab.press("All lessons").sees("11 of 11 steps")


def test_a_teacher_can_leave_a_step_and_come_back_without_losing_work(tab):
    tab.open().click(0.3, 0.8)
    expect(tab.metric("Rows wrong")).to_have_text(re.compile("of 17"))
    own = read_address(tab.settle())["work"]

    tab.go("Lessons").press("Start lesson 6").press("8").press("Optimize")
    expect_check(tab, "Done.")
    assert read_address(tab) == {"work": own, "lesson": "cubic", "step": "8"}

    tab.press("Open in the Workbench")
    expect(tab.metric("Rows wrong")).to_have_text("0 of 16")
    before = tab.settle().boundary
    tab.click(0.5, 0.3).click(0.55, 0.2)
    expect(tab.metric("Rows wrong")).to_have_text(re.compile("of 18"))
    assert tab.settle().boundary != before

    tab.go("Lessons").sees("Optimize, and read the formula")
    expect_check(tab, "Done.")
    expect(tab.metric("Rows wrong")).to_have_text("0 of 16")

    tab.open(f"?work={own}")
    expect(tab.metric("Rows wrong")).to_have_text(re.compile("of 17"))


def test_a_link_opens_its_step_and_the_back_button_retraces(tab):
    tab.open("Lessons?lesson=neuron&step=4").press("Show me")
    expect_check(tab, "Done.")
    tab.press("Next")
    begin(tab, "A rate that is too high")
    tab.page.go_back()
    tab.sees("Follow the slope").press("Start over")
    begin(tab, "Follow the slope")
    tab.open("Lessons?lesson=unknown").sees("For a 50-minute class")
