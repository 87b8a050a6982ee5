#include "sim/isa/ptx/instructions/tensor/tensor_reduction.h"

#include <fmt/format.h>

#include <array>
#include <string_view>
#include <vector>

#include "sim/core/machine/warp.h"
#include "sim/isa/tensor_map/element.h"

namespace gpusim::ptx {
namespace {

template <class... Ops>
constexpr unsigned set_of(Ops... ops) {
  return (... | (1U << static_cast<unsigned>(ops)));
}

constexpr unsigned kAdd = set_of(ReduceOp::kAdd);
constexpr unsigned kMinMax = set_of(ReduceOp::kMin, ReduceOp::kMax);
constexpr unsigned kIncDec = set_of(ReduceOp::kInc, ReduceOp::kDec);
constexpr unsigned kBitwise = set_of(ReduceOp::kAnd, ReduceOp::kOr, ReduceOp::kXor);

struct Reducible {
  TensorType dtype;
  Type type;
  unsigned ops;
  ReduceUnit unit = ReduceUnit::kBulk;
};

constexpr std::array<Reducible, 11> kReducible{{
    {TensorType::kU32, Type::kU32, kAdd | kMinMax | kBitwise | kIncDec},
    {TensorType::kI32, Type::kS32, kAdd | kMinMax | kBitwise},
    {TensorType::kU64, Type::kU64, kAdd | kMinMax | kBitwise},
    {TensorType::kI64, Type::kS64, kMinMax},
    {TensorType::kF16, Type::kF16, kAdd | kMinMax},
    {TensorType::kBf16, Type::kBf16, kAdd | kMinMax},
    {TensorType::kF32, Type::kF32, kAdd},
    {TensorType::kF32Ftz, Type::kF32, kAdd, ReduceUnit::kGlobalAtomic},
    {TensorType::kTf32, Type::kF32, kAdd},
    {TensorType::kTf32Ftz, Type::kF32, kAdd, ReduceUnit::kGlobalAtomic},
    {TensorType::kF64, Type::kF64, kAdd},
}};

std::vector<std::string_view> reducible_types(ReduceOp reduce) {
  std::vector<std::string_view> names;
  for (const Reducible& row : kReducible) {
    if ((row.ops & set_of(reduce)) != 0) names.push_back(tensor_map::element_of(row.dtype).name);
  }
  return names;
}

}  // namespace

Combine tensor_reduction(const Warp& warp, const Op& op, unsigned lane, ReduceOp reduce,
                         TensorType dtype) {
  for (const Reducible& row : kReducible) {
    if (row.dtype != dtype || (row.ops & set_of(reduce)) == 0) continue;
    const bool bitwise = (set_of(reduce) & kBitwise) != 0;
    return reduction(reduce, bitwise ? bits_type(bit_width(row.type)) : row.type, row.unit);
  }
  warp.fault(
      FindingKind::kTensorMap, op, lane_bit(lane),
      fmt::format("the tensor map's type is {}, but this reduction works only on {}",
                  tensor_map::element_of(dtype).name, fmt::join(reducible_types(reduce), ", ")));
}

}  // namespace gpusim::ptx
