#include "sim/isa/amd/instructions/lane_table.h"

#include <string>

namespace gpusim::amd::alu {

std::string name_of(Type type) {
  if (type.is_real() && type.bits <= 8)
    return (type == kBf8 || type == kBf6 ? "bf" : "fp") + std::to_string(type.bits);
  const char* kind = type == kBf16                ? "bf"
                     : type.is_real()             ? "f"
                     : type.kind == Type::kSigned ? "i"
                                                  : "u";
  return kind + std::to_string(type.bits);
}

void Table::add(std::string_view names, Shape shape, unsigned options, LaneFunction function,
                unsigned table) {
  forms.push_back(
      {std::string(names), static_cast<Targets>(kAll & ~options),
       [row = Row{shape, options, function, table}](Decoder& in) { decode_row(in, row); }});
}

void Table::add(std::string_view names, std::initializer_list<Type> types, Shape shape,
                unsigned options, LaneFunction function, unsigned table) {
  for (const Type type : types) {
    std::string typed;
    for (const char letter : names) {
      typed += letter == '#'   ? name_of(type)
               : letter == '%' ? std::to_string(type.bits)
                               : std::string(1, letter);
    }
    const auto fill = [&](Type any) { return any == kEach ? type : any; };
    add(typed, {fill(shape.d), fill(shape.a), fill(shape.b), fill(shape.c)}, options, function,
        table);
  }
}

}  // namespace gpusim::amd::alu
