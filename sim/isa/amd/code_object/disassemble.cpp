// LLVM gives the instructions and the metadata as text. All else is read from the file itself.
#include "sim/isa/amd/code_object/disassemble.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <sstream>

#include "gpusim/error.h"
#include "sim/core/base/bytes.h"
#include "sim/isa/amd/code_object/elf_file.h"
#include "sim/isa/amd/llvm_tools.h"

namespace gpusim::amd {
namespace {

struct DescriptorField {
  std::string_view directive;
  unsigned at;  ///< The byte that its dword starts at.
  unsigned first_bit;
  unsigned bits;
  Targets targets = kAll;
};

constexpr unsigned kDescriptorBytes = 64;
constexpr unsigned kEntryOffsetAt = 16;
constexpr DescriptorField kDescriptorFields[] = {
    {"group_segment_fixed_size", 0, 0, 32},
    {"private_segment_fixed_size", 4, 0, 32},
    {"kernarg_size", 8, 0, 32},
    {"float_round_mode_32", 48, 12, 2},
    {"float_round_mode_16_64", 48, 14, 2},
    {"float_denorm_mode_32", 48, 16, 2},
    {"float_denorm_mode_16_64", 48, 18, 2},
    {"dx10_clamp", 48, 21, 1, kGfx9},
    {"ieee_mode", 48, 23, 1, kGfx9},
    {"fp16_overflow", 48, 26, 1},
    {"user_sgpr_count", 52, 1, 5, kGfx9},
    {"user_sgpr_count", 52, 1, 6, kGfx1250},
    {"system_sgpr_workgroup_id_x", 52, 7, 1},
    {"system_sgpr_workgroup_id_y", 52, 8, 1},
    {"system_sgpr_workgroup_id_z", 52, 9, 1},
    {"user_sgpr_private_segment_buffer", 56, 0, 1},
    {"user_sgpr_dispatch_ptr", 56, 1, 1},
    {"user_sgpr_queue_ptr", 56, 2, 1},
    {"user_sgpr_kernarg_segment_ptr", 56, 3, 1},
    {"user_sgpr_dispatch_id", 56, 4, 1},
    {"user_sgpr_flat_scratch_init", 56, 5, 1},
    {"user_sgpr_private_segment_size", 56, 6, 1},
    {"uses_dynamic_stack", 56, 11, 1},
    {"user_sgpr_kernarg_preload_length", 56, 16, 7},
    {"user_sgpr_kernarg_preload_offset", 56, 23, 9},
};

template <class Number>
Number leading_number(std::string_view text, int base) {
  Number number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number, base);
  return number;
}

class Disassembler {
 public:
  Disassembler(Assembly& assembly, Target target)
      : out_(assembly),
        target_(target),
        file_(unbundle(keep(std::exchange(assembly.text, "")), target)),
        elf_(read_elf(file_)) {}

  void run() {
    const std::map<std::string, KernelMetadata> metadata = read_notes();
    if (!runs_code_for(target_, out_.target.text)) return;  // The caller says so.
    read_listing();
    parse(out_);
    place_instructions();
    label_branches();
    restore_swizzles();
    add_data();
    add_symbols(metadata);
  }

 private:
  struct ListedLine {
    std::uint64_t address;
    std::string_view source_file;
    int source_line;
  };

  std::string_view keep(std::string text) {
    return out_.edited_lines.emplace_back(std::move(text));
  }

  /// A linked file has a note for each object that went into it.
  std::map<std::string, KernelMetadata> read_notes() {
    constexpr std::string_view kTarget = "\namdhsa.target:";
    const std::string notes = run_llvm_tool("llvm-readelf", target_, {"--notes", "-"}, file_);
    std::map<std::string, KernelMetadata> all;
    for (std::size_t at = 0; (at = notes.find("---\n", at)) != std::string::npos; ++at) {
      const std::string yaml = notes.substr(at, notes.find("\n...", at) - at);
      all.merge(parse_metadata(yaml, out_.file, 0));
      if (const std::size_t key = yaml.find(kTarget); key != std::string::npos) {
        const std::string rest = yaml.substr(key + kTarget.size());
        out_.target.text = keep(rest.substr(0, rest.find('\n')));
      }
    }
    return all;
  }

  /// Keeps the instructions as the text, each on its own line of the listing.
  void read_listing() {
    std::istringstream listing(run_llvm_tool("llvm-objdump", target_, {"-d", "-l", "-"}, file_));
    ListedLine place{};
    for (std::string line; std::getline(listing, line); out_.text += '\n') {
      const std::size_t comment = line.find("// ");
      const std::size_t colon = line.rfind(':');
      if (line.starts_with('\t') && comment != std::string::npos) {
        place.address = leading_number<std::uint64_t>(line.substr(comment + 3), 16);
        out_.text += trim(line.substr(0, comment));
      } else if (line.ends_with(':')) {
        place = {};
      } else if (line.starts_with("; ") && colon != std::string::npos) {
        place = {0, keep(line.substr(2, colon - 2)), leading_number<int>(&line[colon + 1], 10)};
      }
      lines_.push_back(place);
    }
  }

