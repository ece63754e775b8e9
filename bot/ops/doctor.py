"""The checks of `lore doctor`. Each failure comes with its fix."""

import shutil
import tempfile
from asyncio import to_thread
from collections.abc import AsyncIterator, Callable

from adapters.platform import Finding
from bot import platforms
from bot.answering.answerer import check_window
from bot.context import AppContext
from bot.model.claude import Claude
from bot.model.endings import Ending, Unavailable
from bot.service import Service
from bot.settings import misspelt
from memory.errors import LoreError

# A purge rewrites a channel's file, and needs about twice its size meanwhile.
PURGE_ROOM = 2
SPARE_BYTES = 50_000_000

_NO_KEY = "No key is set, so Lore answers by quoting; set ANTHROPIC_API_KEY in .env."
_CLAUDE_FIXES = {
    Ending.KEY_REFUSED: "Claude refused the key; check ANTHROPIC_API_KEY and the account's credit.",
    Ending.REJECTED: (
        "The server does not know this model; correct LORE_MODEL or LORE_NOTES_MODEL, "
        "or try `lore ask` if it is a server that cannot be asked about its models."
    ),
}
_UNREACHABLE = "Claude cannot be reached; check the network and ANTHROPIC_BASE_URL."


async def findings(app: AppContext) -> AsyncIterator[Finding]:
    for name, meant in misspelt().items():
        fix = f"write {meant}" if meant else "remove it, or look its name up in .env.example"
        yield Finding(name, f"Lore has no such setting, and ignores it; {fix}.")
    yield (names := _tried("Command names", lambda: app.commands))
    if names.problem:
        return  # the data folder and the platforms are opened with them
    yield (folder := await to_thread(_tried, "Data folder", lambda: _check_folder(app)))
    embedding = f"Embedding model {app.embedder.name}"
    yield await to_thread(_tried, embedding, lambda: app.embedder.embed_query("ready"))
    for finding in await _answering(app):
        if not folder.problem or finding.problem != folder.problem:
            yield finding
    for finding in await _platforms(app):
        yield finding


async def _answering(app: AppContext) -> list[Finding]:
    subject = "Budget and instructions"
    try:
        async with Service(app) as service:
            if not service.claude.has_key:
                return [Finding(subject), Finding("Claude", _NO_KEY)]
            return [Finding(subject)] + [
                Finding(f"Claude model {claude.model}", await _problem_with(claude, service))
                for claude in (service.claude, service.note_taker)
            ]
    except LoreError as error:
        return [Finding(subject, str(error))]


async def _platforms(app: AppContext) -> list[Finding]:
    try:
        return [finding for platform in platforms.configured(app) for finding in await platform.check()]
    except LoreError as error:
        return [Finding("Platforms", str(error))]


def _tried(subject: str, check: Callable[[], object]) -> Finding:
    try:
        check()
    except LoreError as error:
        return Finding(subject, str(error))
    return Finding(subject)


def _check_folder(app: AppContext) -> None:
    memory = app.memory
    try:
        tempfile.TemporaryFile(dir=memory.folder).close()
    except OSError as error:
        raise LoreError(
            f"Lore cannot write to {memory.folder} ({error.strerror}); let its user do so."
        ) from error
    files = memory.files()
    if damaged := [str(path) for path, sound in files.items() if not sound]:
        raise LoreError(f"Damaged: {', '.join(damaged)}. Run `lore restore` with a backup.")
    needed = SPARE_BYTES + PURGE_ROOM * max(path.stat().st_size for path in files)
    if shutil.disk_usage(memory.folder).free < needed:
        raise LoreError(f"The disk is nearly full; keep {needed // 10**6} MB free, which a purge needs.")


async def _problem_with(claude: Claude, service: Service) -> str | None:
    try:
        check_window(service.budget, claude.model, await claude.window())
    except Unavailable as error:
        return _CLAUDE_FIXES.get(error.reason, _UNREACHABLE)
    except LoreError as error:
        return str(error) if claude is service.claude else None
    return None
