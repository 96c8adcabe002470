"""The one image decoder, so that the model and the screen see the same picture."""

import io
import re
import stat
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps, TiffImagePlugin, UnidentifiedImageError

from core.dataset.images.files import levels_carried
from core.dataset.images.levels import Levels, Span, extent_of, levels_of, to_eight_bits
from core.errors import AuditError
from core.support.limits import MAX_IMAGE_BYTES, MAX_PIXELS

# Only plain raster formats: some of Pillow's others hand the file to an outside program.
_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "PPM", "AVIF")
_HEIF_START = re.compile(rb"(?s)....ftyp(?:hei[cxms]|hev[cxms]|mif1|msf1)")
_DEEP_COLOUR = re.compile(r"RGBA?;16[BLN]")
_ORIENTATION = ExifTags.Base.Orientation
_PHOTOMETRIC, _WHITE_IS_ZERO = ExifTags.Base.PhotometricInterpretation, 0
_TOO_LARGE = f"the image has more than {MAX_PIXELS // 1_000_000} megapixels, the limit"

Image.MAX_IMAGE_PIXELS = MAX_PIXELS
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
# Pillow opens 16-bit WhiteIsZero only in the other byte order.
TiffImagePlugin.OPEN_INFO.setdefault((b"MM", _WHITE_IS_ZERO, (1,), 1, (16,), ()), ("I;16B", "I;16B"))


class ImageProblem(AuditError):
    """An image can't be used. `reason` says why, in words fit for `audit_problem`."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


def load_image(path: Path | str, size: int | None = None) -> Image.Image:
    """The picture as a person expects it: upright 8-bit RGB, with anything transparent on white.

    With `size`, a large image is decoded smaller, which is faster; its shorter side is at least `size`.
    """
    with _opened(Path(path)) as (image, file):
        if size:
            image.draft(None, (size, size))
        pixels = _deep_pixels(image, file)
        shallow = image if pixels is None else _shallow(image, pixels, levels_carried(path))
        return _upright(_as_rgb(shallow, size), image)


def find_levels(files: Iterable[Path]) -> Levels:
    """Black and white for a set of which `files` are a sample. Only those of over 8 bits are decoded."""
    extents = []
    for file in files:
        with suppress(ImageProblem, OSError):
            extents.append(_extent(file, file.stat().st_mtime_ns))
    return levels_of([extent for extent in extents if extent])


def suffix_of(data: bytes) -> str:
    """The ending that a file of these bytes would have; empty if they are not an image."""
    try:
        with Image.open(io.BytesIO(data), formats=_formats(data)) as image:
            return ".jpg" if image.format in ("JPEG", "MPO") else f".{image.format}".lower()
    except Exception:  # Pillow's readers raise a dozen types on damaged files.
        return ""


@lru_cache(maxsize=256)
def _extent(path: Path, _modified: int) -> Span | None:
    with _opened(path) as (image, file):
        pixels = _deep_pixels(image, file)
        return None if pixels is None else extent_of(pixels)


@contextmanager
def _opened(path: Path) -> Iterator[tuple[Image.Image, BinaryIO]]:
    """Whatever goes wrong with the image in the block becomes an `ImageProblem`."""
    try:
        _check_file(path)
        # Given a name, Pillow maps a plain TIFF into memory, and then turns a rotated one wrongly.
        with path.open("rb") as file, Image.open(file, formats=_formats(file.peek(12))) as image:
            if image.width * image.height > MAX_PIXELS:
                raise ImageProblem(_TOO_LARGE)
            yield image, file
    except ImageProblem:
        raise
    except (FileNotFoundError, NotADirectoryError):
        raise ImageProblem("the image file is missing") from None
    except PermissionError:
        raise ImageProblem("there is no permission to read the image file") from None
    except UnidentifiedImageError:
        raise ImageProblem("the file is not a readable JPEG, PNG, WebP, HEIC, TIFF or BMP image") from None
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


def _formats(start: bytes) -> tuple[str, ...]:
    return (*_FORMATS, _heif_format()) if _HEIF_START.match(start) else _FORMATS


@cache
def _heif_format() -> str:
    import pillow_heif  # Few sets need its large library.

    pillow_heif.register_heif_opener(thumbnails=False)
    return "HEIF"


def _check_file(path: Path) -> None:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise ImageProblem("the path names something other than a file")
    if status.st_size == 0:
        raise ImageProblem("the image file is empty")
    if status.st_size > MAX_IMAGE_BYTES:
        raise ImageProblem(f"the image file is larger than {MAX_IMAGE_BYTES // 1_000_000:,} MB, the limit")


def _as_rgb(image: Image.Image, size: int | None) -> Image.Image:
    image.load()
    if image.has_transparency_data:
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


def _deep_pixels(image: Any, file: BinaryIO) -> NDArray[np.generic] | None:
    """The values of an image of more than 8 bits, without its transparency.

    Pillow keeps the high byte of 16-bit colour, which is almost black when 12 bits are used. Decoding again
    with the byte order reversed gives the low byte.
    """
    if image.mode.startswith(("I", "F")):
        return np.asarray(image)
    if not any(_DEEP_COLOUR.match(_raw_mode(tile)) for tile in image.tile):
        return None
    high = np.asarray(image)[..., :3].astype(np.uint16)
    with Image.open(file, formats=_FORMATS) as again:
        for index, tile in enumerate(again.tile):
            mode = _raw_mode(tile)
            swapped = mode[:-1] + ("L" if mode.endswith("B") else "B")
            args = (swapped, *tile.args[1:]) if isinstance(tile.args, tuple) else swapped
            again.tile[index] = tile._replace(args=args)
        return high << 8 | np.asarray(again)[..., :3]


def _shallow(image: Image.Image, pixels: NDArray[np.generic], levels: Levels) -> Image.Image:
    picture = Image.fromarray(to_eight_bits(pixels, levels))
    # Pillow inverts such an image itself only up to 8 bits.
    if isinstance(image, TiffImagePlugin.TiffImageFile) and image.tag_v2.get(_PHOTOMETRIC) == _WHITE_IS_ZERO:
        picture = ImageOps.invert(picture)
    if image.mode == "RGBA":
        picture.putalpha(image.getchannel("A"))
    return picture
