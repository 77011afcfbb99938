"""Numba kernels that release the GIL, and keep their machine code where there is room for it."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit, uint64
from numba.extending import intrinsic

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(**options: object) -> Callable[[Function], Function]:
    """`numba.njit` with a disk cache, unless the install and the user's folders are read-only."""

    def compiled(function: Function) -> Function:
        try:
            return cast(Function, njit(cache=True, nogil=True, **options)(function))
        except RuntimeError:  # Numba found no folder that it may write to
            return cast(Function, njit(nogil=True, **options)(function))

    return compiled


@intrinsic  # type: ignore[untyped-decorator]
def bits_set(context: Any, word: Any) -> Any:
    return uint64(uint64), lambda context, builder, signature, words: builder.ctpop(words[0])
