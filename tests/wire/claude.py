"""The Messages API on loopback. It records each request, and replies as a test has scripted."""

import hashlib
import json
import threading
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from anthropic.types import MessageCreateParams
from pydantic import TypeAdapter, ValidationError

from memory.language.tokens import raw_count

PARAMETER_TYPES = TypeAdapter(MessageCreateParams)


@dataclass
class Says:
    text: str = ""
    tools: list = field(default_factory=list)  # (name, input) pairs
    stop: str | None = "end_turn"  # None closes the stream early
    chunk: int = 7  # characters in each streamed piece
    thinking: str | None = None
    usage: dict = field(default_factory=dict)  # replaces parts of the bill
    category: str | None = None  # of a refusal


@dataclass
class Fails:
    status: int  # 200 is an error event in mid-stream, after `text`
    message: str = "scripted"
    text: str = ""
    code: str | None = None
    retry_after_ms: int = 1


@dataclass
class Raw:
    """A success whose body is not the API's, as a proxy may send."""

    kind: str
    body: str


@dataclass
class Request:
    body: dict
    workspace: str | None = None

    @property
    def text(self):
        tools = json.dumps(self.body["tools"]) if "tools" in self.body else ""
        parts = [self.body.get("system"), *(message["content"] for message in self.body["messages"])]
        return "\n".join([tools, *map(_text, parts)])

    @property
    def content(self):
        """The first user turn's text."""
        return _text(self.body["messages"][0]["content"])

    @property
    def shape(self):
        """The name of the reply's schema, for note-taking."""
        return self.body.get("output_config", {}).get("format", {}).get("schema", {}).get("title")

    def line_of(self, words):
        """The number of the first numbered line that holds the words."""
        lines = (line for line in self.text.splitlines() if line.startswith("[") and words in line)
        return int(next(lines)[1:].partition("]")[0])


def _text(content):
    if isinstance(content, str):
        return content
    return "\n".join(_text(block.get("text") or block.get("content") or "") for block in content or [])


class FakeClaude:
    """`answer` and each of `notes` map a Request to Says, Fails, a text, or a dict that is sent as JSON."""

    def __init__(self):
        self.requests = []  # all but the readings of questions
        self.readings = []
        self._read_as = {}
        self.factor = 1.0  # billed tokens for each of tiktoken's
        self.counts = True  # whether it has count_tokens
        self.window = 1_000_000  # None if it has no route for models
        self.listed = {}  # further fields of every model
        self.rejection = None  # what every message gets, as from an account without credit
        self.answer = lambda request: "Noted."
        self.notes = {
            "Reading": self._reading,
            "EpisodeNotes": lambda request: {"points": [], "facts": []},
            "Verdicts": lambda request: {"verdicts": []},
            "Fulfilments": lambda request: {"fulfilments": []},
            "Summary": lambda request: {"summary": "Nothing much."},
            "Description": lambda request: {"description": "A picture."},
            "RelevantLines": lambda request: {"lines": []},
        }
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.claude = self
        url = f"http://127.0.0.1:{self._server.server_port}"
        self.env = {"ANTHROPIC_API_KEY": "test-key", "ANTHROPIC_BASE_URL": url}

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def reads(self, words, /, wanted="answer", **reading):
        """Script the reading of any message that holds the words. Others are read as ordinary questions."""
        self._read_as[words] = {"wanted": wanted, **reading}

    def _reading(self, request):
        message = request.content.rpartition("# Last message")[2]
        return next((reading for words, reading in reversed(self._read_as.items()) if words in message), {})

    @property
    def questions(self):
        return [request for request in self.requests if not request.shape]

    def billed(self, request):
        return round(raw_count(request.text) * self.factor)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.server.claude.window is None or not self.path.startswith("/v1/models/"):
            self._fail(Fails(404))
        elif self._authorised():
            model = {"id": self.path.rpartition("/")[2], "type": "model", "lifecycle": "active"}
            self._json(model | {"max_input_tokens": self.server.claude.window} | self.server.claude.listed)

    def do_POST(self):
        claude = self.server.claude
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = Request(body, self.headers["anthropic-workspace-id"])
        if not self.path.startswith("/v1/messages"):
            self._fail(Fails(404, "Not Found"))
            return
        if not self._authorised():
            return
        if "count_tokens" in self.path:
            self._json({"input_tokens": claude.billed(request)}) if claude.counts else self._fail(Fails(404))
            return
        (claude.readings if request.shape == "Reading" else claude.requests).append(request)
        script = claude.notes[request.shape] if request.shape else claude.answer
        reply = claude.rejection or _broken_rule(request) or script(request)
        reply = json.dumps(reply, ensure_ascii=False) if isinstance(reply, dict) else reply
        reply = Says(reply) if isinstance(reply, str) else reply
        if isinstance(reply, Fails) and reply.status != 200:
            self._fail(reply)
        elif isinstance(reply, Raw):
            self._send(reply.kind, reply.body)
        elif request.body.get("stream"):
            events = _events(request, reply, claude.billed(request))
            self._send(
                "text/event-stream", "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events)
            )
        else:
            self._json(_message(request, reply, claude.billed(request)))

    def _authorised(self):
        if not (known := self.headers["Authorization"] == "Bearer test-key"):
            self._fail(Fails(401, "invalid x-api-key"))
        return known

    def _fail(self, failure):
        self._send("application/json", json.dumps(_error(failure)), failure.status, failure.retry_after_ms)

    def _json(self, value):
        self._send("application/json", json.dumps(value))

    def _send(self, kind, body, status=200, retry_after_ms=1):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body.encode())))
        self.send_header("retry-after-ms", str(retry_after_ms))
        with suppress(ConnectionError):  # the client may have hung up
            self.end_headers()
            self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


