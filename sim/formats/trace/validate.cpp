#include "sim/formats/trace/validate.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <map>
#include <set>

#include "sim/formats/trace/elements.h"
#include "sim/formats/trace/name_index.h"
#include "sim/isa/amd/target.h"
#include "sim/isa/tensor_map/encode.h"

namespace gpusim {
namespace {

constexpr std::uint64_t kMaxBufferBytes = std::uint64_t{1} << 40;
constexpr std::uint64_t kAddressBytes = 8;
constexpr std::size_t kMaxRank = 32;  // As in NumPy.

/// Names become file names, in the folder of `--dump`.
void validate_name(const std::string& name, const Key& key, std::set<std::string>& taken) {
  const auto forbidden = [](unsigned char letter) {
    return letter == '/' || letter == '\\' || std::iscntrl(letter) != 0;
  };
  if (name.empty() || std::any_of(name.begin(), name.end(), forbidden)) {
    key.fail("a name must not be empty, nor hold a slash or a control character");
  }
  if (!taken.insert(name).second) {
    key.fail(fmt::format("'{}' already names another buffer or tensor map", name));
  }
}

/// Code can cast any integer to an enum.
template <class Enum>
void validate_enum(Enum value, Enum last, const Key& key) {
  if (value > last) key.fail(fmt::format("{} is not a known value", static_cast<unsigned>(value)));
}

void validate_number(const Number& number, DType dtype, const Key& key) {
  if (!can_hold(dtype, number)) {
    key.fail(fmt::format("{} does not fit in {}", describe(number), to_string(dtype)));
  }
}

/// The parts of a buffer or struct that pointers, maps or fields have claimed.
class Claims {
 public:
  explicit Claims(std::uint64_t size) : size_(size) {}

  void claim(std::uint64_t at, std::uint64_t bytes, const Key& key) {
    if (at > size_ || bytes > size_ - at) {
      key.fail(fmt::format("{} bytes at {} run past the end, which is at {}", bytes, at, size_));
    }
    const auto next = starts_by_end_.upper_bound(at);
    if (next != starts_by_end_.end() && next->second < at + bytes) {
      key.fail(fmt::format("{} bytes at {} overlap those at {}", bytes, at, next->second));
    }
    starts_by_end_[at + bytes] = at;
  }

