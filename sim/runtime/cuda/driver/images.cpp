#include "sim/runtime/cuda/driver/images.h"

#include <fmt/core.h>

#include <cstring>

#include "gpusim/error.h"
#include "sim/isa/ptx/machine_code/cubin.h"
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

std::shared_ptr<const std::string> unpacked(const FatImage* cubin) {
  return cubin != nullptr ? std::make_shared<const std::string>(unpack_image(*cubin)) : nullptr;
}

/// The target of the PTX that `cubin` was assembled from.
ptx::Target source_of(const FatImage& cubin, std::string_view bytes) {
  const unsigned sm = ptx::source_sm_of_cubin(bytes).value_or(cubin.target.sm);
  return sm == cubin.target.sm ? cubin.target : ptx::Target{sm};
}

/// A GPU prefers machine code, so the PTX to run is what that was made from. Targets differ in
/// __CUDA_ARCH__, and so may have different code.
DeviceCode code_of(const std::vector<FatImage>& images, ptx::Target gpu) {
  const FatImage* best = best_ptx(images, gpu);
  if (best == nullptr) explain_lack_of_ptx(images, gpu);
  const FatImage* cubin = best_cubin(images, gpu);
  DeviceCode code{.machine_code = {unpacked(cubin)}};
  if (cubin != nullptr) {
    const ptx::Target source = source_of(*cubin, *code.machine_code.cubin);
    // Code for one chip may come from the PTX of its family.
    const FatImage* same =
        best_ptx(images, source.sm < cubin->target.sm && cubin->target.suffix != 0
                             ? ptx::Target{source.sm, 'f'}
                             : source);
    if (same != nullptr && same->target.sm == source.sm &&
        (source.suffix == 0 || same->target.suffix != 0)) {
      best = same;
    } else {
      code.mismatch = fmt::format(
          "the GPU would run the program's machine code for {}, which was made from PTX for {}, "
          "but the program has only PTX for {}; {}",
          cubin->target.name(), virtual_arch(source), virtual_arch(best->target),
          flag_for_ptx(source));
    }
  }
  code.text = unpack_ptx(*best);
  code.machine_code.max_registers = best->max_registers;
  return code;
}

// Linking leaves only machine code, but the files that were linked are still there.
std::vector<DeviceCode> code_of_wrapper(const FatBinaryWrapper& wrapper, ptx::Target gpu) {
  std::vector<DeviceCode> parts;
  const std::vector<FatImage> whole = images_at(wrapper.binary);
  const bool is_linked = wrapper.version == FatBinaryWrapper::kLinked && wrapper.parts != nullptr;
  const auto linked = unpacked(is_linked ? best_cubin(whole, gpu) : nullptr);
  for (const void* const* part = wrapper.parts; is_linked && *part != nullptr; ++part) {
    const std::vector<FatImage> images = images_at(*part);
    if (best_ptx(images, gpu) == nullptr) continue;
    parts.emplace_back(code_of(images, gpu)).machine_code.cubin = linked;
  }
  if (parts.empty()) parts.push_back(code_of(whole, gpu));
  return parts;
}

}  // namespace

ptx::Target declared_target(std::string_view ptx) {
  ptx.remove_prefix(std::min(ptx.find("sm_", ptx.find(".target")), ptx.size()));
  return ptx::parse_target_name(ptx.substr(0, ptx.find_first_of(" ,\t\r\n/")))
      .value_or(ptx::Target{});
}

std::vector<DeviceCode> ptx_in(const void* image, std::optional<std::size_t> size,
                               ptx::Target gpu) {
  // No magic number has a zero in it, so it is all in this text.
  const auto* characters = static_cast<const char*>(image);
  const std::string_view text(characters,
                              size ? strnlen(characters, *size) : std::strlen(characters));
  const auto starts_with = [&](std::uint32_t magic) {
    return text.starts_with({reinterpret_cast<const char*>(&magic), sizeof magic});
  };
  if (is_fat_binary(std::as_bytes(std::span(text)))) return {code_of(images_at(image, size), gpu)};
  if (!size && starts_with(FatBinaryWrapper::kMagic)) {
    return code_of_wrapper(*static_cast<const FatBinaryWrapper*>(image), gpu);
  }
  if (text.starts_with("\177ELF")) {
    throw UnsupportedError(
        "the program loads a cubin, which has no PTX; make the module with `nvcc -ptx` or `nvcc "
        "-fatbin`, or with nvrtcGetPTX");
  }
  if (text.find(".version") == std::string_view::npos) return {};
  if (const ptx::Target target = declared_target(text); !gpu.runs(target))
    explain_lack_of_ptx({{true, target}}, gpu);
  return {DeviceCode{std::string(text)}};
}

}  // namespace gpusim::cuda
