"""Optional libraries, with an error that says how to get one that is missing."""

from collections.abc import Iterator
from contextlib import contextmanager

from ..errors import InputError


class MissingExtra(InputError, ImportError):
    """An optional library isn't installed."""


@contextmanager
def needing(extra: str, purpose: str) -> Iterator[None]:
    """Goes around the imports that the `extra` of that name provides."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtra(
            f"{purpose} needs boxscan's {extra} extra. In boxscan's folder, run "
            f'pip install ".[{extra}]", or start it with uv run --extra {extra}.'
        ) from error
