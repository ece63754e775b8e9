"""/forget: a private preview, and then the erasure."""

import re
from asyncio import to_thread
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from adapters.platform import Words
from bot.commands.call import Call, Choice, Response
from bot.notices import Notices, excerpt
from memory import erasure, facts, forgetting, people
from memory.channel import Channel
from memory.errors import StorageError
from memory.forgetting import Plan
from memory.records import Erasure, Mark
from memory.workspace import Workspace

SHOWN_FACTS = 10
_QUOTED = re.compile(r"[\"“'‘「`](.+)[\"”'’」`]", re.DOTALL)
_FACT_NUMBER = re.compile(r"(?:fact|事实)?\s*#?([0-9]{1,9})", re.IGNORECASE)

Planner = Callable[[], Plan]  # run again at the confirmation, for what was said in between


class Forget:
    def __init__(self, workspace: Workspace, notices: Notices) -> None:
        self._workspace = workspace
        self._say = notices

    async def __call__(self, call: Call) -> Response:
        say, text = self._say, call.words.text.strip()
        if text.casefold() in ("me", "我"):
            opt_out = Choice(say("button.confirm"), partial(self._opt_out, call), danger=True)
            return self._offer(f"{say('forget.me')}\n{say('forget.reach')}", opt_out)
        if not text:
            return Response(say("forget.usage"))
        await call.require_admin()
        if not (listing := await to_thread(self._workspace.listing, call.channel.id)):
            return Response(say("forget.nothing"), private=True)
        channel = await to_thread(self._workspace.channel, listing)
        planners = await to_thread(_planners, channel, call.words)
        plan = await to_thread(list(planners.values())[-1])  # the one that erases most
        if not plan.erasures:
            return Response(say("forget.nothing"), private=True)
        choices = [
            Choice(say(f"button.{label}"), partial(self._confirm, call, channel, planner), danger=True)
            for label, planner in planners.items()
        ]
        lead = f"{say('forget.extracted')}\n" if len(planners) > 1 else ""
        return self._offer(lead + preview(channel, plan, say), *choices)

    def _offer(self, text: str, *choices: Choice) -> Response:
        return Response(
            text, choices=(*choices, Choice(self._say("button.cancel"), self._cancel)), private=True
        )

    async def _cancel(self) -> Response:
        return Response(self._say("button.cancelled"), private=True)

    async def _confirm(self, call: Call, channel: Channel, planner: Planner) -> Response:
        await call.require_admin()
        plan = await to_thread(planner)
        return Response(await to_thread(carry_out, self._workspace, channel, plan, self._say), private=True)

    async def _opt_out(self, call: Call) -> Response:
        workspace = self._workspace
        await to_thread(workspace.erase, [Erasure(Mark.OPT_OUT, None, call.caller.id, workspace.clock())])
        for listing in await to_thread(workspace.listings):
            with suppress(StorageError):  # the background work comes back to it
                await to_thread(erasure.purge, workspace.handle(listing))
        return Response(self._say("forget.opted_out"), private=True)


def preview(channel: Channel, plan: Plan, say: Notices) -> str:
    zone = channel.clock().tzinfo
    samples = [
        f"- {excerpt(m.author.name, 60)}, {m.time.astimezone(zone):%Y-%m-%d}: {excerpt(m.text, 120)}"
        for m in plan.samples
    ]
    listed = [
        say(f"forget.{key}", number=fact.number, text=excerpt(fact.statement, 120))
        for key, found in (("fact", plan.facts), ("revived", plan.revived))
        for fact in found[:SHOWN_FACTS]
    ]
    lead = say("forget.preview", messages=plan.messages, facts=len(plan.facts))
    return "\n".join([lead, *samples, *listed, say("forget.reach")])


def carry_out(workspace: Workspace, channel: Channel, plan: Plan, say: Notices) -> str:
    """Returns once the bytes are gone."""
    workspace.erase(plan.erasures)
    erasure.purge(channel)
    return say("forget.done", messages=plan.messages, facts=len(plan.facts))


def _planners(channel: Channel, words: Words) -> dict[str, Planner]:
    """What the words ask for, by the button that confirms it."""
    text = words.text.strip()
    number = _FACT_NUMBER.fullmatch(text)
    if number and (fact := facts.get(channel.db, int(number[1]))):
        alone = partial(forgetting.fact, channel, fact.number, with_sources=False)
        if fact.pin:
            return {"confirm": alone}
        return {
            "dismiss": alone,
            "with_sources": partial(forgetting.fact, channel, fact.number, with_sources=True),
        }
    return {"confirm": _planner(channel, words, text)}


def _planner(channel: Channel, words: Words, text: str) -> Planner:
    if quoted := _QUOTED.fullmatch(text):
        return partial(forgetting.words, channel, quoted[1])
    if words.links:
        return partial(forgetting.message, channel, [link.message for link in words.links])
    named = [person.id for person in words.people if text == f"@{person.name}"]
    named = named or (people.called(channel.db, text) if text.startswith("@") else [])
    if len(named) == 1:
        return partial(forgetting.author, channel, named[0])
    whole = {"all": forgetting.everything, "missing": forgetting.missing}.get(text.casefold())
    return partial(whole, channel) if whole else partial(forgetting.words, channel, text)
