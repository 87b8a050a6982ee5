#include "sim/runtime/queue/host_instruction.h"

#include <dlfcn.h>

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <string_view>

namespace gpusim {
namespace {

/// The prefix that picks among the forms of a vector instruction, as VEX numbers them.
enum class Form : std::uint8_t { kPlain, k66, kF3, kF2 };

bool is_any_of(std::uint8_t byte, std::initializer_list<std::uint8_t> bytes) {
  return std::ranges::find(bytes, byte) != bytes.end();
}

/// For an opcode that follows 0F, and registers of `whole` bytes.
unsigned vector_bytes(std::uint8_t opcode, Form form, unsigned whole) {
  const bool is_of_floats = is_any_of(
      opcode, {0x10, 0x11, 0x28, 0x29, 0x2B, 0x54, 0x57, 0x58, 0x59, 0x5C, 0x5D, 0x5E, 0x5F});
  if (is_of_floats) return form == Form::kF3 ? 4 : form == Form::kF2 ? 8 : whole;
  if (is_any_of(opcode, {0x6F, 0x7F, 0xD4, 0xDB, 0xE7, 0xEB, 0xEF, 0xFA, 0xFB, 0xFE}))
    return form == Form::kPlain ? 8 : whole;
  const bool moves_half =
      is_any_of(opcode, {0x12, 0x13, 0x16, 0x17, 0xD6}) || (opcode == 0x7E && form == Form::kF3);
  return moves_half ? 8 : 1;
}

/// For an instruction that starts with VEX or EVEX. Masks and broadcasts may narrow the latter's.
unsigned extended_bytes(const std::uint8_t* code) {
  const auto form_in = [](std::uint8_t byte) { return static_cast<Form>(byte & 3); };
  if (code[0] == 0xC5) return vector_bytes(code[2], form_in(code[1]), 16 << (code[1] >> 2 & 1));
  if ((code[1] & 7) != 1) return 1;
  if (code[0] == 0xC4) return vector_bytes(code[3], form_in(code[2]), 16 << (code[2] >> 2 & 1));
  return (code[3] & 0x17) != 0 ? 1
                               : vector_bytes(code[4], form_in(code[2]), 16 << (code[3] >> 5 & 3));
}

}  // namespace

HostInstruction inspect_instruction(const void* code) {
  const auto* next = static_cast<const std::uint8_t*>(code);
  if (next == nullptr) return {};
  if (is_any_of(*next, {0xC4, 0xC5, 0x62})) return {extended_bytes(next)};
  HostInstruction found;
  Form form = Form::kPlain;
  for (; is_any_of(*next, {0x66, 0xF0, 0xF2, 0xF3}); ++next) {
    found.is_atomic |= *next == 0xF0;
    if (*next != 0xF0) form = *next == 0x66 ? Form::k66 : *next == 0xF3 ? Form::kF3 : Form::kF2;
  }
  const bool has_rex = (*next & 0xF0) == 0x40;
  const bool is_wide = has_rex && (*next & 8) != 0;
  const std::uint8_t opcode = next[has_rex ? 1 : 0];
  found.is_atomic |= opcode == 0x87;
  if (opcode == 0x0F) {
    found.bytes = vector_bytes(next[has_rex ? 2 : 1], form, 16);
  } else if (is_any_of(opcode, {0x01, 0x03, 0x29, 0x2B, 0x39, 0x3B, 0x81, 0x83, 0x87, 0x89, 0x8B,
                                0xA5, 0xAB, 0xC7})) {
    found.bytes = is_wide ? 8 : form == Form::k66 ? 2 : 4;
  }
  return found;
}

bool is_in_c_library(const void* code) {
  Dl_info info{};
  return dladdr(code, &info) != 0 &&
         std::string_view(info.dli_fname).find("/libc.so") != std::string_view::npos;
}

// memmove(), which is memcpy() too, keeps to its bytes. Its symbol does not give its size.
bool reads_ahead(const void* code) {
  constexpr std::uintptr_t kLongestMemmove = 2048;
  static const auto memmove_start =
      reinterpret_cast<std::uintptr_t>(dlsym(RTLD_DEFAULT, "memmove"));
  return reinterpret_cast<std::uintptr_t>(code) - memmove_start >= kLongestMemmove &&
         is_in_c_library(code);
}

}  // namespace gpusim
