#include "sim/isa/amd/code_object/elf_file.h"

#include <elf.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "gpusim/error.h"

namespace gpusim::amd {
namespace {

constexpr std::uint64_t kMaxLoadedBytes = std::uint64_t{1} << 32;

[[noreturn]] void fail_as_damaged() { throw InputError("the code object is cut short or damaged"); }

std::string_view part_of(std::string_view file, std::uint64_t at, std::uint64_t count) {
  if (at > file.size() || count > file.size() - at) fail_as_damaged();
  return file.substr(at, count);
}

template <class Entry>
std::vector<Entry> table_at(std::string_view file, std::uint64_t at, std::uint64_t entries) {
  const std::string_view bytes = part_of(file, at, entries * sizeof(Entry));
  std::vector<Entry> table(entries);
  std::copy(bytes.begin(), bytes.end(), reinterpret_cast<char*>(table.data()));
  return table;
}

template <class Entry>
std::vector<Entry> table_of(std::string_view file, const Elf64_Shdr& section) {
  return table_at<Entry>(file, section.sh_offset, section.sh_size / sizeof(Entry));
}

class ElfReader {
 public:
  explicit ElfReader(std::string_view file)
      : file_(file), header_(table_at<Elf64_Ehdr>(file, 0, 1)[0]) {}

  ElfFile read() && {
    if (header_.e_machine != EM_AMDGPU || header_.e_ident[EI_CLASS] != ELFCLASS64) {
      throw InputError("this is a binary, but no AMD code object; compile with --cuda-device-only");
    }
    if (header_.e_type != ET_DYN) {
      throw InputError("the code object has not been linked; run ld.lld -shared on it");
    }
    for (const Elf64_Phdr& each : table_at<Elf64_Phdr>(file_, header_.e_phoff, header_.e_phnum)) {
      if (each.p_type == PT_LOAD) add_segment(each);
    }
    sections_ = table_at<Elf64_Shdr>(file_, header_.e_shoff, header_.e_shnum);
    for (const Elf64_Shdr& each : sections_) {
      if (each.sh_type == SHT_SYMTAB || each.sh_type == SHT_DYNSYM) add_symbols(each);
      if (each.sh_type == SHT_RELA && (each.sh_flags & SHF_ALLOC) != 0) add_relocations(each);
    }
    return std::move(out_);
  }

 private:
  void add_segment(const Elf64_Phdr& segment) {
    if (segment.p_filesz > segment.p_memsz) fail_as_damaged();
    if (segment.p_vaddr > kMaxLoadedBytes || segment.p_memsz > kMaxLoadedBytes - segment.p_vaddr) {
      throw InputError("the code object takes more than 4 GiB");
    }
    out_.size = std::max(out_.size, segment.p_vaddr + segment.p_memsz);
    out_.segments.push_back({segment.p_vaddr, part_of(file_, segment.p_offset, segment.p_filesz)});
  }

  const Elf64_Shdr& linked_to(const Elf64_Shdr& section) const {
    if (section.sh_link >= sections_.size()) fail_as_damaged();
    return sections_[section.sh_link];
  }

  std::string_view name_of(const Elf64_Sym& symbol, const Elf64_Shdr& table) const {
    const Elf64_Shdr& strings = linked_to(table);
    const std::string_view names = part_of(file_, strings.sh_offset, strings.sh_size);
    if (symbol.st_name >= names.size()) fail_as_damaged();
    return names.substr(symbol.st_name, names.find('\0', symbol.st_name) - symbol.st_name);
  }

  void add_symbols(const Elf64_Shdr& table) {
    for (const Elf64_Sym& symbol : table_of<Elf64_Sym>(file_, table)) {
      if (symbol.st_shndx == SHN_UNDEF || symbol.st_shndx == SHN_ABS) continue;
      out_.symbols.push_back(
          {name_of(symbol, table), symbol.st_value, ELF64_ST_TYPE(symbol.st_info) == STT_FUNC});
    }
  }

  void add_relocations(const Elf64_Shdr& table) {
    constexpr unsigned kAbsolute = 3;
    constexpr unsigned kRelative = 13;
    const std::vector<Elf64_Sym> symbols = table_of<Elf64_Sym>(file_, linked_to(table));
    for (const Elf64_Rela& entry : table_of<Elf64_Rela>(file_, table)) {
      const unsigned type = ELF64_R_TYPE(entry.r_info);
      if (type != kAbsolute && type != kRelative) {
        throw UnsupportedError(fmt::format("gpusim does not model relocations of type {}", type));
      }
      std::uint64_t target = entry.r_addend;
      if (type == kAbsolute) {
        if (ELF64_R_SYM(entry.r_info) >= symbols.size()) fail_as_damaged();
        const Elf64_Sym& symbol = symbols[ELF64_R_SYM(entry.r_info)];
        if (symbol.st_shndx == SHN_UNDEF) {
          throw UnsupportedError(fmt::format("the code object needs '{}' from another one",
                                             name_of(symbol, linked_to(table))));
        }
        target += symbol.st_value;
      }
      if (entry.r_offset > out_.size || out_.size - entry.r_offset < 8) fail_as_damaged();
      out_.relocations.push_back({entry.r_offset, target});
    }
  }

  std::string_view file_;
  Elf64_Ehdr header_;
  std::vector<Elf64_Shdr> sections_;
  ElfFile out_;
};

}  // namespace

std::string_view ElfFile::bytes_at(std::uint64_t address, std::uint64_t count) const {
  for (const Segment& segment : segments) {
    if (address - segment.address < segment.bytes.size()) {
      return part_of(segment.bytes, address - segment.address, count);
    }
  }
  fail_as_damaged();
}

std::string_view unbundle(std::string_view file, Target target) {
  constexpr std::string_view kMagic = "__CLANG_OFFLOAD_BUNDLE__";
  if (file.starts_with("CCOB")) {
    throw UnsupportedError("gpusim reads no compressed bundles; add --no-offload-compress");
  }
  if (!file.starts_with(kMagic)) return file;
  std::string others;
  std::uint64_t at = kMagic.size() + 8;
  for (auto left = table_at<std::uint64_t>(file, kMagic.size(), 1)[0]; left > 0; --left) {
    const auto place = table_at<std::uint64_t>(file, at, 3);  // Offset, size, length of the name.
    const std::string_view name = part_of(file, at + 24, place[2]);
    at += 24 + name.size();
    if (name.starts_with("host")) continue;
    if (runs_code_for(target, name)) return part_of(file, place[0], place[1]);
    others.append(others.empty() ? ", only " : " and ").append(processor_in(name));
  }
  throw InputError(fmt::format("the bundle has no code for {}{}", to_string(target), others));
}

ElfFile read_elf(std::string_view file) { return ElfReader(file).read(); }

}  // namespace gpusim::amd
