"""The checks of `lore doctor`. Each failure comes with its fix."""

import shutil
import tempfile
from asyncio import to_thread
from collections.abc import AsyncIterator, Callable

from adapters.platform import Finding
from bot import platforms
from bot.answering import check_window
from bot.claude import Claude, Unavailable
from bot.home import Home
from bot.service import Service
from memory.errors import LoreError

# A purge rewrites a channel's file, and needs about twice its size meanwhile.
PURGE_ROOM = 2
SPARE_BYTES = 50_000_000

_CLAUDE_FIXES = {
    "no_key": "No key is set, so Lore answers by quoting; set ANTHROPIC_API_KEY in .env.",
    "key_refused": "Claude refused the key; check ANTHROPIC_API_KEY and the account's credit.",
    "rejected": "The server does not know this model; correct LORE_MODEL or LORE_NOTES_MODEL.",
}
_UNREACHABLE = "Claude cannot be reached; check the network and ANTHROPIC_BASE_URL."


async def findings(home: Home) -> AsyncIterator[Finding]:
    folder = await to_thread(_tried, "Data folder", lambda: _check_folder(home))
    yield folder
    embedding = f"Embedding model {home.embedder.name}"
    yield await to_thread(_tried, embedding, lambda: home.embedder.embed_query("ready"))
    try:
        async with Service(home) as service:
            yield Finding("Settings")
            for claude in (service.claude, service.scribe):
                yield Finding(f"Claude model {claude.model}", await _problem_with(claude, service))
    except LoreError as error:
        if str(error) != folder.problem:
            yield Finding("Settings", str(error))
    try:
        for platform in platforms.configured(home):
            for finding in await platform.check():
                yield finding
    except LoreError as error:
        yield Finding("Platforms", str(error))


def _tried(subject: str, check: Callable[[], object]) -> Finding:
    try:
        check()
    except LoreError as error:
        return Finding(subject, str(error))
    return Finding(subject)


def _check_folder(home: Home) -> None:
    workspace = home.workspace
    try:
        tempfile.TemporaryFile(dir=workspace.folder).close()
    except OSError as error:
        raise LoreError(
            f"Lore cannot write to {workspace.folder} ({error.strerror}); let its user do so."
        ) from error
    files = [workspace.db, *(workspace.handle(listing).db for listing in workspace.listings())]
    if damaged := [str(db.path) for db in files if not db.is_sound()]:
        raise LoreError(f"Damaged: {', '.join(damaged)}. Run `lore restore` with a backup.")
    needed = SPARE_BYTES + PURGE_ROOM * max(db.path.stat().st_size for db in files)
    if shutil.disk_usage(workspace.folder).free < needed:
        raise LoreError(f"The disk is nearly full; keep {needed // 10**6} MB free, which a purge needs.")


async def _problem_with(claude: Claude, service: Service) -> str | None:
    try:
        check_window(service.budget, claude.model, await claude.window())
    except Unavailable as error:
        return _CLAUDE_FIXES.get(error.reason, _UNREACHABLE)
    except LoreError as error:
        return str(error) if claude is service.claude else None
    return None
