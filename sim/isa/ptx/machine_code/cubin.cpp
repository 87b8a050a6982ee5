// NVIDIA does not document the format. This follows what ptxas 12.8 and 13.0 write.
#include "sim/isa/ptx/machine_code/cubin.h"

#include <algorithm>
#include <string>
#include <vector>

#include "sim/core/base/bytes.h"
#include "sim/isa/ptx/machine_code/cubin_file.h"

namespace gpusim::ptx {
namespace {

constexpr unsigned kKernelFlag = 0x10;  // In a symbol's st_other.

/// One record of an .nv.info section.
struct InfoRecord {
  static constexpr std::uint8_t kStackBytes = 0x12, kRegisters = 0x2F, kBarriers = 0x4C,
                                kMovesRegisters = 0x54;

  std::uint8_t attribute;
  std::uint16_t number;   ///< The value of a short record.
  std::string_view data;  ///< That of a long one. In the module's section, a symbol comes first.
};

std::vector<InfoRecord> info_records(std::string_view section) {
  constexpr char kLong = 4;
  std::vector<InfoRecord> records;
  while (!section.empty()) {
    const auto number = field_at<std::uint16_t>(section, 2);
    const std::string_view data = part_of(section, 4, section[0] == kLong ? number : 0);
    records.push_back({field_at<std::uint8_t>(section, 1), number, data});
    section.remove_prefix(4 + data.size());
  }
  return records;
}

/// No record has a function's own frame, unless it was compiled separately. So this finds the
/// instruction that lowers the stack pointer: an addition of a negative constant to R1.
std::uint32_t frame_bytes_in(std::string_view code) {
  constexpr std::uint64_t kInstructionBytes = 16;
  constexpr std::uint16_t kOpcodeMask = 0xFFF, kIadd3 = 0x810, kIadd = 0x835, kViadd = 0x836;
  constexpr std::uint16_t kR1FromR1 = 0x0101;
  for (std::uint64_t at = 0; at + kInstructionBytes <= code.size(); at += kInstructionBytes) {
    const unsigned opcode = field_at<std::uint16_t>(code, at) & kOpcodeMask;
    const std::int64_t addend = field_at<std::int32_t>(code, at + 4);
    if ((opcode == kIadd3 || opcode == kIadd || opcode == kViadd) &&
        field_at<std::uint16_t>(code, at + 2) == kR1FromR1 && addend < 0) {
      return -addend;
    }
  }
  return 0;
}

std::optional<Resources> read_resources(const CubinFile& elf, const std::string& kernel) {
  constexpr unsigned kMostRegisters = 256;
  constexpr std::uint32_t kUnboundedStack = ~0U;
  const std::vector<CubinFile::Symbol> symbols = elf.symbols();
  // Each kernel has its own copies of the functions, unless they were compiled separately.
  const std::string own_prefix = "$" + kernel + "$";
  Resources found;
  std::optional<std::uint32_t> kernel_symbol;
  for (std::uint32_t index = 0; index < symbols.size(); ++index) {
    auto [name, symbol] = symbols[index];
    if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF) continue;
    if (name == kernel) {
      kernel_symbol = index;
      found.barriers = elf.section(symbol.st_shndx).sh_flags >> 20 & 0x1F;  // Before CUDA 13.
    }
    if (name.starts_with(own_prefix)) name.remove_prefix(own_prefix.size());
    if ((symbol.st_other & kKernelFlag) != 0 || name.starts_with('$')) continue;
    const std::string_view code = elf.contents(elf.section(symbol.st_shndx));
    found.frame_bytes[std::string(name)] = frame_bytes_in(
        code.substr(std::min<std::uint64_t>(symbol.st_value, code.size()), symbol.st_size));
  }
  for (const InfoRecord& record : info_records(elf.contents(".nv.info"))) {
    if (record.data.size() != 8 || field_at<std::uint32_t>(record.data, 0) != kernel_symbol)
      continue;
    const auto value = field_at<std::uint32_t>(record.data, 4);
    if (record.attribute == InfoRecord::kRegisters) found.registers = value;
    if (record.attribute == InfoRecord::kStackBytes && value != kUnboundedStack)
      found.stack_bytes = value;
  }
  for (const InfoRecord& record : info_records(elf.contents(".nv.info." + kernel))) {
    if (record.attribute == InfoRecord::kBarriers) found.barriers = record.number;
    found.moves_registers |= record.attribute == InfoRecord::kMovesRegisters;
  }
  if (found.registers == 0 || found.registers > kMostRegisters) return std::nullopt;
  return found;
}

bool has_targets_in_flags(const CubinFile& elf) {
  constexpr unsigned kLastAbiWithFlags = 7;
  return elf.header().e_ident[EI_ABIVERSION] <= kLastAbiWithFlags;
}

unsigned read_source_sm(const CubinFile& elf) {
  if (has_targets_in_flags(elf)) return elf.header().e_flags >> 16 & 0xFF;
  // After the note's header, the name "NVIDIA Corp" and a version.
  constexpr std::uint64_t kPlaceInNote = sizeof(Elf64_Nhdr) + 12 + 2;
  return field_at<std::uint16_t>(elf.contents(".note.nv.cuinfo"), kPlaceInNote);
}

/// What `read` finds in the cubin, or nothing if that is damaged or no cubin.
template <class T, class Read>
std::optional<T> read_cubin(std::string_view cubin, Read read) {
  try {
    const CubinFile elf(cubin);
    if (elf.header().e_machine != EM_CUDA) return std::nullopt;
    return read(elf);
  } catch (const DamagedCubin&) {
    return std::nullopt;
  }
}

}  // namespace

std::optional<Resources> resources_in_cubin(std::string_view cubin, std::string_view kernel) {
  return read_cubin<Resources>(
      cubin, [&](const CubinFile& elf) { return read_resources(elf, std::string(kernel)); });
}

std::optional<unsigned> source_sm_of_cubin(std::string_view cubin) {
  const std::optional<unsigned> sm = read_cubin<unsigned>(cubin, read_source_sm);
  return sm != 0U ? sm : std::nullopt;
}

std::optional<unsigned> sm_of_cubin(std::string_view cubin) {
  return read_cubin<unsigned>(cubin, [](const CubinFile& elf) {
    return elf.header().e_flags >> (has_targets_in_flags(elf) ? 0 : 8) & 0xFF;
  });
}

bool cubin_defines(std::string_view cubin, std::string_view name) {
  const auto defines = [&](const CubinFile& elf) {
    return std::ranges::any_of(elf.symbols(), [&](const CubinFile::Symbol& symbol) {
      return symbol.name == name && symbol.entry.st_shndx != SHN_UNDEF;
    });
  };
  return read_cubin<bool>(cubin, defines).value_or(false);
}

std::vector<std::string> kernels_in_cubin(std::string_view cubin) {
  using Names = std::vector<std::string>;
  const auto list = [](const CubinFile& elf) {
    Names names;
    for (const auto& [name, symbol] : elf.symbols()) {
      if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF &&
          (symbol.st_other & kKernelFlag) != 0) {
        names.emplace_back(name);
      }
    }
    return names;
  };
  return read_cubin<Names>(cubin, list).value_or(Names());
}

std::string_view cubin_at(const char* start) {
  // The tables of sections and of segments come after all that they describe.
  const auto header = load_as<Elf64_Ehdr>(reinterpret_cast<const std::byte*>(start));
  return {start, std::max(header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr),
                          header.e_phoff + header.e_phnum * sizeof(Elf64_Phdr))};
}

}  // namespace gpusim::ptx
