// Copies as the runtime describes them.
#pragma once

#include <functional>

#include "sim/runtime/cuda/runtime/runtime.h"

namespace gpusim::cuda {

/// cudaMemcpyKind.
enum class Direction : unsigned { kHostToHost, kToDevice, kToHost, kWithinDevice, kInferred };

/// cudaMemcpy3DParms.
struct RuntimeCopy {
  struct Side {
    Handle array = nullptr;
    Triple position;
    Pitched memory;
  };

  Side from, to;
  Triple extent;
  Direction direction;
};

/// The driver's call that gets the copy: one for a stream, or for a node.
using CopyUse = std::function<Result(const BoxCopy*)>;

RuntimeCopy rows_between(Pitched to, Pitched from, std::size_t width, std::size_t height,
                         Direction direction);
/// These two remember their errors.
Result use_copy(const RuntimeCopy& copy, const CopyUse& use);
/// `way` says on which side the symbol is, and `other` is the other side.
Result copy_symbol(const void* symbol, std::size_t offset, const void* other, std::size_t size,
                   Direction way, Direction direction, const CopyUse& use);

}  // namespace gpusim::cuda
