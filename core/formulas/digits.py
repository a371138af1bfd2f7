"""Short numbers: counting their digits, and proposing them in place of long ones."""

import math
from collections.abc import Iterator


def to_digits(value: float, digits: int) -> float:
    return float(f"{value:.{digits}g}")


def count_digits(value: float) -> int:
    """Significant digits, up to 12."""
    return len(f"{abs(value):.11e}".partition("e")[0].replace(".", "").rstrip("0"))


def find_divisor(value: float) -> int | None:
    """n, if `value` is ±1/n and has no short decimal."""
    if 1e-4 < abs(value) < 1 and count_digits(value) > 4:
        divisor = round(1 / abs(value))
        return divisor if abs(divisor * abs(value) - 1) < 1e-11 else None
    return None


def propose(value: float, *, is_fraction: bool) -> Iterator[float]:
    """Ever longer stand-ins for `value`. With `is_fraction`, any 1/n is among them, not just a close one."""
    tried = set()
    for digits in range(1, 16):
        nearest = to_digits(value, digits)
        options = [nearest]
        if digits == 1 and is_fraction and 1e-3 < abs(value) < 0.4:
            # 110y = x³ says more than y = 0.009x³ does, while 0.008 is 1/125 already.
            is_awkward = abs(value) < 0.02 and round(1 / nearest, 6) % 1 != 0
            options.insert(0 if is_awkward else 1, 1 / round(to_digits(1 / value, 2)))
            options.append(1 / round(1 / value))
        elif digits == 1 and 0.1 < abs(value) < 0.4 and abs(value * round(1 / value) - 1) < 0.003:
            options.append(1 / round(1 / value))
        if digits > 1 and value:
            # The other neighbor may be the one that keeps a row on its side.
            unit = 10.0 ** (math.floor(math.log10(abs(value))) - digits + 1)
            options.append(to_digits(nearest + math.copysign(unit, value - nearest), digits))
        yield from (option for option in options if option not in tried)
        tried.update(options)
