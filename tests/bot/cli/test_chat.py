"""`lore chat`: the terminal as a platform."""

import json
import signal
import subprocess

from tests.support.channels import on_disk
from tests.support.cli import LORE


def chat(cli, *lines, channel="general"):
    ran = cli("chat", "--channel", channel, typed="".join(f"{line}\n" for line in lines))
    assert ran.code == 0, ran.err
    return ran.out


def test_what_is_said_in_a_new_channel_is_there_in_the_next_session(cli, claude):
    chat(cli, "The spare key is under the blue pot", channel="home")
    claude.answer = lambda request: f"Under the pot [{request.line_of('blue pot')}]."
    assert "Under the pot [1].\n[1] " in chat(cli, "@Lore where is the key?", channel="#home")


def test_commands_work_and_are_not_stored(cli, room):
    shown = chat(cli, "/remember door = 1234", "", "@Lore /remember door = 9876", "/lore facts")
    assert "#2 door = 9876" in shown
    assert json.loads(cli("status", "--json").out)["channels"][0]["messages"] == 0


def test_forget_erases_only_once_confirmed(cli, room):
    room.say("Ola", "The guest wifi is called Heron")
    shown = chat(cli, "/forget heron", "n", "/forget heron", "/lore status", "1")
    assert "1) Confirm  2) Cancel" in shown
    assert "Cancelled" in shown
    assert on_disk("data", "Heron")

    chat(cli, "/forget heron", "y")
    assert not on_disk("data", "Heron")


def test_mistyped_command_is_neither_stored_nor_sent(cli, claude, room):
    assert "There is no /forgte" in chat(
        cli, "/forgte swordfish", "@Lore /forgte swordfish", "/etc/hosts is where?"
    )
    assert ["/etc/hosts" in request.text for request in claude.questions] == [True]
    assert not on_disk("data", "swordfish")


def test_answer_cannot_steer_the_terminal(cli, claude, room):
    claude.answer = lambda request: "Clear\x1b[2J it"
    assert "Clear\ufffd[2J it" in chat(cli, "hello")


def test_talking_in_an_imported_channel_does_not_start_it(cli, room):
    chat(cli, "hello")
    channel = json.loads(cli("status", "--json").out)["channels"][0]
    assert (channel["state"], channel["messages"]) == ("imported", 1)


def test_ctrl_c_while_waiting_for_a_line_leaves_quietly(room):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    # Tests that run as a background job ignore Ctrl-C, and so would their child.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    process = subprocess.Popen([*LORE, "chat", "--channel", "general"], text=True, **pipes)
    signal.signal(signal.SIGINT, inherited)
    with process:
        print("/remember door = 1234", file=process.stdin, flush=True)
        assert "door = 1234" in process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert (process.wait(timeout=60), process.stderr.read()) == (130, "")


def test_a_fresh_pin_is_quoted_after_an_unrelated_turn(cli):
    said = cli("chat", typed="hello\n/remember boat = pier 4\nwhere is the boat?\n").out
    assert "- boat = pier 4" in said
