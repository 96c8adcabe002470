"""The one image decoder, so that the model and the screen see the same picture."""

import io
import stat
import warnings
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

from core.errors import AuditError
from core.limits import MAX_IMAGE_BYTES, MAX_PIXELS

# Only plain raster formats: some of Pillow's others hand the file to an outside program.
_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "PPM", "AVIF")
_USUAL_BIT_DEPTHS = (8, 10, 12, 14, 16)
_TOO_LARGE = f"the image has more than {MAX_PIXELS // 1_000_000} megapixels, the limit"

Image.MAX_IMAGE_PIXELS = MAX_PIXELS
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


class ImageProblem(AuditError):
    """An image can't be used. `reason` says why, in words fit for `audit_problem`."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


def load_image(path: Path | str, size: int | None = None) -> Image.Image:
    """The picture as a person expects it: upright 8-bit RGB, with anything transparent on white.

    With `size`, a large image is decoded smaller, which is much faster; its shorter side stays at least `size`.
    """
    try:
        _check_file(Path(path))
        with Image.open(path, formats=_FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise ImageProblem(_TOO_LARGE)
            if size:
                image.draft(None, (size, size))
            image.load()
            ImageOps.exif_transpose(image, in_place=True)
            return _as_rgb(image, size)
    except ImageProblem:
        raise
    except (FileNotFoundError, NotADirectoryError):
        raise ImageProblem("the image file is missing") from None
    except PermissionError:
        raise ImageProblem("there is no permission to read the image file") from None
    except UnidentifiedImageError:
        raise ImageProblem("the file is not a readable JPEG, PNG, WebP, TIFF or BMP image") from None
    except (Image.DecompressionBombError, MemoryError):
        raise ImageProblem(_TOO_LARGE) from None
    except Exception as error:  # Pillow's decoders raise a dozen types on damaged files.
        raise ImageProblem("the image file is truncated or damaged") from error


def thumbnail(path: Path | str, size: int) -> bytes:
    """A JPEG whose longer side is at most `size`."""
    image = load_image(path, size)
    image.thumbnail((size, size), Image.Resampling.LANCZOS)
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=88)
    return buffer.getvalue()


def _check_file(path: Path) -> None:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise ImageProblem("the path names something other than a file")
    if status.st_size == 0:
        raise ImageProblem("the image file is empty")
    if status.st_size > MAX_IMAGE_BYTES:
        raise ImageProblem(f"the image file is larger than {MAX_IMAGE_BYTES // 1_000_000:,} MB, the limit")


def _as_rgb(image: Image.Image, size: int | None) -> Image.Image:
    if image.mode.startswith(("I", "F")):
        image = _to_eight_bits(np.asarray(image))
    elif image.has_transparency_data:
        image = image.convert("RGBA")
    elif image.mode not in ("RGB", "L"):
        image = image.convert("L" if image.mode == "1" else "RGB")
    if size and (factor := min(image.size) // size) > 1:
        image = image.reduce(factor)
    if image.mode == "RGBA":
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image)
    picture = image.convert("RGB")
    picture.info.clear()
    return picture


def _to_eight_bits(pixels: NDArray[np.generic]) -> Image.Image:
    """Scale by the bits in use rather than stretch each image, so that a dark picture stays dark."""
    levels = np.nan_to_num(pixels.astype(np.float32), copy=False, posinf=0, neginf=0)
    darkest, brightest = min(float(levels.min()), 0.0), float(levels.max())
    whites = [1.0] * (pixels.dtype.kind == "f") + [2.0**bits - 1 for bits in _USUAL_BIT_DEPTHS]
    white = next((white for white in whites if white >= brightest - darkest), brightest - darkest)
    levels -= darkest
    levels *= 255 / white
    return Image.fromarray(levels.round(out=levels).astype(np.uint8))
