// The command line of `gpusim banks`.
#pragma once

#include "sim/tools/banks/question.h"
#include "sim/tools/cli/numbers.h"

namespace gpusim::cli {

inline CLI::App& add_banks_command(CLI::App& app, banks::Question& question, bool& json) {
  CLI::App& command =
      *app.add_subcommand("banks", "Show an access's bank conflicts, and what removes them");
  const auto add = [&](const char* name, std::string& value, const char* type, const char* help) {
    return command.add_option(name, value, help)->type_name(type);
  };
  add("INSTRUCTION", question.instruction, "",
      "Such as ld.shared.v4.f32, ldmatrix.x4 or ds_read_b128")
      ->required();
  CLI::Option* address =
      add("ADDRESS", question.address, "", "In bytes, as an expression over lane");
  add("--arch", question.arch, "NAME", "For AMD: gfx942, gfx950 or gfx1250");
  add("--active", question.active, "EXPR", "Only the lanes for which this holds take part");
  add("--tile", question.tile, "ROWSxCOLUMNS", "A tile with contiguous rows, in place of ADDRESS")
      ->excludes(address);
  CLI::Option* layout =
      add("--layout", question.layout, "TEXT", "A tile as CuTe or Triton prints it")
          ->excludes(address);
  add("--dtype", question.dtype, "TYPE", "The tile's elements (default: the instruction's)")
      ->excludes(address);
  add_number(command, "--pad", question.pad, whole_number(0, UINT16_MAX),
             "Unused elements after each row")
      ->excludes(address, layout);
  add("--swizzle", question.swizzle, "TEXT", "32B, 64B, 128B, or Swizzle<B,M,S> on elements")
      ->excludes(address, layout);
  add("--walk", question.walk, "TEXT",
      "How lanes go: column, row, 'ROW, COLUMN' over lane, or Triton's bases")
      ->excludes(address);
  command.add_flag("--json", json, "Print the answer as JSON");
  command.footer(
      "Examples:\n  gpusim banks ld.shared.f32 'lane * 128'\n  gpusim banks ldmatrix.x4 --tile "
      "64x64 --dtype f16");
  return command;
}

}  // namespace gpusim::cli
