"""The Streamlit app: a thin layer over `core`."""
