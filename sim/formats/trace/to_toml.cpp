// From a Trace to TOML, leaving out what is the default.
#include <algorithm>

#include "sim/core/base/finding_kinds.h"
#include "sim/formats/trace/elements.h"
#include "sim/formats/trace/literals.h"
#include "sim/formats/trace/name_index.h"
#include "sim/formats/trace/spellings.h"
#include "sim/formats/trace/toml.h"

namespace gpusim {
namespace {

using literal::Items;

/// The entries of a table, whose values are already spelled.
class Table {
 public:
  Table& add(std::string_view key, const std::string& value) {
    entries_.push_back(literal::key(key) + " = " + value);
    return *this;
  }
  Table& add_text(std::string_view key, std::string_view text) {
    return add(key, literal::string(text));
  }
  /// Nothing for the first value, which is the default.
  template <class Enum, std::size_t kCount>
  void add_setting(std::string_view key, const Names<kCount>& names, Enum value) {
    if (value != Enum{}) add_text(key, names.at(static_cast<std::size_t>(value)));
  }
  /// Nothing for an empty one.
  void add_list(std::string_view key, const Items& items) {
    if (!items.empty()) add(key, literal::list(items));
  }

  std::string in_braces() const { return "{ " + joined(", ") + " }"; }
  std::string in_lines() const { return joined("\n") + "\n"; }
  std::string under(const std::string& header) const { return "\n[" + header + "]\n" + in_lines(); }

 private:
  std::string joined(std::string_view separator) const {
    std::string text;
    for (const std::string& entry : entries_) text.append(text.empty() ? "" : separator) += entry;
    return text;
  }

