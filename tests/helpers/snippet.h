// Runs a few lines of PTX through the public API.
//
//   const Report report = run_snippet({
//       .body = R"(mad.wide.u32 %rd0, %thread, 4, %out;
//                  st.global.u32 [%rd0], %thread;)",
//       .buffers = {zeros<std::uint32_t>("out", 32)},
//   });
//   EXPECT_TRUE(report.clean()) << to_text(report);
//   EXPECT_EQ(report.buffer("out").as<std::uint32_t>()[5], 5);
//
// The body can use, without declaring them:
//   %NAME     the 64-bit address of each buffer, and of each tensor map (in global memory)
//   %thread   the thread's linear index in its block, 32 bits
//   %p0-15 (.pred), %h0-63 (.b16), %r0-255 (.b32), %rd0-63 (.b64), %f0-255 (.f32), %fd0-63 (.f64)
// Line N of the body is line N of the module, and the kernel returns at its end.
//
// With an AMD `arch` the body is AMDGCN. The buffers' addresses are in s[0:1], s[2:3] and so on,
// the block's x follows them on gfx9, and v0 is the thread's index. Denormals are kept.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "gpusim/run.h"

namespace gpusim::test {

struct Snippet {
  std::string body;
  std::vector<Buffer> buffers;
  std::vector<TensorMap> tensor_maps;
  std::string declarations;  ///< At module scope. They end up on one line, so use no // comment.
  std::string arch = "sm_90a";
  Dim3 grid;
  Dim3 block{32};
  std::optional<Dim3> cluster;
  std::uint64_t shared_bytes = 0;
  RunOptions options{.threads = 1, .max_steps = 5'000'000};
  bool hand_written = true;  ///< False checks it as compiled code, where a dead value is dropped.
};

Trace to_trace(const Snippet& snippet);
/// Throws what run() throws.
Report run_snippet(const Snippet& snippet);

/// The kinds of the error findings, for `EXPECT_EQ(error_kinds(report), "misaligned")`.
std::string error_kinds(const Report& report);

/// Types that are no number, such as structs, count as bytes.
template <class T>
constexpr DType dtype_of() {
  if (std::is_floating_point_v<T>) return sizeof(T) == 4 ? DType::kF32 : DType::kF64;
  if (!std::is_integral_v<T>) return DType::kU8;
  if (sizeof(T) == 8) return std::is_signed_v<T> ? DType::kI64 : DType::kU64;
  if (sizeof(T) == 4) return std::is_signed_v<T> ? DType::kI32 : DType::kU32;
  if (sizeof(T) == 2) return std::is_signed_v<T> ? DType::kI16 : DType::kU16;
  return std::is_signed_v<T> ? DType::kI8 : DType::kU8;
}

template <class T>
Buffer zeros(std::string name, std::uint64_t count) {
  return {std::move(name), dtype_of<T>(), {std::is_arithmetic_v<T> ? count : count * sizeof(T)}};
}

template <class T>
Buffer holding(std::string name, const std::vector<T>& values) {
  const std::span<const std::byte> bytes = std::as_bytes(std::span(values));
  Buffer buffer = zeros<T>(std::move(name), values.size());
  buffer.init = Bytes(bytes.begin(), bytes.end());
  return buffer;
}

}  // namespace gpusim::test
