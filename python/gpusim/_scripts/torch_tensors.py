"""Tensors on "cuda". They are CPU tensors whose storage has a mark, which their views share.

The mark matters because moving a tensor must copy it exactly when it would on a GPU. torch's own
Python code is told the truth, so that it takes its paths for the CPU.
"""

import atexit
import functools
import sys
import threading
from collections.abc import Callable
from typing import Any

import torch
from torch._library.custom_ops import OPDEFS
from torch.utils._device import DeviceContext
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from . import torch_sampling
from .session import Session

CUDA = torch.device("cuda", 0)
_CPU = torch.device("cpu")
_MARK = "_gpusim_on_gpu"
_FILLER = 0xCD
_MOST_FILLED_BYTES = 1 << 28  # Larger ones are fresh pages, which cost nothing until they are used.
_MOST_FILLED_IN_SAMPLE = 1 << 24
_Tensor = torch._C.TensorBase
_aten = torch.ops.aten
# Most CPUs are many times slower at these in 16 bits, and a GPU sums them in 32 as well.
_PRODUCTS = {_aten.mm.default, _aten.bmm.default, _aten.addmm.default, _aten.baddbmm.default}
_PRODUCTS_WITH_TYPE = {getattr(each.overloadpacket, "dtype", None) for each in _PRODUCTS}
_HALVES = ({torch.float16}, {torch.bfloat16})


def calling_package() -> str:
    """Of whoever called the caller. Empty for code that was generated."""
    name: str = sys._getframe(2).f_globals.get("__name__", "")
    return name.partition(".")[0]


def names_gpu(device: object) -> bool:
    if isinstance(device, str):
        device = torch.device(device)
    return type(device) is int or (isinstance(device, torch.device) and device.type == "cuda")


def _has_cpu_storage(value: Any) -> bool:
    return (
        isinstance(value, torch.Tensor)
        and _Tensor.is_cpu.__get__(value)
        and bool(torch._C._has_storage(value))
        and not torch._C._functorch.is_functorch_wrapped_tensor(value)
    )


def _is_on_gpu(value: Any) -> bool:
    return _has_cpu_storage(value) and getattr(value.untyped_storage(), _MARK, False)


def _placed(tensor: Any, on_gpu: bool) -> Any:
    if _has_cpu_storage(tensor):
        setattr(tensor.untyped_storage(), _MARK, on_gpu)
    return tensor


def _fill(empty: Any, most_bytes: int) -> None:
    """With the simulator's filler, so that runs repeat and a missing zero_() shows."""
    if _has_cpu_storage(empty) and empty.untyped_storage().nbytes() <= most_bytes:
        empty.untyped_storage().fill_(_FILLER)


