#include "hwcheck/fuzz/probe.h"

#include "sim/formats/trace/elements.h"
#include "sim/isa/tensor_map/limits.h"

namespace gpusim::hwcheck {

std::string Array::register_name(std::size_t index) const {
  if (file != 0) return fmt::format("{}{}", file, first_register + index);
  return count == 1 ? "%" + name : fmt::format("%{}{}", name, index);
}

std::string Registers::braced() const {
  std::string list;
  for (const std::string& name : names) list.append(list.empty() ? "{" : ", ").append(name);
  return list + '}';
}

std::string Probe::global(Array array) {
  emit("add.u64 %{0}, {0}, $({1} * {2});", array.name, case_index(),
       array.count * info_of(array.dtype).bytes);
  return "%" + arrays_.emplace_back(std::move(array)).name;
}

std::string Probe::shared(Array array) {
  array.home = Array::kShared;
  return arrays_.emplace_back(std::move(array)).name;
}

Registers Probe::per_thread(Array array) {
  array.home = Array::kPerThread;
  return load_registers(arrays_.emplace_back(std::move(array)),
                        fmt::format("(block * {} + tid)", block_threads_));
}

Registers Probe::per_case(Array array) {
  array.home = Array::kPerCase;
  return load_registers(arrays_.emplace_back(std::move(array)), case_index());
}

Registers Probe::load_registers(const Array& array, const std::string& index) {
  const unsigned bytes = info_of(array.dtype).bytes;
  const std::string address =
      fmt::format("{} + $({} * {})", array.name, index, array.count * bytes);
  Registers registers;
  for (std::size_t i = 0; i < array.count; ++i) {
    const std::string& name = registers.names.emplace_back(array.register_name(i));
    const std::string offset = i == 0 ? "" : fmt::format(" + {}", i * bytes);
    if (array.input == Input::kZeros) {
      emit("mov.{} {}, 0;", bytes == 1 ? "pred" : fmt::format("b{}", 8 * bytes), name);
    } else if (bytes == 1) {
      emit("ld.global.u8 %flag, [{}{}]; setp.ne.u16 {}, %flag, 0;", address, offset, name);
    } else {
      emit("ld.global.b{} {}, [{}{}];", 8 * bytes, name, address, offset);
    }
  }
  return registers;
}

std::string Probe::tensor_map(const std::string& tensor) {
  tensor_ = tensor;
  return global({"map", DType::kU8, tensor_map::kMapBytes, Input::kZeros});
}

std::string Probe::case_index() const {
  return blocks_ == 1 ? "block" : fmt::format("block / {}", blocks_);
}

std::string Probe::rank() const { return blocks_ == 1 ? "0" : fmt::format("block % {}", blocks_); }

std::size_t Probe::elements_per_case(const Array& array) const {
  if (array.home == Array::kPerThread) return array.count * threads();
  return array.home == Array::kShared ? array.count * blocks_ : array.count;
}

DType unsigned_dtype(unsigned bits) {
  if (bits <= 16) return bits <= 8 ? DType::kU8 : DType::kU16;
  return bits == 32 ? DType::kU32 : DType::kU64;
}

}  // namespace gpusim::hwcheck
