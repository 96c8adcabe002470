"""Weights on disk: safetensors files, which appear whole or not at all and run no code when read."""

from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from core.errors import AuditError
from core.support.files import written_whole


def write_tensors(path: Path, tensors: dict[str, Tensor], notes: dict[str, str]) -> None:
    on_cpu = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    with written_whole(path) as partial:
        partial.write_bytes(save(on_cpu, notes))


def read_tensors(path: Path, prefix: str = "") -> dict[str, Tensor]:
    """The tensors whose names start with `prefix`, named without it."""
    with _opened(path) as file:
        names = [name for name in file.keys() if name.startswith(prefix)]  # noqa: SIM118
        # Copied, or they would keep the file mapped, and Windows could not replace it.
        return {name.removeprefix(prefix): file.get_tensor(name).clone() for name in names}


def read_notes(path: Path) -> dict[str, str]:
    """Empty if there is no such file."""
    if not path.exists():
        return {}
    with _opened(path) as file:
        return file.metadata() or {}


def _opened(path: Path) -> safe_open:
    try:
        return safe_open(path, "pt")
    except (SafetensorError, FileNotFoundError) as error:
        raise AuditError(f"The weights in {path} can't be read. Delete the file and run again.") from error
