"""One attempt at a chat completion. Retrying is the dispatcher's job."""

import json
import math
import os
import re
import ssl
import time
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz
from pathlib import PureWindowsPath
from typing import Any

import httpx2
from pydantic import BaseModel, Field, NonNegativeInt, ValidationError

from shotstats.errors import ShotstatsError
from shotstats.scoring.hosted.call import Failure, Redactor, Request
from shotstats.tasks.reply import Finish, Reply

OPENAI_ADDRESS = "https://api.openai.com/v1"

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_HEADERS = {"accept": "application/json", "user-agent": "shotstats"}
_CONNECT_SECONDS = 10.0

_FINISHES: dict[str | None, Finish] = {"length": "length", "content_filter": "filtered"}
_NO_QUOTA = re.compile(
    r"insufficient_quota|(?:spend|usage)_limit_exceeded|billing_(?:not_active|hard_limit)"
    r"|credit.balance"
)
_FILTERED = re.compile(r"content_filter|content_policy|invalid_prompt|\bflagged\b")
_UNSUPPORTED = re.compile(r"unsupported|n[o']t (?:support|permit|allow)|unrecogni|unknown|unexpect")
_NO_MODEL = re.compile(r"model_not_found|(?:invalid|unknown|valid|no such) model|pinned to")


class _Message(BaseModel):
    content: str | None = None
    refusal: str | None = None


class _Choice(BaseModel):
    message: _Message = _Message()
    finish_reason: str | None = None


class _Usage(BaseModel):
    prompt_tokens: NonNegativeInt | None = None
    completion_tokens: NonNegativeInt | None = None


class Completion(BaseModel):
    """What is read of a response. Servers differ in the rest, so none of that is required."""

    choices: list[_Choice] = Field(min_length=1)
    model: str | None = None
    usage: _Usage | None = None


