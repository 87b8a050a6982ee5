// The container in which nvcc puts a program's device code: an image for each target, as PTX or as
// machine code. Any bytes at all may be passed to these functions.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sim/isa/ptx/target.h"

namespace gpusim::cuda {

inline constexpr std::size_t kFatBinaryHeaderBytes = 16;

struct FatImage {
  enum class Packing : std::uint8_t { kNone, kLz4, kZstd, kUnknown };

  bool is_ptx = false;
  ptx::Target target;
  Packing packing = Packing::kNone;
  std::span<const std::byte> bytes;
  std::uint64_t unpacked_size = 0;
  bool is_cubin = false;
  std::optional<unsigned> max_registers;  ///< The -maxrregcount that PTX is to be assembled with.
};

/// Whether the first four bytes are those of a fat binary.
bool is_fat_binary(std::span<const std::byte> start);
/// The whole size, from the header alone. Throws InputError.
std::uint64_t fat_binary_size(std::span<const std::byte> header);
/// They point into `binary`. Throws InputError if it is malformed.
std::vector<FatImage> read_fat_binary(std::span<const std::byte> binary);
/// The PTX that makes most of `gpu`, or null if there is none that runs on it.
const FatImage* best_ptx(const std::vector<FatImage>& images, ptx::Target gpu);
/// Unlike PTX, machine code runs only within its generation.
bool runs_machine_code(ptx::Target gpu, ptx::Target code);
/// The machine code that `gpu` would run, or null if the driver would assemble PTX.
const FatImage* best_cubin(const std::vector<FatImage>& images, ptx::Target gpu);
/// Both throw InputError if it is damaged, and UnsupportedError if it is packed in an unknown way.
std::string unpack_image(const FatImage& image);
std::string unpack_ptx(const FatImage& image);

}  // namespace gpusim::cuda
