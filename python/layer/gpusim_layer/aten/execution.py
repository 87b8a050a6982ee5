"""Runs one operator as a task in the current stream."""

from array import array
from collections.abc import Sequence
from contextvars import ContextVar
from typing import Any

import torch

from .. import allocator, library, sites
from ..library import __tracebackhide__, add_words  # noqa: F401
from . import footprints, postponed
from .operands import (
    CPU,
    Operand,
    input_at,
    operands_of,
    refuse_overlap,
    replaced,
    view_at,
    with_tensors_for_numbers,
)
from .suspects import Suspects
from .traits import FILLERS, SUSPECT, WRITTEN, Traits

# The bits of library.locate()'s result.
_IS_CAPTURING, _IS_BEHIND, _HAS_SUSPECTS, _HAS_STREAMS, _IS_SAMPLED = 1, 2, 4, 8, 16
_CAPTURE_UNSUPPORTED = 900
_PHILOX_STEP = 4

always_waits = ContextVar("always_waits", default=False)

_Tensor = torch.Tensor
_current_stream = torch._C._cuda_getCurrentRawStream


def run(traits: Traits, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    if traits.compute is None:
        library.refuse(f"torch has {traits.label} only as machine code, and gpusim has no version")
    with torch._C.DisableTorchFunction(), torch._C._DisableAutocast():
        operands = operands_of(traits, args, kwargs)
        if len(operands) < len(traits.roles) and operands and not traits.takes_numbers:
            args = with_tensors_for_numbers(traits, args, operands[-1].tensor)
        if traits.refuses_overlap:
            refuse_overlap(operands)
        device = operands[0].tensor.device if operands else _with_index(kwargs["device"])
        gpu = device.index
        place = (gpu, _current_stream(gpu), sites.here(traits.label))
        result = _Call(traits, args, kwargs, operands, device, place).run()
    library.heed()
    return result


def _with_index(device: Any) -> Any:
    return torch.device(
        "cuda", torch.cuda.current_device() if device.index is None else device.index
    )


class _Call:
    __slots__ = ("args", "device", "kwargs", "operands", "place", "targets", "traits")

    def __init__(
        self,
        traits: Traits,
        args: Sequence[Any],
        kwargs: dict[str, Any],
        operands: list[Operand],
        device: Any,
        place: tuple[int, int, int],
    ) -> None:
        self.traits, self.args, self.kwargs, self.operands = traits, args, kwargs, operands
        self.device = device
        self.place = place  # The GPU, the stream and the site.
        self.targets: list[Any] | None = None  # Of a postponed call: the tensors for its results.

    def run(self) -> Any:
        traits, operands = self.traits, self.operands
        words = array("q")
        for operand in operands:
            operand.place = len(words)
            add_words(words, operand.tensor, operand.role)
        found = library.locate(*self.place, *words.buffer_info())
        if found < 0:
            library.heed(-found)
        waits = traits.waits(self.args, self.kwargs)
        if found & (_IS_CAPTURING | _IS_BEHIND):
            return self._run_hindered(found, waits)

        for operand in operands:
            view = view_at if operand.role & WRITTEN else input_at
            operand.host = view(words[operand.place + 1], operand.tensor)
        seed = self._next_seed() if self._draws() else None
        suspects = None
        if found & _HAS_SUSPECTS:
            doubted = [each for each in operands if words[each.place] & SUSPECT]
            suspects = Suspects(traits, self.place[2], operands, doubted)
            suspects.probe(lambda hosts: self._compute(hosts, seed))
        if found & _IS_SAMPLED and traits.name in FILLERS:
            results = self._fill_lazily(seed)
        else:
            results = self._compute_in_place(seed)

        if found & _HAS_STREAMS and traits.name in footprints.INDEXED:
            hosts = replaced(self.args, self.kwargs, operands, [each.host for each in operands])
            words = footprints.indexed_words(traits.name, operands, hosts[0])
        resized = [each for each in operands if each.role & WRITTEN and _was_resized(each)]
        if resized:
            words = self._resize(resized)
        results = self._on_gpu(results, words)
        library.heed(
            library.operate(*self.place, *words.buffer_info(), waits or always_waits.get())
        )
        if suspects:
            suspects.mark(results)
        return self._returned(results)

    # ---- On the host ----

    def _draws(self) -> bool:
        traits = self.traits
        return traits.generator is not None or bool(_argument(self.args, {}, traits.dropout))

    def _next_seed(self) -> int:
        """The numbers are the CPU's, but follow the GPU's generator, and move it on."""
        generator = _argument(self.args, self.kwargs, self.traits.generator)
        generator = generator or torch.cuda.default_generators[self.device.index]
        if generator.device.type != "cuda":
            kind = generator.device.type
            raise RuntimeError(f"Expected a 'cuda' device type for generator but found '{kind}'")
        offset = generator.get_offset()
        generator.set_offset(offset + _PHILOX_STEP)
        return hash((generator.initial_seed(), offset))

    def _compute(self, hosts: Sequence[Any], seed: int | None) -> list[Any]:
        """The results, where those that are arguments stand for themselves."""
        traits = self.traits
        args, kwargs = replaced(self.args, self.kwargs, self.operands, hosts)
        if traits.takes_device:
            kwargs["device"] = CPU
        if seed is not None:
            generator = torch.Generator(CPU).manual_seed(seed & 0xFFFF_FFFF)
            if isinstance(traits.generator, int) and traits.generator < len(args):
                args[traits.generator] = generator
            else:
                kwargs["generator"] = generator
        assert traits.compute is not None
        result = traits.compute(*args, **kwargs)
        return traits.listed(result)

    def _compute_in_place(self, seed: int | None) -> list[Any]:
        """An `out` that must grow gets new memory on the host."""
        outs = [
            each for each in self.operands if isinstance(each.key, str) and each.role == WRITTEN
        ]
        for out in outs:
            if not out.tensor.numel():
                out.host = torch.empty_like(out.host)
        try:
            return self._compute([each.host for each in self.operands], seed)
        except RuntimeError as error:
            if not outs or "not resizable" not in str(error):
                raise
        for out in outs:
            out.host = torch.empty(0, dtype=out.tensor.dtype, device=CPU)
        return self._compute([each.host for each in self.operands], seed)

    def _fill_lazily(self, seed: int | None) -> list[Any]:
        """In a sampled run, a huge tensor repeats its start."""
        whole = self.operands[0]
        size = whole.tensor.nbytes
        is_even = whole.tensor.is_contiguous() and not any(
            each.tensor.dim() for each in self.operands[1:]
        )
        start = library.pattern_bytes(whole.tensor.data_ptr(), size) if is_even else size
        if start == size:
            return self._compute_in_place(seed)
        part = whole.host.view(-1)[: start // whole.host.itemsize]
        results = self._compute([part, *(each.host for each in self.operands[1:])], seed)
        library.repeat(whole.host.data_ptr(), size)
        return results

    # ---- Back on the GPU ----

    def _resize(self, resized: list[Operand]) -> "array[int]":
        """Returns the words of the operands as they are now."""
        for operand in resized:
            tensor, host = operand.tensor, operand.host
            if not tensor.untyped_storage().nbytes():
                tensor.set_(allocator.adopted(host, self.device))
            else:
                host = host.clone()  # It may lie in the storage that is replaced.
                tensor.resize_(host.shape).copy_(allocator.adopted(host, self.device))
        words = array("q")
        for operand in self.operands:
            add_words(words, operand.tensor, operand.role)
        return words

    def _on_gpu(self, results: list[Any], words: "array[int]") -> list[Any]:
        """The new tensors among them move there, and are added to `words`."""
        for i, key in enumerate(self.traits.returned):
            if key is not None:
                results[i] = None
            elif self.targets is not None:
                self._deliver(results[i], self.targets[i], words)
                results[i] = self.targets[i]
            else:
                results[i] = self._moved(results[i], words)
        return results

    def _moved(self, result: Any, words: "array[int]") -> Any:
        if type(result) is list:
            return [self._moved(each, words) for each in result]
        if not isinstance(result, _Tensor):
            return result
        if result.layout is not torch.strided or result.is_quantized or result.is_nested:
            return result.to(self.device)
        if result.is_conj() or result.is_neg():
            result = result.resolve_conj().resolve_neg()
        tensor = allocator.adopted(result, self.device)
        add_words(words, tensor, WRITTEN)
        return tensor

    def _returned(self, results: list[Any]) -> Any:
        for i, key in enumerate(self.traits.returned):
            if key is not None:
                results[i] = _argument(self.args, self.kwargs, key)
        return results[0] if len(results) == 1 else tuple(results) or None

    # ---- In a capture, or behind a task that waits ----

    def _run_hindered(self, found: int, waits: bool) -> Any:
        if not waits:
            return self._postpone()
        if found & _IS_CAPTURING:
            library.heed(_CAPTURE_UNSUPPORTED)
        torch.cuda.current_stream(self.device).synchronize()
        return self.run()

    def _postpone(self) -> Any:
        traits, device = self.traits, self.device
        seed = 0 if self._draws() else None
        results = postponed.plan_results(
            traits,
            self.args,
            self.kwargs,
            self.operands,
            device,
            lambda hosts: self._compute(hosts, seed),
        )
        args = postponed.unowned(list(self.args))
        kwargs = {key: postponed.unowned(each) for key, each in self.kwargs.items()}
        later = _Call(traits, args, kwargs, operands_of(traits, args, kwargs), device, self.place)
        later.targets = postponed.unowned(results)
        postponed.queue(self.place, later.run)
        return self._returned(results)

    def _deliver(self, result: Any, target: Any, words: "array[int]") -> None:
        if type(target) is list:
            for pair in zip(result, target, strict=True):
                self._deliver(*pair, words)
        elif isinstance(target, _Tensor) and result is not None and target.numel():
            own = array("q")
            add_words(own, target, WRITTEN)
            library.heed(-min(library.locate(*self.place, *own.buffer_info()), 0))
            view_at(own[1], target).copy_(result)
            words += own


def _argument(args: Sequence[Any], kwargs: dict[str, Any], key: int | str | None) -> Any:
    if isinstance(key, int):
        return args[key] if key < len(args) else None
    return kwargs.get(key or "")


def _was_resized(operand: Operand) -> bool:
    """Only the new memory that an `out` may have been given is resizable."""
    host = operand.host
    is_new = host.untyped_storage().resizable() and host.numel()
    return bool(is_new or host.shape != operand.tensor.shape)
