// The command line of `gpusim descriptor`.
#pragma once

#include <CLI/CLI.hpp>

#include "sim/tools/cli/descriptor_command.h"

namespace gpusim::cli {

inline CLI::App& add_descriptor_command(CLI::App& app, DescriptorRequest& request) {
  CLI::App& command = *app.add_subcommand(
      "descriptor",
      "Decode tcgen05's descriptors; encode or decode those of gfx1250's tensor copies");
  CLI::Option* dwords = command.add_option(
      "DWORDS", request.dwords,
      "To decode: 12 or 20 in hex, or group 1's 8; or a tcgen05 instruction and its descriptors");
  for (const DescriptorOption& option : kDescriptorOptions) {
    command.add_option(option.name, request.options[option.name], option.help)
        ->type_name(option.type)
        ->excludes(dwords);
  }
  command.add_flag("--early-timeout", request.early_timeout, "For a multicast")->excludes(dwords);
  command.add_flag("--json", request.json, "Print JSON in place of the text");
  dwords->type_name("");
  command.footer(
      "Lists have the outermost dimension first, and count elements. Examples:\n"
      "  gpusim descriptor --dtype f16 --global-size 48,100 --shared-size 16,64 --pad 4,32\n"
      "  gpusim descriptor 07110000 00640000 00300000 00400000 10 80 0 0\n"
      "  gpusim descriptor tcgen05.mma.cta_group::1.kind::f16 08040010 4000404000010040\n"
      "  gpusim descriptor tcgen05.cp 4000404000010040");
  return command;
}

}  // namespace gpusim::cli
