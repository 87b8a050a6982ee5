// What a loader takes from a linked AMDGPU ELF file.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "sim/isa/amd/target.h"

namespace gpusim::amd {

/// Addresses count from where the file is loaded. The views point into the file.
struct ElfFile {
  struct Segment {
    std::uint64_t address = 0;
    std::string_view bytes;
  };
  struct Symbol {
    std::string_view name;
    std::uint64_t address = 0;
    bool is_function = false;
  };
  /// The loader stores the address of `target` at `at`.
  struct Relocation {
    std::uint64_t at = 0;
    std::uint64_t target = 0;
  };

  std::uint64_t size = 0;  ///< Once loaded.
  std::vector<Segment> segments;
  std::vector<Symbol> symbols;
  std::vector<Relocation> relocations;

  /// Throws InputError unless one segment holds them all.
  std::string_view bytes_at(std::uint64_t address, std::uint64_t count) const;
};

/// The ELF file for `target` in one of clang's offload bundles, or `file` if it is no bundle.
std::string_view unbundle(std::string_view file, Target target);

/// Both throw InputError or UnsupportedError, with no file or line.
ElfFile read_elf(std::string_view file);

}  // namespace gpusim::amd
