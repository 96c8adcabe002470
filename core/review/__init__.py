"""What a reviewer sees and does, for any front end: cards, the gallery, copies, bulk decisions and saving."""

from core.review.duplicates import CopySet, Duplicates
from core.review.service import ReviewService
from core.review.subsets import recall, remember

__all__ = ["CopySet", "Duplicates", "ReviewService", "recall", "remember"]
