// A probe is a line of PTX that runs once for each row of a fixed table of operands.
//
//   add.rn.f32 %r32, %a_f32, %b_f32;
//
// A source is named for its column (a to d) and for what it holds: f16, bf16, f16x2, bf16x2, f32,
// f64, i16, i32, i64, or n32 for a number of bits. %u is a random predicate. The results are %r16,
// %r32, %r64 and the predicates %p and %q, which start out as zero. %t is free for any use.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace gpusim::probe {

inline constexpr unsigned kRows = 4096;

/// Column after column, each with edge cases in every pairing and then seeded random values.
/// Changing a single value makes the recordings worthless.
const std::vector<std::uint64_t>& operand_table();

/// The operand that `source`, such as "%a_f32", has in `row`.
std::uint64_t operand(std::string_view source, unsigned row);

/// A module whose kernel `probe(table, results)` has a thread for each row. The thread's result is
/// the three result registers, with %p as bit 62 and %q as bit 63, joined by exclusive or.
std::string module_for(std::string_view line);

}  // namespace gpusim::probe