def _exhaust(checked):
    """The SDK's lists are typed as iterables, whose items pydantic checks only as they are read."""
    if isinstance(checked, dict | list | Iterator):
        for item in checked.values() if isinstance(checked, dict) else checked:
            _exhaust(item)


def _signature(body, turn):
    """Binds thinking to its model and to all that came before its turn."""
    before = [body["model"], body.get("system"), body.get("tools"), body["messages"][:turn]]
    return hashlib.sha256(json.dumps(before, sort_keys=True).encode()).hexdigest()


def _broken_rule(request):
    try:
        _exhaust(PARAMETER_TYPES.validate_python(request.body, extra="forbid"))
    except ValidationError as error:
        return Fails(400, f"not of the SDK's parameter types: {error}")
    for turn, message in enumerate(request.body["messages"]):
        signatures = {block.get("signature") for block in message["content"] if isinstance(block, dict)}
        if signatures - {None, _signature(request.body, turn)}:
            return Fails(400, "a thinking block is bound to a different conversation")
    contents = [request.body.get("system"), *(message["content"] for message in request.body["messages"])]
    blocks = [block for content in contents if isinstance(content, list) for block in content]
    if any(block["type"] == "text" and not block["text"].strip() for block in blocks):
        return Fails(400, "text content blocks must be non-empty")
    if request.body["messages"][-1]["role"] != "user":
        return Fails(400, "this model does not support prefill")
    return None


def _error(failure):
    details = {"details": {"error_code": failure.code}} if failure.code else {}
    kinds = {200: "overloaded_error", 529: "overloaded_error", 400: "invalid_request_error"}
    kind = kinds.get(failure.status, "api_error")
    return {"type": "error", "error": {"type": kind, "message": failure.message} | details}


def _message(request, reply, billed):
    turn = len(request.body["messages"])
    thought = {"type": "thinking", "thinking": reply.thinking, "signature": _signature(request.body, turn)}
    blocks = [thought] * (reply.thinking is not None)
    blocks += [{"type": "text", "text": reply.text}] * bool(reply.text)
    blocks += [
        {"type": "tool_use", "id": f"toolu_{turn}_{place}", "name": name, "input": given}
        for place, (name, given) in enumerate(reply.tools)
    ]
    return {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": request.body["model"],
        "content": blocks,
        "stop_reason": "tool_use" if reply.tools else reply.stop,
        "stop_details": {"type": "refusal", "category": reply.category} if reply.stop == "refusal" else None,
        "usage": {"input_tokens": billed, "output_tokens": raw_count(reply.text) + 20 * len(reply.tools)}
        | reply.usage,
    }


def _events(request, reply, billed):
    says = Says(reply.text, stop=None) if isinstance(reply, Fails) else reply
    message = _message(request, says, billed)
    usage = {"input_tokens": billed, "output_tokens": 1, "inference_geo": says.usage.get("inference_geo")}
    opening = {"content": [], "stop_reason": None, "stop_details": None, "usage": usage}
    yield {"type": "message_start", "message": message | opening}
    for index, block in enumerate(message["content"]):
        if block["type"] == "text":
            pieces = [says.text[start : start + says.chunk] for start in range(0, len(says.text), says.chunk)]
            empty, deltas = {"text": ""}, [{"type": "text_delta", "text": piece} for piece in pieces]
        elif block["type"] == "thinking":
            empty = {"thinking": "", "signature": ""}
            deltas = [{"type": f"{part}_delta", part: block[part]} for part in empty]
        else:
            empty, deltas = (
                {"input": {}},
                [{"type": "input_json_delta", "partial_json": json.dumps(block["input"])}],
            )
        yield {"type": "content_block_start", "index": index, "content_block": block | empty}
        yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
        yield {"type": "content_block_stop", "index": index}
    if isinstance(reply, Fails):
        yield _error(reply)
    elif message["stop_reason"]:
        yield {
            "type": "message_delta",
            "delta": {name: message[name] for name in ("stop_reason", "stop_details")},
            "usage": message["usage"],
        }
        yield {"type": "message_stop"}
