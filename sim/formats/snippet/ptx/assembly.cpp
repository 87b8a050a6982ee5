#include "sim/formats/snippet/ptx/assembly.h"

#include "sim/isa/ptx/target.h"

namespace gpusim::snippet {
namespace {

std::string mark_of(const Statement* statement) {
  if (statement == nullptr) return generated_mark();
  return fmt::format("{}{} {}\n", ptx::kLineMark, statement->line, statement->written());
}

}  // namespace

std::string marked(const Statement& statement) {
  return fmt::format("{}{}\n", mark_of(&statement), statement.written());
}

std::string generated_mark() { return fmt::format("{}0\n", ptx::kLineMark); }

std::string_view register_type(unsigned bits) {
  return to_string(bits == 1 ? ptx::Type::kPred : ptx::bits_type(bits));
}

void Assembly::add_line(std::string_view line) {
  if (std::exchange(marked_, statement_) != statement_) lines_ += mark_of(statement_);
  lines_.append(line) += '\n';
}

std::string Assembly::new_register(unsigned bits) {
  return fmt::format("%${}_{}", register_type(bits), register_counts_[bits]++);
}

std::string Assembly::new_label() { return fmt::format("$$label{}", labels_++); }

std::string Assembly::linear_index(std::string_view special, Dim3 extent) {
  const auto along = [&](char axis) {
    return compute(64, "cvt.u64.u32", fmt::format("{}.{}", special, axis));
  };
  std::string index = along('x');
  if (extent.y > 1) index = compute(64, "mad.lo.u64", along('y'), extent.x, index);
  if (extent.z > 1) {
    index = compute(64, "mad.lo.u64", along('z'), std::uint64_t{extent.x} * extent.y, index);
  }
  return index;
}

std::string Assembly::coordinate(Coordinate which) {
  if (coordinates_.contains(which)) return coordinates_[which];
  const bool from_tid = which == Coordinate::kLane || which == Coordinate::kWarp;
  const std::string tid = from_tid ? coordinate(Coordinate::kTid) : "";
  // These lines go to the start, where every lane executes them.
  const Statement* const statement = std::exchange(statement_, marked_);
  std::swap(lines_, start_);
  coordinates_[which] = which == Coordinate::kTid     ? linear_index("%tid", launch_.block)
                        : which == Coordinate::kBlock ? linear_index("%ctaid", launch_.grid)
                        : which == Coordinate::kLane
                            ? compute(64, "and.b64", tid, ptx::kWarpSize - 1)
                            : compute(64, "div.u64", tid, ptx::kWarpSize);
  std::swap(lines_, start_);
  statement_ = statement;
  return coordinates_[which];
}

std::string Assembly::finish() const {
  std::string text = generated_mark();
  for (const auto& count : register_counts_) {
    text += fmt::format(".reg .{0} %${0}_<{1}>;\n", register_type(count.first), count.second);
  }
  return text + start_ + lines_ + generated_mark();
}

}  // namespace gpusim::snippet
