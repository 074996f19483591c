"""MLflow's server as `ordbench ui` starts it: the same, but that its page first runs app.js."""

from __future__ import annotations

from importlib.resources import files
from pathlib import Path
from typing import Any


def create_app() -> Any:
    from mlflow.server import app
    from mlflow.server.fastapi_app import create_fastapi_app

    script = files(__package__).joinpath("app.js").read_text(encoding="utf-8")
    page = Path(str(app.static_folder), "index.html").read_text(encoding="utf-8")
    page = page.replace("<head>", f"<head><script>{script}</script>", 1)
    app.view_functions["serve"] = lambda: (page, {"Cache-Control": "no-store"})
    return create_fastapi_app(app)
