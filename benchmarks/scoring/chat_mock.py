"""A chat-completions server on loopback, for tests and benchmarks."""

import json
import sys
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def completion(content, finish="stop", *, model="mock-1", tokens=(20, 2), refusal=None):
    """A status and a body, as the specification has them."""
    message = {"role": "assistant", "content": content, "refusal": refusal}
    usage = dict(zip(("prompt_tokens", "completion_tokens"), tokens, strict=True))
    return 200, {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "created": 1,
        "model": model,
        "choices": [{"index": 0, "message": message, "finish_reason": finish, "logprobs": None}],
        "usage": usage | {"total_tokens": sum(tokens)},
    }


def error(status, message="It failed.", *, code=None, param=None, headers=None):
    body = {"error": {"message": message, "type": "error", "param": param, "code": code}}
    return status, body, headers or {}


class ChatMock(ThreadingHTTPServer):
    """``answer`` is given a request's body, and returns a status, a body and any headers."""

    request_queue_size = 256

    def __init__(self, answer):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer, self.bodies, self.headers = answer, [], []
        self.address = f"http://127.0.0.1:{self.server_port}/v1"
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):  # a client may be killed
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1

    def do_POST(self):
        with suppress(json.JSONDecodeError):
            asked = json.loads(self.rfile.read(int(self.headers["content-length"])))
            self.server.bodies.append(asked)
            self.server.headers.append({k.lower(): v for k, v in self.headers.items()})
            found = self.path == "/v1/chat/completions"
            status, body, *headers = self.server.answer(asked) if found else error(404)
            content = body if isinstance(body, bytes) else json.dumps(body).encode()
            self.send_response(status)
            own = {"content-type": "application/json", "content-length": len(content)}
            for name, value in (own | dict(*headers)).items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, *_):
        pass
