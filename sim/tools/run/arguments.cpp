#include "sim/tools/run/arguments.h"

#include <fmt/format.h>

#include <cmath>
#include <span>

#include "sim/core/base/bytes.h"
#include "sim/formats/trace/elements.h"

namespace gpusim {
namespace {

void store_field(const Field& field, const Bindings& bindings, std::byte* to) {
  if (const auto* number = std::get_if<Number>(&field.value)) {
    store_element(*field.dtype, to, element_bits(*field.dtype, *number));
  } else if (const auto* address = std::get_if<BufferAddress>(&field.value)) {
    store_as(to, bindings.address_of(*address));
  } else if (const auto& name = std::get<std::string>(field.value); bindings.maps.contains(name)) {
    store_as(to, bindings.maps.at(name));
  } else {
    store_as(to, bindings.buffers.at(name));
  }
}

/// Writes whichever kind of argument it is called with into one parameter.
struct ParameterWriter {
  const Parameter& parameter;
  std::span<std::byte> bytes;
  const Bindings& bindings;
  Key key;
  bool integers_are_bits;

  [[noreturn]] void misfit(const std::string& what) const {
    key.fail(fmt::format("{} does not fit parameter '{}', which has {} bytes", what, parameter.name,
                         bytes.size()));
  }

  void operator()(const Number& number) const {
    const auto* integer = std::get_if<std::int64_t>(&number);
    if (integer != nullptr && parameter.kind == Parameter::Kind::kFloat && !integers_are_bits) {
      return convert_to_float(*integer);
    }
    if (integer == nullptr && parameter.kind == Parameter::Kind::kInteger) {
      return convert_to_integer(std::get<double>(number));
    }
    std::visit(*this, number);
  }

  /// All integers below the limit are exact. Those from it on are also the bits of normal floats.
  void convert_to_float(std::int64_t value) const {
    const DType dtype = *float_of_size(bytes.size());
    const std::int64_t limit = std::int64_t{1} << info_of(dtype).format->fraction_bits;
    if (value <= -limit || value >= limit) {
      key.fail(fmt::format(
          "parameter '{0}' is a float, and the integer {1} could be its value or its bits; write "
          "{1}.0 for the value, or a struct for the bits",
          parameter.name, value));
    }
    store_element(dtype, bytes.data(), element_bits(dtype, value));
  }

  void convert_to_integer(double value) const {
    const bool is_whole = value == std::trunc(value) && value >= -0x1p63 && value < 0x1p63;
    if (!is_whole || !fits_in(static_cast<std::int64_t>(value), bytes.size())) {
      key.fail(fmt::format("parameter '{}' is an integer of {} bytes, which cannot hold {}",
                           parameter.name, bytes.size(), value));
    }
    (*this)(static_cast<std::int64_t>(value));
  }

  void operator()(std::int64_t value) const {
    constexpr std::size_t kWidestInteger = 16;
    if (bytes.empty() || bytes.size() > kWidestInteger || !fits_in(value, bytes.size())) {
      misfit(fmt::format("the integer {}", value));
    }
    for (std::byte& byte : bytes) {
      byte = static_cast<std::byte>(value);
      value >>= 8;
    }
  }

  void operator()(double value) const {
    if (const std::optional<DType> dtype = float_of_size(bytes.size())) {
      const std::uint64_t bits = element_bits(*dtype, value);
      const bool overflows = std::isfinite(value) && !info_of(*dtype).format->is_finite(bits);
      if (!overflows) return store_element(*dtype, bytes.data(), bits);
    }
    misfit(fmt::format("the float {}", value));
  }

  void operator()(const BufferAddress& address) const {
    if (bytes.size() != sizeof(std::uint64_t)) {
      misfit(fmt::format("the address of buffer '{}'", address.buffer));
    }
    store_as(bytes.data(), bindings.address_of(address));
  }

  void operator()(const std::string& name) const {
    if (!bindings.maps.contains(name)) return (*this)(BufferAddress{name});
    if (bytes.size() == sizeof(tensor_map::MapBytes)) {
      store_as(bytes.data(), bindings.maps.at(name));
    } else if (bytes.size() == sizeof(std::uint64_t)) {
      store_as(bytes.data(), bindings.copy_map(name));
    } else {
      misfit(fmt::format("tensor map '{}' (128 bytes, or 8 for its address)", name));
    }
  }

  void operator()(const Struct& argument) const {
    if (argument.size != bytes.size()) misfit(fmt::format("a struct of {} bytes", argument.size));
    for (const Field& field : argument.fields) store_field(field, bindings, &bytes[field.at]);
  }
};

}  // namespace

Bytes pack_arguments(const std::vector<Argument>& args, const Kernel& kernel,
                     const Bindings& bindings, const Key& key, bool integers_are_bits) {
  if (args.size() != kernel.parameters.size()) {
    key.fail(fmt::format("kernel '{}' takes {} argument{}, but the launch gives {}", kernel.name,
                         kernel.parameters.size(), kernel.parameters.size() == 1 ? "" : "s",
                         args.size()));
  }
  Bytes space(kernel.parameter_bytes);
  for (std::size_t i = 0; i < args.size(); ++i) {
    const Parameter& parameter = kernel.parameters[i];
    const std::span bytes = std::span(space).subspan(parameter.offset, parameter.size);
    std::visit(ParameterWriter{parameter, bytes, bindings, key[i], integers_are_bits}, args[i]);
  }
  return space;
}

}  // namespace gpusim
