"""One image at a time, by keyboard."""

from audit_app import ui
from audit_app.components import panels

audit, _ = ui.require_findings()
panels.review(audit)
