#include "sim/tools/init_trace/launch_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "sim/formats/trace/elements.h"
#include "sim/formats/trace/literals.h"
#include "sim/isa/tensor_map/limits.h"
#include "sim/tools/init_trace/mnemonic.h"

namespace gpusim::init_trace {
namespace {

using Role = Use::Role;
using tensor_map::kMapBytes;
using tensor_map::kMaxBoxDim;

constexpr std::uint64_t kRowUnit = tensor_map::kChunkBytes;

using init_trace::list;

std::string list(const std::vector<std::uint64_t>& numbers) {
  return fmt::format("[{}]", fmt::join(numbers, ", "));
}

bool is_float(DType dtype) { return info_of(dtype).format.has_value(); }

Guess contents(const Use& use, DType dtype, unsigned seed) {
  if (use.atomic) return {"\"zeros\"", "Atomics update it."};
  if (!use.read) return {"\"zeros\"", use.written ? "It is only written." : "No access was found."};
  if (is_float(dtype)) return {fmt::format("{{ random = {} }}", seed), "It is read."};
  return {fmt::format("{{ random = {}, min = 0, max = 7 }}", seed),
          "It is read, perhaps for indices."};
}

/// A box of `bytes`, with rows of up to 128 bytes where that leaves few enough of them.
std::vector<std::uint64_t> box_of(unsigned rank, std::uint64_t bytes, unsigned element_bytes) {
  std::uint64_t row = rank == 1 ? bytes : std::gcd(bytes, std::uint64_t{kSwizzleLineBytes});
  if (bytes / row > kMaxBoxDim) row *= 2;
  std::vector<std::uint64_t> box(rank, 1);
  box[0] = std::clamp<std::uint64_t>(row / element_bytes, 1, kMaxBoxDim);
  if (rank > 1) box[1] = std::clamp<std::uint64_t>(bytes / row, 1, kMaxBoxDim);
  return box;
}

class LaunchWriter {
 public:
  LaunchWriter(const Subject& subject, Choice choice) : subject_(subject), choice_(choice) {}

  std::string text() && {
    std::string args;
    for (unsigned i = 0; i < subject_.kernel.parameters; ++i) {
      const ptx::Variable& parameter = subject_.kernel.scopes[0].variables[i];
      const Guess guess = argument(parameter, subject_.usage.parameters[i],
                                   fmt::format("{}arg{}", subject_.prefix, i));
      args += fmt::format("  {},  # {}: {}\n", guess.value, i, guess.reason);
    }
    return fmt::format("{}\n[[launch]]\nmodule = {}\nkernel = {}\n{}{}args = [\n{}]\n", tables_,
                       literal::string(subject_.module), literal::string(subject_.kernel.name),
                       geometry(), shared_memory(), args);
  }

 private:
  Guess block() const {
    const ptx::Function& kernel = subject_.kernel;
    if (kernel.required_block) return {list(*kernel.required_block), "From .reqntid."};
    if (kernel.max_block) return {list(*kernel.max_block), "Guess: the most that .maxntid allows."};
    return {list(Dim3{choice_.threads}), "Guess: the kernel declares none."};
  }

  std::string geometry() const {
    const ptx::Function& kernel = subject_.kernel;
    if (!kernel.required_cluster && !kernel.explicit_cluster && !subject_.usage.clusters) {
      return line("grid", {"[1]", "Guess."}) + line("block", block());
    }
    const Dim3 guessed{std::min(choice_.cluster, kernel.max_cluster_blocks.value_or(~0U))};
    const std::string cluster = list(kernel.required_cluster.value_or(guessed));
    return line("grid", {cluster, "Guess: one cluster."}) + line("block", block()) +
           line("cluster", {cluster, kernel.required_cluster ? "From .reqnctapercluster."
                                                             : "Guess: the kernel uses clusters."});
  }

  std::string shared_memory() const {
    return subject_.usage.dynamic_shared ? all_shared_memory(subject_.free_shared_bytes) : "";
  }

  Guess argument(const ptx::Variable& parameter, const std::map<std::uint64_t, Use>& uses,
                 const std::string& name) {
    const std::uint64_t bytes = parameter.bytes();
    const bool is_scalar = parameter.elements == 1;
    if (uses.empty() && is_scalar) return {"0", "Unused."};
    if (uses.size() == 1 && uses.contains(0)) {
      const Use& use = uses.at(0);
      if (is_scalar || (use.role == Role::kTensorMap && bytes == kMapBytes))
        return value(use, name);
    }
    return structure(bytes, uses, name);
  }

  Guess structure(std::uint64_t size, const std::map<std::uint64_t, Use>& uses,
                  const std::string& name) {
    std::string fields;
    std::uint64_t end = 0;
    for (const auto& [at, use] : uses) {
      const bool is_number = use.role == Role::kNumber;
      const std::uint64_t bytes = use.bytes == 0 ? kMapBytes : use.bytes;
      if (at < end || at > size || bytes > size - at) continue;
      end = at + bytes;
      // A struct can hold a map's bytes, but not the address of a copy.
      if (use.role == Role::kTensorMap && bytes != kMapBytes) continue;
      const Guess guess = value(use, fmt::format("{}_{}", name, at));
      const std::string dtype = fmt::format("dtype = \"{}\", ", to_string(number_dtype(use)));
      fields += fmt::format("    {{ at = {}, {}value = {} }},  # {}\n", at, is_number ? dtype : "",
                            guess.value, guess.reason);
    }
    if (fields.empty()) return {fmt::format("{{ size = {}, fields = [] }}", size), "Unused."};
    return {fmt::format("{{ size = {}, fields = [\n{}  ] }}", size, fields),
            "A struct, with the fields that the kernel reads."};
  }

