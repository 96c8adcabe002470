"""One script per page, listed in `audit_app.navigation`."""
