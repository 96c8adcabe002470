"""Small files in the shapes that Label Studio 1.23 exports."""

import csv
import json
from pathlib import Path

SKIPPED = object()
FORMATS = ("json", "min.json", "csv")


def export(path: Path, tasks: list[tuple[dict, dict[int, object]]]) -> Path:
    """Each task is its data, and the answers by annotator: a number, a choice, or SKIPPED."""
    whole, flat = [], []
    for number, (data, answers) in enumerate(tasks, 1):
        annotations = []
        for who, answer in answers.items():
            value = {"choices": [answer]} if isinstance(answer, str) else {"number": answer}
            result = [{"from_name": "label", "to_name": "image", "type": next(iter(value)), "value": value}]
            skipped = answer is SKIPPED
            annotations.append(
                {"completed_by": who, "was_cancelled": skipped, "result": [] if skipped else result}
            )
            if not skipped:
                label = answer if isinstance(answer, str) else [value]
                flat.append(
                    data | {"id": number, "label": label, "annotator": who, "annotation_id": len(flat) + 1}
                )
        if not answers:
            flat.append(data | {"id": number, "annotator": None, "annotation_id": None})
        whole.append({"id": number, "annotations": annotations, "data": data, "predictions": []})
    flat = [row | {"created_at": "2025-01-02T10:00:00.290153Z", "lead_time": 2.5} for row in flat]
    if path.suffix == ".json":
        path.write_text(json.dumps(flat if path.name.endswith("min.json") else whole), encoding="utf-8")
        return path
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(
            file, sorted({name for row in flat for name in row}), quoting=csv.QUOTE_NONNUMERIC
        )
        writer.writeheader()
        for row in flat:
            label = row.get("label", "")
            writer.writerow(
                row
                | {"label": json.dumps(label, separators=(",", ":")) if isinstance(label, list) else label}
            )
    return path
