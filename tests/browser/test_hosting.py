"""A class reaches the server by a name, or through a proxy, where a browser trusts the page less."""

import http.client
import re

from playwright.sync_api import expect

from boxscan.core.keeping.files import read_project

from .driving import CLASSROOM
from .proxy import run_proxy

# Excel on Windows ends every line, and quotes a cell with a line break. Sheets doesn't end the last line.
FROM_EXCEL = 'Name\tPounds\tInches\tSex\r\n"Mary\nAnn"\t121\t70\tF\r\n5\'10" Al\t1,70o\t\tm\r\n'
FROM_SHEETS = "175\t58,5\tM\n176\t59\tM"


def copy(tab, text):
    """As a spreadsheet does: as text, and as an HTML table beside it."""
    tab.page.evaluate(
        """text => {
            addEventListener("copy", event => {
                event.clipboardData.setData("text/plain", text)
                event.clipboardData.setData("text/html", "<table><tr><td>other</td></tr></table>")
                event.preventDefault(), event.stopImmediatePropagation()
            }, { capture: true, once: true })
            document.execCommand("copy")
        }""",
        text,
    )


def test_the_grid_takes_careless_typing_and_pasting_on_a_plain_host_name(server, visitor, tmp_path):
    tab = visitor(url=f"http://{CLASSROOM}:{server.port}").open("Table")
    press = tab.page.keyboard.press
    assert not tab.page.evaluate("isSecureContext")
    tab.enter_grid(16, 1).keys("Tom\t17o\t70\tM\nRoxy\t120\t61,5\tf\n").has_rows(18)
    tab.sees('Row 17, Pounds: "17o" is not a number')
    for text, moves in (FROM_EXCEL, []), (FROM_SHEETS, ["ArrowDown", "ArrowDown", "ArrowRight"]):
        for key in moves:
            press(key)
        copy(tab, text), press("Control+v")
    tab.sees("Left out of training: 1 row. Row 20: no value")
    tab.page.locator('[data-line="19"] button').dblclick()
    tab.page.get_by_role("columnheader", name="Pounds").click()
    expect(tab.cell(1, 1)).to_have_text("Roxy")
    tab.enter_grid(1, 1).keys("Rose\n").press("Add a row").keys("Last")
    # Clicking elsewhere, with no Enter, keeps what was typed.
    table = read_project(tab.download_project(tmp_path).read_bytes()).table
    assert ["|".join(row) for row in zip(*(column.labels[16:] for column in table.columns), strict=True)] == [
        "Tom||70|M",
        "Rose|120|61.5|F",
        "Mary Ann|121|70|F",
        "|175|58.5|M",
        "|176|59|M",
        "Last|||",
    ]


def test_links_copying_and_saves_work_behind_a_proxy_with_a_prefix_and_no_cookie(server, visitor):
    with run_proxy(server.port, "/apps/boxscan") as port:
        tab = visitor(url=f"http://{CLASSROOM}:{port}/apps/boxscan")
        tab.open().click(0.5, 0.4).has_rows(17).go("Table").press("Project")
        link = tab.page.locator("code").inner_text()
        assert link.startswith(f"{tab.url}/?project=")
        tab.page.locator("code").hover()
        tab.page.get_by_role("button", name="Copy to clipboard").click()
        (title := tab.page.get_by_role("textbox", name="Title")).evaluate(
            "box => box.removeAttribute('maxlength')"
        )
        title.select_text()
        tab.page.evaluate("addEventListener('paste', e => window.pasted = e.clipboardData.getData('text'))")
        title.press("Control+v")
        assert tab.page.evaluate("pasted") == link
        tab.open(link).click(0.1, 0.9).has_rows(18)
        tab.open(link).has_rows(18).sees("your earlier work on this link")


def test_the_server_sets_the_cookie_and_answers_only_to_its_own_names(server):
    def ask(host, **headers):
        connection = http.client.HTTPConnection("127.0.0.1", server.port)
        connection.request("GET", "/", headers={"Host": host, "Accept": "text/html", **headers})
        with connection.getresponse() as response:
            return response.status, response.getheader("Set-Cookie", ""), response.read().decode()

    status, cookie, _ = ask(CLASSROOM)
    assert status == 200 and re.fullmatch(r"boxscan=[\w-]{43}; Max-Age=\d+;.*; HttpOnly", cookie)
    assert ask("127.0.0.1:1", Cookie=cookie.split(";")[0])[1] == cookie
    status, cookie, text = ask("other.test")
    assert (status, cookie) == (400, "") and "--allow-host" in text
