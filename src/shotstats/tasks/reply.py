"""What one call to a hosted model gave, as it is stored, and what its tokens cost."""

from typing import Annotated, Any, Literal, TypedDict

from pydantic import BaseModel, ConfigDict, Field

Finish = Literal["end", "length", "refusal", "filtered"]

#: In a table, a free-text reply may also end at a stop string.
FINISHES = ("stop", "length", "end", "refusal", "filtered")

Dollars = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class TokenPrices(BaseModel):
    """An entry of ``[prices]``: dollars a million tokens."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    input: Dollars
    output: Dollars

    def of(self, input_tokens: Any, output_tokens: Any) -> Any:
        """Return the dollars that some tokens cost, given as numbers or as arrays."""
        return (self.input * input_tokens + self.output * output_tokens) / 1e6


class Reply(TypedDict, total=False):
    """A failed call has only ``error``. Any other has ``text``, ``finish`` and what else is known.

    Attributes
    ----------
    limit
        The most tokens that the reply was allowed.
    seconds
        From sending the request that was answered to having all of its reply.
    reported_model
        The model that the server says replied.
    temperature_refused
        The model took no temperature, and sampled at its own.
    """

    error: str
    text: str
    finish: Finish
    limit: int
    input_tokens: int
    output_tokens: int
    seconds: float
    reported_model: str
    temperature_refused: bool
