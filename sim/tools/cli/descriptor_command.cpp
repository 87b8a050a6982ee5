#include "sim/tools/cli/descriptor_command.h"

#include <fmt/core.h>

#include <algorithm>
#include <iostream>
#include <span>

#include "gpusim/error.h"
#include "sim/core/base/spelling.h"
#include "sim/core/base/words.h"
#include "sim/formats/trace/elements.h"
#include "sim/formats/trace/spellings.h"
#include "sim/isa/amd/descriptor/describe.h"
#include "sim/isa/amd/descriptor/fields.h"
#include "sim/isa/layout/tcgen05_fields.h"

namespace gpusim::cli {
namespace {

using Numbers = std::vector<std::uint64_t>;

/// "0x" makes it hex, whatever `base` says.
std::optional<std::uint64_t> parse_number(std::string_view text, int base) {
  const bool is_hex = text.starts_with("0x") || text.starts_with("0X");
  return parse_integer<std::uint64_t>(text.substr(is_hex ? 2 : 0), is_hex ? 16 : base);
}

DescriptorDwords read_dwords(const std::vector<std::string>& arguments) {
  std::vector<std::string_view> words;
  for (const std::string& argument : arguments) {
    for (const std::string_view word : split(argument, " ,[]\t\n")) words.push_back(word);
  }
  if (words.size() != 8 && words.size() != 12 && words.size() != 20) {
    throw InputError(
        "expected 12 dwords (groups 0 and 1), 20 (all four) or 8 (group 1), found " +
        std::to_string(words.size()) +
        "; for Blackwell's descriptors, name their instruction first, as in tcgen05.cp");
  }
  DescriptorDwords dwords{};
  unsigned at = 0;
  if (words.size() == 8) {
    amd::field::kCount.put(dwords, 1);
    amd::field::kType.put(dwords, amd::field::kTensorType);
    at = amd::field::kGroupStarts[1];
  }
  for (const std::string_view word : words) {
    const std::optional<std::uint64_t> value = parse_number(word, 16);
    if (!value || *value > UINT32_MAX)
      throw InputError(fmt::format("expected a dword in hex, found '{}'", word));
    dwords[at++] = *value;
  }
  return dwords;
}

/// None if the option was not given. A `count` of 0 stands for any.
Numbers numbers(const DescriptorRequest& request, const std::string& option,
                std::size_t count = 0) {
  const std::string& text = request.options.at(option);
  Numbers values;
  for (const std::string_view word : split(text, ", ")) {
    const std::optional<std::uint64_t> value = parse_number(word, 10);
    if (!value)
      throw InputError(fmt::format("{}: expected a whole number, found '{}'", option, word));
    values.push_back(*value);
  }
  if (!text.empty() && count != 0 && values.size() != count) {
    throw InputError(option + ": expected " + std::to_string(count) +
                     (count == 1 ? " number" : " numbers") + ", found '" + text + "'");
  }
  return values;
}

std::uint64_t element_bytes(const std::string& dtype) {
  if (const DTypeInfo* type = find_dtype(usual_dtype(dtype))) return type->bytes;
  throw InputError("--dtype: " + describe_unknown("type", dtype, dtype_names()));
}

Numbers packed_strides(const Numbers& sizes) {
  Numbers strides(sizes.size(), 1);
  for (std::size_t dim = sizes.size(); dim-- > 1;) {
    if (__builtin_mul_overflow(strides[dim], sizes[dim], &strides[dim - 1]))
      strides[dim - 1] = UINT64_MAX;
  }
  return strides;
}

TensorDescriptor read_options(const DescriptorRequest& request) {
  for (const std::string option : {"--dtype", "--global-size", "--shared-size"}) {
    if (request.options.at(option).empty())
      throw InputError(option +
                       " is needed to encode a descriptor; to decode one, give its dwords");
  }
  const auto single = [&](const std::string& option) {
    const Numbers values = numbers(request, option, 1);
    return values.empty() ? std::nullopt : std::optional(values[0]);
  };
  TensorDescriptor descriptor{.global_address = single("--global-address").value_or(0),
                              .lds_address = single("--lds-address").value_or(0),
                              .element_bytes = element_bytes(request.options.at("--dtype")),
                              .global_size = numbers(request, "--global-size"),
                              .global_stride = numbers(request, "--global-stride"),
                              .shared_size = numbers(request, "--shared-size"),
                              .workgroup_mask = single("--workgroup-mask").value_or(0),
                              .early_timeout = request.early_timeout,
                              .atomic_barrier = single("--atomic-barrier")};
  if (descriptor.global_stride.empty())
    descriptor.global_stride = packed_strides(descriptor.global_size);
  if (const Numbers pad = numbers(request, "--pad", 2); !pad.empty())
    descriptor.pad = {pad[0], pad[1]};
  if (const Numbers iterate = numbers(request, "--iterate", 3); !iterate.empty())
    descriptor.iterate = {iterate[0], iterate[1], iterate[2]};
  if (const Numbers rows = numbers(request, "--gather"); !rows.empty() || single("--index-bits"))
    descriptor.gather = {rows, single("--index-bits").value_or(32)};
  return descriptor;
}

ExitStatus decode_for_tcgen05(const DescriptorRequest& request) {
  Numbers descriptors;
  for (const std::string& word : std::span(request.dwords).subspan(1)) {
    const std::optional<std::uint64_t> value = parse_number(word, 16);
    if (!value) throw InputError(fmt::format("expected a descriptor in hex, found '{}'", word));
    descriptors.push_back(*value);
  }
  const auto decoded = layout::decode_tcgen05_descriptors(request.dwords[0], descriptors);
  std::cout << (request.json ? to_json(decoded) : to_text(decoded));
  const auto is_invalid = [](const auto& any) { return any.fault.has_value(); };
  return std::ranges::any_of(decoded, is_invalid) ? kFailed : kClean;
}

}  // namespace

ExitStatus descriptor_command(const DescriptorRequest& request) {
  if (!request.dwords.empty() && request.dwords[0].starts_with("tcgen05"))
    return decode_for_tcgen05(request);
  const DescriptorDwords dwords =
      request.dwords.empty() ? encode(read_options(request)) : read_dwords(request.dwords);
  std::cout << (request.json ? amd::descriptor_json(dwords) : amd::descriptor_text(dwords));
  return amd::is_valid(dwords) ? kClean : kFailed;
}

}  // namespace gpusim::cli
