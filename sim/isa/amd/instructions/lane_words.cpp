// Runs a Plan on rows of 32-bit words, where its operands are no wider and its function has a loop
// for them.
#include <algorithm>

#include "sim/core/numeric/half.h"
#include "sim/isa/amd/instructions/lane_execution.h"

namespace gpusim::amd::alu {
namespace {

constexpr U32 kSignOfWord = 0x80000000;

template <unsigned kLanes>
class WordExecution : Execution {
 public:
  using Execution::Execution;

  /// Returns false, with nothing written, if it meets a NaN or a rounding mode.
  bool run() {
    const Type result = plan_.parts[0].result.type;
    if (result.is_real() && mode_.rounding32() != 0) return false;
    std::array<WordRow, 2> results;
    for (unsigned part = 0; part < plan_.part_count; ++part) {
      const std::array<Field, 3>& fields = plan_.parts[part].sources;
      std::array<WordRow, 3> changed;
      WordSources sources;
      sources.fill(changed[0].data());
      for (unsigned i = 0; i < fields.size() && fields[i].type.bits != 0; ++i) {
        sources[i] = gather(fields[i], i == 0 && plan_.dpp, changed[i]);
        if (fields[i].type.is_real() && has_nan(sources[i])) return false;
      }
      plan_.on_words({flags_in(), mode_, {}, plan_.table}, sources, results[part].data(), kLanes);
    }
    if (result.bits == 0) {
      store_flags(results[0]);
      return true;
    }
    for (unsigned part = 0; part < plan_.part_count; ++part) {
      if (result.is_real() && flushes(result, kKeepsResults))
        map(results[part].data(), results[part], flushed_word);
      store(results[part], warp_.row(plan_.parts[part].result.slot));
    }
    return true;
  }

 private:
  static U32 flushed_word(U32 x) {
    return numeric::blend((x & 0x7F800000) == 0, x & kSignOfWord, x);
  }

  template <class Function>
  static const U32* map(const U32* from, WordRow& to, Function function) {
    WordRow mapped;
    for (unsigned lane = 0; lane < kLanes; ++lane) mapped[lane] = function(from[lane]);
    for (unsigned lane = 0; lane < kLanes; ++lane) to[lane] = mapped[lane];
    return to.data();
  }

  static const U32* extend(const U32* from, WordRow& to, unsigned shift, unsigned bits,
                           bool by_sign) {
    const U32 mask = first_lanes(bits);
    const U32 sign = by_sign ? U32{1} << (bits - 1) : 0;
    return map(from, to, [=](U32 x) { return ((x >> shift & mask) ^ sign) - sign; });
  }

  static bool has_nan(const U32* row) {
    S32 largest = 0;
    for (unsigned lane = 0; lane < kLanes; ++lane)
      largest = std::max<S32>(largest, row[lane] & ~kSignOfWord);
    return largest > 0x7F800000;
  }

  /// The register itself, or `changed`.
  const U32* gather(const Field& field, bool exchanges, WordRow& changed) {
    const U32* row = warp_.row(field.slot);
    if (!field.is_row) {
      std::fill_n(changed.begin(), kLanes, U32{*row});
      row = changed.data();
    }
    if (exchanges) {
      row = map(row, changed, [](U32 x) { return x; });
      exchange(*plan_.dpp, changed);
    }
    const Type type = field.type;
    if (field.shift != 0 || field.bits != type.bits)
      row = extend(row, changed, field.shift, field.bits, field.sign_extends);
    if (type.bits < 32) row = extend(row, changed, 0, type.bits, type.kind == Type::kSigned);
    if (field.absolute || field.negates) {
      const U32 kept = field.absolute ? ~kSignOfWord : ~0U;
      const U32 flipped = field.negates ? kSignOfWord : 0;
      row = map(row, changed, [=](U32 x) { return (x & kept) ^ flipped; });
    }
    return type.is_real() && flushes(type, kKeepsInputs) ? map(row, changed, flushed_word) : row;
  }

  void store(const WordRow& values, U32* __restrict row) const {
    if (lanes_ == first_lanes(kLanes)) {
      for (unsigned lane = 0; lane < kLanes; ++lane) row[lane] = values[lane];
      return;
    }
    for (std::size_t first = 0; first < kLanes; first += kLaneBits.size()) {
      const auto written = static_cast<U32>(lanes_ >> first);
      for (std::size_t i = 0; i < kLaneBits.size(); ++i)
        row[first + i] =
            numeric::blend((written & kLaneBits[i]) == 0, row[first + i], values[first + i]);
    }
  }

  void store_flags(const WordRow& flags) const {
    LaneMask mask = 0;
    for (std::size_t first = 0; first < kLanes; first += kLaneBits.size())
      mask |= lanes_where([&](std::size_t i) { return flags[first + i] != 0; }) << first;
    set_flags(mask);
  }
};

void execute_on_words(Warp& warp, const Op& op, LaneMask lanes) {
  const bool is_done =
      warp.width() == 32 ? WordExecution<32>(warp, op).run() : WordExecution<64>(warp, op).run();
  if (!is_done) column_handler()(warp, op, lanes);
}

WordFunction word_function_for(const Plan& plan) {
  const Field& result = plan.parts[0].result;
  const bool writes_words = result.type.bits == 32 && result.bits == 32 && !plan.flags_out;
  if (plan.is_scalar || plan.clamps || plan.scale != 1 || (result.type.bits != 0 && !writes_words))
    return nullptr;
  Type::Kind kind = Type::kUnsigned;
  const bool has_reals = plan.parts[0].sources[0].type.is_real();
  for (const Field& source : plan.parts[0].sources) {
    const Type type = source.type;
    if (type.bits == 0) break;
    const bool changes_sign = source.absolute || source.negates;
    if (has_reals ? type != kF32
                  : type.is_real() || type.bits > 32 || (changes_sign && type != kU32))
      return nullptr;
    kind = std::max(kind, type.kind);
  }
  return plan.function.on_words(kind);
}

}  // namespace

Handler choose_handler(Plan& plan) {
  plan.on_words = word_function_for(plan);
  return plan.on_words != nullptr ? widest<execute_on_words>() : column_handler();
}

}  // namespace gpusim::amd::alu