class Server:
    """``model`` at ``PROVIDER_BASE_URL``, with the key ``PROVIDER_API_KEY``. Threads share one."""

    def __init__(self, provider: str, model: str) -> None:
        prefix = provider.upper().replace("-", "_")
        self._address_name, self._key_name = f"{prefix}_BASE_URL", f"{prefix}_API_KEY"
        self._model, self._is_openai = model, prefix == "OPENAI"
        self._key, self.url = os.environ.get(self._key_name, "").strip(), self._address()
        at_openai = self.url.host == httpx2.URL(OPENAI_ADDRESS).host
        if at_openai and not self._key:
            raise ShotstatsError(f"Set the environment variable {self._key_name} to your key.")
        if not re.fullmatch(r"[ -~]*", self._key):
            raise ShotstatsError(f"{self._key_name} has a character that no key has. Set it again.")
        self._redactor, self._reached = Redactor(), False
        # OpenAI has deprecated max_tokens, and some other servers ignore what replaces it.
        self._limit_names = ["max_tokens", "max_completion_tokens"][:: -1 if at_openai else 1]
        self._refused: set[str] = set()
        self.client = httpx2.Client(
            auth=self._authorise if self._key else None,
            headers=_HEADERS | (_openai_headers() if self._is_openai else {}),
            limits=httpx2.Limits(),  # none: the dispatcher says how many calls go at once
            follow_redirects=False,
            trust_env=self.url.host not in _LOOPBACK,  # or a proxy would be sent the key
        )

    def ask(self, request: Request, seconds: float) -> Reply | Failure:
        """Send ``request`` once, and wait up to ``seconds`` for its reply."""
        limit_name = next(name for name in self._limit_names if name not in self._refused)
        wanted = {"temperature": request.temperature, "seed": request.seed}
        body: dict[str, Any] = {
            "model": self._model,
            "messages": request.messages,
            limit_name: request.limit,
            **{k: v for k, v in wanted.items() if v is not None and k not in self._refused},
        }
        timeout = httpx2.Timeout(seconds, connect=min(seconds, _CONNECT_SECONDS))
        try:
            response = self.client.post(self.url, json=body, timeout=timeout)
        except (httpx2.RequestError, ssl.SSLError) as error:
            return self._no_response(error, seconds)
        self._reached = True
        if response.is_success:
            return self._reply(response, body, request.limit)
        return self._refusal(response, body)

    def _address(self) -> httpx2.URL:
        text = os.environ.get(self._address_name, "").strip()
        with suppress(httpx2.InvalidURL):
            address = httpx2.URL(text or (OPENAI_ADDRESS if self._is_openai else ""))
            if address.scheme in ("http", "https") and address.host:
                path = address.path.rstrip("/").removesuffix("/chat/completions")
                return address.copy_with(path=f"{path}/chat/completions")
        # An address may hold a password, so no message shows one.
        raise ShotstatsError(
            f"Set the environment variable {self._address_name} to the server's address, such as "
            f"http://localhost:8000/v1, and {self._key_name} to its key if it needs one."
        )

    def _authorise(self, request: httpx2.Request) -> httpx2.Request:
        """Add the key, which counts before any password in the address."""
        request.headers["authorization"] = f"Bearer {self._key}"
        return request

    def _reply(
        self, response: httpx2.Response, body: dict[str, Any], limit: int
    ) -> Reply | Failure:
        try:
            completion = Completion.model_validate_json(response.content)
        except ValidationError:
            said = self._redactor.message(response.text)
            return Failure("passing", f"The response is no chat completion: {said}", billed=True)
        choice, usage = completion.choices[0], completion.usage or _Usage()
        text, refusal = choice.message.content, choice.message.refusal
        finish = "refusal" if refusal else _FINISHES.get(choice.finish_reason, "end")
        if (text is None and finish == "end") or choice.finish_reason in ("error", "abort"):
            return Failure("passing", "The response holds no whole reply.", billed=True)
        reply = Reply(text=self._redactor.text(refusal or text or ""), finish=finish, limit=limit)
        if usage.prompt_tokens and usage.completion_tokens is not None:
            reply["input_tokens"] = usage.prompt_tokens
            reply["output_tokens"] = usage.completion_tokens
        if name := self._redactor.text(completion.model or ""):
            # A server may report its model's file, whose folders do not belong in a report.
            path = PureWindowsPath(name)
            reply["reported_model"] = path.name if path.root else name
        if "temperature" not in body:
            reply["temperature_refused"] = True
        return reply

    def _no_response(self, cause: Exception, seconds: float) -> Failure:
        unsent = isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout)
        said = self._redactor.message(str(cause)) or type(cause).__name__
        if unsent and not self._reached:
            remedy = f"Check that the server is running, and {self._address_name}."
            return Failure("run", f"No server answers ({said}). {remedy}")
        if isinstance(cause, httpx2.TimeoutException) and not unsent:
            return Failure("slow", f"No reply in {seconds:.3g} s (see --timeout).", billed=True)
        return Failure("passing", f"The connection failed: {said}", billed=not unsent)

    def _refusal(self, response: httpx2.Response, body: dict[str, Any]) -> Reply | Failure:
        """Sort a response that has an error's status."""
        status, (content, codes) = response.status_code, _error_of(response.text.strip())
        said = f"HTTP {status}: {self._redactor.message(str(content or 'no message'))}"
        words = f"{codes} {content}".lower()
        if status in (400, 403) and _FILTERED.search(words):
            return Reply(text="", finish="filtered")
        if status in (400, 422) and (amended := self._amended(words, body, said)):
            return amended
        if remedy := self._remedy(status, words):
            return Failure("run", f"{remedy} ({said})")
        wait = _retry_after(response.headers)
        if status == 429 or (status >= 500 and wait is not None):
            return Failure("limited", said, wait)
        passing = status >= 500 or status in (408, 409)
        return Failure("passing" if passing else "call", said, billed=status >= 504)

    def _remedy(self, status: int, words: str) -> str | None:
        """Say what to do about an error that every call would get."""
        if status == 402 or _NO_QUOTA.search(words):
            return "The account's quota or credit is used up. Add to it"
        if status in (404, 405) or _NO_MODEL.search(words):
            return (
                f"The server has no model {self._model!r}. Check the name, and "
                f"{self._address_name}, which usually ends in /v1"
            )
        if status in (401, 403):
            return f"The server refused the key. {'Check' if self._key else 'Set'} {self._key_name}"
        if status < 400:
            return (
                "The server redirects, and a key goes to no address but its own. Set "
                f"{self._address_name} to the new one"
            )
        return None

    def _amended(self, words: str, body: dict[str, Any], said: str) -> Failure | None:
        """Stop sending a parameter that the model does not take, where the study allows it."""
        named = [name for name in (self._limit_names[0], "temperature", "seed") if name in body]
        name = next((name for name in named if re.search(rf"\b{name}\b", words)), None)
        if name is None or not _UNSUPPORTED.search(words):
            return None
        if name == "temperature" and body[name] not in (0, 1):
            return Failure("run", f"The model takes no temperature of yours. Set it to 1 ({said})")
        self._refused.add(name)
        return Failure("amended", said)


def _openai_headers() -> dict[str, str]:
    """Read the variables by which OpenAI's own client names the account and adds headers."""
    found = {
        "openai-organization": os.environ.get("OPENAI_ORG_ID", ""),
        "openai-project": os.environ.get("OPENAI_PROJECT_ID", ""),
    }
    for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines():
        name, _, value = line.partition(":")
        found[name.strip().lower()] = value
    found.pop("authorization", None)
    return {name: value.strip() for name, value in found.items() if name and value.strip()}


def _error_of(text: str) -> tuple[object, str]:
    """Return an error's message, and its code, type and parameter if it has them."""
    try:
        error = json.loads(text)
    except (ValueError, RecursionError):
        return text, ""
    error = error.get("error", error) if isinstance(error, dict) else error
    if not isinstance(error, dict):
        return error, ""
    codes = " ".join(str(error.get(name)) for name in ("code", "type", "param"))
    return error.get("message") or error.get("detail") or error, codes


def _retry_after(headers: httpx2.Headers) -> float | None:
    """Read the seconds to wait, which may be given as a date (RFC 9110, 10.2.3)."""
    for name, unit in ("retry-after-ms", 0.001), ("retry-after", 1):
        with suppress(KeyError, ValueError):
            if 0 <= (seconds := float(headers[name]) * unit) < math.inf:
                return seconds
    date = parsedate_tz(headers.get("retry-after"))
    return max(mktime_tz(date) - time.time(), 0) if date else None
