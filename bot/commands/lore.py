"""/lore and its subcommands."""

from asyncio import to_thread
from collections.abc import Awaitable, Callable
from dataclasses import asdict, replace
from functools import partial

from adapters.platform import PlatformError
from bot.chat.enrolment import Enrolment
from bot.chat.mentions import Mentions, catch_up_since
from bot.chat.sync import HistorySync
from bot.commands.call import Choice, CommandCall, CommandResult
from bot.notices import Notices, excerpt
from memory.api import ChannelMemory, Fact, Memory, Question
from memory.language.periods import periods_in
from memory.records import LedgerEntry, Mark, Source

PAGE = 10  # facts


class LoreCommand:
    def __init__(
        self,
        memory: Memory,
        enrolment: Enrolment,
        history: HistorySync,
        mentions: Mentions,
        cap: float,
        notices: Notices,
    ) -> None:
        self._memory = memory
        self._enrolment = enrolment
        self._history = history
        self._mentions = mentions
        self._cap = cap
        self._say = notices

    async def __call__(self, call: CommandCall) -> CommandResult:
        name, rest = [*call.words.text.split(maxsplit=1), "", ""][:2]
        call = replace(call, words=replace(call.words, text=rest))
        anywhere = {"optin": self._optin, "start": self._start, "stop": self._stop}
        about_memory: dict[str, Callable[[CommandCall, ChannelMemory], Awaitable[CommandResult]]] = {
            "facts": self._facts,
            "summary": self._summary,
            "catchup": self._catchup,
            "why": self._why,
            "status": self._status,
        }
        if action := anywhere.get(name.casefold()):
            return await action(call)
        if not (report := about_memory.get(name.casefold())):
            return CommandResult(self._say("help"))
        record = await self._enrolment.record(call.channel)
        if not record or (report == self._catchup and not record.listening):
            return CommandResult(self._say("not_started"))
        return await report(call, self._memory.channel(record))

    async def _optin(self, call: CommandCall) -> CommandResult:
        memory = self._memory
        if not await to_thread(memory.opted_out, call.caller.id):
            return CommandResult(self._say("lore.not_out"))
        await to_thread(memory.erase, [LedgerEntry(Mark.OPT_IN, None, call.caller.id, memory.clock())])
        return CommandResult(self._say("lore.opted_in"))

    async def _start(self, call: CommandCall) -> CommandResult:
        await call.require_admin()
        try:
            await self._enrolment.start(call.channel)
        except PlatformError:
            return CommandResult(self._say("lore.cannot_post"))
        return CommandResult(self._say("lore.started"))

    async def _stop(self, call: CommandCall) -> CommandResult:
        await call.require_admin()
        await self._enrolment.stop(call.channel)
        return CommandResult(self._say("lore.stopped"))

    async def _facts(self, call: CommandCall, channel: ChannelMemory) -> CommandResult:
        asked = call.words.text.strip()
        return await self._facts_page(channel, int(asked) - 1 if asked.isdecimal() and len(asked) < 9 else 0)

    async def _facts_page(self, channel: ChannelMemory, page: int) -> CommandResult:
        say, total = self._say, (await to_thread(channel.counts)).facts
        if not total:
            return CommandResult(say("lore.no_facts"))
        page = max(0, min(page, (total - 1) // PAGE))
        shown = await to_thread(channel.facts, PAGE, page * PAGE)
        zone, last = channel.clock().tzinfo, page * PAGE + len(shown)
        lines = [f"- {self._fact_line(fact)} [{place}]" for place, fact in enumerate(shown, 1)]
        sources = tuple(Source(f.author.name, f.time.astimezone(zone), f.message, f.url) for f in shown)
        more = (
            (Choice(say("button.more"), partial(self._facts_page, channel, page + 1)),)
            if last < total
            else ()
        )
        return CommandResult(
            "\n".join([say("lore.facts", first=page * PAGE + 1, last=last, total=total), *lines]),
            sources,
            more,
        )

    def _fact_line(self, fact: Fact) -> str:
        remarks = [
            self._say("lore.pinned") if fact.pin else fact.resolved,
            fact.earlier and self._say("lore.before", value=excerpt(fact.earlier, 60)),
        ]
        aside = "; ".join(filter(None, remarks))
        return f"#{fact.number} {excerpt(fact.statement)}{f' ({aside})' if aside else ''}"

    async def _summary(self, call: CommandCall, channel: ChannelMemory) -> CommandResult:
        summary = await to_thread(channel.summary)
        return CommandResult(summary or self._say("lore.no_summary"))

    async def _catchup(self, call: CommandCall, channel: ChannelMemory) -> CommandResult:
        said, now = call.words.text.strip(), channel.clock()
        # "3 days" and "三天" are how people give a time here.
        when = next((text for text in (said, f"last {said}", f"最近{said}") if periods_in(text, now)), "")
        if said and not when:
            return CommandResult(self._say("lore.bad_since"))
        since = await to_thread(catch_up_since, channel, call.caller.id, when)
        question = Question(
            f"{self._say('lore.catchup')} {said}", call.caller, dm=call.channel.kind == "dm", since=since
        )
        answer = await self._mentions.ask(channel, question, None)
        return CommandResult(answer.text, tuple(answer.sources))

    async def _why(self, call: CommandCall, channel: ChannelMemory) -> CommandResult:
        say = self._say
        if not (account := self._mentions.accounts.get((channel.record.number, call.caller.id))):
            return CommandResult(say("lore.no_answer"))
        layers = [layer for layer in account.layers if layer.tokens]
        lines = [
            say("lore.layer", **asdict(layer) | {"name": say(f"layer.{layer.name}")}) for layer in layers
        ]
        kept = await to_thread(lambda: [s for s in account.sources if s.id is None or channel.message(s.id)])
        return CommandResult("\n".join([say("lore.why", tokens=account.tokens), *lines]), tuple(kept))

    async def _status(self, call: CommandCall, channel: ChannelMemory) -> CommandResult:
        record = await self._enrolment.record(call.channel)
        lines = await to_thread(self._status_lines, channel, listening=bool(record and record.listening))
        return CommandResult("\n".join(lines))

    def _status_lines(self, channel: ChannelMemory, *, listening: bool) -> list[str]:
        say, now, counts = self._say, channel.clock(), asdict(channel.counts())
        lines = [say("lore.status", **counts, spent=self._memory.spending.spent(now), cap=self._cap)]
        if not listening:
            lines.append(say("not_started"))
        elif self._history.backfilling(channel):
            position = channel.sync_state().scan_position
            reached = position.reached.astimezone(now.tzinfo) if position else now
            lines.append(say("lore.reading", day=reached.date()))
        lines.append(say("lore.queues", **counts))
        return lines + [say("lore.hidden", **counts)] * bool(counts["hidden"])
