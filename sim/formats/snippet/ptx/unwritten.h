// Finds an undeclared register that is read but written nowhere, which can only be a slip.
#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

#include "sim/isa/ptx/open_use.h"

namespace gpusim::snippet {

/// Of one function.
class RegisterWrites {
 public:
  /// An operand. It may be a result until note_use() says otherwise, which it never does where the
  /// instruction is not modelled.
  void note_mention(std::string_view name, const ptx::Instruction& instruction);
  void note_use(const ptx::OpenUse& use);
  void note_read(std::string_view name, const ptx::Instruction& instruction);

  /// Throws InputError at the first read of such a register.
  void check(const std::string& file) const;

 private:
  struct Uses {
    const ptx::Instruction* first_read = nullptr;
    std::set<const ptx::Instruction*> undecoded;
    bool is_written = false;

    bool may_be_written() const { return is_written || !undecoded.empty(); }
  };

  std::string suggestion_for(std::string_view name) const;

  std::map<std::string_view, Uses> registers_;
};

}  // namespace gpusim::snippet
