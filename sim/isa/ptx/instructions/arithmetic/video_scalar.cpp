// The scalar video instructions: arithmetic on one byte, half or word of each operand.
//
// No current GPU has them. The assembler expands each into ordinary instructions, which depart from
// the manual's pseudocode in the ways noted below. This follows the expansion.
#include "sim/isa/ptx/instructions/arithmetic/video.h"
#include "sim/isa/ptx/instructions/families.h"

namespace gpusim::ptx::arithmetic {
namespace {

using enum VideoOperation;

/// The part of a register that .b0 to .b3, .h0 or .h1 names, or all of it.
struct Part {
  static Part of(Decoder& in, unsigned position, bool has_sign) {
    const std::string_view name = in.selector(position);
    if (name.empty()) return {{32, has_sign}, 0};
    const std::uint8_t bits = name[0] == 'b' ? 8 : 16;
    const unsigned index = name.back() - '0';
    if (name.size() != 2 || (name[0] != 'b' && name[0] != 'h') || index >= 32U / bits) {
      in.reject("a selector here is .b0 to .b3, .h0 or .h1, not ." + std::string(name));
    }
    return {{bits, has_sign}, static_cast<std::uint8_t>(index)};
  }

  S64 read(U32 word) const { return format.element(word, index); }
  /// The upper half is replaced by the upper half of `value`, not by its lower.
  U32 replace(U32 word, S64 value) const {
    return format.with_element(word, index, format.bits == 16 ? read(value) : value);
  }

  IntegerFormat format;
  std::uint8_t index;
};

enum class Secondary : std::uint8_t { kMerge, kAdd, kMinimum, kMaximum };

struct Scalar {
  VideoStage stage;
  Part d;
  Part a;
  Part b;
  Secondary secondary;
  bool saturate;

  bool shifts() const {
    return stage.operation() == kShiftLeft || stage.operation() == kShiftRight;
  }
  bool sums() const { return stage.operation() == kAdd || stage.operation() == kSubtract; }
};

S64 saturated(const Scalar& video, S64 value) {
  const IntegerFormat d = video.d.format;
  // A shift keeps 34 bits, and is clamped to a word even if only a part is written.
  if (video.shifts())
    return IntegerFormat{32, d.has_sign}.clamp(IntegerFormat{34, true}.extend(value));
  // In a part, every negative value counts as too large. In an unsigned word, none does.
  if (d.bits < 32) return static_cast<S64>(std::min<U64>(value, d.max()));
  return d.has_sign ? d.clamp(value) : std::max<S64>(value, 0);
}

/// Compares 64 bits, with d's signedness. Some results have been cut to a signed word by then.
bool is_below(const Scalar& video, S64 value, U32 c) {
  if (video.sums() || (video.shifts() && video.saturate)) value = static_cast<S32>(value);
  return video.d.format.has_sign ? value < static_cast<S32>(c) : static_cast<U64>(value) < c;
}

U32 scalar(const Scalar& video, U32 a, U32 b, U32 c) {
  S64 value = video.stage(video.a.read(a), video.b.read(b));
  if (video.saturate) value = saturated(video, value);
  switch (video.secondary) {
    case Secondary::kAdd:
      return static_cast<U32>(value) + c;
    case Secondary::kMinimum:
      return is_below(video, value, c) ? value : c;
    case Secondary::kMaximum:
      return is_below(video, value, c) ? c : value;
    case Secondary::kMerge:
      break;
  }
  return video.d.replace(c, value);
}

template <VideoOperation kOperation>
void decode_scalar(Decoder& in) {
  const VideoSigns signs(in, kOperation);
  const Scalar video{
      VideoStage(in, kOperation),
      Part::of(in, 0, signs.d),
      Part::of(in, 1, signs.a),
      Part::of(in, 2, signs.b),
      in.choose<Secondary>(
          {{"add", Secondary::kAdd}, {"min", Secondary::kMinimum}, {"max", Secondary::kMaximum}}),
      in.has("sat")};
  const bool merges = video.d.format.bits < 32;
  const bool combines = video.secondary != Secondary::kMerge;
  if (merges && combines) in.reject("a secondary operation cannot write part of a register");
  bind_operands(in, {32, 32, 32});
  if (merges || combines) {
    in.read(3, Type::kB32);
  } else {
    in.read_constant(0, Type::kB32);
  }
  in.emit(Lanes<scalar>::active_lanes, video);
}

struct VideoMultiplyAdd {
  explicit VideoMultiplyAdd(Decoder& in)
      : a(Part::of(in, 1, is_signed(in.type(1)))),
        b(Part::of(in, 2, is_signed(in.type(2)))),
        negate_product(in.has_minus(1) != in.has_minus(2)),
        negate_c(in.has_minus(3)),
        plus_one(in.has("po")),
        saturate(in.has("sat")),
        scale(in.choose<unsigned>({{"shr7", 7}, {"shr15", 15}})),
        result{32, a.format.has_sign || b.format.has_sign || negate_product || negate_c} {
    if (int{negate_product} + int{negate_c} + int{plus_one} > 1) {
      in.reject("vmad takes only one of .po, a negated product and a negated c");
    }
  }

  Part a;
  Part b;
  bool negate_product;
  bool negate_c;
  bool plus_one;
  bool saturate;
  unsigned scale;
  IntegerFormat result;
};

/// All three operands count as signed words, whatever their types.
U32 video_multiply_add(const VideoMultiplyAdd& video, U32 a, U32 b, S32 c) {
  const S64 product = kS32Format.extend(video.a.read(a)) * kS32Format.extend(video.b.read(b));
  const S64 sum = (video.negate_product ? -product : product) + (video.negate_c ? -S64{c} : c) +
                  (video.plus_one ? 1 : 0);
  const S64 scaled = video.result.has_sign ? sum >> video.scale
                                           : static_cast<S64>(static_cast<U64>(sum) >> video.scale);
  return video.saturate ? video.result.clamp(scaled) : scaled;
}

}  // namespace

Forms scalar_video_forms() {
  const std::string plain = " u32|s32 u32|s32 u32|s32 {sat} {add|min|max}";
  const std::string shift = " u32|s32 u32|s32 u32 {sat} clamp|wrap {add|min|max}";
  return {
      {"vadd" + plain, kSm75, decode_scalar<kAdd>},
      {"vsub" + plain, kSm75, decode_scalar<kSubtract>},
      {"vabsdiff" + plain, kSm75, decode_scalar<kDistance>},
      {"vmin" + plain, kSm75, decode_scalar<kMinimum>},
      {"vmax" + plain, kSm75, decode_scalar<kMaximum>},
      {"vshl" + shift, kSm75, decode_scalar<kShiftLeft>},
      {"vshr" + shift, kSm75, decode_scalar<kShiftRight>},
      {"vset u32|s32 u32|s32 eq|ne|lt|le|gt|ge {add|min|max}", kSm75, decode_scalar<kCompare>},
      {"vmad u32|s32 u32|s32 u32|s32 {po} {sat} {shr7|shr15}", kSm75,
       lane_by_lane<video_multiply_add>},
  };
}

}  // namespace gpusim::ptx::arithmetic
