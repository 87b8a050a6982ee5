#include "sim/runtime/cuda/driver/images.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <iterator>

#include "sim/isa/ptx/machine_code/cubin.h"
#include "sim/isa/ptx/machine_code/embedded_ptx.h"
#include "sim/runtime/cuda/abi.h"
#include "sim/runtime/cuda/fat_binary.h"

namespace gpusim::cuda {
namespace {

std::string virtual_arch(ptx::Target target) { return "compute" + target.name().substr(2); }

std::string flag_for_ptx(ptx::Target target) {
  return fmt::format("add `-gencode arch={0},code={0}` to nvcc's flags", virtual_arch(target));
}

/// The program's own builds keep their PTX, so a JIT's machine code must come from an earlier run.
std::string advice_to_rebuild(const std::string& flags) {
  return fmt::format(
      "build it again, from clean, under `gpusim build -- COMMAND`, or {}; if the program compiles "
      "it while it runs, empty the cache that was filled without gpusim",
      flags);
}

std::string only_machine_code(const std::string& flags) {
  return "has no PTX, only machine code, which gpusim cannot run; " + advice_to_rebuild(flags);
}

std::string for_other_gpu(std::string_view kind, ptx::Target target, ptx::Target gpu) {
  return fmt::format(
      "has {0} for {1}, which does not run on {2}; add `--arch {1}` to gpusim's flags", kind,
      target.name(), gpu.name());
}

std::string ptx_for_other_gpu(ptx::Target target, ptx::Target gpu) {
  return for_other_gpu("PTX", target, gpu) + ", or " + flag_for_ptx(gpu);
}

std::string explain_lack_of_ptx(const std::vector<FatImage>& images, ptx::Target gpu) {
  if (const auto other = std::ranges::find_if(images, &FatImage::is_ptx); other != images.end())
    return ptx_for_other_gpu(other->target, gpu);
  const bool runs_here = !images.empty() && gpu.runs(images.back().target);
  return only_machine_code(flag_for_ptx(runs_here ? images.back().target : gpu));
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

std::vector<ptx::LinkInput> files_in_cubin(std::string_view cubin) {
  std::vector<ptx::LinkInput> files;
  for (std::string& text : ptx::embedded_ptx(cubin))
    files.push_back({std::move(text), fmt::format("file {} of a cubin", files.size() + 1)});
  return files;
}

/// The image with the PTX that `cubin` was made from, or null.
const FatImage* source_image(const std::vector<FatImage>& images, const FatImage& cubin,
                             ptx::Target source) {
  // Code for one chip may come from the PTX of its family.
  const bool is_from_family = source.sm < cubin.target.sm && cubin.target.suffix != 0;
  const FatImage* found = best_ptx(images, is_from_family ? ptx::Target{source.sm, 'f'} : source);
  const bool is_same = found != nullptr && found->target.sm == source.sm &&
                       (source.suffix == 0 || found->target.suffix != 0);
  return is_same ? found : nullptr;
}

DeviceCode code_of_image(const FatImage& image, std::shared_ptr<const std::string> cubin) {
  DeviceCode code;
  code.files.push_back({unpack_ptx(image), "a fat binary"});
  code.machine_code = {std::move(cubin), image.max_registers};
  return code;
}

/// A GPU prefers machine code, so the PTX to run is what that was made from. Targets differ in
/// __CUDA_ARCH__, and so may have different code.
DeviceCode code_of(const std::vector<FatImage>& images, ptx::Target gpu) {
  const FatImage* best = best_ptx(images, gpu);
  const FatImage* cubin = best_cubin(images, gpu);
  if (cubin == nullptr) {
    return best != nullptr ? code_of_image(*best, nullptr)
                           : DeviceCode{.lack = explain_lack_of_ptx(images, gpu)};
  }
  const std::shared_ptr<const std::string> bytes = unpacked(cubin);
  const ptx::Target source = source_of(*cubin, *bytes);
  if (const FatImage* same = source_image(images, *cubin, source))
    return code_of_image(*same, bytes);
  DeviceCode code{.files = files_in_cubin(*bytes), .lack = only_machine_code(flag_for_ptx(source))};
  code.machine_code.cubin = bytes;
  if (best != nullptr) {
    code.lack = fmt::format(
        "has only PTX for {}, but the GPU would run its machine code for {}, which was made from "
        "PTX for {}; {}",
        virtual_arch(best->target), cubin->target.name(), virtual_arch(source),
        advice_to_rebuild(flag_for_ptx(source)));
  }
  return code;
}

// Linking leaves only machine code, but the files that were linked are still there.
DeviceCode code_of_wrapper(const FatBinaryWrapper& wrapper, ptx::Target gpu) {
  DeviceCode whole = code_of(images_at(wrapper.binary), gpu);
  if (wrapper.version != FatBinaryWrapper::kLinked || wrapper.parts == nullptr) return whole;
  DeviceCode parts{.machine_code = whole.machine_code};
  for (const void* const* binary = wrapper.parts; *binary != nullptr; ++binary) {
    DeviceCode part = code_of(images_at(*binary), gpu);
    if (part.files.empty() && parts.lack.empty()) parts.lack = part.lack;
    std::ranges::move(part.files, std::back_inserter(parts.files));
  }
  // A file that was left for the linker to optimise may have its PTX only in the result.
  return whole.files.size() > parts.files.size() ? whole : parts;
}

std::optional<DeviceCode> code_of_cubin(std::string_view cubin, ptx::Target gpu) {
  const std::optional<unsigned> sm = ptx::sm_of_cubin(cubin);
  if (!sm) return std::nullopt;
  DeviceCode code{.machine_code = {std::make_shared<const std::string>(cubin)}};
  if (runs_machine_code(gpu, {*sm})) {
    code.files = files_in_cubin(cubin);
    code.lack = only_machine_code("compile it with `-lineinfo`");
  } else {
    code.lack = for_other_gpu("machine code", {*sm}, gpu);
  }
  return code;
}

}  // namespace

ptx::Target declared_target(std::string_view ptx) {
  ptx.remove_prefix(std::min(ptx.find("sm_", ptx.find(".target")), ptx.size()));
  return ptx::parse_target_name(ptx.substr(0, ptx.find_first_of(" ,\t\r\n/")))
      .value_or(ptx::Target{});
}

std::optional<DeviceCode> code_in(const void* image, std::optional<std::size_t> size,
                                  ptx::Target gpu) {
  // No magic number has a zero in it, so it is all in this text.
  const auto* characters = static_cast<const char*>(image);
  const std::string_view text(characters,
                              size ? strnlen(characters, *size) : std::strlen(characters));
  const auto starts_with = [&](std::uint32_t magic) {
    return text.starts_with({reinterpret_cast<const char*>(&magic), sizeof magic});
  };
  if (is_fat_binary(std::as_bytes(std::span(text)))) return code_of(images_at(image, size), gpu);
  if (!size && starts_with(FatBinaryWrapper::kMagic)) {
    return code_of_wrapper(*static_cast<const FatBinaryWrapper*>(image), gpu);
  }
  if (text.starts_with("\177ELF")) {
    return code_of_cubin(size ? std::string_view(characters, *size) : ptx::cubin_at(characters),
                         gpu);
  }
  if (text.find(".version") == std::string_view::npos) return std::nullopt;
  if (const ptx::Target target = declared_target(text); !gpu.runs(target))
    return DeviceCode{.lack = ptx_for_other_gpu(target, gpu)};
  return DeviceCode{{{std::string(text)}}};
}

}  // namespace gpusim::cuda
