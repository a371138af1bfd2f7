"""A bare page to switch to."""

import altair as alt
import pandas as pd
import streamlit as st

st.page_link("app.py")
dots = pd.DataFrame({"x": range(16), "y": range(16)})
st.altair_chart(alt.Chart(dots).mark_point().encode(x="x", y="y"), height=535)
