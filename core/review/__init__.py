"""What a reviewer sees and does, for any front end: cards, the gallery, copies, bulk decisions and saving."""

from core.review.duplicates import CopySet, Duplicates
from core.review.service import ReviewService
from core.review.subsets import recall, remember
from core.workspace.people import FROM_A_PAGE, reviewer_name, same_person

__all__ = [
    "FROM_A_PAGE",
    "CopySet",
    "Duplicates",
    "ReviewService",
    "recall",
    "remember",
    "reviewer_name",
    "same_person",
]
