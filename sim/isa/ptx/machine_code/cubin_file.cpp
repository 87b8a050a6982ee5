#include "sim/isa/ptx/machine_code/cubin_file.h"

#include <algorithm>

namespace gpusim::ptx {
namespace {

std::string_view name_at(std::string_view names, std::uint64_t at) {
  names.remove_prefix(std::min<std::uint64_t>(at, names.size()));
  return names.substr(0, names.find('\0'));
}

}  // namespace

std::string_view part_of(std::string_view bytes, std::uint64_t at, std::uint64_t size) {
  if (at > bytes.size() || size > bytes.size() - at) throw DamagedCubin{};
  return bytes.substr(at, size);
}

CubinFile::CubinFile(std::string_view bytes)
    : bytes_(bytes), header_(field_at<Elf64_Ehdr>(bytes, 0)) {
  if (!bytes.starts_with(ELFMAG)) throw DamagedCubin{};
  for (std::uint64_t index = 0; index < header_.e_shnum; ++index) {
    sections_.push_back(
        {{}, field_at<Elf64_Shdr>(bytes, header_.e_shoff + index * sizeof(Elf64_Shdr))});
  }
  const std::string_view names = contents(section(header_.e_shstrndx));
  for (Section& each : sections_) each.name = name_at(names, each.header.sh_name);
}

const Elf64_Shdr& CubinFile::section(std::uint64_t index) const {
  if (index >= sections_.size()) throw DamagedCubin{};
  return sections_[index].header;
}

std::string_view CubinFile::contents(std::string_view name) const {
  const auto found = std::ranges::find(sections_, name, &Section::name);
  return found != sections_.end() ? contents(found->header) : std::string_view();
}

std::vector<CubinFile::Symbol> CubinFile::symbols() const {
  const std::string_view table = contents(".symtab");
  const std::string_view names = contents(".strtab");
  std::vector<Symbol> found;
  for (std::uint64_t at = 0; at + sizeof(Elf64_Sym) <= table.size(); at += sizeof(Elf64_Sym)) {
    const auto entry = field_at<Elf64_Sym>(table, at);
    found.push_back({name_at(names, entry.st_name), entry});
  }
  return found;
}

std::map<std::uint64_t, std::uint32_t> CubinFile::relocations(const std::string& section) const {
  std::map<std::uint64_t, std::uint32_t> found;
  const auto read = [&](std::string_view table, std::uint64_t entry_bytes) {
    for (std::uint64_t at = 0; at + entry_bytes <= table.size(); at += entry_bytes) {
      const auto entry = field_at<Elf64_Rel>(table, at);
      found[entry.r_offset] = ELF64_R_SYM(entry.r_info);
    }
  };
  read(contents(".rel" + section), sizeof(Elf64_Rel));
  read(contents(".rela" + section), sizeof(Elf64_Rela));
  return found;
}

}  // namespace gpusim::ptx
