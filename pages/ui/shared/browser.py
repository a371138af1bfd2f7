"""Recognizing a browser: by its cookie, or else by the copy of the token in its local storage."""

import asyncio
import json
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import streamlit as st
from streamlit import runtime

from boxscan.core.session.autosave import Tab
from boxscan.core.session.gate import COOKIE, COOKIE_ATTRIBUTES, explain_refusal
from boxscan.core.session.store import is_token, make_token

_SCRIPT = (Path(__file__).parent / "browser.js").read_text(encoding="utf-8")
_RECHECK_SECONDS = 0.1
_PAGE_NAMES = {path.stem for path in Path(__file__).parents[2].glob("[!_]*.py")}
_ASK_FOR_TOKEN = """export default ({ data, setStateValue }) => {
    let token = ""
    try { token = localStorage[data.name] ||= data.fresh } catch {}
    setStateValue("token", token)
}"""


@dataclass(frozen=True)
class StreamlitTab(Tab):
    session_id: str

    def is_open(self) -> bool:
        return runtime.exists() and runtime.get_instance().is_active_session(self.session_id)

    def redraw(self) -> None:
        """Streamlit has no public way to ask for this. It does much the same when a source file changes."""
        sessions = runtime.get_instance()._session_mgr if self.is_open() else None
        if not (info := sessions and sessions.get_active_session_info(self.session_id)):
            return
        session = info.session

        def rerun_when_idle() -> None:
            if session._scriptrunner is None:
                session.request_rerun(session._client_state)
            else:  # Cutting a run short could lose the click that started it.
                asyncio.get_running_loop().call_later(_RECHECK_SECONDS, rerun_when_idle)

        session._call_soon_on_event_loop(rerun_when_idle)


def identify_browser() -> str | None:
    """The browser's token, or None if it can keep none. The run stops here until that is known."""
    address, host = st.get_option("server.address"), st.context.headers.get("Host")
    if isinstance(host, str) and (
        refusal := explain_refusal(host, address, st.get_option("server.allowedHosts"))
    ):
        st.text(refusal)
        st.stop()
    token, url = st.context.cookies.get(COOKIE), urlsplit(st.context.url or "")
    if (url.scheme, url.hostname) == ("http", "localhost") and address in ("127.0.0.1", "0.0.0.0", None):
        # Each name has cookies of its own. So everyone goes to one, and takes along any saves of the other.
        query = urlencode(st.query_params.to_dict() | ({"bring": token} if is_token(token) else {}))
        there = url._replace(netloc=url.netloc.replace("localhost", "127.0.0.1"), query=query).geturl()
        st.html(f"<script>location.replace({_quote(there)})</script>", unsafe_allow_javascript=True)
        st.stop()
    if is_token(token):
        return token
    if not url.netloc:
        return make_token()  # It isn't a browser, and can't be asked.
    ask = st.components.v2.component("boxscan_token", js=_ASK_FOR_TOKEN)
    data = {"name": COOKIE, "fresh": make_token()}
    answer = ask(key="token", data=data, on_token_change=lambda: None).get("token")
    if answer is None:
        st.stop()
    return answer if is_token(answer) else None


def find_base_address() -> str:
    """Where the browser finds the first page, along with any path that a proxy puts it under."""
    address = (st.context.url or "").rstrip("/")
    base, _, last = address.rpartition("/")
    return base if last in _PAGE_NAMES else address


def write_page_script(token: str) -> str:
    """Keeps the token in the browser, and mends the clipboard on addresses that have none."""
    arguments = ", ".join(map(_quote, (COOKIE, token, COOKIE_ATTRIBUTES)))
    return f"<script>({_SCRIPT})({arguments})</script>"


def _quote(text: str) -> str:
    return json.dumps(text).replace("<", "\\u003c")
