"""The one formatter of numbers for people."""

import math
import unicodedata
from dataclasses import dataclass, replace

from shotstats.analysis.scale import Scale

_MOST_DECIMALS = 10


@dataclass(frozen=True)
class Units:
    """How to write an outcome: a rate in percent and points, anything else in its own unit.

    Examples
    --------
    >>> from shotstats.analysis.scale import PLAIN, RATE
    >>> rate = Units(RATE)
    >>> rate.value(0.612), rate.difference(-0.031), rate.size(-0.031)
    ('61.2%', '−3.1 points', '3.1 points')
    >>> rate.interval(-0.015, 0.023), rate.value_interval(0.58, 0.64)
    ('−1.5 to 2.3', '58.0% to 64.0%')
    >>> Units(PLAIN).fitted(0.0102, 0.0168).difference(0.01349)
    '+0.0135'
    >>> Units(Scale("amount", "$")).difference(-0.25), Units(Scale("amount", "ms"), 0).value(40)
    ('−$0.250', '40 ms')
    """

    scale: Scale
    decimals: int | None = None

    @property
    def multiplier(self) -> float:
        """What a number is multiplied by for display, as on a figure's axis."""
        return 100.0 if self.scale.is_rate else 1.0

    @property
    def difference_unit(self) -> str:
        """The unit of a difference, such as "points" or "ms"; empty if there is none."""
        return "points" if self.scale.unit == "%" else self.scale.unit

    @property
    def in_unit(self) -> str:
        """The end of a caption for differences, such as ", in points"; empty with no unit."""
        return f", in {self.difference_unit}" if self.difference_unit else ""

    def heading(self, title: str, *, of_values: bool = False) -> str:
        """Put the unit after the title of a column or an axis of differences, or of values."""
        unit = self.scale.unit if of_values else self.difference_unit
        return f"{title} ({unit})" if unit else title

    def fitted(self, low: float, high: float) -> "Units":
        """Return units with the decimals that give the interval's width two digits."""
        width, is_rate = (high - low) * self.multiplier, self.scale.is_rate
        if not 0 < width < math.inf:
            return self
        # A tenth of a point serves down to a width of half a point.
        needed = 1 - math.floor(math.log10(width * (2 if is_rate else 1)))
        most = max(_MOST_DECIMALS, self.scale.decimals + 1)
        return replace(self, decimals=min(max(needed, int(is_rate)), most))

    def number(self, value: float, *, signed: bool = False) -> str:
        """Write a number with no unit, as in a table's cell."""
        decimals = self.scale.decimals if self.decimals is None else self.decimals
        return number(value * self.multiplier, decimals, signed=signed)

    def value(self, value: float) -> str:
        """Write a mean."""
        return _with_unit(self.number(value), self.scale.unit)

    def difference(self, value: float) -> str:
        """Write a difference, with its sign."""
        return _with_unit(self.number(value, signed=True), self.difference_unit)

    def size(self, value: float) -> str:
        """Write a difference or a standard deviation, with no sign."""
        return self.difference(abs(value)).removeprefix("+")

    def difference_interval(self, low: float, high: float) -> str:
        """Write the interval of a difference, with its unit."""
        unit = self.difference_unit
        start = _with_unit(self._end(low), unit) if _is_currency(unit) else self._end(low)
        return f"{start} to {_with_unit(self._end(high), unit)}"

    def interval(self, low: float, high: float) -> str:
        """Write the interval of a difference. An end near zero keeps its side of zero."""
        return f"{self._end(low)} to {self._end(high)}"

    def value_interval(self, low: float, high: float) -> str:
        """Write the interval of a mean."""
        return f"{self.value(low)} to {self.value(high)}"

    def _end(self, value: float) -> str:
        text, shown = self.number(value), value * self.multiplier
        if abs(value) > 10**-_MOST_DECIMALS and not text.strip("0."):
            return number(shown, -math.floor(math.log10(abs(shown))))
        return text


def _is_currency(unit: str) -> bool:
    return bool(unit) and unicodedata.category(unit[-1]) == "Sc"


def _with_unit(text: str, unit: str) -> str:
    if _is_currency(unit):
        digits = text.lstrip("+−")
        return text.removesuffix(digits) + unit + digits
    return text + unit if unit in ("", "%") else f"{text} {unit}"


def times(ratio: float) -> str:
    """Write a positive ratio, with enough digits to tell it from 1 and from 0.

    Examples
    --------
    >>> times(3.908), times(1.004), times(0.256)
    ('3.9 times', '1.004 times', '0.26 times')
    """
    needed = -math.floor(math.log10(min(abs(ratio - 1), ratio) or 1))
    return f"{number(ratio, 1 if ratio >= 2 else max(needed, 2))} times"


def number(value: float, decimals: int = 0, *, signed: bool = False) -> str:
    """Write a number with a true minus sign, and no sign on a zero.

    Examples
    --------
    >>> number(-1234.56, 1), number(-0.001, 1, signed=True), number(float("inf"))
    ('−1,234.6', '0.0', '∞')
    """
    if math.isnan(value):
        return "–"
    digits = "∞" if math.isinf(value) else f"{abs(value):,.{decimals}f}"
    if not digits.strip("0."):
        return digits
    return ("−" if value < 0 else "+" if signed else "") + digits


def pvalue(value: float, *, alpha: float = 0.05) -> str:
    """Write a p-value, with enough digits to show its side of ``alpha``.

    Examples
    --------
    >>> pvalue(0.7219), pvalue(0.0234), pvalue(0.04996), pvalue(1e-9)
    ('0.72', '0.023', '0.04996', '<0.001')
    """
    if value < 0.001:
        return "<0.001"
    decimals = 2 if value >= 0.1 else 3
    while (round(value, decimals) < alpha) != (value < alpha) and decimals < _MOST_DECIMALS:
        decimals += 1
    return number(value, decimals)


def p_equals(value: float, *, alpha: float = 0.05) -> str:
    """Write a p-value for a sentence.

    Examples
    --------
    >>> p_equals(0.0234), p_equals(1e-9)
    ('p = 0.023', 'p < 0.001')
    """
    text = pvalue(value, alpha=alpha)
    return f"p < {text[1:]}" if text.startswith("<") else f"p = {text}"


def chance(value: float) -> str:
    """Write an estimated probability, never as a certainty.

    Examples
    --------
    >>> chance(0.804), chance(0.9999)
    ('80%', '>99%')
    """
    return ">99%" if value > 0.99 else "<1%" if value < 0.01 else f"{value:.0%}"


def confidence(alpha: float) -> str:
    """Write an interval's level.

    Examples
    --------
    >>> confidence(0.05), confidence(0.005)
    ('95%', '99.5%')
    """
    return f"{100 * (1 - alpha):.10g}%"


def duration(seconds: float) -> str:
    """Put a time in the unit that suits it.

    Examples
    --------
    >>> duration(42.4), duration(600), duration(9000)
    ('42 s', '10 min', '2.5 h')
    """
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:,.1f} h"
