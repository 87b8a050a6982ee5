// From TOML to a Trace. Only spelling and types are checked here; the rest is in validate.cpp.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "gpusim/trace.h"
#include "sim/core/base/files.h"
#include "sim/core/base/finding_kinds.h"
#include "sim/formats/trace/elements.h"
#include "sim/formats/trace/name_index.h"
#include "sim/formats/trace/node.h"
#include "sim/formats/trace/spellings.h"
#include "sim/formats/trace/toml.h"
#include "sim/formats/trace/validate.h"

namespace gpusim {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t kMaxTraceBytes = 64 << 20;

std::size_t choose_dtype(const Node& node, const std::vector<std::string_view>& names) {
  if (usual_dtype(node.text()) == "f8") {
    node.key.fail(fmt::format("'{}' could be e4m3 or e5m2; name one of those", node.text()));
  }
  return node.choice("dtype", names, usual_dtype);
}

DType read_dtype(const Node& node) { return static_cast<DType>(choose_dtype(node, dtype_names())); }

fs::path read_path(const Node& node, const fs::path& folder) {
  if (node.text().empty()) node.key.fail("the path is empty");
  return folder / node.text();
}

/// The `buffer` and `offset` of a table that may have other keys too.
BufferAddress read_address(const Node& table) {
  const Node* offset = table.find("offset");
  return {table["buffer"].text(), offset != nullptr ? offset->integer<std::int64_t>() : 0};
}

// ---- Buffers ----

/// `{ b32 = [..] }` and the like.
Bytes read_bit_patterns(const Node& table) {
  table.allow_keys({kBitTypeNames[0], kBitTypeNames[1], kBitTypeNames[2], kBitTypeNames[3]});
  if (table.entries().size() != 1) table.key.fail("expected one list, such as { b32 = [...] }");
  const Node& list = table.entries()[0];
  const unsigned width = width_of_bit_type(list.name);
  Bytes bytes;
  for (const Node& item : list.items()) {
    const auto bits = item.integer<std::int64_t>();
    if (!fits_in(bits, width)) item.key.fail(fmt::format("{} does not fit in {}", bits, list.name));
    for (unsigned i = 0; i < width; ++i) bytes.push_back(static_cast<std::byte>(bits >> (8 * i)));
  }
  return bytes;
}

Values read_values(const Node& node, const fs::path& folder) {
  if (node.is<Node::Table>()) return read_bit_patterns(node);
  if (node.is<std::string>()) return NpyFile{read_path(node, folder)};
  if (!node.is<Node::List>()) node.key.fail("expected the path of a .npy file or a flat list");
  return node.each([](const Node& item) { return item.number(); });
}

Random read_random(const Node& table) {
  table.allow_keys({"random", "min", "max"});
  Random random{static_cast<std::uint64_t>(table["random"].integer<std::int64_t>())};
  if (table.find("min") != nullptr || table.find("max") != nullptr) {
    random.range = {table["min"].integer<std::int64_t>(), table["max"].integer<std::int64_t>()};
  }
  return random;
}

Init read_init(const Node& node, const fs::path& folder) {
  const auto is_given = [&](std::string_view name) { return node.find(name) != nullptr; };
  if (node.is<Node::Table>() &&
      std::none_of(kBitTypeNames.begin(), kBitTypeNames.end(), is_given)) {
    return read_random(node);
  }
  if (!node.is<std::string>() || folded(node.text()).ends_with(".npy")) {
    return read_values(node, folder);
  }
  const std::array<Init, 3> patterns{Zeros{}, Iota{}, Uninitialized{}};
  return patterns[node.choice("pattern (a file's name must end in .npy)",
                              Names<3>{"zeros", "iota", "uninitialized"})];
}

Pointer read_pointer(const Node& table) {
  table.allow_keys({"at", "buffer", "offset"});
  return {table["at"].integer<std::uint64_t>(), read_address(table)};
}

StoredMap read_stored_map(const Node& table) {
  table.allow_keys({"at", "map"});
  return {table["at"].integer<std::uint64_t>(), table["map"].text()};
}

std::optional<Tolerance> read_tolerance(const Node& table) {
  const Node* rtol = table.find("rtol");
  const Node* atol = table.find("atol");
  if (rtol == nullptr && atol == nullptr) return std::nullopt;
  return Tolerance{rtol != nullptr ? rtol->real() : 0, atol != nullptr ? atol->real() : 0};
}

Buffer read_buffer(const Node& table, const fs::path& folder) {
  table.allow_keys({"dtype", "shape", "init", "pointers", "tensor_maps", "expect", "rtol", "atol",
                    "space", "per_block", "variable"});
  Buffer buffer{table.name, read_dtype(table["dtype"]), table["shape"].integers<std::uint64_t>()};
  if (const Node* init = table.find("init")) buffer.init = read_init(*init, folder);
  if (const Node* pointers = table.find("pointers")) buffer.pointers = pointers->each(read_pointer);
  if (const Node* maps = table.find("tensor_maps"))
    buffer.tensor_maps = maps->each(read_stored_map);
  if (const Node* expect = table.find("expect")) {
    buffer.expect = read_values(*expect, folder);
  }
  buffer.tolerance = read_tolerance(table);
  if (const Node* space = table.find("space")) {
    buffer.space = static_cast<BufferSpace>(space->choice("space", Names<2>{"global", "shared"}));
  }
  if (const Node* per_block = table.find("per_block")) buffer.per_block = per_block->flag();
  if (const Node* variable = table.find("variable")) buffer.variable = variable->text();
  return buffer;
}

// ---- Tensor maps ----

TensorType read_tensor_type(const Node& node) {
  constexpr std::array kMapOnly{TensorType::kTf32,  TensorType::kF32Ftz,   TensorType::kTf32Ftz,
                                TensorType::kB4x16, TensorType::kB4x16P64, TensorType::kB6x16P32};
  std::vector<std::string_view> names = dtype_names();
  for (const TensorType type : kMapOnly) names.push_back(kTensorTypeNames[static_cast<int>(type)]);
  const std::size_t chosen = choose_dtype(node, names);
  const std::span<const DTypeInfo> dtypes = all_dtypes();
  return chosen < dtypes.size() ? dtypes[chosen].tensor_type : kMapOnly[chosen - dtypes.size()];
}

/// Leaves `setting` alone if the table lacks the key. `names` are in the order of the enum.
template <class Enum, std::size_t kCount>
void read_setting(const Node& table, std::string_view key, const Names<kCount>& names,
                  Enum& setting) {
  if (const Node* node = table.find(key)) setting = static_cast<Enum>(node->choice(key, names));
}

Im2colSpec read_im2col(const Node& table) {
  table.allow_keys({"lower", "upper", "channels", "pixels", "wide"});
  Im2colSpec im2col{table["lower"].integers<std::int32_t>(),
                    table["upper"].integers<std::int32_t>(),
                    table["channels"].integer<std::uint32_t>()};
  read_setting(table, "wide", kIm2colWideNames, im2col.wide);
  if (im2col.wide != Im2colWide::kW128 || table.find("pixels") != nullptr)
    im2col.pixels = table["pixels"].integer<std::uint32_t>();
  return im2col;
}

TensorMap read_tensor_map(const Node& table, const NameIndex& names) {
  table.allow_keys({"buffer", "offset", "dtype", "dims", "strides", "box", "im2col",
                    "element_strides", "interleave", "swizzle", "oob_fill"});
  TensorMap map{table.name, table["buffer"].text()};
  TensorMapSpec& spec = map.spec;
  spec.dtype = info_of(names.buffer(map.buffer, table["buffer"].key).dtype).tensor_type;
  spec.dims = table["dims"].integers<std::uint64_t>();
  if (const Node* node = table.find("dtype")) spec.dtype = read_tensor_type(*node);
  if (const Node* node = table.find("offset")) spec.address = node->integer<std::uint64_t>();
  if (const Node* node = table.find("strides")) spec.strides = node->integers<std::uint64_t>();
  if (const Node* node = table.find("im2col")) spec.im2col = read_im2col(*node);
  if (!spec.im2col || table.find("box") != nullptr) {
    spec.box = table["box"].integers<std::uint32_t>();
  }
  if (const Node* node = table.find("element_strides")) {
    spec.element_strides = node->integers<std::uint32_t>();
  }
  read_setting(table, "interleave", kInterleaveNames, spec.interleave);
  read_setting(table, "swizzle", kSwizzleNames, spec.swizzle);
  read_setting(table, "oob_fill", kOobFillNames, spec.oob_fill);
  return map;
}

// ---- Launches ----

Dim3 read_extent(const Node& node) {
  std::vector<std::uint32_t> sizes = node.integers<std::uint32_t>();
  if (sizes.empty() || sizes.size() > 3) {
    node.key.fail(fmt::format("expected 1 to 3 numbers, found {}", sizes.size()));
  }
  sizes.resize(3, 1);
  return {sizes[0], sizes[1], sizes[2]};
}

/// What may be an argument and a struct's field alike.
template <class Variant>
Variant read_simple_value(const Node& node) {
  if (node.is<Number>()) return node.number();
  if (node.is<std::string>()) return node.text();
  if (!node.is<Node::Table>()) node.key.fail("expected a number, a name or a table");
  node.allow_keys({"buffer", "offset"});
  return read_address(node);
}

Field read_field(const Node& table) {
  table.allow_keys({"at", "value", "dtype"});
  Field field{table["at"].integer<std::uint64_t>(),
              read_simple_value<decltype(Field::value)>(table["value"])};
  if (const Node* dtype = table.find("dtype")) field.dtype = read_dtype(*dtype);
  return field;
}

Argument read_argument(const Node& node) {
  if (!node.is<Node::Table>() || (node.find("size") == nullptr && node.find("fields") == nullptr)) {
    return read_simple_value<Argument>(node);
  }
  node.allow_keys({"size", "fields"});
  Struct argument{node["size"].integer<std::uint64_t>()};
  if (const Node* fields = node.find("fields")) argument.fields = fields->each(read_field);
  return argument;
}

LaunchPlace read_place(const Node& table) {
  LaunchPlace place;
  if (const Node* node = table.find("name")) place.name = node->text();
  if (const Node* node = table.find("stream"))
    place.stream =
        node->is<Number>() ? std::to_string(node->integer<std::uint32_t>()) : node->text();
  if (const Node* node = table.find("device")) place.device = node->integer<std::uint32_t>();
  if (const Node* node = table.find("dependent")) place.dependent = node->flag();
  if (const Node* node = table.find("after"))
    place.after = node->each([](const Node& item) { return item.text(); });
  return place;
}

Launch read_launch(const Node& table, const fs::path& folder) {
  table.allow_keys({"module", "kernel", "grid", "block", "cluster", "shared_bytes", "stack_bytes",
                    "args", "code", "show", "expect", "name", "stream", "device", "after",
                    "dependent"});
  Launch launch{.place = read_place(table)};
  if (const Node* node = table.find("code")) launch.code = node->text();
  if (!launch.code || table.find("module") != nullptr) {
    launch.module = read_path(table["module"], folder);
  }
  launch.block = read_extent(table["block"]);
  if (const Node* node = table.find("show")) {
    launch.show = node->each([](const Node& item) { return item.text(); });
  }
  if (const Node* node = table.find("expect")) {
    for (const Node& entry : node->entries())
      launch.expect[entry.name] = read_values(entry, folder);
  }
  if (const Node* node = table.find("kernel")) launch.kernel = node->text();
  if (const Node* node = table.find("grid")) launch.grid = read_extent(*node);
  if (const Node* node = table.find("cluster")) launch.cluster = read_extent(*node);
  if (const Node* node = table.find("args")) launch.args = node->each(read_argument);
  if (const Node* node = table.find("stack_bytes")) {
    launch.stack_bytes = node->integer<std::uint32_t>();
  }
  if (const Node* node = table.find("shared_bytes")) {
    launch.shared_bytes = node->integer<std::uint64_t>();
  }
  return launch;
}

// ---- The whole file ----

std::vector<FindingKind> read_expected_findings(const Node& table) {
  table.allow_keys({"findings"});
  const Node* findings = table.find("findings");
  if (findings == nullptr) return {};
  return findings->each([](const Node& item) {
    return static_cast<FindingKind>(item.choice("kind of finding", kFindingKindNames));
  });
}

void read_root(const Node& root, const fs::path& folder, Trace& trace) {
  root.allow_keys(
      {"version", "arch", "about", "sms", "sample", "buffers", "tensor_maps", "launch", "expect"});
  if (const auto version = root["version"].integer<std::int64_t>(); version != 1) {
    root["version"].key.fail(fmt::format("this gpusim reads version 1, not {}", version));
  }
  trace.arch = usual_arch(root["arch"].text());
  if (const Node* about = root.find("about")) trace.about = about->text();
  if (const Node* sms = root.find("sms")) trace.sms = sms->integer_between(1, UINT32_MAX);
  if (const Node* sample = root.find("sample"))
    trace.sample = sample->integer_between(1, INT64_MAX);
  if (const Node* buffers = root.find("buffers")) {
    for (const Node& table : buffers->entries())
      trace.buffers.push_back(read_buffer(table, folder));
  }
  if (const Node* maps = root.find("tensor_maps")) {
    const NameIndex names(trace);
    for (const Node& table : maps->entries()) {
      trace.tensor_maps.push_back(read_tensor_map(table, names));
    }
  }
  if (const Node* launches = root.find("launch")) {
    if (launches->is<Node::Table>()) launches->key.fail("write [[launch]], with two brackets");
    trace.launches = launches->each([&](const Node& table) { return read_launch(table, folder); });
  }
  if (const Node* expect = root.find("expect")) {
    trace.expected_findings = read_expected_findings(*expect);
  }
}

}  // namespace

Trace parse_trace(std::string_view text, const fs::path& file) {
  Trace trace{.source = {file.string()}};
  read_root(parse_toml(text, trace.source), file.parent_path(), trace);
  validate(trace);
  return trace;
}

Trace read_trace(const fs::path& file) {
  return parse_trace(read_text(file, kMaxTraceBytes), file);
}

}  // namespace gpusim
