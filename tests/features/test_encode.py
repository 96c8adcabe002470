import os
import shutil
import socket
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch

from core.features import cache, encode, measures, workers
from core.features.chunk_store import ChunkStore, key_of
from core.features.encode import encode_images, open_cache
from core.features.encoder import FrozenEncoder
from core.support.limits import MAX_IMAGE_BYTES
from core.support.progress import silent

SCRIPT = """
import os, sys
from pathlib import Path
import numpy as np
from core.features import workers
from core.features.backbone import ENCODING, Backbone
from core.features.encode import encode_images

folder, weights, kill = Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3] == "kill"
workers.SAVE_EVERY_SECONDS = 0
totals = [0]

def progress(stage, done, total):
    if stage.startswith(ENCODING):
        totals.append(total)
        if kill and done:
            os._exit(9)

paths = sorted(folder.glob("*.png"))
encoded = encode_images(paths, Backbone("test_vit", weights, 64), folder / "cache", progress)
out = folder / f"rank{os.environ['RANK']}"
np.savez(out, features=encoded.features, problems=encoded.problems, share=max(totals))
"""


@pytest.fixture
def encoded_counts(monkeypatch) -> list[int]:
    """How many images each loading of the model was for."""
    counts, fill_cache = [], workers.fill_cache

    def counting(files, *rest):
        counts.append(len(files))
        return fill_cache(files, *rest)

    monkeypatch.setattr(workers, "fill_cache", counting)
    return counts


@pytest.mark.parametrize("name", ["test_vit", "test_resnet"])
def test_features_depend_on_neither_batch_mates_nor_threads(name, untrained, pictures, tmp_path):
    backbone, threads = untrained(name), torch.get_num_threads()
    every = encode_images(pictures, backbone, tmp_path / "a")
    torch.set_num_threads(threads + 1)
    try:
        some = encode_images(pictures[::-7], backbone, tmp_path / "b")
        assert torch.get_num_threads() == threads + 1
    finally:
        torch.set_num_threads(threads)
    np.testing.assert_array_equal(some.features, every.features[::-7])
    assert len(np.unique(every.features, axis=0)) == len(pictures)
    assert 0 < every.last_block.sum() < len(every.last_block) == every.features.shape[1]


def test_a_warm_run_reads_no_file_and_loads_no_model(tiny, pictures, tmp_path, monkeypatch, encoded_counts):
    pictures[3].write_bytes(b"not an image")
    for path in pictures:
        os.utime(path, (1e9, 1e9))
    cold = encode_images(pictures, tiny, tmp_path / "cache")
    read, file_digest = [], cache.file_digest
    monkeypatch.setattr(cache, "file_digest", lambda path: read.append(path) or file_digest(path))
    warm = encode_images(pictures, tiny, tmp_path / "cache")
    assert read == [tiny.weights]
    assert encoded_counts == [len(pictures)]
    assert (warm.digests, warm.problems) == (cold.digests, cold.problems)
    np.testing.assert_array_equal(warm.features, cold.features)


def test_screening_uses_the_encoders_decoding_and_gets_what_its_own_would(
    tiny, pictures, tmp_path, monkeypatch
):
    digests = encode_images(pictures, tiny, tmp_path / "cache").digests
    rows, pairs = np.arange(len(pictures)), np.array([[0, 1], [2, 2]])
    own = measures.Measurer(pictures, digests, tmp_path / "empty")
    expected = own.agreement(pairs), own.quality(rows, silent)
    monkeypatch.delattr(measures, "load_image")
    kept = measures.Measurer(pictures, digests, tmp_path / "cache")
    np.testing.assert_array_equal(kept.agreement(pairs), expected[0])
    np.testing.assert_array_equal(kept.quality(rows, silent), expected[1])


def test_a_few_rows_of_a_large_chunk_are_read_like_many(tmp_path):
    keys, rows = [key_of(str(row)) for row in range(100)], np.arange(300).reshape(100, 3)
    (store := ChunkStore(tmp_path, np.int64)).add(keys, rows)
    for wanted in ([99, 0, 99], range(99, -1, -2)):
        store.read([keys[row] for row in wanted], out := np.zeros((len(wanted), 3), int))
        np.testing.assert_array_equal(out, rows[wanted])


def test_the_cache_follows_content(tiny, pictures, tmp_path, encoded_counts):
    os.utime(pictures[0], (1e9, 1e9))
    before = encode_images(pictures[:3], tiny, tmp_path / "cache")
    shutil.copyfile(pictures[1], pictures[0])
    os.utime(pictures[0], (1e9, 1e9))
    renamed = pictures[2].rename(tmp_path / "other name.png")
    after = encode_images([pictures[0], renamed, pictures[3]], tiny, tmp_path / "cache")
    np.testing.assert_array_equal(after.features[:2], before.features[1:])
    assert encoded_counts == [3, 1]


