#include "sim/isa/amd/descriptor/describe.h"

#include <fmt/core.h>

#include <algorithm>

#include "sim/isa/amd/descriptor/fields.h"
#include "sim/isa/amd/descriptor/walk.h"
#include "sim/isa/layout/modifiers.h"

namespace gpusim::amd {
namespace {

using layout::join;
using layout::Words;
using Numbers = std::vector<std::uint64_t>;

constexpr std::uint64_t kMostColumns = 64;
constexpr std::uint64_t kMostRows = 64;

struct NamedValue {
  std::string name;
  std::string json;
  std::string note;
};

std::string list(const Numbers& numbers) {
  Words words;
  for (const std::uint64_t number : numbers) words.push_back(std::to_string(number));
  return "[" + join(words, ", ") + "]";
}

std::vector<NamedValue> fields_of(const TensorDescriptor& descriptor) {
  const auto in_hex = [](const char* name, std::uint64_t value) {
    return NamedValue{name, std::to_string(value), value > 9 ? fmt::format("{:#x}", value) : ""};
  };
  std::vector<NamedValue> fields{
      {"active", descriptor.active ? "true" : "false", descriptor.active ? "" : "it does nothing"},
      in_hex("global_address", descriptor.global_address),
      in_hex("lds_address", descriptor.lds_address),
      {"element_bytes", std::to_string(descriptor.element_bytes)},
      {"global_size", list(descriptor.global_size), "from the tile's start, outermost first"},
      {"global_stride", list(descriptor.global_stride), "in elements"},
      {"shared_size", list(descriptor.shared_size)},
      in_hex("workgroup_mask", descriptor.workgroup_mask),
      {"early_timeout", descriptor.early_timeout ? "true" : "false"}};
  if (const auto& pad = descriptor.pad) {
    fields.push_back(
        {"pad", fmt::format(R"({{"amount": {}, "interval": {}}})", pad->amount, pad->interval),
         "in dwords; for loads only"});
  }
  if (descriptor.atomic_barrier)
    fields.push_back(in_hex("atomic_barrier", *descriptor.atomic_barrier));
  if (const auto& iterate = descriptor.iterate) {
    fields.push_back(
        {"iterate",
         fmt::format(R"({{"global_increment": {}, "lds_increment": {}, "count": {}}})",
                     iterate->global_increment, iterate->lds_increment, iterate->count)});
  }
  if (const auto& gather = descriptor.gather) {
    fields.push_back({"gather", fmt::format(R"({{"indices": {}, "index_bits": {}}})",
                                            list(gather->indices), gather->index_bits)});
  }
  return fields;
}

Numbers group_of(const DescriptorDwords& dwords, unsigned group) {
  return {dwords.begin() + field::kGroupStarts[group],
          dwords.begin() + field::kGroupStarts[group + 1]};
}

const char* name_of(Severity severity) {
  return severity == Severity::kError ? "error" : "warning";
}

/// A mark for every `step` elements, and a bar wherever padding follows.
std::string draw_row(const TensorDescriptor& descriptor, TileRow row, std::uint64_t step) {
  const std::uint64_t interval = padding_of(descriptor).interval / descriptor.element_bytes;
  const std::uint64_t width = descriptor.shared_size.back();
  std::string marks;
  for (std::uint64_t first = 0; first < width; first += step) {
    const std::uint64_t end = std::min(first + step, width);
    marks += end <= row.inside ? '#' : first < row.inside ? '+' : '.';
    if (interval != 0 && (row.packed + end) / interval != (row.packed + first) / interval)
      marks += '|';
  }
  return marks;
}

std::string draw_tile(const TensorDescriptor& descriptor) {
  const std::uint64_t unit = descriptor.element_bytes;
  const std::uint64_t step = (descriptor.shared_size.back() + kMostColumns - 1) / kMostColumns;
  std::string lines;
  std::uint64_t rows = 0;
  walk_rows(descriptor, [&](TileRow row) {
    if (rows == kMostRows) {
      lines += "and further rows\n";
      return false;
    }
    lines +=
        fmt::format("{:>3} {:>12} {:>7}  {}\n", rows++,
                    row.inside == 0 ? "-" : fmt::format("+{}", row.global * unit),
                    fmt::format("+{}", padded_offset(padding_of(descriptor), row.packed * unit)),
                    draw_row(descriptor, row, step));
    return true;
  });
  if (rows == 0) return "It copies nothing.\n";
  return fmt::format(
      "row global bytes     LDS  one mark is {} element{}\n{}\n"
      "# copied   . outside the tensor: zero in a load, dropped in a store{}{}\n",
      step, step == 1 ? "" : "s", lines, step == 1 ? "" : "   + some of each",
      descriptor.pad ? "   | padding" : "");
}

}  // namespace

bool is_valid(const DescriptorDwords& dwords) {
  const std::vector<DescriptorProblem> problems = problems_of(dwords);
  return std::none_of(problems.begin(), problems.end(), [](const DescriptorProblem& problem) {
    return problem.severity == Severity::kError;
  });
}

std::string descriptor_text(const DescriptorDwords& dwords) {
  std::string text;
  for (unsigned group = 0; group + 1 < field::kGroupStarts.size(); ++group) {
    text += fmt::format("group {} ", group);
    for (const std::uint64_t dword : group_of(dwords, group)) text += fmt::format(" {:08x}", dword);
    text += '\n';
  }
  text += '\n';
  const TensorDescriptor descriptor = decode(dwords);
  for (NamedValue& each : fields_of(descriptor)) {
    std::erase_if(each.json, [](char c) { return c == '"' || c == '{' || c == '}'; });
    text += fmt::format("{:<15} {}{}\n", each.name, each.json,
                        each.note.empty() ? "" : "  (" + each.note + ")");
  }
  for (const DescriptorProblem& problem : problems_of(dwords)) {
    text += fmt::format(
        "\n{}: {}: {}{}\n", name_of(problem.severity), problem.field,
        problem.severity == Severity::kError ? "" : "unknown or disputed; gpusim assumes that ",
        problem.message);
  }
  return is_valid(dwords) ? text + '\n' + draw_tile(descriptor) : text;
}

// No text in it comes from the user, and none needs escaping.
std::string descriptor_json(const DescriptorDwords& dwords) {
  Words groups;
  for (unsigned group = 0; group + 1 < field::kGroupStarts.size(); ++group)
    groups.push_back(list(group_of(dwords, group)));
  Words problems;
  for (const DescriptorProblem& problem : problems_of(dwords)) {
    problems.push_back(fmt::format(R"({{"severity": "{}", "field": "{}", "message": "{}"}})",
                                   name_of(problem.severity), problem.field, problem.message));
  }
  std::string text = "{\n  \"groups\": [" + join(groups, ", ") + "],\n";
  for (const NamedValue& each : fields_of(decode(dwords)))
    text += fmt::format("  \"{}\": {},\n", each.name, each.json);
  return text + "  \"problems\": [" + join(problems, ", ") + "]\n}\n";
}

}  // namespace gpusim::amd
