#include "sim/runtime/cuda/driver/images.h"

#include <fmt/core.h>

#include <cstring>

#include "gpusim/error.h"
#include "sim/runtime/cuda/abi.h"
#include "sim/runtime/cuda/fat_binary.h"

namespace gpusim::cuda {
namespace {

std::string virtual_arch(ptx::Target target) { return "compute" + target.name().substr(2); }

std::string flag_for_ptx(ptx::Target target) {
  return fmt::format("add `-gencode arch={0},code={0}` to nvcc's flags", virtual_arch(target));
}

[[noreturn]] void explain_lack_of_ptx(const std::vector<FatImage>& images, ptx::Target gpu) {
  for (const FatImage& image : images) {
    if (!image.is_ptx) continue;
    throw UnsupportedError(
        fmt::format("the program's PTX is for {0}, which does not run on {1}; add `--arch {0}` to "
                    "gpusim's flags, or {2}",
                    image.target.name(), gpu.name(), flag_for_ptx(gpu)));
  }
  const bool runs_here = !images.empty() && gpu.runs(images.back().target);
  throw UnsupportedError("the program's device code has no PTX, only machine code; " +
                         flag_for_ptx(runs_here ? images.back().target : gpu));
}

std::vector<FatImage> images_at(const void* binary,
                                std::optional<std::size_t> size = std::nullopt) {
  const auto* start = static_cast<const std::byte*>(binary);
  return read_fat_binary({start, size ? *size : fat_binary_size({start, kFatBinaryHeaderBytes})});
}

std::string ptx_of(const std::vector<FatImage>& images, ptx::Target gpu) {
  const FatImage* best = best_ptx(images, gpu);
  if (best == nullptr) explain_lack_of_ptx(images, gpu);
  return unpack_ptx(*best);
}

// Linking leaves only machine code, but the files that were linked are still there.
std::vector<std::string> ptx_of_wrapper(const FatBinaryWrapper& wrapper, ptx::Target gpu) {
  std::vector<std::string> texts;
  const bool is_linked = wrapper.version == FatBinaryWrapper::kLinked && wrapper.parts != nullptr;
  for (const void* const* part = wrapper.parts; is_linked && *part != nullptr; ++part) {
    const std::vector<FatImage> images = images_at(*part);
    if (const FatImage* best = best_ptx(images, gpu)) texts.push_back(unpack_ptx(*best));
  }
  if (texts.empty()) texts.push_back(ptx_of(images_at(wrapper.binary), gpu));
  return texts;
}

}  // namespace

ptx::Target declared_target(std::string_view ptx) {
  ptx.remove_prefix(std::min(ptx.find("sm_", ptx.find(".target")), ptx.size()));
  return ptx::parse_target_name(ptx.substr(0, ptx.find_first_of(" ,\t\r\n/")))
      .value_or(ptx::Target{});
}

std::vector<std::string> ptx_in(const void* image, std::optional<std::size_t> size,
                                ptx::Target gpu) {
  // No magic number has a zero in it, so it is all in this text.
  const auto* characters = static_cast<const char*>(image);
  const std::string_view text(characters,
                              size ? strnlen(characters, *size) : std::strlen(characters));
  const auto starts_with = [&](std::uint32_t magic) {
    return text.starts_with({reinterpret_cast<const char*>(&magic), sizeof magic});
  };
  if (is_fat_binary(std::as_bytes(std::span(text)))) return {ptx_of(images_at(image, size), gpu)};
  if (!size && starts_with(FatBinaryWrapper::kMagic)) {
    return ptx_of_wrapper(*static_cast<const FatBinaryWrapper*>(image), gpu);
  }
  if (text.starts_with("\177ELF")) {
    throw UnsupportedError(
        "the program loads a cubin, which has no PTX; make the module with `nvcc -ptx` or `nvcc "
        "-fatbin`, or with nvrtcGetPTX");
  }
  if (text.find(".version") == std::string_view::npos) return {};
  if (const ptx::Target target = declared_target(text); !gpu.runs(target))
    explain_lack_of_ptx({{true, target}}, gpu);
  return {std::string(text)};
}

}  // namespace gpusim::cuda