  void place_instructions() {
    for (Instruction& instruction : out_.instructions) {
      const ListedLine& listed = lines_.at(instruction.line - 1);
      instruction.source_file = listed.source_file;
      instruction.source_line = listed.source_line;
      out_.code_offsets.push_back(listed.address);
    }
    out_.code_offsets.push_back(elf_.size);
    if (!std::is_sorted(out_.code_offsets.begin(), out_.code_offsets.end())) {
      throw UnsupportedError(
          "gpusim needs a code object's sections in the order of their addresses");
    }
  }

  /// False if no instruction starts there.
  bool label_code(std::string_view name, std::uint64_t address) {
    const std::optional<std::size_t> index = out_.instruction_at(address);
    if (index) out_.labels[name] = {std::nullopt, *index};
    return index.has_value();
  }

  /// The low half of an instruction's first dword, where the listing does not say what it holds.
  std::uint16_t immediate_of(std::size_t index) const {
    return load_as<std::uint16_t>(
        reinterpret_cast<const std::byte*>(elf_.bytes_at(out_.code_offsets[index], 2).data()));
  }

  /// The listing's names for swizzles leave some bits out.
  void restore_swizzles() {
    for (std::size_t i = 0; i < out_.instructions.size(); ++i) {
      Instruction& swizzle = out_.instructions[i];
      if (swizzle.mnemonic != "ds_swizzle_b32") continue;
      swizzle.modifiers = {keep(fmt::format("offset:{}", immediate_of(i)))};
    }
  }

  /// A branch goes a distance in dwords from the next instruction; the listing may have a name.
  void label_branches() {
    for (std::size_t i = 0; i < out_.instructions.size(); ++i) {
      Instruction& branch = out_.instructions[i];
      if (branch.mnemonic != "s_branch" && !branch.mnemonic.starts_with("s_cbranch_")) continue;
      if (branch.operands.size() != 1) continue;
      const auto distance = static_cast<std::int16_t>(immediate_of(i));
      const std::uint64_t address = out_.code_offsets[i] + 4 + 4 * std::int64_t{distance};
      branch.operands[0] = keep(fmt::format("{:#x}", address));
      label_code(branch.operands[0], address);
    }
  }

  /// Code finds its data by distance, so the whole file becomes one section.
  void add_data() {
    constexpr std::string_view kStart = ".Lstart";
    DataSection& image = out_.sections.emplace_back(DataSection{"code object", elf_.size});
    out_.labels[kStart] = {0, 0};
    for (const auto& [address, bytes] : elf_.segments) image.strings.emplace_back(address, bytes);
    for (const auto& [at, target] : elf_.relocations) {
      image.words.push_back({at, 8, {keep(fmt::format("{} + {:#x}", kStart, target))}});
    }
  }

  void add_symbols(const std::map<std::string, KernelMetadata>& metadata) {
    constexpr std::string_view kSuffix = ".kd";
    for (const auto& [name, address, is_function] : elf_.symbols) {
      if (is_function && label_code(name, address)) out_.functions.push_back(name);
      if (!name.ends_with(kSuffix)) continue;
      const std::string_view kernel = name.substr(0, name.size() - kSuffix.size());
      KernelText& text = out_.kernels[std::string(kernel)];
      if (const auto found = metadata.find(std::string(kernel)); found != metadata.end()) {
        text.metadata = found->second;
      }
      const auto* descriptor =
          reinterpret_cast<const std::byte*>(elf_.bytes_at(address, kDescriptorBytes).data());
      read_descriptor(descriptor, text);
      if (label_code(kernel, address + load_as<std::uint64_t>(descriptor + kEntryOffsetAt))) {
        out_.functions.push_back(kernel);
      }
    }
  }

  void read_descriptor(const std::byte* descriptor, KernelText& text) {
    for (const DescriptorField& field : kDescriptorFields) {
      if ((field.targets & target_) == 0) continue;
      const std::uint32_t dword = load_as<std::uint32_t>(descriptor + field.at);
      const std::uint32_t value = dword >> field.first_bit & ~0U >> (32 - field.bits);
      text.descriptor[field.directive] = {keep(std::to_string(value))};
    }
  }

  Assembly& out_;
  Target target_;
  std::string_view file_;
  ElfFile elf_;
  std::vector<ListedLine> lines_;
};

}  // namespace

void disassemble(Assembly& assembly, Target target) {
  try {
    Disassembler(assembly, target).run();
  } catch (const InputError& error) {
    throw InputError(assembly.file, error.line(), error.cause());
  } catch (const UnsupportedError& error) {
    throw UnsupportedError(assembly.file, error.line(), error.cause());
  }
}

}  // namespace gpusim::amd
