"""The app's entry point: `streamlit run audit_app/main.py`, or `ordinal-audit app`."""

import streamlit as st
from starlette.middleware import Middleware

from audit_app.guard import LocalOnly, TokenRequired
from audit_app.routes import ROUTES
from audit_app.server import lifespan
from audit_app.shell import show_page

guards = [Middleware(LocalOnly), Middleware(TokenRequired)]
app = st.App(show_page, routes=ROUTES, middleware=guards, lifespan=lifespan)
