"""A chat server on loopback, with OpenAI's interface, whose model is a function."""

import json
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from card_envs.adapters.text.settings import Answer

MODEL = "openai-api/scripted/player"  # Its name in Inspect.
Player = Callable[[list[dict[str, str]]], str | HTTPStatus]  # From a chat's messages to a reply, or an error.


class _Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def __init__(self, player: Player, *arguments: Any) -> None:
        self._player = player
        with suppress(ConnectionError):  # The client may be stopped at any time.
            super().__init__(*arguments)

    def do_POST(self) -> None:
        reply = self._player(json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"])
        body = json.dumps(_completion(reply) if isinstance(reply, str) else {"error": reply.phrase}).encode()
        self.send_response(HTTPStatus.OK if isinstance(reply, str) else reply)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments: Any) -> None:
        pass


def _completion(reply: str) -> dict[str, Any]:
    tokens = (reply if isinstance(reply, Answer) else Answer(reply)).tokens
    choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": reply}}
    usage = {"prompt_tokens": 0, "completion_tokens": tokens, "total_tokens": tokens}
    return {
        "id": "0",
        "object": "chat.completion",
        "created": 0,
        "model": "player",
        "choices": [choice],
        "usage": usage,
    }


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


@contextmanager
def serving(player: Player) -> Iterator[dict[str, str]]:
    """Gives the environment variables under which Inspect finds `MODEL` here."""
    with _Server(("127.0.0.1", 0), partial(_Handler, player)) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield {
                "SCRIPTED_BASE_URL": f"http://127.0.0.1:{server.server_port}/v1",
                "SCRIPTED_API_KEY": "none",
            }
        finally:
            server.shutdown()
