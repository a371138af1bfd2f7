"""One cache for all derived results, bounded in bytes and shared by every visitor.

Keys are digests of content, so an entry can never be stale, and only someone with the same content finds it.
"""

import threading
from collections.abc import Callable, Hashable, Mapping
from dataclasses import is_dataclass
from typing import Any, TypeVar

import numpy as np
from cachetools import LRUCache

CACHE_BYTES = 128 * 2**20
_OVERHEAD = 120

T = TypeVar("T")


def measure_bytes(value: object, seen: set[int] | None = None) -> int:
    """About how much memory `value` holds, apart from the objects in `seen`, to which it adds its own."""
    seen = set() if seen is None else seen
    if id(value) in seen:
        return 0
    seen.add(id(value))
    if isinstance(value, np.ndarray):
        # A cell of text is a pointer to a string of its own.
        return _OVERHEAD + value.nbytes * (10 if value.dtype == object else 1)
    if isinstance(value, str | bytes):
        return _OVERHEAD + len(value)
    if is_dataclass(value):
        value = vars(value)
    parts = value.values() if isinstance(value, Mapping) else value if isinstance(value, tuple | list) else ()
    return _OVERHEAD + sum(measure_bytes(part, seen) for part in list(parts))


_cache: LRUCache[Hashable, tuple[Any, int]] = LRUCache(CACHE_BYTES, getsizeof=lambda entry: entry[1])
_lock = threading.Lock()


def remember(key: Hashable, compute: Callable[[], T]) -> T:
    """The result of `compute`, which must depend on nothing but `key`."""
    with _lock:
        entry = _cache.get(key)
    if entry is None:
        value = compute()
        entry = (value, measure_bytes(value) + 1_000)
        if entry[1] <= CACHE_BYTES:
            with _lock:
                _cache[key] = entry
    result: T = entry[0]
    return result
