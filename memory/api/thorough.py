"""What the bot needs for a thorough pass, and for saying how much an answer saw."""

from memory.notes.survey import MAX_PARTS, PART_LINES, PartRequest, Survey, SurveyPart
from memory.prompting.focus import Coverage

__all__ = ["MAX_PARTS", "PART_LINES", "Coverage", "PartRequest", "Survey", "SurveyPart"]
