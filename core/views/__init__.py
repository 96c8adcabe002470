"""What a page shows of an audit: its figures, its sentences, and the images behind a click on them.

Sentences are plain text, and may hold the user's own.
"""

from core.figures.pictures import Pictures
from core.figures.style import DARK, LIGHT, Theme
from core.findings.wording import counted
from core.snapshots.outcome_wording import OutcomeWording
from core.views.classes import ClassView
from core.views.groups import GroupView, Outcome
from core.views.map import MapView
from core.views.overview import OverviewView
from core.views.raters import RaterView, ReviewerView
from core.views.selection import Selection
from core.views.source import SourceView
from core.views.suggestions import SuggestionView

__all__ = [
    "DARK",
    "LIGHT",
    "ClassView",
    "GroupView",
    "MapView",
    "Outcome",
    "OutcomeWording",
    "OverviewView",
    "Pictures",
    "RaterView",
    "ReviewerView",
    "Selection",
    "SourceView",
    "SuggestionView",
    "Theme",
    "counted",
]
