"""Follows unwritten and other suspect values through an operator.

The operator runs again with other values in their place, and whatever changes depends on them. So
a mask that drops them, or an index that passes them by, leaves a sound result.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import torch

from .. import library
from . import names
from .operands import CPU, Operand, extent_of, view_at, words_of
from .traits import WRITTEN, Traits

# As floats: zero, NaN and a large number. As integers: zero, -1 and a large one.
_STAND_INS = (0x00, 0xFF, 0x7B)
# These may well give the same answer for every stand-in, and another for the real value.
_COMPARISONS = names("eq ne lt le gt ge isposinf isneginf")


class Suspects:
    def __init__(
        self, traits: Traits, site: int, operands: list[Operand], doubted: list[Operand]
    ) -> None:
        self._traits, self._site, self._operands = traits, site, operands
        self._causes = 0
        self._masks: dict[Operand, Any] = {}
        self._outcomes: dict[int, list[Any]] = {}  # By stand-in.
        for operand in doubted:
            mask = self._masks[operand] = torch.zeros(
                extent_of(operand.tensor), dtype=torch.uint8, device=CPU
            )
            words = words_of(operand.tensor)
            self._causes = library.read_suspects(
                site, words.buffer_info()[0], mask.data_ptr(), self._causes
            )

    def probe(self, compute: Callable[[Sequence[Any]], list[Any]]) -> None:
        """Call it before the operator has changed anything."""
        if any(each.key in self._traits.steering for each in self._masks):
            return self._report_use()
        for stand_in in _STAND_INS:
            hosts = [self._altered(each, stand_in) for each in self._operands]
            with suppress(RuntimeError, IndexError):  # Such as for a division by zero.
                self._outcomes[stand_in] = self._outputs(compute(hosts), hosts)
        forms = [[_form_of(each) for each in outcome] for outcome in self._outcomes.values()]
        if len(forms) == 1 or any(each != forms[0] for each in forms):
            self._report_use()

    def mark(self, results: list[Any]) -> None:
        """Call it once the results count as written."""
        targets = self._outputs(results, [each.tensor for each in self._operands])
        for i, target in enumerate(targets if self._outcomes else ()):
            if (
                isinstance(target, torch.Tensor)
                and target.numel()
                and target.layout is torch.strided
            ):
                self._mark(
                    target, {fill: _bytes_of(each[i]) for fill, each in self._outcomes.items()}
                )

    def _report_use(self) -> None:
        self._outcomes.clear()
        library.use_suspects(self._site, self._causes)
        library.heed()

    def _altered(self, operand: Operand, stand_in: int) -> Any:
        host, mask = operand.host, self._masks.get(operand)
        if not host.numel():
            return torch.empty_like(host)
        if mask is None:
            return host.clone() if operand.role & WRITTEN else host
        changed = (view_at(host.data_ptr(), mask) & ~mask) | (mask & stand_in)
        return changed.view(host.dtype).as_strided(host.shape, host.stride())

    def _outputs(self, results: list[Any], tensors: Sequence[Any]) -> list[Any]:
        pairs = zip(self._operands, tensors, strict=True)
        outputs = [tensor for operand, tensor in pairs if operand.role & WRITTEN]
        for result, key in zip(results, self._traits.returned, strict=True):
            if key is None:
                outputs += result if type(result) is list else [result]
        return outputs

    def _mark(self, target: Any, outcomes: dict[int, Any]) -> None:
        """Bits that always equal the stand-in were only moved. Other changes spoil an element."""
        first = next(iter(outcomes.values()))
        changed, unlike = torch.zeros_like(first), torch.zeros_like(first)
        for stand_in, outcome in outcomes.items():
            changed |= outcome ^ first
            unlike |= outcome ^ stand_in
        is_computed = (changed & unlike).any(-1, keepdim=True).bool()
        for operand, mask in self._masks.items() if self._traits.name in _COMPARISONS else ():
            is_computed |= _by_element(mask, operand.tensor).any(-1, keepdim=True).bool()
        words = words_of(target)
        for bits, computes in ((changed * ~is_computed, False), (is_computed * 0xFF, True)):
            if not bits.any():
                continue
            mask = torch.zeros(extent_of(target), dtype=torch.uint8, device=CPU)
            _by_element(mask, target).copy_(bits)
            library.mark_suspects(words.buffer_info()[0], mask.data_ptr(), self._causes, computes)


def _by_element(mask: Any, tensor: Any) -> Any:
    """A mask of the tensor's extent, in the shape that _bytes_of() gives."""
    size = tensor.itemsize
    return mask.as_strided((*tensor.shape, size), (*(step * size for step in tensor.stride()), 1))


def _form_of(output: Any) -> object:
    """What the host learns of an output."""
    return output.shape if isinstance(output, torch.Tensor) else output


def _bytes_of(tensor: Any) -> Any:
    """With one more dimension, for the bytes of each element."""
    flat = tensor.resolve_conj().resolve_neg().contiguous().view(-1).view(torch.uint8)
    return flat.view(*tensor.shape, tensor.itemsize)
