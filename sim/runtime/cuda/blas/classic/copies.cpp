// cublasSetMatrix and its kin, which are the driver's copies of rectangles.
#include "sim/runtime/cuda/blas/calls.h"
#include "sim/runtime/cuda/driver/api.h"

#include <optional>

namespace gpusim::blas {
namespace {

enum class Direction : std::uint8_t { kSet, kGet };

struct CopySide {
  const void* pointer;
  std::int64_t leading;
};

// A vector is one row, whose step is the leading dimension.
Status copy_matrix(const char* function, Direction direction, std::int64_t rows,
                   std::int64_t columns, std::int64_t element_bytes, CopySide from, CopySide to,
                   std::optional<cuda::Handle> stream = std::nullopt) {
  return guarded(function, [&] {
    require(element_bytes > 0 && from.leading > 0 && to.leading > 0,
            "the size of an element, a leading dimension or a step is not positive");
    if (rows < 0 || columns < 0) throw Refusal{Status::kMappingError, "a size is negative"};
    const auto bytes = [&](std::uint64_t elements) { return elements * element_bytes; };
    const auto side = [&](CopySide one, bool is_on_device) -> cuda::BoxCopy::Side {
      return {.type = is_on_device ? cuda::MemoryType::kDevice : cuda::MemoryType::kHost,
              .host = one.pointer,
              .device = address_of(one.pointer),
              .pitch = bytes(one.leading)};
    };
    const bool is_dense = from.leading == rows && to.leading == rows;
    const cuda::BoxCopy box{side(from, direction == Direction::kGet),
                            side(to, direction == Direction::kSet),
                            is_dense ? bytes(rows) * columns : bytes(rows),
                            static_cast<std::size_t>(is_dense ? 1 : columns)};
    enter_context();
    const cuda::Result result =
        stream ? cuda::cuMemcpy3DAsync_v2(&box, *stream) : cuda::cuMemcpy3D_v2(&box);
    if (result != cuda::kSuccess)
      throw Refusal{Status::kMappingError, cuda::gpusim_runtime_error_text(result, false)};
  });
}

}  // namespace

#define GPUSIM_COPIES(WAY, WIDTH, INT)                                                             \
  Status cublas##WAY##Vector##WIDTH(INT n, INT size, const void* x, INT incx, void* y, INT incy) { \
    return copy_matrix(__func__, Direction::k##WAY, 1, n, size, {x, incx}, {y, incy});             \
  }                                                                                                \
  Status cublas##WAY##VectorAsync##WIDTH(INT n, INT size, const void* x, INT incx, void* y,        \
                                         INT incy, cuda::Handle stream) {                          \
    return copy_matrix(__func__, Direction::k##WAY, 1, n, size, {x, incx}, {y, incy}, stream);     \
  }                                                                                                \
  Status cublas##WAY##Matrix##WIDTH(INT rows, INT columns, INT size, const void* a, INT lda,       \
                                    void* b, INT ldb) {                                            \
    return copy_matrix(__func__, Direction::k##WAY, rows, columns, size, {a, lda}, {b, ldb});      \
  }                                                                                                \
  Status cublas##WAY##MatrixAsync##WIDTH(INT rows, INT columns, INT size, const void* a, INT lda,  \
                                         void* b, INT ldb, cuda::Handle stream) {                  \
    return copy_matrix(__func__, Direction::k##WAY, rows, columns, size, {a, lda}, {b, ldb},       \
                       stream);                                                                    \
  }

extern "C" {
GPUSIM_COPIES(Set, , int)
GPUSIM_COPIES(Get, , int)
GPUSIM_COPIES(Set, _64, std::int64_t)
GPUSIM_COPIES(Get, _64, std::int64_t)
}
#undef GPUSIM_COPIES

}  // namespace gpusim::blas
