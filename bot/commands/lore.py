"""/lore and its subcommands."""

from asyncio import to_thread
from collections.abc import Awaitable, Callable
from dataclasses import asdict, replace
from functools import partial

from adapters.platform import PlatformError
from bot.commands.call import Call, Choice, Response
from bot.enrolment import Enrolment
from bot.history import History
from bot.mentions import Mentions, catch_up_since
from bot.notices import Notices, excerpt
from memory import facts, messages, spending
from memory.census import census
from memory.channel import Channel
from memory.database import moment
from memory.facts import Fact
from memory.periods import periods_in
from memory.question import Question
from memory.records import Erasure, Mark, Source
from memory.workspace import Workspace

PAGE = 10  # facts


class LoreCommand:
    def __init__(
        self,
        workspace: Workspace,
        enrolment: Enrolment,
        history: History,
        mentions: Mentions,
        cap: float,
        notices: Notices,
    ) -> None:
        self._workspace = workspace
        self._enrolment = enrolment
        self._history = history
        self._mentions = mentions
        self._cap = cap
        self._say = notices

    async def __call__(self, call: Call) -> Response:
        name, rest = [*call.words.text.split(maxsplit=1), "", ""][:2]
        call = replace(call, words=replace(call.words, text=rest))
        anywhere = {"optin": self._optin, "start": self._start, "stop": self._stop}
        about_memory: dict[str, Callable[[Call, Channel], Awaitable[Response]]] = {
            "facts": self._facts,
            "summary": self._summary,
            "catchup": self._catchup,
            "why": self._why,
            "status": self._status,
        }
        if action := anywhere.get(name.casefold()):
            return await action(call)
        if not (report := about_memory.get(name.casefold())):
            return Response(self._say("help"))
        listing = await self._enrolment.listing(call.channel)
        if not listing or (report == self._catchup and not listing.listening):
            return Response(self._say("not_started"))
        return await report(call, await to_thread(self._workspace.channel, listing))

    async def _optin(self, call: Call) -> Response:
        workspace = self._workspace
        if not await to_thread(workspace.ledger.opted_out, call.caller.id):
            return Response(self._say("lore.not_out"))
        await to_thread(workspace.erase, [Erasure(Mark.OPT_IN, None, call.caller.id, workspace.clock())])
        return Response(self._say("lore.opted_in"))

    async def _start(self, call: Call) -> Response:
        await call.require_admin()
        try:
            await self._enrolment.start(call.channel)
        except PlatformError:
            return Response(self._say("lore.cannot_post"))
        return Response(self._say("lore.started"))

    async def _stop(self, call: Call) -> Response:
        await call.require_admin()
        await self._enrolment.stop(call.channel)
        return Response(self._say("lore.stopped"))

    async def _facts(self, call: Call, channel: Channel) -> Response:
        asked = call.words.text.strip()
        return await self._facts_page(channel, int(asked) - 1 if asked.isdecimal() and len(asked) < 9 else 0)

    async def _facts_page(self, channel: Channel, page: int) -> Response:
        say, total = self._say, await to_thread(facts.count, channel.db)
        if not total:
            return Response(say("lore.no_facts"))
        page = max(0, min(page, (total - 1) // PAGE))
        shown = await to_thread(facts.current, channel.db, PAGE, page * PAGE)
        zone, last = channel.clock().tzinfo, page * PAGE + len(shown)
        lines = [f"- {self._fact_line(fact)} [{place}]" for place, fact in enumerate(shown, 1)]
        sources = tuple(Source(f.author.name, f.time.astimezone(zone), f.message, f.url) for f in shown)
        more = (
            (Choice(say("button.more"), partial(self._facts_page, channel, page + 1)),)
            if last < total
            else ()
        )
        return Response(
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

    async def _summary(self, call: Call, channel: Channel) -> Response:
        return Response(await to_thread(channel.get, "summary") or self._say("lore.no_summary"))

    async def _catchup(self, call: Call, channel: Channel) -> Response:
        said, now = call.words.text.strip(), channel.clock()
        # "3 days" and "三天" are how people give a time here.
        when = next((text for text in (said, f"last {said}", f"最近{said}") if periods_in(text, now)), "")
        if said and not when:
            return Response(self._say("lore.bad_since"))
        since = await to_thread(catch_up_since, channel, call.caller.id, when)
        question = Question(
            f"{self._say('lore.catchup')} {said}", call.caller, dm=call.channel.kind == "dm", since=since
        )
        answer = await self._mentions.ask(channel, question, None)
        return Response(answer.text, tuple(answer.sources))

    async def _why(self, call: Call, channel: Channel) -> Response:
        say = self._say
        if not (account := self._mentions.accounts.get((channel.number, call.caller.id))):
            return Response(say("lore.no_answer"))
        layers = [layer for layer in account.layers if layer.tokens]
        lines = [
            say("lore.layer", **asdict(layer) | {"name": say(f"layer.{layer.name}")}) for layer in layers
        ]
        kept = [
            s for s in account.sources if s.id is None or await to_thread(messages.exists, channel.db, s.id)
        ]
        return Response("\n".join([say("lore.why", tokens=account.tokens), *lines]), tuple(kept))

    async def _status(self, call: Call, channel: Channel) -> Response:
        listing = await self._enrolment.listing(call.channel)
        lines = await to_thread(self._status_lines, channel, listening=bool(listing and listing.listening))
        return Response("\n".join(lines))

    def _status_lines(self, channel: Channel, *, listening: bool) -> list[str]:
        say, now, counts = self._say, channel.clock(), asdict(census(channel))
        lines = [say("lore.status", **counts, spent=spending.spent(self._workspace.db, now), cap=self._cap)]
        if not listening:
            lines.append(say("not_started"))
        elif self._history.backfilling(channel):
            reached = moment(channel.get("reached") or now.timestamp()).astimezone(now.tzinfo)
            lines.append(say("lore.reading", day=reached.date()))
        lines.append(say("lore.queues", **counts))
        return lines + [say("lore.hidden", **counts)] * bool(counts["hidden"])