  static DType number_dtype(const Use& use) {
    const bool fits = use.dtype && info_of(*use.dtype).bytes == use.bytes;
    return fits ? *use.dtype : unsigned_type(use.bytes);
  }

  Guess value(const Use& use, const std::string& name) {
    if (use.role == Role::kPointer) {
      add_buffer(use, name);
      return {literal::string(name), fmt::format("A pointer, by line {}.", use.line)};
    }
    if (use.role == Role::kTensorMap) {
      add_map(use, name);
      return {literal::string(name + "_map"), fmt::format("A tensor map, by line {}.", use.line)};
    }
    const DType dtype = number_dtype(use);
    const std::string reason = fmt::format("Guess: some {}.", to_string(dtype));
    if (dtype == DType::kBf16) return {"0", reason};  // A 16-bit float argument is an f16.
    if (is_float(dtype)) return {"1.0", reason};
    return {std::to_string(use.bytes == 1 ? 1 : choice_.integer), reason};
  }

  std::pair<DType, std::string> element_type(const Use& use) const {
    const std::optional<DType> multiplicand = subject_.usage.multiplicand;
    if (use.dtype) return {*use.dtype, "Guess: what the kernel does with the elements."};
    if (multiplicand && use.read) return {*multiplicand, "Guess: what the kernel multiplies."};
    return {unsigned_type(use.access_bytes == 0 ? 4 : use.access_bytes),
            "Guess: the kernel only moves the bits."};
  }

  DType add_buffer(const Use& use, const std::string& name) {
    const auto [dtype, reason] = element_type(use);
    tables_ +=
        fmt::format("\n[buffers.{}]\n", name) +
        line("dtype", {literal::string(to_string(dtype)), reason}) +
        line("shape", {fmt::format("[{}]", kBufferBytes / info_of(dtype).bytes), "Guess: 1 MiB."}) +
        line("init", contents(use, dtype, ++buffers_));
    return dtype;
  }

  std::uint64_t box_bytes(const Use& use) const {
    // Where the mbarrier's count is no constant, it is likely to be one of the integer arguments.
    if (!use.stage) return choice_.integer;
    const auto quarters = static_cast<std::uint64_t>(4 * choice_.leading_box);
    const Stage& stage = *use.stage;
    return stage.bytes * (use.leads_stage ? quarters : 4) /
           (quarters * stage.leading_boxes + 4 * stage.other_boxes);
  }

  void add_map(const Use& use, const std::string& name) {
    const unsigned element_bytes = info_of(add_buffer(use, name)).bytes;
    const unsigned rank = std::max(use.rank, use.im2col ? 3U : 1U);
    const std::uint64_t bytes = box_bytes(use);
    auto box = box_of(rank, std::max(bytes - bytes % kRowUnit, kRowUnit), element_bytes);
    if (use.moves_four_rows) box.back() = 1;
    std::vector<std::uint64_t> dims{kMaxBoxDim};
    std::vector<std::uint64_t> strides;
    while (dims.size() < rank) {
      strides.push_back(dims.back() * (strides.empty() ? element_bytes : strides.back()));
      dims.push_back(dims.size() == 1 ? kMaxBoxDim : dims.size() == 2 ? 2 : 1);
    }
    const char* why =
        use.stage ? "Guess: its share of the bytes that the mbarrier expects." : "Guess.";
    tables_ += fmt::format("\n[tensor_maps.{0}_map]\nbuffer = \"{0}\"\n", name) +
               line("dims", {list(dims), "Guess, with the rank of its copies."});
    if (rank > 1) tables_ += line("strides", {list(strides), "In bytes: no padding."});
    if (use.im2col) {
      const std::string corner = list(std::vector<std::uint64_t>(use.wide.empty() ? rank - 2 : 1));
      const std::string wide = use.wide.empty() ? "" : fmt::format(", wide = \"{}\"", use.wide);
      tables_ += line(
          "im2col", {fmt::format("{{ lower = {0}, upper = {0}, channels = {1}, pixels = {2}{3} }}",
                                 corner, box[0], box[1], wide),
                     why});
    } else {
      tables_ += line("box", {list(box), why});
    }
    const bool swizzled = !use.wide.empty() || (subject_.usage.multiplicand &&
                                                box[0] * element_bytes == kSwizzleLineBytes);
    tables_ += line("swizzle", {literal::string(swizzled ? "128B" : "none"),
                                "Guess. A wrong one shuffles the tile."});
  }

  const Subject& subject_;
  Choice choice_;
  std::string tables_;
  unsigned buffers_ = 0;
};

}  // namespace

std::string launch_text(const Subject& subject, Choice choice) {
  return LaunchWriter(subject, choice).text();
}

}  // namespace gpusim::init_trace
