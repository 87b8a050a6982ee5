// What `gpusim descriptor` says of tcgen05's descriptors.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "gpusim/layout/tcgen05_descriptor.h"

namespace gpusim::layout {

struct DecodedField {
  std::string name;
  std::uint32_t value = 0;
  std::string meaning;
};

struct DecodedDescriptor {
  std::string name;  ///< "instruction", "A", "B" or "source".
  std::string hex;
  std::vector<DecodedField> fields;
  std::optional<DescriptorFault> fault;  ///< The first that it has.
};

/// tcgen05.mma takes its instruction descriptor, and then none, B's, or A's and B's. tcgen05.cp
/// takes its source's. Throws InputError for anything else.
std::vector<DecodedDescriptor> decode_tcgen05_descriptors(const std::string& mnemonic,
                                                          const std::vector<std::uint64_t>& bits);

std::string to_text(const std::vector<DecodedDescriptor>& descriptors);
std::string to_json(const std::vector<DecodedDescriptor>& descriptors);

}  // namespace gpusim::layout