class _OperationsOnCpu(TorchDispatchMode):  # type: ignore[misc]
    """Sees each of torch's operations, also those of a backward pass."""

    def __init__(self, samples: bool) -> None:
        super().__init__()
        self._samples = samples

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # Which would import the whole of torch's compiler.

    def __torch_dispatch__(
        self, operation: Any, types: object, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = dict(kwargs or {})
        if kwargs.get("pin_memory"):
            kwargs["pin_memory"] = False
        if names_gpu(kwargs.get("device")):
            kwargs["device"] = _CPU
        elif operation is _aten.copy_.default or not any(map(_is_on_gpu, tree_leaves(args))):
            if self._samples:
                return torch_sampling.passing_gaps(operation, args, kwargs)
            return operation(*args, **kwargs)
        result = self._as_on_gpu(operation, args, kwargs)
        for each in tree_leaves(result):
            _placed(each, True)
        return result

    def _as_on_gpu(self, operation: Any, args: Any, kwargs: Any) -> Any:
        if custom := OPDEFS.get(operation.name()):
            versions = custom._backend_fns
            if function := versions.get("cuda", versions.get(None)):
                with self:  # torch has left the mode for the time of this call.
                    return function(*args, **kwargs)
        if operation in _PRODUCTS_WITH_TYPE:  # The CPU has none of these.
            *operands, dtype = args
            product = operation.overloadpacket.default
            return product(*(each.float() for each in operands), **kwargs).to(dtype)
        if operation in _PRODUCTS and {each.dtype for each in args} in _HALVES:
            return operation(*(each.float() for each in args), **kwargs).to(args[0].dtype)
        if self._samples:
            result = torch_sampling.run(operation, args, kwargs)
        else:
            result = operation(*args, **kwargs)
        if operation.overloadpacket.__name__.removeprefix("new_").startswith("empty"):
            _fill(result, _MOST_FILLED_IN_SAMPLE if self._samples else _MOST_FILLED_BYTES)
        return result


def _to(tensor: Any, *args: Any, **kwargs: Any) -> Any:
    target = args[0] if args else kwargs.get("device", kwargs.get("other"))
    if isinstance(target, torch.Tensor):
        on_gpu = _is_on_gpu(target)
    elif on_gpu := names_gpu(target):
        args, kwargs = ((_CPU, *args[1:]), kwargs) if args else ((), kwargs | {"device": _CPU})
    elif not isinstance(target, str | torch.device) or calling_package() == "torch":
        return _Tensor.to(tensor, *args, **kwargs)
    moved = _Tensor.to(tensor, *args, **kwargs)
    if moved is tensor and on_gpu != _is_on_gpu(tensor):
        moved = tensor.clone()
    return _placed(moved, on_gpu)


def _cuda(tensor: Any, device: object = None, non_blocking: bool = False, **kwargs: Any) -> Any:
    return _to(tensor, CUDA, **kwargs)


def _cpu(tensor: Any, **kwargs: Any) -> Any:
    return _to(tensor, _CPU, **kwargs)


def _default_device() -> object:
    modes = reversed(torch.overrides._get_current_function_mode_stack())
    return next((mode.device for mode in modes if isinstance(mode, DeviceContext)), None)


def _from_data(make: Callable[..., Any], copies: bool) -> Callable[..., Any]:
    """torch.tensor and its like, which go to the device without an operation."""

    @functools.wraps(make)
    def made(*args: Any, device: Any = None, **kwargs: Any) -> Any:
        kwargs.pop("pin_memory", None)
        if device is None:
            follows_gpu = bool(args) and _is_on_gpu(args[0])
            device = CUDA if follows_gpu else _default_device()
        if not names_gpu(device):
            return make(*args, device=device, **kwargs)
        tensor = make(*args, device=_CPU, **kwargs)
        return _placed(tensor, True) if copies else _to(tensor, CUDA)

    return made


def _answer_for_gpu(name: str, answer: object) -> property:
    real = getattr(_Tensor, name)

    def get(tensor: Any) -> Any:
        pretends = calling_package() != "torch" and _is_on_gpu(tensor)
        return answer if pretends else real.__get__(tensor)

    return property(get)


def _keep_copies_on_gpu() -> None:
    """Of copy.deepcopy and torch.load, which work on whole storages."""
    deep_copy = torch.Tensor.__deepcopy__
    torch.Tensor.__deepcopy__ = lambda self, memo: _placed(deep_copy(self, memo), _is_on_gpu(self))

    def restore(storage: Any, location: str) -> Any:
        if not location.startswith("cuda"):
            return None
        setattr(storage, _MARK, True)
        return storage

    torch.serialization.register_package(1, lambda storage: None, restore)


def _watch_addresses(session: Session) -> None:
    def data_ptr(tensor: Any) -> Any:
        if calling_package() not in ("", "torch", "triton") and _has_cpu_storage(tensor):
            session.expose(tensor.untyped_storage())
        return _Tensor.data_ptr(tensor)

    torch.Tensor.data_ptr = data_ptr


def _enter_in_all_threads(samples: bool) -> None:
    mode = _OperationsOnCpu(samples)
    mode.__enter__()
    atexit.register(mode.__exit__, None, None, None)
    start = threading.Thread.start

    def start_in_mode(thread: Any) -> None:
        run = thread.run

        def run_in_mode() -> None:
            with _OperationsOnCpu(samples):
                run()

        thread.run = run_in_mode
        start(thread)

    threading.Thread.start = start_in_mode  # type: ignore[assignment,method-assign]


def install(session: Session) -> None:
    tensor = torch.Tensor
    tensor.to, tensor.cuda, tensor.cpu = _to, _cuda, _cpu
    tensor.type_as = lambda self, other: _to(self, other)
    tensor.device = _answer_for_gpu("device", CUDA)
    tensor.is_cuda = _answer_for_gpu("is_cuda", True)
    tensor.is_cpu = _answer_for_gpu("is_cpu", False)
    tensor.get_device = lambda self: 0 if _is_on_gpu(self) else _Tensor.get_device(self)
    tensor.pin_memory = lambda self, device=None: self.clone()
    tensor.record_stream = lambda self, stream: None
    tensor.new_tensor = _from_data(tensor.new_tensor, copies=True)
    for name in ("tensor", "as_tensor", "asarray"):
        setattr(torch, name, _from_data(getattr(torch, name), copies=name == "tensor"))
        # TorchScript knows torch's functions by their identity.
        torch.jit._builtins._register_builtin(getattr(torch, name), f"aten::{name}")
    _keep_copies_on_gpu()
    _watch_addresses(session)
    _enter_in_all_threads(bool(session.settings.options.get("sample")))
