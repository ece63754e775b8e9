"""Taking posts in, live or from history: through the gate at once, and then their files."""

import asyncio
from asyncio import to_thread
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime, timedelta

from adapters.files import MAX_FILE_BYTES, UnreadableFile, is_document, is_media, read_file
from adapters.platform import Card, PlatformError, Posted, Upload
from bot.languages import Languages
from bot.notices import Notices, excerpt
from bot.sync.once import OnceOnly
from memory.api import ChannelRecord, Memory
from memory.records import Document, Role, SkipReason

WORTH_TELLING = timedelta(hours=1)  # so that reading a channel's history writes to nobody
JUST_SHARED = timedelta(minutes=5)
FILE_PATIENCE = 20  # seconds for which a question waits for others' files


class Intake:
    def __init__(self, memory: Memory, languages: Languages, nudge: Callable[[], None]) -> None:
        self._memory = memory
        self._languages = languages
        self._nudge = nudge
        self._once = OnceOnly(memory)
        self._turns: dict[int, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._next_batch: dict[int, tuple[list[Posted], asyncio.Task[None]]] = {}
        self._decoding = asyncio.Lock()  # a large image takes 400 MB while it is scaled
        self._reading: dict[tuple[int, str, datetime], asyncio.Task[None]] = {}

    async def keep(self, record: ChannelRecord, posts: Sequence[Posted]) -> None:
        """Commit posts.

        Those that arrive during one commit share the next, so that a flood builds up no queue.
        """
        if record.number not in self._next_batch:
            self._next_batch[record.number] = [], asyncio.create_task(self._commit(record))
        batch, commit = self._next_batch[record.number]
        batch += posts
        await asyncio.shield(commit)

    async def in_turn(self, record: ChannelRecord, write: Callable[[], object]) -> object:
        """Run `write` on a thread after the channel's earlier writes. While it waits, it holds no thread."""
        async with self._turns[record.number]:
            return await to_thread(write)

    async def read_files(self, record: ChannelRecord, post: Posted) -> None:
        """Read a post's files, and tell its author, once and privately, what was not read.

        Two copies of an event share the work.
        """
        if not post.uploads:
            return
        key = record.number, post.message.id, post.message.time
        if key not in self._reading:
            self._reading[key] = asyncio.create_task(self._read_files(record, post))
            self._reading[key].add_done_callback(lambda _: self._reading.pop(key))
        await self._reading[key]

    async def read_again(self, record: ChannelRecord, upload: Upload) -> None:
        """Replace a stored file's text, if it has changed."""
        channel = self._memory.channel(record)
        if shared_in := await to_thread(channel.sharing, upload.id):
            content = await self._content(upload)
            for message in shared_in:
                await to_thread(channel.admit_file, message, upload.id, content, again=True)
            self._nudge()

    async def wait_for_new_files(self, record: ChannelRecord) -> None:
        """Let the files that were just shared be read, since a question is likely about them."""
        since = self._memory.clock() - JUST_SHARED
        if new := [
            task for (at, _, time), task in self._reading.items() if at == record.number and time > since
        ]:
            await asyncio.wait(new, timeout=FILE_PATIENCE)

    async def _commit(self, record: ChannelRecord) -> None:
        """Store the batch that has formed.

        One at a time for each channel, so that a busy one holds a single thread.
        """
        async with self._turns[record.number]:
            batch, _ = self._next_batch.pop(record.number)
            await to_thread(self._admit, record, batch)
        self._nudge()

    def _admit(self, record: ChannelRecord, posts: Sequence[Posted]) -> None:
        asking = {post.message.id for post in posts if post.mention}
        incomplete = {post.message.id for post in posts if not post.current}
        current = {post.message.id for post in posts} - incomplete
        self._memory.channel(record).admit([post.message for post in posts], asking=asking, current=current)

    async def _read_files(self, record: ChannelRecord, post: Posted) -> None:
        channel, read = self._memory.channel(record), []
        unread = await to_thread(channel.unread_files, post.message.id)
        for upload in post.uploads:
            if upload.id in unread:
                content = await self._content(upload)
                edited = upload.editable and post.current
                await to_thread(channel.admit_file, post.message.id, upload.id, content, again=edited)
                read.append((upload, content))
            elif upload.editable and post.current:
                await self.read_again(record, upload)
        self._nudge()
        if missed := [(upload, content) for upload, content in read if _is_missed(post, upload, content)]:
            await self._tell_sharer(record, post, missed)

    async def _tell_sharer(
        self, record: ChannelRecord, post: Posted, missed: list[tuple[Upload, Document | SkipReason]]
    ) -> None:
        message = post.message
        if (
            message.author.role is not Role.BOT
            and self._memory.clock() - message.version < WORTH_TELLING
            and await self._once.first_time([f"files:{record.number}:{message.id}"])
        ):
            say = await self._languages.of(message.author.id)
            notice = "\n".join(_notice(say, *one) for one in missed)
            with suppress(PlatformError):  # they may take no DMs
                await post.uploads[0].respond(Card(notice, private=True))

    async def _content(self, upload: Upload) -> Document | SkipReason:
        if is_media(upload.name):
            return "media"
        if upload.size > MAX_FILE_BYTES:
            return "too_large"
        try:
            data = await upload.fetch()
            async with self._decoding:
                return await to_thread(read_file, data, upload.name)
        except UnreadableFile as error:
            return error.reason
        except PlatformError:
            return "unfetched"


def _is_missed(post: Posted, upload: Upload, content: Document | SkipReason) -> bool:
    """Whether to tell the sharer what was not read. A video counts only if it was sent to Lore."""
    return bool(content.unread if isinstance(content, Document) else post.mention or is_document(upload.name))


def _notice(say: Notices, upload: Upload, content: Document | SkipReason) -> str:
    name = excerpt(upload.name, 80).replace("`", "'")
    if isinstance(content, Document):
        return say("file.partly", name=name, unread=content.unread)
    return say(f"file.{content}", name=name)
