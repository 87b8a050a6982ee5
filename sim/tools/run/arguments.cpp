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

  [[noreturn]] void misfit(const std::string& what) const {
    key.fail(fmt::format("{} does not fit parameter '{}', which has {} bytes", what, parameter.name,
                         bytes.size()));
  }

  void operator()(const Number& number) const { std::visit(*this, number); }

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
    for (const DType dtype : {DType::kF16, DType::kF32, DType::kF64}) {
      const std::uint64_t bits = element_bits(dtype, value);
      const bool overflows = std::isfinite(value) && !info_of(dtype).format->is_finite(bits);
      if (info_of(dtype).bytes == bytes.size() && !overflows) {
        return store_element(dtype, bytes.data(), bits);
      }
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
                     const Bindings& bindings, const Key& key) {
  if (args.size() != kernel.parameters.size()) {
    key.fail(fmt::format("kernel '{}' takes {} argument{}, but the launch gives {}", kernel.name,
                         kernel.parameters.size(), kernel.parameters.size() == 1 ? "" : "s",
                         args.size()));
  }
  Bytes space(kernel.parameter_bytes);
  for (std::size_t i = 0; i < args.size(); ++i) {
    const Parameter& parameter = kernel.parameters[i];
    const std::span bytes = std::span(space).subspan(parameter.offset, parameter.size);
    std::visit(ParameterWriter{parameter, bytes, bindings, key[i]}, args[i]);
  }
  return space;
}

}  // namespace gpusim
