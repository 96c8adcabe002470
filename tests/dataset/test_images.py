import io
import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from core.dataset.images.decode import ImageProblem, load_image, thumbnail

RAMP = np.tile(np.linspace(0, 255, 64).round(), (48, 1))


def png(width, height, depth, colour_type, data=b""):
    def chunk(kind, body):
        return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))

    header = struct.pack(">IIBBBBB", width, height, depth, colour_type, 0, 0, 0)
    return (
        b"\x89PNG\r\n\x1a\n"
        + chunk(b"IHDR", header)
        + chunk(b"IDAT", zlib.compress(data))
        + chunk(b"IEND", b"")
    )


def assert_ramp(image, within=3):
    assert image.mode == "RGB"
    assert np.abs(np.asarray(image) - RAMP[..., None]).mean() < within


@pytest.mark.parametrize(
    ("suffix", "mode"),
    [
        ("jpg", "L"),
        ("jpg", "CMYK"),
        ("png", "P"),
        ("png", "LA"),
        ("webp", "RGBA"),
        ("tif", "CMYK"),
        ("bmp", "RGB"),
    ],
)
def test_formats_and_modes_give_one_picture(tmp_path, suffix, mode):
    Image.fromarray(RAMP.astype(np.uint8)).convert(mode).save(tmp_path / f"a.{suffix}")
    assert_ramp(load_image(tmp_path / f"a.{suffix}"))


@pytest.mark.parametrize(
    ("name", "white", "dtype"),
    [
        ("a.png", 65535, "u2"),
        ("a.png", 4095, "u2"),
        ("a.tif", 4095, ">u2"),
        ("a.tif", 1, "f4"),
        ("a.tif", 1023, "i4"),
    ],
)
def test_deep_grey_is_scaled_by_the_bits_in_use(tmp_path, name, white, dtype):
    Image.fromarray((RAMP / 255 * white).astype(dtype)).save(tmp_path / name)
    assert_ramp(load_image(tmp_path / name), within=1)


@pytest.mark.parametrize("white", [65535, 4095])
def test_deep_colour_too(tmp_path, white):
    rows = np.repeat(RAMP / 255 * white, 3, axis=1).astype(">u2")
    (tmp_path / "a.png").write_bytes(png(64, 48, 16, 2, b"".join(b"\0" + row.tobytes() for row in rows)))
    assert_ramp(load_image(tmp_path / "a.png"), within=1)


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif"])
def test_exif_rotation_is_applied_once(tmp_path, suffix):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(RAMP).astype(np.uint8)).save(tmp_path / f"a.{suffix}", exif=exif)
    assert_ramp(load_image(tmp_path / f"a.{suffix}"))
    on_screen = Image.open(io.BytesIO(thumbnail(tmp_path / f"a.{suffix}", 64)))
    assert_ramp(on_screen)
    assert not on_screen.getexif()


def test_colour_hidden_under_transparency_stays_hidden(tmp_path):
    Image.new("RGBA", (40, 40), (255, 0, 0, 0)).save(tmp_path / "a.png")
    assert (np.asarray(load_image(tmp_path / "a.png", 8)) == 255).all()


@pytest.mark.parametrize("suffix", ["jpg", "png"])
def test_a_large_image_is_decoded_small_but_large_enough(tmp_path, suffix):
    Image.new("RGB", (2400, 1800)).save(tmp_path / f"a.{suffix}")
    assert 100 <= min(load_image(tmp_path / f"a.{suffix}", 100).size) < 200


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif", "bmp"])
def test_a_truncated_image_is_a_problem(tmp_path, suffix):
    path = tmp_path / f"a.{suffix}"
    Image.fromarray(np.random.default_rng(0).integers(0, 255, (200, 200, 3), dtype=np.uint8)).save(path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(ImageProblem, match="truncated"):
        load_image(path, 32)


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (None, "missing"),
        (b"", "empty"),
        (b"<html>", "not a readable"),
        (png(17_000, 17_000, 8, 2), "megapixels"),
        (png(90_000, 90_000, 8, 2), "megapixels"),
    ],
)
@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_each_problem_has_its_reason(tmp_path, content, reason):
    if content is not None:
        (tmp_path / "a.png").write_bytes(content)
    with pytest.raises(ImageProblem, match=reason):
        load_image(tmp_path / "a.png")
