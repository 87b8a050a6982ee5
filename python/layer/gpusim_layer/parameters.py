"""From the arguments of a Triton function to its kernel's parameters."""

import struct
from array import array
from typing import Any

import triton

from . import descriptors, library, sites

_SLOT_BYTES = 8
_NO_PARAMETER = -1


class Parameters:
    def __init__(self, metadata: Any, keeps_to_views: bool) -> None:
        self.slots = bytearray()  # Each parameter starts one.
        self.tensors = array("q")  # As gpusim_launch() takes them.
        self.pointers: list[int] = []  # The numbers of such parameters.
        self.are_all_tensors = True
        self._count = 0
        self._keeps_to_views = keeps_to_views
        self._metadata = metadata
        self._lowerings = iter(getattr(metadata, "tensordesc_meta", None) or ())
        self._owned: list[Any] = []  # Scratch memory must outlive the call.

    def add(self, name: str, kind: Any, value: Any) -> None:
        if isinstance(kind, tuple):
            for i, (inner_kind, inner) in enumerate(zip(kind, value, strict=True)):
                self.add(f"{name}[{i}]", inner_kind, inner)
        elif kind[0] == "*":
            self.add_pointer(f"tensor '{name}'", value)
        elif kind.startswith("tensordesc"):
            self._add_descriptor(f"tensor '{name}'", value)
        elif kind != "constexpr":
            self._add_bytes(_scalar(kind, value))

    def add_pointer(self, name: str, value: Any) -> None:
        self.pointers.append(self._count)
        self._add_number(self._address(name, value, self._count))

    def _add_bytes(self, value: bytes) -> None:
        self.slots += value + bytes(-len(value) % _SLOT_BYTES)
        self._count += 1

    def _add_number(self, value: int) -> None:
        self._add_bytes(_scalar("i64", value))

    def _address(self, name: str, value: Any, parameter: int) -> int:
        if isinstance(value, triton.runtime.TensorWrapper):
            value = value.base
        if value is None:
            return 0
        self._owned.append(value)
        if not hasattr(value, "is_cuda"):
            self.are_all_tensors = False
            return int(value if isinstance(value, int) else value.data_ptr())
        address: int = value.data_ptr()
        if address and not value.is_cuda and not value.is_pinned():
            raise ValueError(
                f"Pointer argument (at {self._count}) cannot be accessed from Triton (cpu tensor?)"
                f': {name} is on the host; give it device="cuda", as a GPU would need'
            )
        if self._keeps_to_views:
            library.add_words(self.tensors, value, parameter, sites.name(name))
        else:
            storage = value.untyped_storage()  # It is listed as one large element.
            self.tensors.extend(
                (parameter, sites.name(name), storage.data_ptr(), storage.nbytes(), 0)
            )
        return address

    def _add_descriptor(self, name: str, descriptor: Any) -> None:
        lowering = next(self._lowerings, None)
        numbers = [*descriptor.shape, *descriptor.strides]
        if lowering is None:  # The compiler has turned its copies into plain accesses.
            self.add_pointer(name, descriptor.base)
            flags = [descriptor.padding == "nan"]
            if hasattr(descriptor, "round_f32_to_tf32"):  # After 3.6.
                flags.append(descriptor.round_f32_to_tf32)
            numbers = [*numbers, *flags, *numbers]
        else:
            base = self._address(name, descriptor.base, _NO_PARAMETER)
            if library.is_amd():
                self._add_bytes(
                    descriptors.for_amd(base, descriptor, lowering, self._metadata.num_warps)
                )
            else:
                self._add_bytes(descriptors.tensor_map(base, descriptor, lowering))
        for number in numbers:
            self._add_number(number)


def _scalar(kind: str, value: Any) -> bytes:
    """`kind` is a type such as "i32" or "fp16"."""
    if kind[0] in "iu":
        return (int(value) % (1 << 64)).to_bytes(_SLOT_BYTES, "little")
    if kind == "fp64":
        return struct.pack("d", value)
    if kind == "fp16":
        try:
            return struct.pack("e", value)
        except OverflowError:
            return struct.pack("e", value * float("inf"))
    single = array("f", [value]).tobytes()
    return single[2:] if kind == "bf16" else single  # Triton truncates too.
