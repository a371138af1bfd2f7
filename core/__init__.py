"""The boxscan engine. It never imports Streamlit."""
