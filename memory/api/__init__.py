"""The front door of `memory/`: all that `bot/` may use, apart from plain records, errors and text functions.

`Memory` is the data folder, and `Memory.channel` gives one channel's `ChannelMemory`. Neither hands
out a database, and every method that reads a channel's text first carries out its pending erasures.
All of it blocks, so `bot/` calls it on worker threads.
"""

from memory.admin.counts import ChannelCounts
from memory.api.channel import ChannelMemory
from memory.api.live_prompt import LivePrompt
from memory.api.memory import Memory
from memory.forgetting import Plan
from memory.index.embedding_queue import Embedder
from memory.ingest.gate import Outcome, command_in
from memory.notes.model import BadReply, Declined, NoteModel, NoteRequest, Unreachable
from memory.notes.taking import MissingNotes
from memory.prompting.composer import check_budget, fits
from memory.prompting.overheard import SILENCE
from memory.prompting.prompt import Budget, Layer, Prompt
from memory.prompting.renderer import PromptRenderer
from memory.prompting.strategies import STRATEGIES
from memory.prompting.subject import Coverage
from memory.prompting.tools import TOOL_ALLOWANCE, ToolCall, ToolRunner, tool_definitions
from memory.question_reading import Reading
from memory.records import Clock
from memory.search.question import Question, Wanted
from memory.store.database import check_sqlite
from memory.store.derived.answers import Gap, Tally
from memory.store.derived.facts import Fact
from memory.store.marks import is_misdated
from memory.store.talk.passages import Passage
from memory.store.talk.sync import ScanPosition, SyncState
from memory.store.workspace.agenda import AT_ONCE, Job, JobKey
from memory.store.workspace.registry import ChannelRecord, EnrolmentState, Presence
from memory.store.workspace.spending import (
    ANSWER,
    AUTO_ANSWER,
    CHECK,
    DIGEST,
    FURTHER_REQUEST,
    THOROUGH,
    Limit,
    ModelCall,
    Spending,
    Usage,
)

__all__ = [
    "ANSWER",
    "AT_ONCE",
    "AUTO_ANSWER",
    "CHECK",
    "DIGEST",
    "FURTHER_REQUEST",
    "SILENCE",
    "STRATEGIES",
    "THOROUGH",
    "TOOL_ALLOWANCE",
    "BadReply",
    "Budget",
    "ChannelCounts",
    "ChannelMemory",
    "ChannelRecord",
    "Clock",
    "Coverage",
    "Declined",
    "Embedder",
    "EnrolmentState",
    "Fact",
    "Gap",
    "Job",
    "JobKey",
    "Layer",
    "Limit",
    "LivePrompt",
    "Memory",
    "MissingNotes",
    "ModelCall",
    "NoteModel",
    "NoteRequest",
    "Outcome",
    "Passage",
    "Plan",
    "Presence",
    "Prompt",
    "PromptRenderer",
    "Question",
    "Reading",
    "ScanPosition",
    "Spending",
    "SyncState",
    "Tally",
    "ToolCall",
    "ToolRunner",
    "Unreachable",
    "Usage",
    "Wanted",
    "check_budget",
    "check_sqlite",
    "command_in",
    "fits",
    "is_misdated",
    "tool_definitions",
]
