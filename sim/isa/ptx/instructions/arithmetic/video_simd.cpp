// The SIMD video instructions: the same arithmetic on two halves or four bytes at once.
#include "sim/isa/ptx/instructions/arithmetic/video.h"
#include "sim/isa/ptx/instructions/families.h"

namespace gpusim::ptx::arithmetic {
namespace {

using enum VideoOperation;

/// The digits of an operand's selector, such as the "3210" of .b3210. Empty if it has none.
std::string_view selector_digits(Decoder& in, unsigned position, unsigned count) {
  const std::string_view name = in.selector(position);
  if (name.empty()) return name;
  const bool is_mask = position == 0;
  const std::string_view allowed =
      std::string_view("01234567").substr(0, is_mask ? count : 2 * count);
  const std::string_view digits = name.substr(1);
  const bool right_length = is_mask ? !digits.empty() : digits.size() == count;
  if (name[0] != (count == 2 ? 'h' : 'b') || !right_length ||
      digits.find_first_not_of(allowed) != std::string_view::npos) {
    in.reject("." + std::string(name) + " is no selector for this operand");
  }
  return digits;
}

/// For each element of the result, which of those in b:a a source takes.
using Picks = std::array<std::uint8_t, 4>;

Picks picks_of(Decoder& in, unsigned position, unsigned count) {
  const std::string_view digits = selector_digits(in, position, count);
  Picks picks{};
  for (unsigned i = 0; i < count; ++i) {
    picks[i] = digits.empty() ? (position - 1) * count + i : digits[count - 1 - i] - '0';
  }
  return picks;
}

std::uint8_t mask_of(Decoder& in, unsigned count) {
  unsigned mask = 0;
  for (const char digit : selector_digits(in, 0, count)) mask |= 1U << (digit - '0');
  return mask != 0 ? mask : (1U << count) - 1;
}

struct Simd {
  VideoStage stage;
  IntegerFormat d;
  IntegerFormat a;
  IntegerFormat b;
  Picks picks_a;
  Picks picks_b;
  std::uint8_t mask;
  bool saturate;
  bool accumulate;
};

U32 simd(const Simd& video, U32 a, U32 b, U32 c) {
  const U64 both = U64{b} << 32 | a;
  for (const unsigned i : EachLane(video.mask)) {
    const S64 value = video.stage(video.a.element(both, video.picks_a[i]),
                                  video.b.element(both, video.picks_b[i]));
    c = video.accumulate
            ? c + value
            : video.d.with_element(c, i, video.saturate ? video.d.clamp(value) : value);
  }
  return c;
}

template <VideoOperation kOperation, unsigned kCount>
void decode_simd(Decoder& in) {
  constexpr std::uint8_t kWidth = 32 / kCount;
  const VideoSigns signs(in, kOperation);
  Lanes<simd>::bind(in);
  in.emit(Lanes<simd>::active_lanes, Simd{VideoStage(in, kOperation),
                                          {kWidth, signs.d},
                                          {kWidth, signs.a},
                                          {kWidth, signs.b},
                                          picks_of(in, 1, kCount),
                                          picks_of(in, 2, kCount),
                                          mask_of(in, kCount),
                                          in.has("sat"),
                                          in.has("add")});
}

template <VideoOperation kOperation>
void add_forms(const std::string& opcode, Forms& forms) {
  const char* modifiers = kOperation == kCompare ? " u32|s32 u32|s32 eq|ne|lt|le|gt|ge {add}"
                                                 : " u32|s32 u32|s32 u32|s32 {sat|add}";
  forms.push_back({opcode + "2" + modifiers, kSm75, decode_simd<kOperation, 2>});
  forms.push_back({opcode + "4" + modifiers, kSm75, decode_simd<kOperation, 4>});
}

}  // namespace

Forms simd_video_forms() {
  Forms forms;
  add_forms<kAdd>("vadd", forms);
  add_forms<kSubtract>("vsub", forms);
  add_forms<kAverage>("vavrg", forms);
  add_forms<kDistance>("vabsdiff", forms);
  add_forms<kMinimum>("vmin", forms);
  add_forms<kMaximum>("vmax", forms);
  add_forms<kCompare>("vset", forms);
  return forms;
}

}  // namespace gpusim::ptx::arithmetic
