"""The front door of `memory/`: all that `bot/` may use, apart from plain records, errors and text functions.

`Memory` is the data folder, and `Memory.channel` gives one channel's `ChannelMemory`. Neither hands
out a database, and every method that reads a channel's text first carries out its pending erasures.
All of it blocks, so `bot/` calls it on worker threads.
"""

from memory.api.channel import ChannelMemory
from memory.api.live_prompt import LivePrompt
from memory.api.memory import Memory
from memory.backlog import Embedder
from memory.census import ChannelCounts
from memory.channel import Clock
from memory.composer import check_budget
from memory.facts import Fact
from memory.forgetting import Plan
from memory.gate import Outcome, command_in
from memory.notes import MissingNotes
from memory.passages import Passage
from memory.prompt import Budget, Layer, Prompt
from memory.question import Question
from memory.registry import ChannelRecord, EnrolmentState, Presence
from memory.scribe import BadReply, Declined, NoteModel, NoteRequest, Unreachable
from memory.script import PromptRenderer
from memory.second_look import TOOL_ALLOWANCE, ToolCall, ToolRunner, tool_definitions
from memory.spending import ANSWER, FOLLOW_UP, ModelCall, Spending, Usage
from memory.strategies import STRATEGIES
from memory.sync import ScanPosition, SyncState

__all__ = [
    "ANSWER",
    "FOLLOW_UP",
    "STRATEGIES",
    "TOOL_ALLOWANCE",
    "BadReply",
    "Budget",
    "ChannelCounts",
    "ChannelMemory",
    "ChannelRecord",
    "Clock",
    "Declined",
    "Embedder",
    "EnrolmentState",
    "Fact",
    "Layer",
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
    "ScanPosition",
    "Spending",
    "SyncState",
    "ToolCall",
    "ToolRunner",
    "Unreachable",
    "Usage",
    "check_budget",
    "command_in",
    "tool_definitions",
]
