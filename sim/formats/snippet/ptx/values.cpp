#include "sim/formats/snippet/ptx/values.h"

#include <array>
#include <bit>

#include "gpusim/error.h"
#include "sim/core/machine/describe.h"

namespace gpusim::snippet {
namespace {

using Kind = Expression::Kind;
using ptx::Type;

std::string_view mnemonic_of(Kind kind) {
  constexpr std::array<std::string_view, 19> kFromMultiply{
      "mul.lo.s64",  "div.s64",     "rem.s64",     "add.s64",     "sub.s64",
      "shl.b64",     "shr.s64",     "and.b64",     "xor.b64",     "or.b64",
      "selp.b64",    "setp.lt.s64", "setp.gt.s64", "setp.le.s64", "setp.ge.s64",
      "setp.eq.s64", "setp.ne.s64", "and.pred",    "or.pred"};
  return kFromMultiply[static_cast<int>(kind) - static_cast<int>(Kind::kMultiply)];
}

std::string value_of(Assembly& out, const Expression& expression);

std::string truth_of(Assembly& out, const Expression& expression) {
  if (!expression.is_condition())
    return out.compute(1, "setp.ne.s64", value_of(out, expression), 0);
  const bool logical = expression.kind == Kind::kBoth || expression.kind == Kind::kEither;
  const auto operand_of = logical ? truth_of : value_of;
  const std::string left = operand_of(out, expression.operands[0]);
  const std::string right = operand_of(out, expression.operands[1]);
  return out.compute(1, mnemonic_of(expression.kind), left, right);
}

/// A 64-bit register, or a constant. Both sides of a choice are computed: no division traps.
std::string value_of(Assembly& out, const Expression& expression) {
  const Kind kind = expression.kind;
  if (kind == Kind::kConstant) return std::to_string(expression.value);
  if (kind == Kind::kCoordinate) return out.coordinate(static_cast<Coordinate>(expression.value));
  if (expression.is_condition())
    return out.compute(64, "selp.b64", 1, 0, truth_of(out, expression));
  const std::size_t first = kind == Kind::kChoose ? 1 : 0;
  const std::string left = value_of(out, expression.operands[first]);
  std::string right = value_of(out, expression.operands[first + 1]);
  if (kind == Kind::kChoose) {
    return out.compute(64, mnemonic_of(kind), left, right, truth_of(out, expression.operands[0]));
  }
  if (kind == Kind::kAdd && left == "0") return right;
  if (kind == Kind::kShiftLeft || kind == Kind::kShiftRight) {
    right = out.compute(32, "cvt.u32.u64", out.compute(64, "min.u64", right, 64));
  }
  return out.compute(64, mnemonic_of(kind), left, right);
}

/// `value` is a 64-bit register.
std::string convert(Assembly& out, const std::string& value, Type type) {
  const unsigned bits = bit_width(type);
  switch (type) {
    case Type::kPred:
      return out.compute(1, "setp.ne.s64", value, 0);
    case Type::kF16:
    case Type::kF32:
    case Type::kF64:
      return out.compute(bits, fmt::format("cvt.rn.{}.s64", to_string(type)), value);
    case Type::kTf32:
      return convert(out, value, Type::kF32);
    case Type::kBf16:
      return out.compute(bits, "cvt.rn.bf16.f32", convert(out, value, Type::kF32));
    case Type::kF16x2:
    case Type::kBf16x2: {
      const std::string half = convert(out, value, type == Type::kF16x2 ? Type::kF16 : Type::kBf16);
      return out.compute(bits, "mov.b32", fmt::format("{{{0}, {0}}}", half));
    }
    case Type::kB128: {
      const std::string sign = out.compute(64, "shr.s64", value, 63);
      return out.compute(bits, "mov.b128", fmt::format("{{{}, {}}}", value, sign));
    }
    default:
      return bits == 64 ? value : out.compute(bits, fmt::format("cvt.u{}.u64", bits), value);
  }
}

/// Nothing if PTX has no constants of that type.
std::optional<std::string> literal(std::int64_t value, Type type) {
  if (type == Type::kF32) {
    return fmt::format("0f{:08X}", std::bit_cast<std::uint32_t>(static_cast<float>(value)));
  }
  if (type == Type::kF64) {
    return fmt::format("0d{:016X}", std::bit_cast<std::uint64_t>(static_cast<double>(value)));
  }
  if (is_float(type) || type == Type::kPred || type == Type::kB128) return std::nullopt;
  return std::to_string(value);
}

/// Whether an operand outside brackets is a generic address.
bool takes_generic_address(std::string_view mnemonic) {
  return mnemonic.starts_with("isspacep") || mnemonic.starts_with("cvta.to") ||
         mnemonic == "mapa.u64" || mnemonic == "getctarank.u64";
}

std::string value_of(Assembly& out, Addresses& addresses, const ptx::Addend& addend,
                     AddendType type, std::optional<Space> wanted) {
  if (!type.space) {
    return out.compute(64, type.bits == 64 ? "mov.b64" : "cvt.s64.s32", addend.name);
  }
  std::string address = type.symbol == nullptr ? out.compute(64, "mov.u64", addend.name)
                        : type.symbol->shared  ? addresses.shared(out, *type.symbol)
                                               : addresses.global(out, addend.name);
  if (!wanted || wanted == type.space || (is_shared(*wanted) && is_shared(*type.space))) {
    return address;
  }
  if (wanted != Space::kGeneric) {
    throw InputError(fmt::format("{} needs a {} address, but '{}' is in {} memory",
                                 out.statement()->mnemonic, to_string(*wanted), addend.name,
                                 to_string(*type.space)));
  }
  if (type.space == Space::kGlobal) return address;
  const std::string_view space = type.space == Space::kShared     ? "shared"
                                 : type.space == Space::kLocal    ? "local"
                                 : type.space == Space::kConstant ? "const"
                                                                  : "param";
  return out.compute(64, fmt::format("cvta.{}.u64", space), address);
}

}  // namespace

std::string compute_sum(Assembly& out, Addresses& addresses, const ptx::Sum& sum,
                        const SumType& type) {
  if (type.is_constant) {
    if (auto text = literal(type.offset.value, type.type.value_or(Type::kS64))) return *text;
  }
  if (sum.addends.empty() && type.type == Type::kPred) return truth_of(out, type.offset);
  const std::optional<Space> wanted =
      takes_generic_address(out.statement()->mnemonic) ? Space::kGeneric : type.address;
  std::string total = value_of(out, type.offset);
  for (std::size_t i = 0; i < sum.addends.size(); ++i) {
    const ptx::Addend& addend = sum.addends[i];
    const std::string value = value_of(out, addresses, addend, type.addends[i], wanted);
    total = total == "0" && !addend.subtracted
                ? value
                : out.compute(64, addend.subtracted ? "sub.s64" : "add.s64", total, value);
  }
  if (!total.starts_with('%')) total = out.compute(64, "mov.b64", total);
  return convert(out, total, *type.type);
}

}  // namespace gpusim::snippet
