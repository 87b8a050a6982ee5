// A cubin's line tables: DWARF 2 line programs, with NVIDIA's opcode for inlined calls.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "sim/isa/ptx/machine_code/cubin_file.h"

namespace gpusim::ptx {

struct LineTable {
  /// It holds from its address up to that of the next row.
  struct Row {
    std::uint64_t address = 0;
    std::uint32_t file = 0;  ///< An index into `files`.
    std::uint32_t line = 0;
    std::uint32_t inlined_at = 0;  ///< The number, from 1, of the call's row. It is an earlier one.
    std::uint32_t function = 0;    ///< Tells inlined functions apart.
  };

  std::vector<std::string> files{""};  ///< The first is for rows that name none.
  /// By the index of the function's symbol. Addresses count from its start, and the last row only
  /// marks its end.
  std::map<std::uint32_t, std::vector<Row>> functions;
};

/// Empty if there is no such section. Throws DamagedCubin.
LineTable read_line_table(const CubinFile& cubin, const std::string& section);

}  // namespace gpusim::ptx
