#include "sim/isa/ptx/type.h"

#include <array>
#include <bit>

namespace gpusim::ptx {
namespace {

struct Description {
  std::string_view name;
  unsigned bits;
};

// In the order of Type.
constexpr std::array<Description, 42> kTypes{{
    {"pred", 1},     {"b1", 1},      {"b8", 8},      {"b16", 16},    {"b32", 32},    {"b64", 64},
    {"b128", 128},   {"u2", 2},      {"u4", 4},      {"u8", 8},      {"u16", 16},    {"u32", 32},
    {"u64", 64},     {"u16x2", 32},  {"s2", 2},      {"s4", 4},      {"s8", 8},      {"s16", 16},
    {"s32", 32},     {"s64", 64},    {"s16x2", 32},  {"f16", 16},    {"f16x2", 32},  {"bf16", 16},
    {"bf16x2", 32},  {"tf32", 32},   {"f32", 32},    {"f64", 64},    {"e4m3", 8},    {"e5m2", 8},
    {"e4m3x2", 16},  {"e5m2x2", 16}, {"f32x2", 64},  {"e2m1x2", 8},  {"e2m3x2", 16}, {"e3m2x2", 16},
    {"ue8m0x2", 16}, {"e2m1x4", 16}, {"e2m3x4", 32}, {"e3m2x4", 32}, {"e4m3x4", 32}, {"e5m2x4", 32},
}};
static_assert(kTypes.size() == static_cast<std::size_t>(Type::kE5m2x4) + 1);

}  // namespace

std::optional<Type> parse_type(std::string_view name) {
  for (std::size_t i = 0; i < kTypes.size(); ++i) {
    if (kTypes[i].name == name) return static_cast<Type>(i);
  }
  return std::nullopt;
}

std::string_view to_string(Type type) { return kTypes[static_cast<std::size_t>(type)].name; }
unsigned bit_width(Type type) { return kTypes[static_cast<std::size_t>(type)].bits; }
bool is_signed(Type type) { return type >= Type::kS2 && type <= Type::kS16x2; }
bool is_float(Type type) { return type >= Type::kF16; }

Type bits_type(unsigned bits) {
  return static_cast<Type>(static_cast<unsigned>(Type::kB8) + std::countr_zero(bits / 8));
}

}  // namespace gpusim::ptx
