"""Images to review as Label Studio tasks, with their labelling config. Neither holds a label or a finding."""

import base64
import json
import shutil
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote
from xml.etree import ElementTree

from core.dataset.dataset import Dataset
from core.dataset.images.decode import ImageProblem, thumbnail
from core.dataset.paths.known import ALIAS_COLUMN, alias, own_names
from core.dataset.scale import Scale
from core.errors import AuditError
from core.findings.wording import counted
from core.support.arrays import Ints
from core.support.files import written_whole

TASKS, CONFIG, IMAGES = "tasks.json", "config.xml", "task-images"
LOCAL_FILES = "/data/local-files/?d="
EMBEDDED_PIXELS, SERVED_PIXELS = 800, 2048
MOST_EMBEDDED_BYTES = 80_000_000
"""An export repeats the images, and must still be small enough to take back."""


@dataclass(frozen=True)
class SentOut:
    path: Path
    tasks: int
    notes: tuple[str, ...]

    def summary(self) -> str:
        return (
            f"Wrote {counted(self.tasks, 'task')} to {self.path}. In a new Label Studio project, "
            f"paste {CONFIG} as the labelling set-up and import {TASKS}."
        )


def send_out(dataset: Dataset, audit_ids: Ints, out: Path, image_url: str | None) -> SentOut:
    if out.suffix.lower() != ".zip":
        return _write_folder(dataset, audit_ids, out, image_url)
    with TemporaryDirectory() as scratch, written_whole(out) as partial:
        sent = _write_folder(dataset, audit_ids, Path(scratch, "tasks"), image_url)
        shutil.move(shutil.make_archive(str(sent.path), "zip", sent.path), partial)
    return replace(sent, path=out)


def _write_folder(dataset: Dataset, audit_ids: Ints, folder: Path, image_url: str | None) -> SentOut:
    """The images are inside the tasks, unless `image_url` says where the folder of their copies is served."""
    if not len(audit_ids):
        raise AuditError("No image is waiting for a review, so there is nothing to send out.")
    for name in (TASKS, CONFIG):
        if dataset.source.labels and (folder / name).resolve() == dataset.source.labels.resolve():
            raise AuditError(f"{folder / name} is your label file. Choose another folder.")
    rows = dataset.rows.iloc[audit_ids]
    prefix = image_url and (image_url if image_url.endswith(("/", "=")) else f"{image_url}/")
    if (dataset.rows["path"] != "").any():
        files = dataset.image_files(audit_ids).tolist()
        names = list(map(alias, rows["key"].tolist(), files))
        addresses = _copies(files, names, folder / IMAGES, prefix)
        notes = [f"Serve its folder {IMAGES} at {prefix}"] if prefix else []
    else:
        names = [alias(key, None) for key in rows["key"].tolist()]
        addresses = [_own_address(name, prefix or LOCAL_FILES) for name in own_names(rows).tolist()]
        notes = [
            "This audit has no image files, so each task points to the image's own name, which Label Studio "
            "must be able to serve. A name that holds its label gives that away."
        ]
    tasks = [
        {"data": {"image": address, ALIAS_COLUMN: name}}
        for address, name in zip(addresses, names, strict=True)
        if address
    ]
    if not tasks:
        raise AuditError("None of these rows has an image that can be opened, so there is nothing to show.")
    if left_out := len(names) - len(tasks):
        notes.append(f"Left out {counted(left_out, 'image')} that can't be opened.")
    for name, text in ((CONFIG, labelling_config(dataset.scale)), (TASKS, json.dumps(tasks))):
        with written_whole(folder / name) as partial:
            partial.write_text(text + "\n", encoding="utf-8")
    return SentOut(folder, len(tasks), tuple(notes))


def labelling_config(scale: Scale) -> str:
    """A choice among the labels of a short scale, and a field for a number on a long one."""
    view, add = ElementTree.Element("View"), ElementTree.SubElement
    add(view, "Image", name="image", value="$image", zoomControl="true", maxHeight="70vh", maxWidth="640px")
    add(view, "Header", value=f"Your label, {scale.describe()}".replace("$", ""))
    answer = {"name": "label", "toName": "image", "required": "true"}
    if scale.codes:
        choices = add(view, "Choices", answer, choice="single-radio", showInline="true")
        labels = scale.format_all(scale.codes)
        # Left to itself, Label Studio numbers the keys from 1, so that 1 would choose a grade of 0.
        own_keys = all(len(label) == 1 and label.isdigit() for label in labels)
        for label in labels:
            add(choices, "Choice", {"hotkey": label} if own_keys else {}, value=label)
    else:
        add(view, "Number", answer)
    ElementTree.indent(view)
    return ElementTree.tostring(view, encoding="unicode")


def _copies(files: list[Path], names: list[str], folder: Path, prefix: str | None) -> list[str]:
    """Addresses of JPEG copies, which any browser shows and which have no metadata; empty for none."""
    addresses, size = [], 0
    for file, name in zip(files, names, strict=True):
        try:
            jpeg = thumbnail(file, SERVED_PIXELS if prefix else EMBEDDED_PIXELS)
        except ImageProblem:
            addresses.append("")
            continue
        if prefix:
            with written_whole(folder / f"{name}.jpg", durable=False) as partial:
                partial.write_bytes(jpeg)
            addresses.append(f"{prefix}{name}.jpg")
            continue
        addresses.append(f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}")
        if (size := size + len(addresses[-1])) > MOST_EMBEDDED_BYTES:
            raise AuditError(
                f"Only {len(addresses) - 1:,} of these images fit inside one file of tasks. "
                "Send fewer, or serve the images from an address.",
                "image_url",
            )
    return addresses


def _own_address(name: str, prefix: str) -> str:
    """The reader has made a single slash of the two in a web address."""
    scheme, _, rest = name.partition(":/")
    if scheme in ("http", "https", "s3", "gs"):
        return f"{scheme}://{quote(rest)}"
    return name and prefix + quote(name.lstrip("/"))