def test_each_recipe_has_its_own_features(tiny, pictures, tmp_path, encoded_counts):
    for backbone in (
        tiny,
        replace(tiny, pixels=48),
        replace(tiny, grid=1),
        replace(tiny, blocks=(-1,)),
        tiny,
    ):
        encoded = encode_images(pictures[:2], backbone, tmp_path / "cache")
        assert encoded.features.shape[1] == 64 * len(backbone.blocks) * (1 + backbone.grid**2)
    assert encoded_counts == [2, 2, 2, 2]


def test_unusable_files_are_set_aside_with_their_reasons(tiny, pictures, tmp_path):
    pictures[0].unlink()
    pictures[1].write_bytes(b"")
    pictures[3].write_bytes(pictures[3].read_bytes()[:200])
    encoded = encode_images([*pictures[:4], tmp_path], tiny, tmp_path / "cache")
    for problem, word in zip(
        encoded.problems, ("missing", "empty", "", "truncated", "other than"), strict=True
    ):
        assert word in problem if word else not problem
    assert encoded.features.any(axis=1).tolist() == encoded.fingerprints.any(axis=1).tolist()
    assert np.flatnonzero(encoded.features.any(axis=1)).tolist() == [2]


def test_a_file_past_the_size_limit_is_not_read(tiny, pictures, tmp_path):
    os.truncate(pictures[0], MAX_IMAGE_BYTES + 1)
    encoded = encode_images(pictures[:1], tiny, tmp_path / "cache")
    assert encoded.digests == [""]
    assert "the limit" in encoded.problems[0]


def test_no_usable_file_needs_no_model(tiny, tmp_path, encoded_counts):
    assert encode_images([tmp_path / "absent.png"], tiny, tmp_path / "cache").problems[0]
    assert encode_images([], tiny, tmp_path / "cache").digests == []
    assert encoded_counts == []


def test_a_damaged_chunk_is_computed_again(tiny, pictures, tmp_path):
    before = encode_images(pictures[:5], tiny, tmp_path / "cache")
    for chunk in (tmp_path / "cache").glob("last-block-*/*"):
        chunk.write_bytes(chunk.read_bytes()[:-10])
    np.testing.assert_array_equal(
        encode_images(pictures[:5], tiny, tmp_path / "cache").features, before.features
    )


def test_large_features_are_memory_mapped(tiny, pictures, tmp_path, monkeypatch):
    in_memory = encode_images(pictures[:5], tiny, tmp_path / "cache").features
    monkeypatch.setattr(encode, "MAX_BYTES_IN_MEMORY", 0)
    mapped = encode_images(pictures[:5], tiny, tmp_path / "cache").features
    assert isinstance(mapped, np.memmap)
    np.testing.assert_array_equal(mapped, in_memory)


def test_exported_features_serve_another_cache(tiny, pictures, tmp_path, encoded_counts):
    first = encode_images(pictures[:5], tiny, tmp_path / "a")
    open_cache(tmp_path / "a", tiny).export_to(tmp_path / "packed", pictures[:5])
    open_cache(tmp_path / "b", tiny).import_from(tmp_path / "packed")
    np.testing.assert_array_equal(encode_images(pictures[:5], tiny, tmp_path / "b").features, first.features)
    assert encoded_counts == [5]


def test_encoding_resumes_after_a_kill(tiny, pictures, tmp_path, encoded_counts):
    killed = subprocess.run([sys.executable, "-c", SCRIPT, tmp_path, tiny.weights, "kill"])
    assert killed.returncode == 9
    resumed = encode_images(pictures, tiny, tmp_path / "cache")
    assert encoded_counts == [len(pictures) - FrozenEncoder(tiny).batch_size]
    np.testing.assert_array_equal(
        resumed.features, encode_images(pictures, tiny, tmp_path / "fresh").features
    )


@pytest.mark.skipif(os.name == "nt", reason="torchrun is for Linux servers")
def test_two_torchrun_processes_share_the_work_and_agree_with_one(tiny, pictures, tmp_path):
    pictures[3].write_bytes(b"not an image")
    (tmp_path / "script.py").write_text(SCRIPT)
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    loopback = ["--master-addr=127.0.0.1", f"--master-port={port}"]
    subprocess.run([*torchrun, *loopback, tmp_path / "script.py", tmp_path, tiny.weights, "go"], check=True)
    alone = encode_images(sorted(pictures), tiny, tmp_path / "alone")
    ranks = [np.load(tmp_path / f"rank{rank}.npz") for rank in (0, 1)]
    assert sum(rank["share"] for rank in ranks) == len(pictures)
    for rank in ranks:
        np.testing.assert_array_equal(rank["features"], alone.features)
        assert rank["problems"].tolist() == alone.problems
