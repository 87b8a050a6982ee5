// NVIDIA does not document the format. This follows what ptxas 12.8 and 13.0 write.
#include "sim/isa/ptx/machine_code/cubin.h"

#include <elf.h>

#include <algorithm>
#include <cstring>
#include <string>
#include <vector>

namespace gpusim::ptx {
namespace {

struct DamagedCubin {};

std::string_view part_of(std::string_view bytes, std::uint64_t at, std::uint64_t size) {
  if (at > bytes.size() || size > bytes.size() - at) throw DamagedCubin{};
  return bytes.substr(at, size);
}

template <class T>
T field_at(std::string_view bytes, std::uint64_t at) {
  T value;
  std::memcpy(&value, part_of(bytes, at, sizeof value).data(), sizeof value);
  return value;
}

class ElfFile {
 public:
  explicit ElfFile(std::string_view bytes)
      : bytes_(bytes), header_(field_at<Elf64_Ehdr>(bytes, 0)) {
    if (!bytes.starts_with(ELFMAG) || header_.e_machine != EM_CUDA) throw DamagedCubin{};
  }

  const Elf64_Ehdr& header() const { return header_; }
  Elf64_Shdr section(std::uint64_t index) const {
    return field_at<Elf64_Shdr>(bytes_, header_.e_shoff + index * sizeof(Elf64_Shdr));
  }
  std::string_view contents(const Elf64_Shdr& section) const {
    return part_of(bytes_, section.sh_offset, section.sh_size);
  }
  /// Empty if there is no such section.
  std::string_view contents(std::string_view name) const {
    const std::string_view names = contents(section(header_.e_shstrndx));
    for (unsigned index = 0; index < header_.e_shnum; ++index) {
      if (name_at(names, section(index).sh_name) == name) return contents(section(index));
    }
    return {};
  }
  static std::string_view name_at(std::string_view names, std::uint64_t at) {
    names.remove_prefix(std::min<std::uint64_t>(at, names.size()));
    return names.substr(0, names.find('\0'));
  }

 private:
  std::string_view bytes_;
  Elf64_Ehdr header_;
};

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

std::optional<Resources> read_resources(const ElfFile& elf, const std::string& kernel) {
  constexpr unsigned kKernelFlag = 0x10;
  constexpr unsigned kMostRegisters = 256;
  constexpr std::uint32_t kUnboundedStack = ~0U;
  const std::string_view symbols = elf.contents(".symtab");
  const std::string_view names = elf.contents(".strtab");
  // Each kernel has its own copies of the functions, unless they were compiled separately.
  const std::string own_prefix = "$" + kernel + "$";
  Resources found;
  std::optional<std::uint32_t> kernel_symbol;
  for (std::uint32_t index = 0; index < symbols.size() / sizeof(Elf64_Sym); ++index) {
    const auto symbol = field_at<Elf64_Sym>(symbols, index * sizeof(Elf64_Sym));
    if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF) continue;
    std::string_view name = ElfFile::name_at(names, symbol.st_name);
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

unsigned read_source_sm(const ElfFile& elf) {
  constexpr unsigned kLastAbiWithFlags = 7;
  if (elf.header().e_ident[EI_ABIVERSION] <= kLastAbiWithFlags)
    return elf.header().e_flags >> 16 & 0xFF;
  // After the note's header, the name "NVIDIA Corp" and a version.
  constexpr std::uint64_t kPlaceInNote = sizeof(Elf64_Nhdr) + 12 + 2;
  return field_at<std::uint16_t>(elf.contents(".note.nv.cuinfo"), kPlaceInNote);
}

}  // namespace

std::optional<Resources> resources_in_cubin(std::string_view cubin, std::string_view kernel) {
  try {
    return read_resources(ElfFile(cubin), std::string(kernel));
  } catch (const DamagedCubin&) {
    return std::nullopt;
  }
}

std::optional<unsigned> source_sm_of_cubin(std::string_view cubin) {
  try {
    const unsigned sm = read_source_sm(ElfFile(cubin));
    return sm != 0 ? std::optional(sm) : std::nullopt;
  } catch (const DamagedCubin&) {
    return std::nullopt;
  }
}

}  // namespace gpusim::ptx
