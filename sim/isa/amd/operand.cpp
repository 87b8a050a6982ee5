#include "sim/isa/amd/operand.h"

#include <fmt/core.h>

#include <array>
#include <bit>
#include <cctype>
#include <charconv>

#include "gpusim/error.h"
#include "sim/core/numeric/float_format.h"

namespace gpusim::amd {
namespace {

using Kind = Operand::Kind;

struct NamedRegister {
  std::string_view name;
  Slot slot;
  unsigned dwords;
};

constexpr std::array<NamedRegister, 9> kNamedRegisters{{{"vcc_lo", kVcc, 1},
                                                        {"vcc_hi", kVcc + 1, 1},
                                                        {"vcc", kVcc, 2},
                                                        {"exec_lo", kExec, 1},
                                                        {"exec_hi", kExec + 1, 1},
                                                        {"exec", kExec, 2},
                                                        {"m0", kM0, 1},
                                                        {"scc", kScc, 1},
                                                        {"src_scc", kScc, 1}}};

std::optional<std::int64_t> aperture(std::string_view name) {
  if (name == "src_shared_base") return kSharedWindow;
  if (name == "src_shared_limit") return kSharedWindow + kWindowBytes - 1;
  if (name == "src_private_base") return kLocalWindow;
  if (name == "src_private_limit") return kLocalWindow + kWindowBytes - 1;
  if (name == "src_flat_scratch_base_lo") return kFlatScratchBase;
  if (name == "src_flat_scratch_base_hi") return kFlatScratchBase >> 32;
  return std::nullopt;
}

bool unwrap(std::string_view& text, std::string_view before, std::string_view after) {
  if (text.size() <= before.size() + after.size() || !text.starts_with(before) ||
      !text.ends_with(after))
    return false;
  text = trim(text.substr(before.size(), text.size() - before.size() - after.size()));
  return true;
}

bool is_digits(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

class OperandReader {
 public:
  OperandReader(Target target, const Image& image, std::uint64_t pc)
      : target_(target), image_(image), pc_(pc) {}

  Operand read(std::string_view text) {
    operand_.sign_extends = unwrap(text, "sext(", ")");
    // A minus before a number is part of it.
    const bool has_minus =
        text.size() > 1 && text[0] == '-' && (std::isalpha(text[1]) != 0 || text[1] == '|');
    operand_.negates = unwrap(text, "neg(", ")") || (has_minus && unwrap(text, "-", ""));
    operand_.absolute = unwrap(text, "|", "|") || unwrap(text, "abs(", ")");
    if (text == "off" || text == "null") {
      operand_.kind = text == "off" ? Kind::kOff : Kind::kNull;
    } else if (!read_register(text)) {
      read_constant(text);
    }
    return operand_;
  }

 private:
  bool read_register(std::string_view text) {
    for (const NamedRegister& named : kNamedRegisters) {
      if (named.name == text) return set(Kind::kScalar, named.slot, named.dwords);
    }
    if (text.starts_with('v') && (text.ends_with(".l") || text.ends_with(".h"))) {
      operand_.half = text.back() == 'l' ? Operand::Half::kLow : Operand::Half::kHigh;
      text.remove_suffix(2);
    }
    const bool is_gfx9 = target_ != kGfx1250;
    return read_tuple(text, "v", Kind::kVector, kFirstVgprNumber, is_gfx9 ? 256 : kMaxVgprs) ||
           read_tuple(text, "s", Kind::kScalar, kFirstSgpr, kSgprs) ||
           read_tuple(text, "a", Kind::kVector, kFirstAgprNumber, is_gfx9 ? kMaxAgprs : 0) ||
           read_tuple(text, "ttmp", Kind::kScalar, kFirstTtmp, kTtmps);
  }

  bool read_tuple(std::string_view text, std::string_view prefix, Kind kind, unsigned base,
                  std::int64_t count) {
    if (!text.starts_with(prefix)) return false;
    std::string_view range = text.substr(prefix.size());
    if (!is_digits(range) && !unwrap(range, "[", "]")) return false;
    const std::size_t colon = range.find(':');
    const std::int64_t first = image_.evaluate(range.substr(0, colon));
    const std::int64_t last =
        colon == std::string_view::npos ? first : image_.evaluate(range.substr(colon + 1));
    if (first < 0 || last < first || last >= count) {
      throw InputError(fmt::format("{} has no register {}", to_string(target_), text));
    }
    return set(kind, base + first, last - first + 1);
  }

  bool set(Kind kind, unsigned number, unsigned dwords) {
    operand_.kind = kind;
    operand_.number = number;
    operand_.dwords = dwords;
    return true;
  }

  void read_constant(std::string_view text) {
    constexpr std::array<std::string_view, 5> kUnmodelled{"flat_scratch", "xnack_mask", "src_",
                                                          "vccz", "execz"};
    if (const std::optional<std::int64_t> address = aperture(text)) {
      operand_.integer = *address;
      return;
    }
    for (const std::string_view prefix : kUnmodelled) {
      if (text.starts_with(prefix) && text.find('@') == std::string_view::npos) {
        throw UnsupportedError(fmt::format("the register {}", text));
      }
    }
    // These only force an encoding.
    const bool is_whole = unwrap(text, "lit64(", ")");
    unwrap(text, "lit(", ")");
    double real = 0;
    if (text.find('.') != std::string_view::npos &&
        std::from_chars(text.begin(), text.end(), real).ptr == text.end()) {
      operand_.real = real;
    } else {
      operand_.integer = image_.evaluate(text, pc_);
      operand_.is_whole = is_whole;
    }
  }

  Target target_;
  const Image& image_;
  std::uint64_t pc_;
  Operand operand_;
};

std::string register_name(unsigned number, bool has_agprs) {
  if (has_agprs && number >= kFirstAgprNumber) return fmt::format("a{}", number - kFirstAgprNumber);
  if (number >= kFirstVgprNumber) return fmt::format("v{}", number - kFirstVgprNumber);
  for (const NamedRegister& named : kNamedRegisters) {
    if (named.slot == number) return std::string(named.name);
  }
  return number >= kFirstTtmp ? fmt::format("ttmp{}", number - kFirstTtmp)
                              : fmt::format("s{}", number - kFirstSgpr);
}

}  // namespace

std::uint64_t Operand::bits(Reading reading) const {
  constexpr std::int64_t kLargestInline = 64;
  constexpr std::uint64_t kInverseTwoPi = 0x3FC45F306DC9C882;
  if (real) {
    if (reading == Reading::kF16) return numeric::narrow(numeric::kF16, *real);
    if (reading == Reading::kBf16) return numeric::narrow(numeric::kBf16, *real);
    if (reading == Reading::kBits32) return numeric::narrow(numeric::kF32, *real);
    return *real == 0.15915494 ? kInverseTwoPi : std::bit_cast<std::uint64_t>(*real);
  }
  // A literal of 32 bits is the upper half of a double.
  if (reading == Reading::kF64 && integer > kLargestInline && integer >> 32 == 0 && !is_whole)
    return std::uint64_t(integer) << 32;
  return reading == Reading::kBits64 || reading == Reading::kF64
             ? integer
             : static_cast<std::uint32_t>(integer);
}

Operand parse_operand(std::string_view text, Target target, const Image& image, std::uint64_t pc) {
  return OperandReader(target, image, pc).read(text);
}

std::string register_name_gfx9(unsigned number) { return register_name(number, true); }
std::string register_name_gfx1250(unsigned number) { return register_name(number, false); }

}  // namespace gpusim::amd
