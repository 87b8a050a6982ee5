#include "tests/isa/tensor/recordings.h"

#include <algorithm>
#include <boost/json/parse.hpp>
#include <fstream>
#include <stdexcept>
#include <string_view>

#include "sim/core/base/bytes.h"
#include "sim/core/base/splitmix.h"
#include "sim/isa/tensor_map/element.h"

namespace gpusim::test {
namespace {

using boost::json::object;
using boost::json::value;

template <class T>
std::vector<T> numbers(const value& array) {
  std::vector<T> result;
  for (const value& number : array.as_array()) result.push_back(number.to_number<T>());
  return result;
}

std::string text(const object& row, std::string_view key) {
  return row.contains(key) ? row.at(key).as_string().c_str() : "";
}

std::uint32_t number(const object& row, std::string_view key) {
  return row.contains(key) ? row.at(key).to_number<std::uint32_t>() : 0;
}

/// The files leave out trailing zeros.
MapWords words(const value& array) {
  const auto leading = numbers<std::uint32_t>(array);
  MapWords all{};
  std::copy(leading.begin(), leading.end(), all.begin());
  return all;
}

template <class Enum>
Enum choice(const std::string& name, std::initializer_list<std::string_view> names) {
  return static_cast<Enum>(std::find(names.begin(), names.end(), name) - names.begin());
}

TensorType type_named(const std::string& name) {
  unsigned code = 0;
  while (tensor_map::element_of(static_cast<TensorType>(code)).name != name) ++code;
  return static_cast<TensorType>(code);
}

TensorMapSpec spec_of(const object& row) {
  TensorMapSpec spec;
  spec.dtype = type_named(text(row, "dtype"));
  spec.address = row.at("offset").to_number<std::uint64_t>();
  spec.dims = numbers<std::uint64_t>(row.at("dims"));
  spec.strides = numbers<std::uint64_t>(row.at("strides"));
  spec.element_strides = numbers<std::uint32_t>(row.at("element_strides"));
  spec.interleave = choice<Interleave>(text(row, "interleave"), {"none", "16B", "32B"});
  spec.swizzle = choice<Swizzle>(text(row, "swizzle"), {"none", "32B", "64B", "128B"});
  spec.oob_fill = choice<OobFill>(text(row, "oob_fill"), {"zero", "nan"});
  if (row.contains("box")) {
    spec.box = numbers<std::uint32_t>(row.at("box"));
  } else {
    const object& im2col = row.at("im2col").as_object();
    spec.im2col = {numbers<std::int32_t>(im2col.at("lower")),
                   numbers<std::int32_t>(im2col.at("upper")), number(im2col, "channels"),
                   number(im2col, "pixels")};
  }
  return spec;
}

template <class Recorded>
std::vector<Recorded> read_rows(const std::string& name, void (*read)(const object&, Recorded&)) {
  std::ifstream file(GPUSIM_SOURCE_DIR "/tests/isa/tensor/data/" + name);
  std::vector<Recorded> rows;
  for (std::string line; std::getline(file, line);) {
    rows.emplace_back().line = line;
    read(boost::json::parse(line).as_object(), rows.back());
  }
  if (rows.empty()) throw std::runtime_error("no recordings in " + name);
  return rows;
}

}  // namespace

std::vector<std::uint32_t> initial_words(Memory memory, bool special_values) {
  constexpr std::array<std::uint32_t, 24> kSpecial{
      0x00000000, 0x80000000, 0x00000001, 0x80000001, 0x7F800000, 0xFF800000,
      0x7FC00001, 0xFF800001, 0x7F7FFFFF, 0x007FFFFF, 0x00800000, 0x80800001,
      0x3F801000, 0x3F803000, 0x7C00FC00, 0x7FF00000, 0xFFF00000, 0x7FF80000,
      0x7F807E01, 0x00001000, 0x00000005, 0x00000003, 0x00080000, 0xFFFFFFFF};
  const bool shared = memory == Memory::kShared;
  std::vector<std::uint32_t> words(shared ? 1 << 13 : 1 << 16);
  for (std::uint32_t i = 0; i < words.size(); ++i) {
    if (special_values) {
      const std::uint64_t random = splitmix64(shared ? 78 : 77, i);
      words[i] = random % 2 != 0 ? kSpecial[(random >> 8) % kSpecial.size()] : random >> 32;
    } else {
      words[i] = (shared ? 0xE5000091 : 0x41000011) + (i / 4 << 8) + i % 4 * 0x11;
    }
  }
  return words;
}

std::uint32_t digest_of_changes(std::span<const std::uint32_t> before,
                                std::span<const std::byte> after) {
  const auto* old_bytes = std::as_bytes(before).data();
  const std::byte* new_bytes = after.data();
  std::uint64_t sum = 0;
  for (std::size_t at = 0, size = after.size(); at < size; at += 8) {
    const auto word = load_as<std::uint64_t>(new_bytes + at);
    if (word != load_as<std::uint64_t>(old_bytes + at)) sum += splitmix64(word, at / 8);
  }
  return sum;
}

std::vector<RecordedMap> recorded_maps(const std::string& file) {
  return read_rows<RecordedMap>(file, [](const object& row, RecordedMap& map) {
    map.spec = spec_of(row);
    map.accepted = row.at("accepted").as_bool();
    if (row.contains("words")) map.words = words(row.at("words"));
  });
}

std::vector<RecordedReplacement> recorded_replacements() {
  return read_rows<RecordedReplacement>("replacements.jsonl",
                                        [](const object& row, RecordedReplacement& replacement) {
                                          replacement.field = text(row, "field");
                                          replacement.operands = text(row, "operands");
                                          replacement.before = words(row.at("before"));
                                          replacement.after = words(row.at("after"));
                                        });
}

std::vector<RecordedCopy> recorded_copies() {
  return read_rows<RecordedCopy>("copies.jsonl", [](const object& row, RecordedCopy& copy) {
    copy.instruction = text(row, "instruction");
    copy.spec = spec_of(row);
    copy.special_values = row.contains("special_values");
    copy.fault = text(row, "fault");
    copy.bytes = number(row, "bytes");
    copy.changes = number(row, "changes");
    if (!row.contains("edits")) return;
    for (const value& edit : row.at("edits").as_array()) {
      const auto parts = numbers<std::uint32_t>(edit);
      copy.edits.push_back({parts[0], parts[1], parts[2]});
    }
  });
}

}  // namespace gpusim::test
