// Reads and prints a LinearLayout in the three ways that Triton does. These are the same layout:
//
//   #ttg.linear<{register = [[0, 1]], lane = [[0, 2], [1, 2]], warp = [], block = []}>
//
//   DistributedLinearLayout(reg_bases=[[0, 1]], lane_bases=[[0, 2], [1, 2]], warp_bases=[],
//                           block_bases=[], shape=[2, 4])
//
//    - register=1 -> (0, 1)
//    - lane=1 -> (0, 2)
//      lane=2 -> (1, 2)
//   where out dims are: [dim0 (size 2), dim1 (size 4)]
//
// A layout of shared memory has the input `offset`, and is a #ttg.shared_linear or a
// SharedLinearLayout. Only the third form names its outputs; elsewhere they are dim0, dim1, ...
#pragma once

#include <utility>
#include <vector>

#include "gpusim/layout/linear.h"
#include "gpusim/layout/text_reader.h"

namespace gpusim {
namespace triton_detail {

using text_detail::joined;
using text_detail::Reader;
using Numbers = std::vector<std::uint32_t>;

/// A layout as it is written, with the sizes of its outputs perhaps left open.
struct Draft {
  std::vector<std::pair<std::string_view, std::vector<Numbers>>> inputs;
  std::vector<std::string_view> names;
  Numbers sizes;

  /// An output of no given size is as large as the bases need.
  NamedValues output_sizes() const {
    Numbers needed;
    for (const auto& input : inputs) {
      for (const Numbers& image : input.second) {
        needed.resize(std::max(needed.size(), image.size()), 1);
        for (std::size_t i = 0; i < image.size(); ++i) {
          needed[i] = std::max(needed[i], std::bit_ceil(image[i] + 1));
        }
      }
    }
    needed.resize(std::max(needed.size(), names.size()), 1);
    const Numbers& chosen = sizes.empty() ? needed : sizes;
    NamedValues outputs;
    for (std::size_t i = 0; i < chosen.size(); ++i) {
      outputs.add(i < names.size() ? std::string(names[i]) : "dim" + std::to_string(i), chosen[i]);
    }
    return outputs;
  }

