"""Numba kernels that release the GIL, and keep their machine code where there is room for it."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(**options: object) -> Callable[[Function], Function]:
    """`numba.njit` with a disk cache, unless the install and the user's folders are read-only."""

    def compiled(function: Function) -> Function:
        try:
            return cast(Function, njit(cache=True, nogil=True, **options)(function))
        except RuntimeError:  # Numba found no folder that it may write to
            return cast(Function, njit(nogil=True, **options)(function))

    return compiled
