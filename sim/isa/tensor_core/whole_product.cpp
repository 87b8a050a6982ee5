#include "sim/isa/tensor_core/whole_product.h"

#include <algorithm>
#include <bit>
#include <span>
#include <vector>

#include "sim/core/base/bytes.h"

namespace gpusim::tensor_core {
namespace {

constexpr std::size_t kMostRows = 128;
constexpr std::size_t kMostColumns = 256;
constexpr std::size_t kStepDepth = 16;

/// Takes one step's part of rows that are `k` long. Zeros fill a last, shorter step.
const std::byte* gather_step(const std::uint16_t* rows, std::size_t count, std::size_t k,
                             std::size_t first, std::vector<std::uint16_t>& step) {
  const std::size_t depth = std::min(kStepDepth, k - first);
  if (depth < kStepDepth) std::ranges::fill(step, 0);
  for (std::size_t row = 0; row < count; ++row)
    std::copy_n(rows + row * k + first, depth, &step[row * kStepDepth]);
  return std::as_bytes(std::span(step)).data();
}

}  // namespace

void multiply_whole(Element type, const std::uint16_t* a, const std::uint16_t* b, float* sums,
                    std::size_t m, std::size_t n, std::size_t k) {
  for (std::size_t top = 0; top < m; top += kMostRows) {
    for (std::size_t left = 0; left < n; left += kMostColumns) {
      const std::size_t rows = std::min(kMostRows, m - top);
      const std::size_t columns = std::min(kMostColumns, n - left);
      MatrixProduct product{.a_type = type,
                            .b_type = type,
                            .m = static_cast<unsigned>(round_up(rows, kTileLines)),
                            .n = static_cast<unsigned>(round_up(columns, kTileLines)),
                            .k = kStepDepth};
      std::vector<Row> tile(product.d.size() * product.n);
      for (std::size_t i = 0; i < product.d.size(); ++i) product.d[i] = &tile[i * product.n];
      std::vector<std::uint16_t> a_step(product.m * kStepDepth);
      std::vector<std::uint16_t> b_step(product.n * kStepDepth);
      for (std::size_t first = 0; first < k; first += kStepDepth) {
        product.a = gather_step(a + top * k, rows, k, first, a_step);
        product.b = gather_step(b + left * k, columns, k, first, b_step);
        multiply(product);
      }
      for (unsigned row = 0; row < rows; ++row) {
        for (unsigned column = 0; column < columns; ++column)
          sums[(top + row) * n + left + column] =
              std::bit_cast<float>(product.element(row, column));
      }
    }
  }
}

}  // namespace gpusim::tensor_core