  LinearLayout finish() const {
    LinearLayout layout({}, output_sizes());
    for (const auto& input : inputs) layout.add_input(input.first, input.second);
    return layout;
  }
};

/// In square brackets, or in the round ones of a Python tuple.
template <class ReadItem>
void read_list(Reader& reader, ReadItem read_item) {
  const bool round = reader.accept("(");
  if (!round) reader.expect("[");
  reader.items(round ? ")" : "]", read_item);
}

inline Numbers read_numbers(Reader& reader) {
  Numbers numbers;
  read_list(reader, [&] { numbers.push_back(reader.number()); });
  return numbers;
}

/// `lane = [[...], ...]`, `lane_bases=[[...], ...]`, or a field that is not about bases.
inline void read_field(Reader& reader, Draft& draft) {
  constexpr std::string_view kSuffix = "_bases";
  std::string_view name = reader.word();
  reader.expect("=");
  if (name == "shape") {
    draft.sizes = read_numbers(reader);
  } else if (name == "order") {
    read_numbers(reader);
  } else if (name == "alignment") {
    reader.number();
  } else {
    if (name.ends_with(kSuffix)) name.remove_suffix(kSuffix.size());
    std::vector<Numbers> images;
    read_list(reader, [&] { images.push_back(read_numbers(reader)); });
    draft.inputs.emplace_back(name == "reg" ? "register" : name, std::move(images));
  }
}

/// What follows the first '#'. The attribute may be the value of an alias, as in a .ttgir file.
inline void read_attribute(Reader& reader, Draft& draft) {
  if (!reader.at("ttg.") && !reader.at("triton_gpu.")) {
    reader.word();
    reader.expect("=");
    reader.expect("#");
  }
  reader.word();
  reader.expect(".");
  if (!reader.accept("linear") && !reader.accept("shared_linear")) {
    reader.fail_expecting("'linear' or 'shared_linear', the attributes that list their bases,");
  }
  reader.expect("<");
  reader.expect("{");
  reader.items("}", [&] { read_field(reader, draft); });
  while (reader.accept(",")) read_field(reader, draft);
  reader.expect(">");
}

inline void read_gluon(Reader& reader, Draft& draft) {
  for (const char* module : {"gl.", "ttgl."}) reader.accept(module);
  if (!reader.accept("DistributedLinearLayout") && !reader.accept("SharedLinearLayout")) {
    reader.fail_expecting("#ttg.linear, DistributedLinearLayout or a list of bases");
  }
  reader.expect("(");
  reader.items(")", [&] { read_field(reader, draft); });
}

inline void read_listed_input(Reader& reader, Draft& draft) {
  const std::string_view name = reader.word();
  std::vector<Numbers>& images = draft.inputs.emplace_back(name, std::vector<Numbers>()).second;
  if (reader.accept("is a size 1 dimension")) return;
  do {
    reader.expect("=");
    reader.expect(std::to_string(1U << std::min<std::size_t>(images.size(), 31)));
    reader.expect("->");
    images.push_back(read_numbers(reader));
  } while (!reader.at("where out") && reader.accept(name));
}

inline void read_listing(Reader& reader, Draft& draft) {
  while (reader.accept("-")) read_listed_input(reader, draft);
  if (!reader.accept("where out dims are:")) return;
  read_list(reader, [&] {
    draft.names.push_back(reader.word());
    if (!reader.accept("(size")) return;
    draft.sizes.push_back(reader.number(1));
    reader.expect(")");
  });
  if (!draft.sizes.empty() && draft.sizes.size() != draft.names.size()) {
    throw LayoutError("some out dims have a size and others have none");
  }
}

inline std::string print_values(const NamedValues& values) {
  return joined(values.size(), ", ", [&](auto i) { return std::to_string(values.value(i)); });
}

inline std::string print_basis(const LinearLayout& layout, std::string_view input,
                               std::size_t bit) {
  return print_values(layout({{input, 1U << bit}}));
}

inline std::string print_bases(const LinearLayout& layout, std::string_view input) {
  const auto show = [&](auto bit) { return "[" + print_basis(layout, input, bit) + "]"; };
  return "[" + joined(std::countr_zero(layout.inputs().value_or(input, 1)), ", ", show) + "]";
}

inline bool is_shared(const LinearLayout& layout) { return layout.inputs().has("offset"); }

/// The inputs that Triton's attribute for such a layout has.
inline std::vector<std::string> fields_for(const LinearLayout& layout) {
  std::vector<std::string> fields{"register", "lane", "warp", "block"};
  if (is_shared(layout)) fields = {"offset", "block"};
  for (std::size_t i = 0; i < layout.inputs().size(); ++i) {
    const std::string name(layout.inputs().name(i));
    if (std::count(fields.begin(), fields.end(), name) == 0) {
      throw LayoutError("Triton has no place for the input '" + name + "' among " +
                        joined(fields.size(), ", ", [&](auto field) { return fields[field]; }));
    }
  }
  return fields;
}

}  // namespace triton_detail

/// Reads any of the three forms. Throws LayoutError.
inline LinearLayout parse_triton(std::string_view text) {
  using namespace triton_detail;
  Reader reader(text);
  Draft draft;
  if (reader.accept("#")) {
    read_attribute(reader, draft);
  } else if (reader.at("-") || reader.at("where")) {
    read_listing(reader, draft);
  } else {
    read_gluon(reader, draft);
  }
  reader.expect_end();
  return draft.finish();
}

/// The first form. Throws LayoutError for an input that the attribute does not have.
inline std::string to_ttgir(const LinearLayout& layout) {
  using namespace triton_detail;
  const std::vector<std::string> fields = fields_for(layout);
  const std::string bases = joined(fields.size(), ", ", [&](auto i) {
    return fields[i] + " = " + print_bases(layout, fields[i]);
  });
  return is_shared(layout) ? "#ttg.shared_linear<{" + bases + "}, alignment = 16>"
                           : "#ttg.linear<{" + bases + "}>";
}

/// The second form. Throws likewise.
inline std::string to_gluon(const LinearLayout& layout) {
  using namespace triton_detail;
  const std::vector<std::string> fields = fields_for(layout);
  const std::string bases = joined(fields.size(), ", ", [&](auto i) {
    return (fields[i] == "register" ? "reg" : fields[i]) +
           "_bases=" + print_bases(layout, fields[i]);
  });
  if (is_shared(layout)) return "SharedLinearLayout(" + bases + ")";
  return "DistributedLinearLayout(" + bases + ", shape=[" + print_values(layout.outputs()) + "])";
}

/// The third form, which can show any layout.
inline std::string to_string(const LinearLayout& layout) {
  using namespace triton_detail;
  std::string text;
  for (std::size_t i = 0; i < layout.inputs().size(); ++i) {
    const std::string name(layout.inputs().name(i));
    const std::string bases =
        joined(std::countr_zero(layout.inputs().value(i)), "\n   ", [&](auto bit) {
          return name + "=" + std::to_string(1U << bit) + " -> (" + print_basis(layout, name, bit) +
                 ")";
        });
    text += " - " + (bases.empty() ? name + " is a size 1 dimension" : bases) + "\n";
  }
  const NamedValues& outputs = layout.outputs();
  const auto show = [&](auto i) {
    return std::string(outputs.name(i)) + " (size " + std::to_string(outputs.value(i)) + ")";
  };
  return text + "where out dims are: [" + joined(outputs.size(), ", ", show) + "]";
}

}  // namespace gpusim
