// What the matchers compare, and the text of their failures. Not for direct use.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <sstream>
#include <string>

#include "gpusim/layout/banks.h"
#include "gpusim/layout/grid.h"
#include "gpusim/testing/matrix_warp.h"

namespace gpusim::testing_detail {

/// Nothing where all is well.
using Failure = std::optional<std::string>;
/// What a lane has as an element.
using Cell = std::function<std::string(unsigned lane, unsigned element)>;
/// The byte address of an element of a matrix.
using TileAddress = std::function<std::uint32_t(unsigned row, unsigned column)>;

template <class... Parts>
std::string text(const Parts&... parts) {
  std::ostringstream out;
  (out << ... << parts);
  return out.str();
}

inline std::string spell(MatrixIndex at) { return text('(', at.row, ',', at.column, ')'); }
inline std::string spell(LaneSource source) {
  return text('T', source.from_lane, '+', source.offset);
}
inline std::string spell(std::int64_t number) { return text(number); }

/// Names the first cell that differs, and draws both layouts with each such cell marked.
inline Failure compare(unsigned lanes, unsigned elements, const Cell& got, const Cell& want,
                       const std::string& holder = "lane") {
  for (unsigned i = 0; i < lanes * elements; ++i) {
    const unsigned lane = i / elements;
    const unsigned element = i % elements;
    if (got(lane, element) == want(lane, element)) continue;
    const auto draw = [&](const Cell& cell) {
      return draw_grid(holder, lanes, elements, [&](unsigned row, unsigned column) {
        return (got(row, column) == want(row, column) ? "" : "*") + cell(row, column);
      });
    };
    return text(holder, ' ', lane, " is the first that is wrong: its element ", element, " is ",
                got(lane, element), ", but should be ", want(lane, element),
                "\n\ngot, with * where they differ:\n", draw(got), "\nwanted:\n", draw(want));
  }
  return std::nullopt;
}

// ---- ldmatrix into an operand ----

struct OperandLoad {
  MatrixForm form;
  MmaShape shape;
  MmaOperand operand;
  TileAddress address;
  unsigned bits;
};

/// Why no addresses could do, or why the instruction would refuse these.
inline Failure check_legal(const OperandLoad& load, const RowAddresses& rows) {
  if (load.bits != 8 && load.bits != 16 && load.bits != 32) {
    return text("elements have 8, 16 or 32 bits, not ", load.bits);
  }
  if (load.form.trans && load.bits != 16) return ".trans moves only elements of 16 bits";
  const unsigned needed = fragment_size(load.shape, load.operand) * load.bits / 32;
  if (needed != load.form.count) {
    return text("the operand takes ", needed, " registers, but ldmatrix.", load.form.name(),
                " fills ", load.form.count);
  }
  for (unsigned lane = 0; lane < load.form.rows(); ++lane) {
    if (rows[lane] % MatrixWarp::kRowBytes == 0) continue;
    return text("lane ", lane, " gives ", rows[lane], ", which is no multiple of 16 bytes");
  }
  return std::nullopt;
}

inline Failure check_delivery(const OperandLoad& load, const RowAddresses& rows) {
  if (Failure failure = check_legal(load, rows)) return failure;
  std::map<std::uint32_t, MatrixIndex> lying_at;
  const MatrixIndex extent = matrix_extent(load.shape, load.operand);
  for (unsigned i = 0; i < extent.row * extent.column; ++i) {
    const MatrixIndex at{i / extent.column, i % extent.column};
    const auto [other, is_new] = lying_at.emplace(load.address(at.row, at.column), at);
    if (is_new) continue;
    return text("the tile has both ", spell(other->second), " and ", spell(at), " at byte ",
                other->first);
  }
  const Cell got = [&](unsigned lane, unsigned element) {
    const unsigned byte = element * load.bits / 8;
    const LaneSource source = load.form.source(lane, byte / 2);
    const std::uint32_t address = rows[source.from_lane] + source.offset * 2 + byte % 2;
    const auto found = lying_at.find(address);
    return found == lying_at.end() ? text('@', address) : spell(found->second);
  };
  const Cell want = [&](unsigned lane, unsigned element) {
    return spell(fragment_element(load.shape, load.operand, load.bits, lane, element));
  };
  const Failure failure = compare(MatrixWarp::kLanes, load.form.count * 32 / load.bits, got, want);
  if (!failure) return std::nullopt;
  return *failure + "\nA cell is (row,column) of the operand, or @byte outside it.";
}

// ---- Banks ----

inline std::string draw_banks(const BankRule& rule, const LaneAccess& access, std::uint64_t group,
                              const std::vector<unsigned>& passes) {
  TextGrid grid{{"lane", "byte", "bank", "pass", "wanted"}};
  for (; group != 0; group &= group - 1) {
    const int lane = std::countr_zero(group);
    const std::uint32_t byte = access.addresses[lane];
    grid.push_back({text(lane), text(byte), text(byte / kBankBytes % rule.banks),
                    text(passes[lane] > 1 ? "*" : "", passes[lane]), "1"});
  }
  return draw_grid(grid);
}

inline Failure check_banks(const BankRule& rule, const LaneAccess& access) {
  for (const std::uint64_t group : rule.groups) {
    std::vector<std::vector<int>> askers(rule.banks);  // For each bank, a lane for each word.
    std::vector<unsigned> passes(LaneAccess::kLanes);
    Failure first;
    banks_detail::for_each_word(access, group, [&](std::uint32_t word, std::uint64_t lanes) {
      std::vector<int>& queue = askers[word % rule.banks];
      queue.push_back(std::countr_zero(lanes));
      for (; lanes != 0; lanes &= lanes - 1) {
        unsigned& pass = passes[std::countr_zero(lanes)];
        pass = std::max(pass, static_cast<unsigned>(queue.size()));
      }
      if (first || queue.size() == 1) return;
      first = text("lane ", queue[1], " is the first that conflicts: it and lane ", queue[0],
                   " want different words of bank ", word % rule.banks);
    });
    if (!first) continue;
    const Wavefronts total = count_wavefronts(rule, access);
    return text(*first, "\nThe access takes ", total.actual, " wavefronts, where ", total.ideal,
                " would do. These lanes are served together:\n",
                draw_banks(rule, access, group & access.lanes, passes));
  }
  return std::nullopt;
}

inline Failure check_banks(const SharedAccess& access) {
  if (!std::has_single_bit(access.bytes) || access.bytes > 16) {
    return text("an access has 1, 2, 4, 8 or 16 bytes, not ", access.bytes);
  }
  LaneAccess lanes{.bytes = access.bytes, .lanes = access.lanes};
  for (unsigned lane = 0; lane < SharedAccess::kLanes; ++lane) {
    lanes.addresses[lane] = access.addresses[lane];
    if ((access.lanes >> lane & 1) == 0 || access.addresses[lane] % access.bytes == 0) continue;
    return text("lane ", lane, " gives ", access.addresses[lane], ", which is no multiple of ",
                access.bytes, " bytes");
  }
  return check_banks(shared_bank_rule(access), lanes);
}

// ---- A function against an instruction ----

inline constexpr std::uint16_t kRegisterLabels = 0x8000;

/// With contents that tell where they come from: element i of shared memory holds i, and element e
/// of lane l holds kRegisterLabels + 8 l + e.
inline MatrixWarp labelled(MatrixWarp warp) {
  for (std::size_t i = 0; i < warp.shared.size(); ++i) {
    warp.shared[i] = static_cast<std::uint16_t>(i);
  }
  for (unsigned i = 0; i < MatrixWarp::kLanes * MatrixWarp::kElements; ++i) {
    warp.set_element(i / MatrixWarp::kElements, i % MatrixWarp::kElements,
                     static_cast<std::uint16_t>(kRegisterLabels + i));
  }
  return warp;
}

inline std::string spell_label(std::uint16_t label) {
  if (label < kRegisterLabels) return text('[', label, ']');
  const unsigned index = label - kRegisterLabels;
  return text('T', index / MatrixWarp::kElements, '.', index % MatrixWarp::kElements);
}

inline std::string spell_bits(std::uint16_t bits) { return text("0x", std::hex, bits); }

inline Failure compare_warps(const MatrixWarp& got, const MatrixWarp& want,
                             std::string (*spell_value)(std::uint16_t)) {
  if (got == want) return std::nullopt;
  if (got.rows != want.rows || got.shared.size() != want.shared.size()) {
    return "it changes the row addresses, or the size of shared memory";
  }
  const auto registers = [&](const MatrixWarp& warp) -> Cell {
    return [&](unsigned lane, unsigned i) { return spell_value(warp.element(lane, i)); };
  };
  const auto rows = [&](const MatrixWarp& warp) -> Cell {
    return [&](unsigned lane, unsigned i) {
      return spell_value(warp.shared[warp.index_of({lane, i})]);
    };
  };
  constexpr unsigned kLanes = MatrixWarp::kLanes;
  constexpr unsigned kElements = MatrixWarp::kElements;
  if (Failure wrong = compare(kLanes, kElements, registers(got), registers(want))) return wrong;
  if (Failure wrong = compare(kLanes, kElements, rows(got), rows(want), "row of lane"))
    return wrong;
  const auto stray = std::mismatch(got.shared.begin(), got.shared.end(), want.shared.begin()).first;
  return text("it writes ", spell_value(*stray), " to byte ", 2 * (stray - got.shared.begin()),
              ", which is in no lane's row");
}

/// First on labels, which show where a wrong element came from, and then on the input's own bits.
template <class Function, class Instruction>
Failure check_equal(const Function& function, const Instruction& instruction,
                    const MatrixWarp& input) {
  // NOLINTNEXTLINE(performance-unnecessary-value-param): `function` changes it.
  const auto attempt = [&](MatrixWarp got, std::string (*spell_value)(std::uint16_t)) {
    MatrixWarp want = got;
    function(got);
    instruction(want);
    return compare_warps(got, want, spell_value);
  };
  if (const Failure failure = attempt(labelled(input), spell_label)) {
    return text(*failure,
                "\n[i] began as element i of shared memory, and Tl.e as element e of lane l.",
                "\nThe input is ", input);
  }
  const Failure failure = attempt(input, spell_bits);
  if (!failure) return std::nullopt;
  return text(*failure, "\nIt moves small labels rightly, but not all bits.\nThe input is ", input);
}

}  // namespace gpusim::testing_detail
