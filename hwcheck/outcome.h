// What the simulator or a GPU makes of a trace, and how two of those differ.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "gpusim/error.h"
#include "gpusim/report.h"
#include "hwcheck/gpu.h"

namespace gpusim::hwcheck {

/// The final bytes of each buffer, by name.
using Outcome = std::map<std::string, Bytes>;

/// The simulator found an error, so the trace must stay off the GPU. what() is the report.
class KernelError : public Error {
 public:
  explicit KernelError(const Report& report);

  std::optional<std::uint32_t> block;  ///< Its x, of the first error.
};

Outcome outcome_of(const Report& report);
/// Of a generated trace, with all checks. Throws KernelError, or what run() throws.
Outcome simulate(const Trace& trace, std::uint64_t schedule = 0);
Outcome measure(Gpu& gpu, const Trace& trace);

/// The differing elements side by side. Empty if the two agree, within the buffer's tolerance.
std::string describe_difference(const Buffer& buffer, std::span<const std::byte> simulated,
                                std::span<const std::byte> witness, std::string_view witness_name);

/// The name of encoded tensor maps in an Outcome.
inline constexpr std::string_view kEncodings = "tensor maps";
/// The simulator's side of Gpu::encode.
Bytes encode_maps(const Trace& trace);
bool is_rejected(const Bytes& encodings, std::size_t index);
std::string describe_encoding_difference(const Trace& trace, std::size_t index,
                                         const Bytes& simulated, const Bytes& measured);

}  // namespace gpusim::hwcheck
