"""What a command found, as the program wrote it."""

from __future__ import annotations

import html
import io
import json
import os
from pathlib import Path
from typing import Any


class Result:
    def __init__(self, text: str, files: dict[str, bytes], main_file: str, exit_code: int) -> None:
        self._text = text
        self._files = files
        self.json: dict[str, Any] = json.loads(files[main_file])
        self.exit_code = exit_code

    def __repr__(self) -> str:
        return self._text.rstrip("\n")

    def _repr_html_(self) -> str:
        # In a frame, so that the page's style and script stay out of the notebook's.
        page = html.escape(self._files["report.html"].decode("utf-8"))
        style = "width:100%;height:720px;border:0"
        return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{page}"></iframe>'

    def to_pandas(self) -> Any:
        """A row for each case, or for `accuracy` each precision, or for `explain` each finding."""
        import pandas

        if "results.csv" in self._files:
            return pandas.read_csv(io.BytesIO(self._files["results.csv"]))
        return pandas.json_normalize(self.json["outputs" if "outputs" in self.json else "findings"])

    def save(self, folder: str | os.PathLike[str], overwrite: bool = False) -> Path:
        """Writes the files that the command's --out would, and returns the report's path."""
        paths = {Path(folder, name): contents for name, contents in self._files.items()}
        for path, contents in paths.items():
            if not overwrite and path.exists() and path.read_bytes() != contents:
                raise FileExistsError(
                    f"{path} is an earlier result's; choose another folder, or pass overwrite=True"
                )
        for path, contents in paths.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(contents)
        return Path(folder, "report.html")
