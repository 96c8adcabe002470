"""What a name suggests: that it is an image file's, or that a column holds labels, ids or something else."""

import re
from collections.abc import Sequence
from enum import Enum, auto

from core.dataset.labels.spelling import fold

IMAGE_SUFFIX = r"\.(?:jpe?g|jpe|jfif|png|webp|tiff?|bmp|gif|avif|hei[cf]|hif|p[gpb]m)"
SPLIT_NAMES = frozenset(
    ["train", "training", "val", "valid", "validation", "dev", "test", "testing", "holdout"]
)

_IMAGE_NAME = re.compile(rf"{IMAGE_SUFFIX}(?:\?\S*)?\s*$", re.IGNORECASE)


class Role(Enum):
    LABEL = auto()
    ID = auto()
    RATER = auto()
    GROUP = auto()
    SPLIT = auto()
    DETAIL = auto()
    UNKNOWN = auto()


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_LABELS = _words(
    "label labels target class category age boneage score scores grade level rating stars mos dmos "
    "vote votes severity stage quality diagnosis rank choice alter edad bewertung"
)
_IDS = _words(
    "id ids idx index uid uuid key code no nr path paths filepath file files filename fname name image "
    "images img imgs photo picture url uri unnamed row imagename imageid datei bild fichier archivo imagen"
)
_RATERS = _words("rater annotator worker judge reader voter grader labeler labeller reviewer observer coder")
_GROUPS = _words("group patient subject person identity")
_SPLITS = _words("split set subset partition usage phase")
_STATISTICS = _words(
    "std sd stdev stddev var variance sem zscore num ratings confidence conf fiducial landmark landmarks "
    "detection date timestamp"
)
_DETAILS = _words(
    "gender sex male female race ethnicity dx dy width height bbox box xmin xmax ymin ymax left top right "
    "bottom yaw pitch roll tilt total fold batch time created updated database dataset source site camera "
    "device comment comments notes tag tags user"
)


_COORDINATE = re.compile(r"[xywhn]|[xy] (min|max|center|centre)")


def is_image_name(text: str) -> bool:
    return _IMAGE_NAME.search(text) is not None


def words_of(name: str) -> list[str]:
    """The words in a column's name: `ImageFile`, `image_file` and `Image file 2` all give image, file."""
    return re.findall(r"[^\W\d_]+", fold(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)))


def role_of(name: str) -> Role:
    """What a column of this name usually holds."""
    words = words_of(name)
    head = [word for word in words if word not in ("id", "name", "no", "code")]
    if not name.strip():
        return Role.ID
    for role, names in ((Role.RATER, _RATERS), (Role.GROUP, _GROUPS), (Role.SPLIT, _SPLITS)):
        if len(head) == 1 and head[0] in names:
            return role
    counts_votes = {"n", "count", "number", "total"} & set(words) and {"vote", "votes"} & set(words)
    if _STATISTICS.intersection(words) or counts_votes:
        return Role.DETAIL
    if _LABELS.intersection(words):
        about_a_rater = words[0] in _RATERS and words[1:] == ["age"]
        return Role.DETAIL if about_a_rater else Role.LABEL
    if _DETAILS.intersection(words) or _COORDINATE.fullmatch(" ".join(words)):
        return Role.DETAIL
    return Role.ID if words and (words[-1] in _IDS or words[0] in ("id", "file")) else Role.UNKNOWN


def listing(names: Sequence[str], most: int = 12) -> str:
    """Names for a one-line message."""
    shown = ", ".join(repr(name[:100]) for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"
