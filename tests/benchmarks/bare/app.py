"""The least that a Streamlit page with a clickable Altair chart can be: no engine, and no controls."""

import altair as alt
import pandas as pd
import streamlit as st


@st.cache_resource
def build_spec():
    dots = alt.Chart(alt.NamedData("dots")).mark_point().encode(x="x:Q", y="y:Q")
    catcher = (
        alt.Chart(pd.DataFrame({"one": [1]}))
        .transform_calculate(cx="down[0]", cy="down[1]")
        .mark_rect(opacity=0)
        .encode(x=alt.value(0), x2=alt.value("width"), y=alt.value(0), y2=alt.value("height"))
        .add_params(alt.selection_point("click", fields=["cx", "cy"], toggle=False, clear=False))
    )
    spec = (dots + catcher).to_dict()
    press = {"events": "pointerdown", "update": "[invert('x', x()), invert('y', y())]"}
    spec["params"].insert(0, {"name": "down", "value": [0, 0], "on": [press]})
    return spec


def add_dot():
    dots.extend((click["cx"], click["cy"]) for click in st.session_state.plot.selection.click)


dots = st.session_state.setdefault("dots", [(step, step * 7 % 16) for step in range(16)])
st.page_link("pages/Other.py")
spec = build_spec()
data = {**spec["datasets"], "dots": pd.DataFrame(dots, columns=["x", "y"], dtype=float)}
st.vega_lite_chart(spec={**spec, "datasets": data}, height=535, key="plot", on_select=add_dot)
