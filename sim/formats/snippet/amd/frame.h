// The instructions around hand-written AMDGCN: they fill registers and LDS, and store the results.
#pragma once

#include <fmt/core.h>

#include <string>
#include <vector>

#include "sim/formats/snippet/amd/operands.h"
#include "sim/isa/amd/target.h"

namespace gpusim::snippet {

class Frame {
 public:
  Frame(const Request& request, amd::Target target, FreeRegisters& free);

  /// Comes first: it saves what the dispatcher left in registers that the code may use.
  void start();
  /// Row `row` of the buffer `table` has a 64-bit value for each thread of each block.
  void load_operand(const PreparedOperand& operand, const std::string& table, std::size_t row);
  void fill_register(RegisterRange range);
  void fill_lds(const Symbol& symbol, std::uint64_t address) { copy(symbol, address, true); }
  /// gfx9 does not itself wait for a vector result that goes to or through a scalar register.
  void pause();
  /// Waits for all that the wave has issued, and turns its lanes back on.
  void settle();
  void barrier();
  /// The wait states that one of the code's lines may need, which a GPU does not add by itself.
  void pause_after(std::string_view instruction);
  void store_register(RegisterRange range, const std::string& buffer);
  void store_lds(const Symbol& symbol, std::uint64_t address) { copy(symbol, address, false); }

  /// What has been written since the last call.
  std::string take_text() { return std::exchange(text_, ""); }
  const std::vector<std::string>& arguments() const { return arguments_; }

 private:
  template <class... Values>
  void add(fmt::format_string<Values...> line, Values&&... values) {
    text_ += fmt::format(line, std::forward<Values>(values)...) + '\n';
  }
  std::string_view spell(std::string_view gfx9, std::string_view gfx1250) const {
    return target_ == amd::kGfx1250 ? gfx1250 : gfx9;
  }
  void set_exec(std::string_view mask);
  void find_block();
  /// Into pointer_.
  void load_address(const std::string& buffer);
  void copy(const Symbol& symbol, std::uint64_t address, bool into_lds);

  const Request& request_;
  amd::Target target_;
  std::string_view vector_add_;
  std::string kernel_arguments_, all_lanes_, pointer_, block_, counter_, scalar_;
  std::string tid_, thread_, offset_, place_, data_;
  std::string text_;
  std::vector<std::string> arguments_;
  unsigned labels_ = 0;
};

}  // namespace gpusim::snippet
