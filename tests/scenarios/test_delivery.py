"""How answers reach the chat. The stage fails any scenario with a ping, a preview or a broken limit."""

import re

from PIL import Image

from memory.prompting import composer
from tests.scenarios.running_lore import thinking
from tests.support.sample_files import encoded, pdf
from tests.wire.claude import Fails, Says
from tests.wire.stage import until


def images_in(reaction):
    (request,) = reaction.requests
    return [block for block in request.body["messages"][0]["content"] if block["type"] == "image"]


async def test_model_can_ping_nobody_and_preview_nothing(lore, stage, claude):
    await lore.start("general")
    mei = stage.person_id("mei").partition(":")[2]
    words = (
        f"@everyone <!channel> <@{mei}> see [this](https://a.example/x) ![it](https://b.example/y.png) end"
    )
    for chunk in (1, len(words)):
        claude.answer = lambda _, chunk=chunk: Says(words, chunk=chunk)
        text = (await lore.ask("general", "mei", "hi")).text
        assert all(
            part in text for part in ("everyone", "https://a.example/x", "https://b.example/y.png", "end")
        )
    await lore.command("general", "root", f"/remember {words}")
    assert "everyone" in (await lore.ask("general", "mei", "/lore facts")).text
    assert stage.faults == []


async def test_long_answer_arrives_whole_with_its_fences_closed(lore, claude):
    await lore.start("general")
    code = [f"value_{number} = compute({number}, 'with some padding')" for number in range(300)]
    claude.answer = lambda _: Says("\n".join(["Here:", "```python", *code, "```", "Done."]), chunk=500)
    answer = await lore.ask("general", "mei", "show me")
    assert re.findall(r"value_.*", answer.text) == code
    assert len(answer.shown) > 3
    assert all(shown.text.count("```") % 2 == 0 for shown in answer.shown)


async def test_answer_that_fails_ends_in_a_visible_notice(lore, claude, monkeypatch):
    await lore.start("general")
    for reply, notice in [
        (Says(""), "Claude gave no answer"),
        (Says("", stop="refusal"), "Claude declined"),
        (Says("The first half", stop=None), "broke off"),
        (Fails(529), "Claude is unavailable"),
    ]:
        claude.answer = lambda _, reply=reply: reply
        assert notice in (await lore.ask("general", "mei", "hi")).text

    monkeypatch.delattr(composer, "compose")
    lore.expected_errors = 1
    assert "Something went wrong" in (await lore.ask("general", "mei", "hi")).text


async def test_answer_that_outlasts_a_shutdown_says_that_it_was_cut_short(lore, stage, claude, timings):
    timings.shutdown_grace = 0.01
    await lore.start("general")
    with thinking(claude, "a hard one"):
        await stage.say("general", "mei", "@Lore a hard one")
        await until(lambda: claude.questions)
        await lore.stop()
    assert "had to shut down" in stage.shown[-1].text


async def test_text_pdf_and_image_uploads_reach_the_prompt(lore):
    await lore.start("general")
    files = {"notes.txt": b"the rack key is kiwi42", "lease.pdf": pdf("the lease ends in plum77")}
    assert (await lore.hear("general", "mei", "", files=files)).shown == []
    mislabelled = {"chart.webp": encoded(Image.new("RGB", (40, 30), "red"))}
    answer = await lore.ask("general", "tom", "the rack key, the lease, and what is this?", files=mislabelled)
    assert ("kiwi42" in answer.prompt, "plum77" in answer.prompt, answer.text) == (True, True, "Noted.")
    assert [image["source"]["media_type"] for image in images_in(answer)] == ["image/jpeg"]
