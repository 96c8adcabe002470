"""Time the product and write a table for each section to benchmarks/results/speed/.

    python -m benchmarks.speed DATA [--only SECTION ...]

DATA holds `utkface/gross.csv` and its images. Run it on a quiet machine, from the repository's root.
"""

import argparse
import os
import sys
import tempfile
import time
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.recording import record
from benchmarks.speed import browser, images, maps, rounds
from benchmarks.speed.bench import Bench, Row
from core.features.encode import SHARED_CACHE_VARIABLE

SECTIONS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    "launch": browser.launch,
    "peer": images.against_the_peer,
    "avx2": images.avx2_only,
    "photos": images.photographs,
    "encoding": images.encoding,
    "rounds": rounds.on_images,
    "pages": browser.on_images,
    "large-rounds": rounds.on_embeddings,
    "large-pages": browser.on_embeddings,
    "map": maps.against_plain_umap,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=list(SECTIONS))
    parser.add_argument("--peer-images", type=int, default=2000)
    parser.add_argument("--photos", type=int, default=500)
    parser.add_argument("--images", type=int, default=3000)
    parser.add_argument("--rows", type=int, default=500_000, help="of embeddings; the map takes a tenth")
    parser.add_argument(
        "--cache", help="a folder of features, which spares `rounds` and `pages` the encoding"
    )
    options = parser.parse_args()
    if options.cache and not set(options.only) <= {"rounds", "pages"}:
        parser.error("--cache goes with --only rounds pages: the other sections on images need a cold one")

    failed = []
    with tempfile.TemporaryDirectory(prefix="speed-") as scratch:
        os.environ[SHARED_CACHE_VARIABLE] = options.cache or ""
        os.environ.update(ORDINAL_AUDIT_HOME=f"{scratch}/home", CUDA_VISIBLE_DEVICES="")
        bench = Bench(
            options.data, Path(scratch), options.peer_images, options.photos, options.images, options.rows
        )
        for name in options.only:
            start = time.perf_counter()
            try:
                lines = ["| What | Measured |", "| --- | --- |"]
                for row in SECTIONS[name](bench):
                    print(row, flush=True)
                    lines.append(str(row))
                command = f"python -m benchmarks.speed DATA --only {name}" + " --cache CACHE" * bool(
                    options.cache
                )
                record(f"speed/{name}", f"Speed: {name}", command, "\n".join(lines))
            except Exception:  # The other sections' minutes should not be lost.
                traceback.print_exc()
                failed.append(name)
            print(f"{name} took {time.perf_counter() - start:.0f} s", file=sys.stderr)
    if failed:
        sys.exit(f"These sections failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