 private:
  std::uint64_t size_;
  std::map<std::uint64_t, std::uint64_t> starts_by_end_;
};

// ---- Buffers ----

void validate_init(const Buffer& buffer, const Key& key) {
  if (const auto* values = std::get_if<Values>(&buffer.init)) validate_values(*values, buffer, key);
  const auto* random = std::get_if<Random>(&buffer.init);
  if (random != nullptr && random->range && random->range->min > random->range->max) {
    key.fail(
        fmt::format("min is {}, which is above max, {}", random->range->min, random->range->max));
  }
}

void validate_bound(double bound, const Key& key) {
  if (!std::isfinite(bound) || bound < 0) key.fail("a tolerance must be finite and not negative");
}

void validate_space(const Trace& trace, const Buffer& buffer, const Key& key) {
  validate_enum(buffer.space, BufferSpace::kShared, key["space"]);
  if (buffer.space == BufferSpace::kShared && !has_code(trace)) {
    key["space"].fail("only a launch's 'code' can use a shared buffer, and no launch has any");
  }
  if (!buffer.variable.empty() && (buffer.space != BufferSpace::kGlobal ||
                                   std::holds_alternative<Uninitialized>(buffer.init))) {
    key["variable"].fail("a module's variable is neither shared nor uninitialized");
  }
  if (buffer.per_block && (buffer.space != BufferSpace::kShared || buffer.shape.empty())) {
    key["per_block"].fail(
        "this needs space = \"shared\", and a first extent that counts the blocks");
  }
}

void validate_buffer(const Trace& trace, const NameIndex& names, const Buffer& buffer) {
  const Key key = key_of(trace, buffer);
  validate_enum(buffer.dtype, DType::kE5m2, key["dtype"]);
  validate_shape(buffer, key["shape"]);
  validate_space(trace, buffer, key);
  validate_init(buffer, key["init"]);
  if (buffer.expect) validate_values(*buffer.expect, buffer, key["expect"]);
  if (buffer.tolerance) {
    if (!buffer.expect) key.fail("'rtol' and 'atol' need an 'expect' beside them");
    validate_bound(buffer.tolerance->rtol, key["rtol"]);
    validate_bound(buffer.tolerance->atol, key["atol"]);
  }
  Claims claims(byte_size(buffer));
  for (std::size_t i = 0; i < buffer.pointers.size(); ++i) {
    names.buffer(buffer.pointers[i].target.buffer, key["pointers"][i]);
    claims.claim(buffer.pointers[i].at, kAddressBytes, key["pointers"][i]);
  }
  for (std::size_t i = 0; i < buffer.tensor_maps.size(); ++i) {
    const Key place = key["tensor_maps"][i];
    names.require_map(buffer.tensor_maps[i].map, place);
    claims.claim(buffer.tensor_maps[i].at, sizeof(tensor_map::MapBytes), place);
  }
}

// ---- Tensor maps: only that the driver could be called. Its own verdict is a finding. ----

void validate_map(const Trace& trace, const NameIndex& names, const TensorMap& map) {
  const Key key = key_of(trace, map);
  const TensorMapSpec& spec = map.spec;
  names.buffer(map.buffer, key["buffer"]);
  validate_enum(spec.dtype, TensorType::kB6x16P32, key["dtype"]);
  validate_enum(spec.interleave, Interleave::k32B, key["interleave"]);
  validate_enum(spec.swizzle, Swizzle::k128BAtom64B, key["swizzle"]);
  validate_enum(spec.oob_fill, OobFill::kNan, key["oob_fill"]);

  const std::size_t rank = spec.dims.size();
  const auto validate_length = [&](std::size_t length, std::size_t fewer, const Key& list) {
    const std::size_t needed = rank - std::min(rank, fewer);
    if (length != needed) {
      list.fail(fmt::format("expected a list of {} for {} dims, found {}", needed, rank, length));
    }
  };
  validate_length(spec.strides.size(), 1, key["strides"]);
  if (!spec.element_strides.empty()) {
    validate_length(spec.element_strides.size(), 0, key["element_strides"]);
  }
  if (spec.im2col) {
    if (!spec.box.empty()) key["box"].fail("a map has a 'box' or 'im2col', not both");
    validate_enum(spec.im2col->wide, Im2colWide::kW128, key["im2col"]["wide"]);
    const std::size_t fewer = spec.im2col->wide == Im2colWide::kNo ? 2 : rank - 1;
    validate_length(spec.im2col->lower.size(), fewer, key["im2col"]["lower"]);
    validate_length(spec.im2col->upper.size(), fewer, key["im2col"]["upper"]);
  } else {
    validate_length(spec.box.size(), 0, key["box"]);
  }
}

// ---- Launches: what does not depend on the kernel ----

/// Of an argument or a field.
template <class Variant>
void validate_reference(const NameIndex& names, const Variant& value, const Key& key) {
  if (const auto* address = std::get_if<BufferAddress>(&value)) {
    names.buffer(address->buffer, key);
  }
  if (const auto* name = std::get_if<std::string>(&value)) names.require_either(*name, key);
}

std::uint64_t validated_size(const NameIndex& names, const Field& field, const Key& key) {
  validate_reference(names, field.value, key);
  if (field.dtype) validate_enum(*field.dtype, DType::kE5m2, key["dtype"]);
  if (const auto* number = std::get_if<Number>(&field.value)) {
    if (!field.dtype) key.fail("a number in a struct needs a 'dtype'");
    validate_number(*number, *field.dtype, key);
    return info_of(*field.dtype).bytes;
  }
  const auto* name = std::get_if<std::string>(&field.value);
  const bool is_map = name != nullptr && names.is_map(*name);
  if (field.dtype && (is_map || (field.dtype != DType::kU64 && field.dtype != DType::kI64))) {
    key.fail(fmt::format("{} is not a {}; leave out 'dtype'",
                         is_map ? "a tensor map" : "an address", to_string(*field.dtype)));
  }
  return is_map ? sizeof(tensor_map::MapBytes) : kAddressBytes;
}

void validate_struct(const NameIndex& names, const Struct& argument, const Key& key) {
  Claims claims(argument.size);
  for (std::size_t i = 0; i < argument.fields.size(); ++i) {
    const Field& field = argument.fields[i];
    claims.claim(field.at, validated_size(names, field, key["fields"][i]), key["fields"][i]);
  }
}

void validate_code(const NameIndex& names, const Launch& launch, const Key& key) {
  if (!launch.module.empty() || launch.module_text) {
    key["module"].fail("a launch has a 'module' or 'code', not both");
  }
  if (!launch.kernel.empty()) key["kernel"].fail("'code' has no kernel to choose");
  if (!launch.args.empty())
    key["args"].fail("'code' takes no arguments; it names buffers directly");
  for (std::size_t i = 0; i < launch.show.size(); ++i) {
    if (names.is_map(launch.show[i])) key["show"][i].fail("a tensor map cannot be shown");
  }
  for (const auto& entry : launch.expect) {
    if (!names.contains(entry.first)) continue;
    key["expect"][entry.first].fail("this is for registers; a buffer has an 'expect' of its own");
  }
}

void validate_launch(const Trace& trace, const NameIndex& names, const Launch& launch) {
  const Key key = key_of(trace, launch);
  if (launch.code) return validate_code(names, launch, key);
  if (launch.module.empty() && !launch.module_text) key.fail("there is no module");
  if (!launch.show.empty()) key["show"].fail("only a launch with 'code' can show values");
  if (!launch.expect.empty()) key["expect"].fail("only a launch with 'code' can expect values");
  for (std::size_t i = 0; i < launch.args.size(); ++i) {
    validate_reference(names, launch.args[i], key["args"][i]);
    if (const auto* argument = std::get_if<Struct>(&launch.args[i])) {
      validate_struct(names, *argument, key["args"][i]);
    }
  }
}

void validate_places(const Trace& trace) {
  std::set<std::string_view> earlier;
  for (const Launch& launch : trace.launches) {
    const Key key = key_of(trace, launch);
    const LaunchPlace& place = launch.place;
    if (place.device >= LaunchPlace::kMostDevices)
      key["device"].fail(fmt::format("the last device is {}", LaunchPlace::kMostDevices - 1));
    for (std::size_t i = 0; i < place.after.size(); ++i) {
      if (!earlier.contains(place.after[i]))
        key["after"][i].fail(fmt::format("no earlier launch has the name '{}'", place.after[i]));
    }
    if (!place.name.empty() && !earlier.insert(place.name).second)
      key["name"].fail(fmt::format("'{}' already names another launch", place.name));
  }
}

}  // namespace

bool launches_may_overlap(const Trace& trace) {
  return std::ranges::any_of(trace.launches, [&](const Launch& launch) {
    const LaunchPlace& first = trace.launches.front().place;
    return launch.place.stream != first.stream || launch.place.device != first.device ||
           (launch.place.dependent && &launch.place != &first);
  });
}

void validate_shape(const Buffer& buffer, const Key& key) {
  const std::uint64_t count = element_count(buffer.shape);
  if (buffer.shape.size() > kMaxRank) key.fail(fmt::format("the most is {} extents", kMaxRank));
  if (count == 0) key.fail("every extent must be at least 1");
  if (count > kMaxBufferBytes / info_of(buffer.dtype).bytes) {
    key.fail("the buffer is too large; the most is 1 TiB");
  }
}

void validate_values(const Values& values, const Buffer& buffer, const Key& key,
                     std::string_view noun) {
  if (const auto* bytes = std::get_if<Bytes>(&values);
      bytes && bytes->size() != byte_size(buffer)) {
    key.fail(
        fmt::format("there are {} bytes, but {} has {}", bytes->size(), noun, byte_size(buffer)));
  }
  const auto* numbers = std::get_if<Numbers>(&values);
  if (numbers == nullptr) return;
  if (numbers->size() != element_count(buffer.shape)) {
    key.fail(fmt::format("the list has {} numbers, but {} has {} elements", numbers->size(), noun,
                         element_count(buffer.shape)));
  }
  for (std::size_t i = 0; i < numbers->size(); ++i) {
    const Number& number = (*numbers)[i];
    if (!can_hold(buffer.dtype, number)) validate_number(number, buffer.dtype, key[i]);
  }
}

bool has_code(const Trace& trace) {
  return std::any_of(trace.launches.begin(), trace.launches.end(),
                     [](const Launch& launch) { return launch.code.has_value(); });
}

ptx::Target target_of(const Trace& trace) {
  if (const std::optional<ptx::Target> target = ptx::parse_target(trace.arch)) return *target;
  const Key key = Key(trace.source)["arch"];
  if (amd::parse_target(trace.arch))
    key.unsupported(fmt::format("this is not supported on AMD targets such as {}", trace.arch));
  key.fail(
      fmt::format("unknown target '{}'; expected one from sm_75 on, such as sm_80 or sm_90a, or "
                  "gfx942, gfx950 or gfx1250",
                  trace.arch));
}

void validate(const Trace& trace) {
  if (!amd::parse_target(trace.arch)) {
    target_of(trace);
  } else if (!trace.tensor_maps.empty()) {
    key_of(trace, trace.tensor_maps[0])
        .fail(fmt::format("tensor maps are NVIDIA's, but the arch is {}", trace.arch));
  }
  const NameIndex names(trace);
  std::set<std::string> taken;
  for (const Buffer& buffer : trace.buffers) {
    validate_name(buffer.name, key_of(trace, buffer), taken);
    validate_buffer(trace, names, buffer);
  }
  for (const TensorMap& map : trace.tensor_maps) {
    validate_name(map.name, key_of(trace, map), taken);
    validate_map(trace, names, map);
  }
  for (const Launch& launch : trace.launches) validate_launch(trace, names, launch);
  validate_places(trace);
  if (trace.launches.empty() && trace.tensor_maps.empty()) {
    Key(trace.source).fail("there is nothing to run: the trace has no [[launch]]");
  }
}

}  // namespace gpusim
