#include "ref/memory.h"

namespace gpusim::ref {

Word Place::get(Type type, std::size_t index) const {
  const std::size_t first_bit = index * type.bits;
  Word value = 0;
  for (unsigned bit = 0; bit < type.bits; bit += 8) {
    value |= Word{memory.at(offset + (first_bit + bit) / 8)} << bit;
  }
  // Types narrower than a byte fill it from its low bits up.
  return (value >> first_bit % 8) & type.all_ones();
}

void Place::set(Type type, std::size_t index, Word value) const {
  if (type.bits < 8) {
    std::uint8_t& byte = memory.at(offset + index * type.bits / 8);
    byte ^= ((get(type, index) ^ value) & type.all_ones()) << index * type.bits % 8;
  }
  for (unsigned byte = 0; byte < type.bytes(); ++byte) {
    memory.at(offset + index * type.bytes() + byte) = static_cast<std::uint8_t>(value >> 8 * byte);
  }
}

void load(Type type, unsigned count, Place from, Type register_type, Place registers) {
  for (unsigned i = 0; i < count; ++i) {
    registers.set(register_type, i, extend(type, from.get(type, i)));
  }
}

void store(Type type, unsigned count, Place to, Type register_type, Place registers) {
  for (unsigned i = 0; i < count; ++i) to.set(type, i, registers.get(register_type, i));
}

void store_zeros(Place to, std::size_t bytes) {
  for (std::size_t i = 0; i < bytes; ++i) to.set(kB8, i, 0);
}

}  // namespace gpusim::ref
