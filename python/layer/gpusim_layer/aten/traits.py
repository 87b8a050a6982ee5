"""What an operator does with its arguments, from its schema and from what that leaves out."""

from collections.abc import Callable
from typing import Any

import torch

from . import names, precision, references, tensor_cores

# As ListedTensor::role has them.
READ, WRITTEN, SUSPECT = 1, 2, 4

FILLERS = names(
    "fill_ zero_ normal_ uniform_ random_ bernoulli_ exponential_ cauchy_ geometric_ log_normal_"
)
_OVERWRITE_SELF = {*FILLERS, "copy_", "_foreach_zero_", "_foreach_copy_"}
_UPDATE_STATISTICS = {"native_batch_norm", "batch_norm_update_stats"}
_TAKE_HOST_TENSORS = {
    "index",
    "_index_put_impl_",
    "_ctc_loss",
    "_ctc_loss_backward",
    "_foreach_copy_",
}
# Beside those with a tag for it, these make the host wait on a GPU.
_WAIT = {"_unique", "_nested_tensor_from_mask_left_aligned"}
# Their values say where the operator reads or writes, or how much.
_STEERING = {"index", "indices", "repeats", "offsets", "offs", "lengths", "sorter", "pivots"}

Key = int | str  # An argument's position, or its keyword.


class Traits:
    def __init__(self, full_name: str) -> None:
        self.name, _, variant = full_name.removeprefix("aten::").partition(".")
        self.label = f"aten::{self.name}"
        self.operator = getattr(getattr(torch.ops.aten, self.name), variant or "default")
        schema, tags = self.operator._schema, self.operator.tags
        keyed = {
            (each.name if each.kwarg_only else i): each for i, each in enumerate(schema.arguments)
        }
        self.roles = {
            key: self._role_of(each) for key, each in keyed.items() if "Tensor" in str(each.type)
        }
        self.steering = {
            key
            for key, each in keyed.items()
            if each.name in _STEERING or (self.name == "bincount" and key == 0)
        }
        # For each result, the argument that it is.
        self.returned = [_alias_among(keyed, each) for each in schema.returns]
        self.takes_host_tensors = self.name in _TAKE_HOST_TENSORS
        self.takes_numbers = torch._C._should_allow_numbers_as_tensors(self.name)
        is_elementwise = torch.Tag.pointwise in tags
        self.refuses_overlap = schema.is_mutable and (is_elementwise or self.name == "copy_")
        self.takes_device = "device" in keyed
        self.generator = next((key for key in keyed if keyed[key].name == "generator"), None)
        # Where an operator with no generator among its arguments has its chance of dropout.
        self.dropout = references.DROPOUT_POSITIONS.get(self.name)
        self._waits = self.name in _WAIT or not {
            torch.Tag.dynamic_output_shape,
            torch.Tag.data_dependent_output,
        }.isdisjoint(tags)

        outs = [each.name for each in schema.arguments if each.is_out]
        reference = references.find(self.name, variant, outs)
        self.compute: Callable[..., Any] | None = reference
        if reference is None and _has_host_kernel(full_name):
            written = [key for key, role in self.roles.items() if role & WRITTEN]
            self.compute = precision.as_on_gpu(
                self.name, is_elementwise, self.operator._op, self.roles, written
            )
        if self.compute is not None:
            self.compute = tensor_cores.summing_as_gpu(self.name, self.compute)

    def waits(self, args: Any, kwargs: dict[str, Any]) -> bool:
        """Whether the host needs the data, to know the shape of a result."""
        if self.name not in ("index", "_index_put_impl_"):
            return self._waits and kwargs.get("output_size") is None
        indices = [each for each in args[1] if each is not None]
        # torch makes a masked_fill_ of `x[mask] = number`.
        if self.name != "index" and len(indices) == 1 and not any(args[3:4]):
            values = args[2]
            if not isinstance(values, torch.Tensor) or (values.is_cpu and values.numel() == 1):
                return False
        return any(each.dtype in (torch.bool, torch.uint8) for each in indices)

    def listed(self, result: Any) -> list[Any]:
        """One entry for each of `returned`."""
        return [result] if len(self.returned) == 1 else list(result or ())

    def _role_of(self, argument: Any) -> int:
        if self.name in _UPDATE_STATISTICS and argument.name.startswith("running_"):
            return READ | WRITTEN
        if argument.alias_info is None or not argument.alias_info.is_write:
            return READ
        is_result = argument.is_out or self.name in ("_cummax_helper", "_cummin_helper")
        is_replaced = is_result or (argument.name == "self" and self.name in _OVERWRITE_SELF)
        return WRITTEN if is_replaced else READ | WRITTEN


def _alias_among(arguments: dict[Key, Any], result: Any) -> Key | None:
    if result.alias_info is None:
        return None
    return next(
        key
        for key, each in arguments.items()
        if each.alias_info and each.alias_info.before_set == result.alias_info.before_set
    )


def _has_host_kernel(name: str) -> bool:
    keys = (
        "CPU",
        "CompositeExplicitAutograd",
        "CompositeExplicitAutogradNonFunctional",
        "CompositeImplicitAutograd",
    )
    return any(torch._C._dispatch_has_kernel_for_dispatch_key(name, key) for key in keys)
