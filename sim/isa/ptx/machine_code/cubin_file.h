// The sections and symbols of an ELF file from NVIDIA's compilers. Any bytes at all may be passed:
// whatever lies outside them throws DamagedCubin.
#pragma once

#include <elf.h>

#include <cstdint>
#include <cstring>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace gpusim::ptx {

struct DamagedCubin {};

std::string_view part_of(std::string_view bytes, std::uint64_t at, std::uint64_t size);

template <class T>
T field_at(std::string_view bytes, std::uint64_t at) {
  T value;
  std::memcpy(&value, part_of(bytes, at, sizeof value).data(), sizeof value);
  return value;
}

class CubinFile {
 public:
  struct Section {
    std::string_view name;
    Elf64_Shdr header;
  };
  struct Symbol {
    std::string_view name;
    Elf64_Sym entry;
  };

  explicit CubinFile(std::string_view bytes);

  const Elf64_Ehdr& header() const { return header_; }
  const std::vector<Section>& sections() const { return sections_; }
  const Elf64_Shdr& section(std::uint64_t index) const;
  std::string_view contents(const Elf64_Shdr& section) const {
    return part_of(bytes_, section.sh_offset, section.sh_size);
  }
  /// Empty if there is no such section.
  std::string_view contents(std::string_view name) const;
  std::vector<Symbol> symbols() const;
  /// The index of the symbol whose address goes to each offset in the section.
  std::map<std::uint64_t, std::uint32_t> relocations(const std::string& section) const;

 private:
  std::string_view bytes_;
  Elf64_Ehdr header_;
  std::vector<Section> sections_;
};

}  // namespace gpusim::ptx