  Items entries_;
};

template <class T, class Spell>
Items each(const std::vector<T>& all, Spell spell) {
  Items items;
  for (const T& one : all) items.push_back(spell(one));
  return items;
}

template <class T>
std::string sizes(const std::vector<T>& all) {
  return literal::one_line_list(each(all, literal::size));
}

Table& add_address(Table& table, const BufferAddress& address) {
  table.add_text("buffer", address.buffer);
  return address.offset == 0 ? table : table.add("offset", literal::number(address.offset));
}

// ---- Buffers ----

std::string spell_bit_patterns(unsigned width, const Bytes& bytes) {
  const Items patterns = literal::bit_patterns(width, bytes);
  return Table().add(bit_type_name(width), literal::list(patterns)).in_braces();
}

std::string spell_bytes(DType dtype, const Bytes& bytes) {
  const std::optional<Items> items = literal::elements(dtype, bytes);
  return items ? literal::list(*items) : spell_bit_patterns(info_of(dtype).bytes, bytes);
}

std::string spell_values(DType dtype, const Values& values) {
  if (const auto* file = std::get_if<NpyFile>(&values)) return literal::string(file->path.string());
  if (const auto* bytes = std::get_if<Bytes>(&values)) return spell_bytes(dtype, *bytes);
  return literal::list(each(std::get<Numbers>(values), literal::number));
}

std::string spell_random(const Random& random) {
  Table table;
  table.add("random", literal::number(static_cast<std::int64_t>(random.seed)));
  if (random.range) {
    table.add("min", literal::number(random.range->min));
    table.add("max", literal::number(random.range->max));
  }
  return table.in_braces();
}

void add_init(Table& table, DType dtype, const Init& init) {
  if (std::holds_alternative<Iota>(init)) table.add_text("init", "iota");
  if (std::holds_alternative<Uninitialized>(init)) table.add_text("init", "uninitialized");
  if (const auto* random = std::get_if<Random>(&init)) table.add("init", spell_random(*random));
  if (const auto* values = std::get_if<Values>(&init)) {
    table.add("init", spell_values(dtype, *values));
  }
}

std::string spell_pointer(const Pointer& pointer) {
  return add_address(Table().add("at", literal::size(pointer.at)), pointer.target).in_braces();
}

std::string spell_stored_map(const StoredMap& stored) {
  return Table().add("at", literal::size(stored.at)).add_text("map", stored.map).in_braces();
}

std::string spell_buffer(const Buffer& buffer) {
  Table table;
  if (buffer.space == BufferSpace::kShared) table.add_text("space", "shared");
  if (buffer.per_block) table.add("per_block", "true");
  if (!buffer.variable.empty()) table.add_text("variable", buffer.variable);
  table.add_text("dtype", to_string(buffer.dtype)).add("shape", sizes(buffer.shape));
  add_init(table, buffer.dtype, buffer.init);
  table.add_list("pointers", each(buffer.pointers, spell_pointer));
  table.add_list("tensor_maps", each(buffer.tensor_maps, spell_stored_map));
  if (buffer.expect) table.add("expect", spell_values(buffer.dtype, *buffer.expect));
  if (const std::optional<Tolerance>& bounds = buffer.tolerance) {
    if (bounds->rtol != 0) table.add("rtol", literal::number(bounds->rtol));
    if (bounds->atol != 0 || bounds->rtol == 0) table.add("atol", literal::number(bounds->atol));
  }
  return table.under("buffers." + literal::key(buffer.name));
}

// ---- Tensor maps ----

std::string spell_im2col(const Im2colSpec& im2col) {
  const auto corner = [](const std::vector<std::int32_t>& all) {
    return literal::one_line_list(each(all, [](std::int32_t one) { return std::to_string(one); }));
  };
  Table table;
  table.add("lower", corner(im2col.lower)).add("upper", corner(im2col.upper));
  table.add("channels", literal::size(im2col.channels)).add("pixels", literal::size(im2col.pixels));
  table.add_setting("wide", kIm2colWideNames, im2col.wide);
  return table.in_braces();
}

std::string spell_tensor_map(const TensorMap& map, const Buffer& buffer) {
  const TensorMapSpec& spec = map.spec;
  Table table;
  table.add_text("buffer", map.buffer);
  if (spec.address != 0) table.add("offset", literal::size(spec.address));
  if (spec.dtype != info_of(buffer.dtype).tensor_type) {
    table.add_text("dtype", kTensorTypeNames.at(static_cast<std::size_t>(spec.dtype)));
  }
  table.add("dims", sizes(spec.dims));
  if (!spec.strides.empty()) table.add("strides", sizes(spec.strides));
  if (spec.im2col) {
    table.add("im2col", spell_im2col(*spec.im2col));
  } else {
    table.add("box", sizes(spec.box));
  }
  const std::vector<std::uint32_t>& steps = spec.element_strides;
  if (std::any_of(steps.begin(), steps.end(), [](std::uint32_t step) { return step != 1; })) {
    table.add("element_strides", sizes(steps));
  }
  table.add_setting("interleave", kInterleaveNames, spec.interleave);
  table.add_setting("swizzle", kSwizzleNames, spec.swizzle);
  table.add_setting("oob_fill", kOobFillNames, spec.oob_fill);
  return table.under("tensor_maps." + literal::key(map.name));
}

// ---- Launches ----

std::string spell_extent(const Dim3& extent) {
  std::vector<std::uint32_t> all{extent.x, extent.y, extent.z};
  while (all.size() > 1 && all.back() == 1) all.pop_back();
  return sizes(all);
}

/// Of an argument or a field.
struct SpellValue {
  std::string operator()(const Number& number) const { return literal::number(number); }
  std::string operator()(const std::string& name) const { return literal::string(name); }
  std::string operator()(const BufferAddress& address) const {
    Table table;
    return add_address(table, address).in_braces();
  }
  std::string operator()(const Field& field) const {
    Table table;
    table.add("at", literal::size(field.at));
    if (field.dtype) table.add_text("dtype", to_string(*field.dtype));
    return table.add("value", std::visit(*this, field.value)).in_braces();
  }
  std::string operator()(const Struct& argument) const {
    Table table;
    table.add("size", literal::size(argument.size));
    table.add_list("fields", each(argument.fields, *this));
    return table.in_braces();
  }
};

std::string spell_argument(const Argument& argument) { return std::visit(SpellValue(), argument); }

/// Only the code knows whether a register holds floats, so its bytes stay bit patterns.
std::string spell_register(const Launch& launch, const Values& values) {
  const auto* bytes = std::get_if<Bytes>(&values);
  if (bytes == nullptr) return spell_values({}, values);
  const std::vector<std::uint64_t> extents{launch.grid.x,  launch.grid.y,  launch.grid.z,
                                           launch.block.x, launch.block.y, launch.block.z};
  for (const unsigned width : {2, 4, 8}) {
    if (bytes->size() == element_count(extents) * width) return spell_bit_patterns(width, *bytes);
  }
  return spell_bit_patterns(1, *bytes);
}

std::string spell_launch(const Launch& launch) {
  Table table;
  if (!launch.code) {
    table.add_text("module", launch.module.empty() ? "module.ptx" : launch.module.string());
  }
  if (!launch.kernel.empty()) table.add_text("kernel", launch.kernel);
  if (launch.grid != Dim3{}) table.add("grid", spell_extent(launch.grid));
  table.add("block", spell_extent(launch.block));
  if (launch.cluster) table.add("cluster", spell_extent(*launch.cluster));
  if (launch.shared_bytes != 0) table.add("shared_bytes", literal::size(launch.shared_bytes));
  if (launch.stack_bytes) table.add("stack_bytes", literal::size(*launch.stack_bytes));
  table.add_list("args", each(launch.args, spell_argument));
  const LaunchPlace& place = launch.place;
  if (!place.name.empty()) table.add_text("name", place.name);
  if (!place.stream.empty()) table.add_text("stream", place.stream);
  if (place.device != 0) table.add("device", literal::size(place.device));
  table.add_list("after", each(place.after, literal::string));
  if (place.dependent) table.add("dependent", "true");
  if (launch.code) table.add("code", literal::multiline_string(*launch.code));
  table.add_list("show", each(launch.show, literal::string));
  Table expect;
  for (const auto& [name, values] : launch.expect) expect.add(name, spell_register(launch, values));
  return table.under("[launch]") + (launch.expect.empty() ? "" : expect.under("launch.expect"));
}

std::string spell_finding(FindingKind kind) {
  return literal::string(kFindingKindNames.at(static_cast<std::size_t>(kind)));
}

}  // namespace

std::string to_toml(const Trace& trace) {
  Table root;
  root.add("version", "1").add_text("arch", trace.arch);
  if (trace.about.find('\n') != std::string::npos) {
    root.add("about", literal::multiline_string(trace.about));
  } else if (!trace.about.empty()) {
    root.add_text("about", trace.about);
  }
  if (trace.sms != 0) root.add("sms", std::to_string(trace.sms));
  if (trace.sample != 0) root.add("sample", std::to_string(trace.sample));
  std::string text = root.in_lines();
  for (const Buffer& buffer : trace.buffers) text += spell_buffer(buffer);
  const NameIndex names(trace);
  for (const TensorMap& map : trace.tensor_maps) {
    text += spell_tensor_map(map, names.buffer(map.buffer, key_of(trace, map)));
  }
  for (const Launch& launch : trace.launches) text += spell_launch(launch);
  if (!trace.expected_findings.empty()) {
    const Items kinds = each(trace.expected_findings, spell_finding);
    text += Table().add("findings", literal::list(kinds)).under("expect");
  }
  return text;
}

}  // namespace gpusim
