"""The checks of `lore doctor`. Each failure comes with its fix."""

import shutil
import sys
import tempfile
from asyncio import to_thread
from collections.abc import AsyncIterator, Callable
from contextlib import suppress

from adapters.platform import Finding
from bot import platforms
from bot.answering.answerer import check_window
from bot.context import AppContext
from bot.model.claude import Claude
from bot.model.endings import Ending, Unavailable
from bot.model.replies import ModelListing
from bot.service import Service
from bot.settings import misspelt
from bot.sync.library import TURN_SECONDS, LibraryReport
from memory.api import check_sqlite
from memory.errors import LoreError
from memory.language.masking import mask

# A purge rewrites a channel's file, and needs about twice its size meanwhile.
PURGE_ROOM = 2
SPARE_BYTES = 50_000_000

_NO_KEY = "No key is set, so Lore answers by quoting; set ANTHROPIC_API_KEY in .env."
_NO_ZONE = (
    "It is not set, so times are in UTC for anyone whose own zone Lore does not know; "
    "set it to your team's, such as Europe/Berlin."
)
_REJECTED = (
    "Claude rejects even a tiny message; check the account's credit and limits, and ANTHROPIC_WORKSPACE_ID."
)
_CLAUDE_FIXES = {
    Ending.KEY_REFUSED: "Claude refused the key; check ANTHROPIC_API_KEY.",
    Ending.REJECTED: _REJECTED,
    Ending.REJECTED_ALL: _REJECTED,
    Ending.UNKNOWN_MODEL: (
        "The server does not know this model; correct LORE_MODEL, LORE_NOTES_MODEL or ANTHROPIC_BASE_URL."
    ),
}
_NOT_SENT = {
    Ending.CAPPED: "No message was sent to try it, since this month's spending cap is reached.",
    Ending.CANNOT_BOOK: "No message was sent to try it, since its cost cannot be recorded.",
}
_CHOOSE_ANOTHER = "name a newer one in LORE_MODEL or LORE_NOTES_MODEL"
_UNREACHABLE = "Claude cannot be reached; check the network and ANTHROPIC_BASE_URL."


async def findings(app: AppContext) -> AsyncIterator[Finding]:
    yield _tried("System", _check_system)
    yield (sqlite := _tried("SQLite", check_sqlite))
    if sqlite.problem:
        return
    if app.settings.anthropic_base_url.rstrip("/").endswith("/v1"):
        yield Finding("ANTHROPIC_BASE_URL", "It ends in /v1, which Lore adds by itself; remove that.")
    for name, meant in misspelt().items():
        fix = f"write {meant}" if meant else "remove it, or look its name up in .env.example"
        yield Finding(name, f"Lore has no such setting, and ignores it; {fix}.")
    if "lore_timezone" not in app.settings.model_fields_set:
        yield Finding("LORE_TIMEZONE", advice=_NO_ZONE)
    yield (names := _tried("Command names", lambda: app.commands))
    if names.problem:
        return  # the data folder and the platforms are opened with them
    yield (folder := await to_thread(_tried, "Data folder", lambda: _check_folder(app)))
    if app.library and not folder.problem:
        yield _library(await to_thread(app.library.follow, TURN_SECONDS))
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
            models = {claude.model: claude for claude in (service.note_taker, service.claude)}
            return [Finding(subject)] + [await _model(models[name], service) for name in sorted(models)]
    except LoreError as error:
        return [Finding(subject, str(error))]


async def _platforms(app: AppContext) -> list[Finding]:
    try:
        return [finding for platform in platforms.configured(app) for finding in await platform.check()]
    except LoreError as error:
        return [Finding("Platforms", str(error))]


def _library(report: LibraryReport) -> Finding:
    notes = [f"{path} was not read: {why}" for path, why in report.not_read.items()]
    notes += [f"Files still to read: {report.waiting:,}. `lore run` reads them."] * bool(report.waiting)
    return Finding("Library", report.problem, "\n      ".join(notes) or None)


def _tried(subject: str, check: Callable[[], object]) -> Finding:
    try:
        check()
    except LoreError as error:
        return Finding(subject, str(error))
    return Finding(subject)


def _check_system() -> None:
    if sys.platform not in ("linux", "darwin"):
        raise LoreError("Lore runs on Linux and macOS; on Windows, use WSL or Docker.")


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


async def _model(claude: Claude, service: Service) -> Finding:
    subject, listing = f"Claude model {claude.model}", ModelListing()
    with suppress(Unavailable):  # a gateway may list no models, and the message shows any real fault
        listing = await claude.listing()
    if listing.lifecycle == "retired":
        return Finding(subject, f"It is retired; {_CHOOSE_ANOTHER}.")
    try:
        await claude.check()
        if claude is service.claude:
            check_window(service.budget, claude.model, listing.window)
    except Unavailable as error:
        if error.reason in _NOT_SENT:
            return Finding(subject, advice=_NOT_SENT[error.reason])
        said = error.said and f' The server said: "{mask(error.said)}"'
        return Finding(subject, _CLAUDE_FIXES.get(error.reason, _UNREACHABLE) + said)
    except LoreError as error:
        return Finding(subject, str(error))
    if listing.lifecycle == "deprecated":
        when = f"on {listing.retires:%Y-%m-%d}" if listing.retires else "before long"
        return Finding(subject, advice=f"It is to be retired {when}; {_CHOOSE_ANOTHER}.")
    return Finding(subject)
