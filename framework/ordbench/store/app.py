"""MLflow's server as `ordbench ui` starts it: the same, but that its page first runs app.js."""

from __future__ import annotations

from importlib.resources import files
from pathlib import Path
from typing import Any

# Else a long command in a run's description pushes the run's status off the page.
STYLE = "pre, pre code { white-space: pre-wrap !important; overflow-wrap: anywhere }"


def create_app() -> Any:
    from mlflow.server import app
    from mlflow.server.fastapi_app import create_fastapi_app

    script = files(__package__).joinpath("app.js").read_text(encoding="utf-8")
    page = Path(str(app.static_folder), "index.html").read_text(encoding="utf-8")
    page = page.replace("<head>", f"<head><script>{script}</script><style>{STYLE}</style>", 1)
    app.view_functions["serve"] = lambda: (page, {"Cache-Control": "no-store"})
    return create_fastapi_app(app)
