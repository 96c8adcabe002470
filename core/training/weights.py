"""Weights on disk: safetensors files, which appear whole or not at all and run no code when read."""

from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from core.errors import AuditError


def write_tensors(path: Path, tensors: dict[str, Tensor], notes: dict[str, str]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".partial")
    try:
        save_file(
            {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}, partial, notes
        )
    except SafetensorError as error:
        partial.unlink(missing_ok=True)
        raise AuditError(f"Could not write {path} ({error}). Free some disk space and run again.") from error
    partial.replace(path)


def read_tensors(path: Path, prefix: str = "") -> tuple[dict[str, Tensor], dict[str, str]]:
    """The tensors whose names start with `prefix`, named without it, and the file's notes."""
    try:
        with safe_open(path, "pt") as file:
            names = [name for name in file.keys() if name.startswith(prefix)]  # noqa: SIM118 (not a dict)
            return {name.removeprefix(prefix): file.get_tensor(name) for name in names}, file.metadata() or {}
    except (SafetensorError, FileNotFoundError) as error:
        raise AuditError(
            f"The weights in {path} can't be read. Delete the file and run a new round."
        ) from error
