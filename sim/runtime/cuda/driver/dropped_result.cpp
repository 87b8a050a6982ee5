// On x86-64 a result comes back in eax. This follows the caller's instructions from the return
// address until one overwrites that register. It knows only the few that compilers put between two
// calls, and takes any other for a use. Where the caller returns, as the toolkit's inline wrappers
// do, its own caller is asked.
#include "sim/runtime/cuda/driver/dropped_result.h"

#include <dlfcn.h>
#include <execinfo.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <filesystem>
#include <span>
#include <utility>

#include "sim/core/base/bytes.h"

namespace gpusim::cuda {
namespace {

enum class Fate : std::uint8_t { kOpen, kDropped, kMaybeUsed, kReturned };

class InstructionWalk {
 public:
  explicit InstructionWalk(const void* start) : next_(static_cast<const std::byte*>(start)) {}

  Fate fate_of_eax() {
    constexpr int kMostInstructions = 32;
    for (int count = 0; count < kMostInstructions; ++count) {
      if (const Fate fate = step(); fate != Fate::kOpen) return fate;
    }
    return Fate::kMaybeUsed;
  }

 private:
  /// What a ModRM byte, and those that it calls for, say of register 0.
  struct Operands {
    unsigned extension;  ///< The `reg` field, where it is part of the opcode.
    bool reg_is_eax;
    bool other_is_eax;
    bool address_uses_rax;
  };

  template <class T = std::uint8_t>
  T take() {
    next_ += sizeof(T);
    return load_as<T>(next_ - sizeof(T));
  }
  Fate skip(std::ptrdiff_t bytes) {
    next_ += bytes;
    return Fate::kOpen;
  }

  Operands take_operands(unsigned rex) {
    const unsigned modrm = take();
    const unsigned mode = modrm >> 6;
    const unsigned reg = modrm >> 3 & 7;
    unsigned base = modrm & 7;
    bool indexed_by_rax = false;
    if (mode != 3 && base == 4) {
      const unsigned sib = take();
      base = sib & 7;
      indexed_by_rax = (sib >> 3 & 7) == 0 && (rex & 2) == 0;
    }
    skip(mode == 1 ? 1 : mode == 2 || (mode == 0 && base == 5) ? 4 : 0);
    const bool base_is_rax = base == 0 && (rex & 1) == 0;
    return {reg, reg == 0 && (rex & 4) == 0, mode == 3 && base_is_rax,
            mode != 3 && (base_is_rax || indexed_by_rax)};
  }

  static Fate effect(bool reads, bool overwrites) {
    return reads ? Fate::kMaybeUsed : overwrites ? Fate::kDropped : Fate::kOpen;
  }

  /// A function's last check of its stack canary, which passes: sub or xor, then je or jne.
  Fate pass_canary_check() {
    const unsigned rex = take();
    const unsigned opcode = take();
    if ((rex & 0xF8) != 0x48 || (opcode != 0x2B && opcode != 0x33)) return Fate::kMaybeUsed;
    if (take_operands(rex).reg_is_eax) return Fate::kMaybeUsed;
    const unsigned branch = take();
    if (branch == 0x74) return skip(take<std::int8_t>());
    return branch == 0x75 ? skip(1) : Fate::kMaybeUsed;
  }

  Fate step() {
    unsigned opcode = take();
    const unsigned rex = (opcode & 0xF0) == 0x40 ? std::exchange(opcode, take()) : 0;
    const bool names_eax = (opcode & 7) == 0 && (rex & 1) == 0;
    if ((opcode & 0xF8) == 0x58) return effect(false, names_eax);  // pop
    if ((opcode & 0xF8) == 0xB8) {                                 // mov of a constant
      skip((rex & 8) != 0 ? 8 : 4);
      return effect(false, names_eax);
    }
    // clang-format off
    switch (opcode) {
      case 0x64: return pass_canary_check();
      case 0x90: return effect(rex != 0, false);      // nop
      case 0xC9: return Fate::kOpen;                  // leave
      case 0xC3: return Fate::kReturned;
      case 0xE8: return Fate::kDropped;               // call
      case 0xE9: return skip(take<std::int32_t>());   // jmp
      case 0xEB: return skip(take<std::int8_t>());    // jmp
      case 0x31: case 0x81: case 0x83: case 0x89: case 0x8B: case 0x8D: case 0xC7: case 0xFF:
        return step_with(opcode, take_operands(rex));
      default:   return Fate::kMaybeUsed;
    }
    // clang-format on
  }

  Fate step_with(unsigned opcode, Operands operands) {
    const auto [extension, reg, other, in_address] = operands;
    if (in_address) return Fate::kMaybeUsed;
    skip(opcode == 0x83 ? 1 : opcode == 0x81 || opcode == 0xC7 ? 4 : 0);
    // clang-format off
    switch (opcode) {
      case 0x31: return effect(reg != other, reg);              // xor
      case 0x89: return effect(reg, other);                     // mov from `reg`
      case 0x8B: case 0x8D: return effect(other, reg);          // mov or lea to `reg`
      case 0xC7: return effect(false, other);                   // mov of a constant
      case 0xFF: return effect(other || extension != 2, true);  // indirect call
      default:   return effect(other, false);                   // arithmetic with a constant
    }
    // clang-format on
  }

  const std::byte* next_;
};

bool is_in_cuda_library(const void* code) {
  Dl_info place{};
  if (dladdr(code, &place) == 0 || place.dli_fname == nullptr) return false;
  const std::string file = std::filesystem::path(place.dli_fname).filename();
  return file.starts_with("libcuda.so") || file.starts_with("libcudart.so");
}

#ifdef __x86_64__
constexpr bool kKnowsHostCode = true;
#else
constexpr bool kKnowsHostCode = false;
#endif

}  // namespace

bool caller_drops_result() {
  if (!kKnowsHostCode) return false;
  std::array<void*, 64> frames{};
  const std::span<void*> stack(frames.data(), backtrace(frames.data(), frames.size()));
  // A sanitizer's own backtrace() may come first.
  auto frame = std::find_if(stack.begin(), stack.end(), is_in_cuda_library);
  for (frame = std::find_if_not(frame, stack.end(), is_in_cuda_library); frame != stack.end();
       ++frame) {
    const Fate fate = InstructionWalk(*frame).fate_of_eax();
    if (fate != Fate::kReturned) return fate == Fate::kDropped;
  }
  return false;
}

}  // namespace gpusim::cuda
