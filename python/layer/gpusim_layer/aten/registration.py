"""Which of torch's kernels for CUDA are replaced, and by what."""

import functools
import warnings
from collections.abc import Callable
from typing import Any

import torch

from .. import library, sites
from . import execution, names
from .traits import Traits

# These launch nothing. They make views, allocate, or answer a question.
_KEPT = names(
    "empty empty_strided _efficientzerotensor resize_ set_ record_stream is_set_to view "
    "_reshape_alias as_strided unfold view_as_real view_as_complex _nested_view_from_buffer "
    "_fused_sdp_choice _use_cudnn_ctc_loss _use_miopen_ctc_loss"
)
# It has one function for all devices, which would pick among many kernels that only CUDA has.
_CONVOLUTION = "aten::_convolution"

_registrations = torch._C._dispatch_library("IMPL", "aten", "")
_traits = functools.cache(Traits)


def install() -> None:
    """A library that registers a kernel later overrides these, as it would torch's."""
    key = torch._C.DispatchKey.CUDA
    registered = torch._C._dispatch_get_registrations_for_dispatch_key("CUDA")
    kernels = {
        name: _kernel(name)
        for name in [*registered, _CONVOLUTION]
        if name.startswith("aten::") and name[len("aten::") :].partition(".")[0] not in _KEPT
    }
    kernels["aten::copy_"] = _copying("aten::copy_")
    kernels["aten::_local_scalar_dense"] = _copying("aten::_local_scalar_dense")
    with warnings.catch_warnings(action="ignore"):  # That kernels are overridden.
        for name, kernel in kernels.items():
            _registrations.impl(name.removeprefix("aten::"), key, kernel, False)


def _kernel(name: str) -> Callable[..., Any]:
    return lambda *args, **kwargs: execution.run(_traits(name), args, kwargs)


def _copying(name: str) -> Callable[..., Any]:
    """Between devices torch's own code serves, since it copies, and waits, with CUDA's calls."""
    original = torch.library.get_kernel(name, "CUDA")
    keys = torch._C.DispatchKeySet(torch._C.DispatchKey.CUDA)

    def kernel(first: Any, *rest: Any) -> Any:
        if rest and first.get_device() == rest[0].get_device():
            return execution.run(_traits(name), (first, *rest), {})
        if rest and first.is_cuda and rest[0].is_cuda and not _are_alike(first, rest[0]):
            source = rest[0].to(first.dtype).expand_as(first).contiguous()
            staged = torch.empty_like(source, device=first.device).copy_(
                source.resolve_conj().resolve_neg()
            )
            return first.copy_(staged)
        library.set_site(sites.here(name))
        try:
            return original.call_boxed(keys, first, *rest)
        finally:
            library.set_site(0)
            library.heed()

    return kernel


def _are_alike(one: Any, other: Any) -> bool:
    """Whether one copy of bytes will do. Between GPUs, torch would otherwise launch a kernel."""
    is_plain = all(
        each.is_contiguous() and not each.is_conj() and not each.is_neg() for each in (one, other)
    )
    return is_plain and (one.dtype, one.shape) == (other.dtype, other.shape)
