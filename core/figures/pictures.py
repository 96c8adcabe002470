"""Captioned thumbnails as self-contained HTML, for the Lab, notebooks and the report."""

import base64
import html
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from core.dataset.images.decode import ImageProblem, thumbnail

CAPTION_STYLE = (
    "margin-top:4px;font-size:0.92em;line-height:1.25;"
    "text-align:center;overflow-wrap:anywhere;white-space:pre-line"
)


@dataclass(frozen=True)
class Pictures:
    """A grid of images, each over its caption. Captions are plain text. A notebook shows it as it is."""

    paths: Collection[Path | None]
    captions: Collection[str]
    columns: int = 6
    pixels: int = 192

    def __html__(self) -> str:
        cells = "".join(
            f'<figure style="margin:0;break-inside:avoid">{self._image(path)}'
            f'<figcaption style="{CAPTION_STYLE}">{html.escape(caption)}</figcaption></figure>'
            for path, caption in zip(self.paths, self.captions, strict=True)
        )
        grid = f"display:grid;gap:10px;grid-template-columns:repeat({self.columns},minmax(0,1fr))"
        return f'<div class="pictures" style="{grid}">{cells}</div>'

    _repr_html_ = __html__

    def __repr__(self) -> str:
        return " | ".join(self.captions)  # A notebook saves this too, so it names no file.

    def _image(self, path: Path | None) -> str:
        box = "display:block;width:100%;aspect-ratio:1;object-fit:contain;border-radius:8px;background:#8882"
        try:
            if path is not None:
                return f'<img alt="" style="{box}" src="{jpeg_url(thumbnail(path, self.pixels))}">'
        except ImageProblem:
            pass  # The caption still says something, as it does where embeddings stand in for images.
        return f'<div title="No image" style="{box}"></div>'


def jpeg_url(jpeg: bytes) -> str:
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"
