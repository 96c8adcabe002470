"""The one image decoder, so that the model and the screen see the same picture."""

import io
import re
import stat
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from core.errors import AuditError
from core.support.limits import MAX_IMAGE_BYTES, MAX_PIXELS

# Only plain raster formats: some of Pillow's others hand the file to an outside program.
_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "PPM", "AVIF")
_USUAL_BIT_DEPTHS = (8, 10, 12, 14, 16)
_DEEP_COLOUR = re.compile(r"RGBA?;16[BLN]")
_ORIENTATION = ExifTags.Base.Orientation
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

    With `size`, a large image is decoded smaller, which is faster; its shorter side is at least `size`.
    """
    try:
        _check_file(Path(path))
        # Given a name, Pillow maps a plain TIFF into memory, and then turns a rotated one wrongly.
        with Path(path).open("rb") as file, Image.open(file, formats=_FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise ImageProblem(_TOO_LARGE)
            if size:
                image.draft(None, (size, size))
            has_deep_colour = any(_DEEP_COLOUR.match(_raw_mode(tile)) for tile in image.tile)
            image.load()
            picture = _as_rgb(_from_deep_colour(image, file) if has_deep_colour else image, size)
            return _upright(picture, image)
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


def _upright(picture: Image.Image, original: Image.Image) -> Image.Image:
    """Only the orientation is carried over: other damage to the metadata is no reason to lose an image."""
    with suppress(Exception):
        picture.getexif()[_ORIENTATION] = original.getexif().get(_ORIENTATION, 1)
        ImageOps.exif_transpose(picture, in_place=True)
    return picture


def _raw_mode(tile: Any) -> str:
    return str(tile.args[0] if isinstance(tile.args, tuple) and tile.args else tile.args)


def _from_deep_colour(high_bytes: Image.Image, file: BinaryIO) -> Image.Image:
    """Pillow keeps the high byte of 16-bit colour, which is almost black when 12 bits are used.

    Decoding again with the byte order reversed gives the low byte.
    """
    high = np.asarray(high_bytes)
    if high[..., :3].max() >= 64:
        return high_bytes
    with Image.open(file, formats=_FORMATS) as image:
        for index, tile in enumerate(image.tile):
            mode = _raw_mode(tile)
            swapped = mode[:-1] + ("L" if mode.endswith("B") else "B")
            args = (swapped, *tile.args[1:]) if isinstance(tile.args, tuple) else swapped
            image.tile[index] = tile._replace(args=args)
        colour = _to_eight_bits(high[..., :3].astype(np.uint16) << 8 | np.asarray(image)[..., :3])
    if high_bytes.mode == "RGBA":
        colour.putalpha(high_bytes.getchannel("A"))
    return colour


def _to_eight_bits(pixels: NDArray[np.generic]) -> Image.Image:
    """Scale by the bits in use rather than stretch each image, so that a dark picture stays dark."""
    levels = np.nan_to_num(pixels.astype(np.float32), copy=False, posinf=0, neginf=0)
    darkest, brightest = min(float(levels.min()), 0.0), float(levels.max())
    whites = [1.0] * (pixels.dtype.kind == "f") + [2.0**bits - 1 for bits in _USUAL_BIT_DEPTHS]
    white = next((white for white in whites if white >= brightest - darkest), brightest - darkest)
    levels -= darkest
    levels *= 255 / white
    return Image.fromarray(levels.round(out=levels).astype(np.uint8))
