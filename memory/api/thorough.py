"""What the bot needs for a thorough pass, and for saying how much an answer saw."""

from memory.prompting.focus import Coverage
from memory.thorough import MAX_PARTS, PART_LINES, PartRequest, Survey, SurveyPart

__all__ = ["MAX_PARTS", "PART_LINES", "Coverage", "PartRequest", "Survey", "SurveyPart"]
