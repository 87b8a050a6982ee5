// `gpusim descriptor`, once its arguments are parsed.
#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "sim/tools/cli/exit_status.h"

namespace gpusim::cli {

struct DescriptorOption {
  const char* name;
  const char* type;
  const char* help;
};

inline constexpr std::array<DescriptorOption, 12> kDescriptorOptions{{
    {"--dtype", "TYPE", "The elements, such as f16"},
    {"--shared-size", "N,...", "The tile"},
    {"--global-size", "N,...", "What remains of the tensor from the tile's start"},
    {"--global-stride", "N,...", "Ends in 1 (default: a packed tensor of that size)"},
    {"--global-address", "N", "Of the tile's first element"},
    {"--lds-address", "N", "Of the tile"},
    {"--pad", "AMOUNT,INTERVAL", "Skip AMOUNT dwords of LDS after every INTERVAL"},
    {"--workgroup-mask", "N", "Who takes part in a multicast"},
    {"--atomic-barrier", "N", "The LDS address of a barrier to arrive at"},
    {"--iterate", "GLOBAL,LDS,COUNT", "Repeat the copy, with these increments"},
    {"--gather", "ROW,...", "The tensor's rows that make up the tile"},
    {"--index-bits", "N", "Of a gather's rows: 16 or 32 (default)"},
}};

struct DescriptorRequest {
  std::vector<std::string> dwords;
  std::map<std::string, std::string> options;  ///< By name; empty if not given.
  bool early_timeout = false;
  bool json = false;
};

ExitStatus descriptor_command(const DescriptorRequest& request);

}  // namespace gpusim::cli
