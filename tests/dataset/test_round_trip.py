"""A file that is read, decided on and exported clean differs only in the decided cells and excluded rows."""

import json
import random

import pandas as pd
import pytest

ROWS = 8
SCALES = {
    "whole": ([0, 1, 2, 3, 10], {}),
    "decimal": ([-0.5, 1.25, 2.75, 33.5], {}),
    "words": (["None", "léger", "a, b", "très sévère"], {"order": ["None", "léger", "a, b", "très sévère"]}),
    "ranges": (["0-2", "3-9", "10-19", "more than 70"], {}),
    "named": (["0 - none", "1 - mild", "2 - severe"], {}),
}


def records(frame):
    return frame.astype(object).where(frame.notna(), None).to_dict("records")


def as_json(shape, **style):
    return lambda frame, path: path.write_text(json.dumps(shape(records(frame)), **style), encoding="utf-8")


def as_task(row):
    result = [{"from_name": "label", "value": {"choices": [row["label"]]}}]
    return {"data": {"image": row["path"], "comment": row["comment"]}, "annotations": [{"result": result}]}


FORMATS = {
    "plain.csv": lambda frame, path: frame.to_csv(path, index=False),
    "indexed.tsv": lambda frame, path: frame.to_csv(path, sep="\t", encoding="utf-16"),
    "european.csv": lambda frame, path: frame.to_csv(
        path, index=False, sep=";", decimal=",", encoding="cp1252", lineterminator="\r\n"
    ),
    "spaces.txt": lambda frame, path: frame[["path", "label"]].to_csv(
        path, index=False, sep=" ", header=False
    ),
    "lines.jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "list.json": as_json(list, indent=2, ensure_ascii=False),
    "nested.json": as_json(lambda rows: {"items": [{"path": row.pop("path"), "about": row} for row in rows]}),
    "mapping.json": as_json(lambda rows: {row["path"]: row["label"] for row in rows}),
    "columns.json": as_json(lambda rows: {name: [row[name] for row in rows] for name in rows[0]}),
    "by_index.json": lambda frame, path: frame.to_json(path),
    "tasks.json": as_json(lambda rows: list(map(as_task, rows))),
    "book.xlsx": lambda frame, path: frame.to_excel(path, startrow=2, startcol=1),
    "table.parquet": lambda frame, path: frame.rename_axis("row").to_parquet(path, row_group_size=3),
}
READERS = {".xlsx": lambda path: pd.read_excel(path, header=None), ".parquet": pd.read_parquet}


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("scale", SCALES)
def test_the_clean_file_is_what_her_own_tool_would_have_written(folder, name, scale):
    (ranks, options), rng = SCALES[scale], random.Random(name + scale)
    frame = pd.DataFrame(
        {
            "path": [f"{row}.jpg" for row in range(ROWS)],
            "label": rng.sample((ranks * ROWS)[:ROWS], ROWS),
            "comment": rng.choices(["007", "", 'said "no"; twice', "à revoir\ndemain", "1,5 m"], k=ROWS),
        }
    )
    decided = {row: rng.choice(ranks) for row in rng.sample(range(ROWS), rng.randint(1, ROWS))}
    excluded = rng.sample(range(ROWS), rng.randint(0, 3))
    folder.images(frame["path"])
    FORMATS[name](frame, folder.root / name)
    dataset = folder.open(name, **options)
    assert dataset.rows["given"].tolist() == list(map(str, frame["label"]))

    clean = folder.export(
        dataset, f"clean-{name}", labels={row: str(decided[row]) for row in decided}, exclude=excluded
    )
    for row, label in decided.items():
        frame.loc[row, "label"] = label
    FORMATS[name](frame.drop(index=list(excluded)), expected := folder.root / f"expected-{name}")
    if read := READERS.get(clean.suffix):
        pd.testing.assert_frame_equal(read(clean), read(expected))
    else:
        assert clean.read_bytes() == expected.read_bytes()
