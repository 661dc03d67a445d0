"""Units of measurement and currencies, by the words and signs that name them."""

from fractions import Fraction
from typing import NamedTuple


class Measure(NamedTuple):
    """A unit, such as the hour: what it measures (`time`) and its size in that dimension's base unit."""

    dimension: str
    size: Fraction


# For each dimension: the size of a unit, then its spellings. A plural in -s is understood.
_UNITS = {
    "time": "1/1000000000 nanosecond ns, 1/1000000 microsecond µs μs, 1/1000 millisecond ms msec,"
    "1 second sec s, 60 minute min, 3600 hour hr h, 86400 day d, 604800 week wk, 1209600 fortnight,"
    "2629800 month, 31557600 year yr, 315576000 decade",
    "data": f"1/8 bit, 1 byte octet, {2**10} kilobyte kb kib, {2**20} megabyte mb mib,"
    f"{2**30} gigabyte gb gib, {2**40} terabyte tb tib",
    "rate": "1 bps, 1000 kbps, 1000000 mbps, 1000000000 gbps",
    "frequency": "1 hz, 1000 khz, 1000000 mhz, 1000000000 ghz",
    "length": "1/1000 millimetre millimeter mm, 1/100 centimetre centimeter cm, 1 metre meter,"
    "1000 kilometre kilometer km, 0.0254 inch inches, 0.3048 foot feet ft, 0.9144 yard, 1609.344 mile",
    "mass": "1/1000000 microgram mcg µg μg, 1/1000 milligram mg, 1 gram g, 1000 kilogram kg, 28.35 ounce oz,"
    "453.6 lb pound, 1000000 tonne ton",
    "volume": "1 millilitre milliliter ml, 1000 litre liter, 5 teaspoon tsp, 15 tablespoon tbsp, 240 cup,"
    "3785 gallon",
    "share": "1 % percent pct, 1/100 bp",
    "dollars": "1 $ us$ usd dollar, 1/100 cent",
    "euros": "1 € eur euro",
    "pounds": "1 £ gbp",
    "yen": "1 ¥ jpy yen",
    "celsius": "1 °c celsius",
    "fahrenheit": "1 °f fahrenheit",
}
MEASURES = {
    name: Measure(dimension, Fraction(size))
    for dimension, units in _UNITS.items()
    for size, *names in map(str.split, units.split(","))
    for name in names
}
CURRENCIES = frozenset({"dollars", "euros", "pounds", "yen"})


def measure_named(word: str) -> Measure | None:
    """Return the unit that a word or sign names, in the singular or the plural."""
    word = word.lower()
    return MEASURES.get(word) or (MEASURES.get(word[:-1]) if len(word) > 2 and word.endswith("s") else None)


def convert(amount: Fraction, source: Measure, target: Measure) -> Fraction | None:
    """Return an amount in the target unit, or None if the two units measure different things."""
    if source.dimension == target.dimension:
        return amount * source.size / target.size
    if (source.dimension, target.dimension) == ("celsius", "fahrenheit"):
        return amount * 9 / 5 + 32
    if (source.dimension, target.dimension) == ("fahrenheit", "celsius"):
        return (amount - 32) * 5 / 9
    # The word "pounds" is read as a weight, but may be the currency.
    return amount if {source, target} == {MEASURES["pound"], MEASURES["£"]} else None
