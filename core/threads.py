"""Keeping linear algebra on one thread. On matrices this small, others cost more to wake than they save."""

from contextlib import AbstractContextManager
from functools import cache

from threadpoolctl import ThreadpoolController


@cache
def _find_libraries() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def limit_threads() -> AbstractContextManager[object]:
    limited: AbstractContextManager[object] = _find_libraries().limit(limits=1)
    return limited
