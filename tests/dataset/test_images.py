import io
import struct
import zlib

import numpy as np
import pillow_heif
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
        ("avif", "RGB"),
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


def with_pixel(pixels, value):
    pixels[5, 7] = value
    return pixels


@pytest.mark.parametrize(
    ("pixels", "tags"),
    [
        (with_pixel((RAMP / 255 * 4095).astype("u2"), 65535), {}),
        (with_pixel((RAMP / 255).astype("f4"), 1e6), {}),
        (with_pixel((RAMP / 255).astype("f4"), np.nan), {}),
        ((RAMP / 255 * 1.001).astype("f4"), {}),
        ((RAMP / 255 * 1.002 - 0.001).astype("f4"), {}),
        ((RAMP / 127.5 - 1).astype("f4"), {}),
        (RAMP.astype("f4"), {}),
        ((RAMP * 257 - 32768).astype("i4"), {}),
        (((255 - RAMP) * 257).astype("<u2"), {262: 0}),
        (((255 - RAMP) * 16).astype(">u2"), {262: 0}),
        ((1 - RAMP / 255).astype("f4"), {262: 0}),
    ],
)
def test_a_deep_image_looks_like_its_8_bit_twin(tmp_path, pixels, tags):
    Image.fromarray(pixels).save(tmp_path / "a.tif", tiffinfo=tags)
    assert_ramp(load_image(tmp_path / "a.tif"), within=1)


@pytest.mark.parametrize(
    "stored",
    [
        lambda twin: (twin * 16).astype("u2"),
        lambda twin: with_pixel((twin * 16).astype("u2"), 65535),
        lambda twin: (twin * 257).astype("u2"),
        lambda twin: (twin / 127.5 - 1).astype("f4"),
    ],
)
def test_a_set_is_scaled_alike_however_dark_or_bright_an_image_is(folder, stored):
    twins = [RAMP, RAMP * 0.05, RAMP * 0.2, RAMP * 0.6, 255 - RAMP * 0.3]
    assert_twins(folder, [stored(twin) for twin in twins], twins)


def test_floats_of_no_usual_span_are_spread_over_their_own(tmp_path):
    Image.fromarray((RAMP / 255 * 6 - 3).astype("f4")).save(tmp_path / "a.tif")
    assert_ramp(load_image(tmp_path / "a.tif"), within=5)


def test_images_from_two_devices_keep_their_own_depths(folder):
    assert_twins(folder, [(RAMP * gain).astype("u2") for gain in (16, 16, 257, 257)], [RAMP] * 4)


def assert_twins(folder, arrays, twins):
    folder.root.mkdir(parents=True)
    for row, pixels in enumerate(arrays):
        Image.fromarray(pixels).save(folder.root / f"{row}.tif")
    dataset = folder.read("".join(f"{row}.tif,{row}\n" for row in range(len(arrays))))
    for file, twin in zip(dataset.image_files(), twins, strict=True):
        assert np.abs(np.asarray(load_image(file))[..., 0] - twin).mean() < 1


def test_heic_files_in_class_folders_are_read_upright(folder):
    exif = Image.Exif()
    exif[0x0112] = 6
    for name in ("1/a.HEIC", "2/b.heif"):
        folder.images([name])
        picture = Image.fromarray(np.rot90(RAMP).astype(np.uint8)).convert("RGB")
        pillow_heif.from_pillow(picture).save(folder.root / name, exif=exif.tobytes(), quality=95)
    files = folder.open(".").image_files()
    assert len(files) == 2
    assert_ramp(load_image(files[0]))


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
