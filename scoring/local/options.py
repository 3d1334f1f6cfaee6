"""How a model is run. Needs no torch."""

import re
from dataclasses import dataclass

from shotstats.errors import ShotstatsError, suggestion

PRECISIONS = ("float32", "bfloat16")


@dataclass(frozen=True, kw_only=True)
class LocalOptions:
    """The precision of a model's matrix products, its device, and whether its own code may run."""

    precision: str = "float32"
    device: str = "cpu"
    trust_remote_code: bool = False

    def __post_init__(self) -> None:
        if self.precision not in PRECISIONS:
            hint = suggestion(self.precision, PRECISIONS)
            raise ShotstatsError(f"There is no precision {self.precision!r}. {hint}")
        if not re.fullmatch(r"cpu|mps|cuda(:\d+)?", self.device):
            raise ShotstatsError(
                f"There is no device {self.device!r}. Use cpu, cuda, cuda:N or mps."
            )

    def pack_size(self, *, sent: bool) -> int:
        """Return the characters of prompts that are worth a call, or being ``sent`` to a worker."""
        if self.device != "cpu":
            return 128_000
        return 24_000 if sent else 8_000
