"""The stated limits. Input past one is refused, however it arrives."""

from .errors import InputError

ROWS = 200_000
COLUMNS = 500
CELLS = 10_000_000
CELL_CHARACTERS = 1_000
INPUTS = 200
CLASSES = 20
FILE_BYTES = 25 * 2**20
PROJECT_BYTES = 100 * 2**20
UNPACKED_BYTES = 250 * 2**20
PARAMETERS = 50_000
HIDDEN_LAYERS = 8
LAYER_WIDTH = 256
POWER_TERMS = 8
CONSTANTS = 40
CURVES = 12
CURVE_CHARACTERS = 4_000
LARGEST_NUMBER = 1e100


def require_at_most(count: int, limit: int, things: str) -> None:
    """Refuse `count` of `things` (a plural noun) if it passes `limit`."""
    if count > limit:
        raise InputError(f"That is {count:,} {things}, and the limit is {limit:,}.")
