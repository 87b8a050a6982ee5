// Cases of one probe, and the trace that runs them all in one launch.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "hwcheck/fuzz/case.h"
#include "hwcheck/fuzz/family.h"
#include "hwcheck/outcome.h"

namespace gpusim::hwcheck {

/// One form to write a probe for.
struct Assignment {
  const Family* family = nullptr;
  const Subject* subject = nullptr;
  const ptx::Form* form = nullptr;  ///< Null if the subject has no opcode.
  std::string_view amd_instruction;

  /// What rows_of() calls it. Empty if it is no single form.
  std::string_view row() const { return form != nullptr ? form->pattern : amd_instruction; }
};

/// Where a case's noise comes from.
struct Noise {
  std::uint64_t seed = 0;
  std::uint64_t position = 0;  ///< Of the case in its first batch.
  bool is_iota = false;        ///< Counting up instead, which is easier to read.
};

/// All that it takes to make one case again.
struct Recipe {
  Tape probe;
  Tape operands;
  Noise noise;
};

class Batch {
 public:
  /// Has at most `most_cases`.
  Batch(const Assignment& assignment, rc::Random random, std::size_t most_cases);
  /// Has one case. Throws Discard if the recipe makes none.
  Batch(const Assignment& assignment, const Recipe& recipe);

  const Assignment& assignment() const { return assignment_; }
  const Mnemonic& mnemonic() const { return mnemonic_; }
  const Probe& probe() const { return *probe_; }
  const std::vector<Case>& cases() const { return cases_; }
  Recipe recipe(std::size_t index) const;

  /// A hand-written trace, which shows the outputs.
  Trace trace() const;
  /// The results of trace() that hold an output.
  std::vector<std::string> results_of(const Array& array) const;
  /// A case as a run of trace() left it.
  State final_state(std::size_t index, const Outcome& outcome) const;
  /// The exact results of trace(), as the reference model has them. None unless it has every case.
  Outcome modelled() const;

 private:
  void make_probe(Dice dice);
  void add_case(Dice dice);
  Buffer buffer_for(const Array& array, std::size_t first_case, std::size_t cases) const;
  std::string code() const;

  Assignment assignment_;
  Noise noise_;
  Mnemonic mnemonic_;
  std::unique_ptr<const Probe> probe_;  ///< The cases point to it.
  Tape probe_tape_;
  std::vector<Case> cases_;
  std::vector<Tape> case_tapes_;
};

}  // namespace gpusim::hwcheck
