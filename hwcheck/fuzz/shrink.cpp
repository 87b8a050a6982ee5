#include "hwcheck/fuzz/shrink.h"

#include <rapidcheck/seq/Create.h>
#include <rapidcheck/seq/Operations.h>
#include <rapidcheck/seq/Transform.h>
#include <rapidcheck/shrink/Shrink.h>
#include <rapidcheck/shrinkable/Create.h>
#include <rapidcheck/shrinkable/Operations.h>

#include <algorithm>
#include <bit>
#include <chrono>

namespace gpusim::hwcheck {
namespace {

constexpr std::chrono::seconds kPatience{15};

/// Sets the choices from `first` up to `end` to `value`.
struct Edit {
  Tape Recipe::*tape;
  std::size_t first;
  std::size_t end;
  std::uint64_t value;
};

/// The boldest first: zeros over ever shorter stretches, then single choices lowered.
void add_edits(const Recipe& recipe, Tape Recipe::*which, std::vector<Edit>& edits) {
  constexpr std::uint64_t kSeedsAreLarger = std::uint64_t{1} << 40;
  const Tape& tape = recipe.*which;
  for (std::size_t length = std::bit_ceil(tape.size()); length > 0; length /= 2) {
    for (std::size_t first = 0; first < tape.size(); first += length) {
      const std::size_t end = std::min(first + length, tape.size());
      if (*std::max_element(tape.begin() + first, tape.begin() + end) != 0) {
        edits.push_back({which, first, end, 0});
      }
    }
  }
  for (std::size_t at = 0; at < tape.size(); ++at) {
    if (tape[at] > kSeedsAreLarger) continue;  // A lower seed is no simpler.
    rc::seq::forEach(rc::shrink::towards<std::uint64_t>(tape[at], 0), [&](std::uint64_t lower) {
      edits.push_back({which, at, at + 1, lower});
    });
  }
}

rc::Seq<Recipe> simpler_than(const Recipe& recipe) {
  std::vector<Edit> edits;
  add_edits(recipe, &Recipe::operands, edits);
  add_edits(recipe, &Recipe::probe, edits);
  const auto edited = [recipe](const Edit& edit) {
    Recipe simpler = recipe;
    Tape& tape = simpler.*edit.tape;
    std::fill(tape.begin() + edit.first, tape.begin() + edit.end, edit.value);
    return simpler;
  };
  rc::Seq<Recipe> others = rc::seq::map(rc::seq::fromContainer(std::move(edits)), edited);
  if (recipe.noise.is_iota) return others;
  return rc::seq::concat(rc::seq::just(Recipe{recipe.probe, recipe.operands, {.is_iota = true}}),
                         std::move(others));
}

void expect_results(const Batch& batch, const Outcome& outcome, Trace& trace) {
  if (outcome.empty()) return;
  for (const Array& array : batch.probe().arrays()) {
    if (array.output != Output::kExact) continue;
    for (const std::string& name : batch.results_of(array)) {
      const Bytes& result = outcome.at(name);
      if (name != array.name) trace.launches[0].expect[name] = result;
      for (Buffer& buffer : trace.buffers) {
        if (buffer.name != name) continue;
        buffer.expect = result;
        buffer.tolerance = array.tolerance;
      }
    }
  }
}

Counterexample counterexample(const Batch& batch, const Verdict& verdict) {
  Trace trace = batch.trace();
  trace.about = fmt::format("{} {}", batch.assignment().family->name, batch.mnemonic().text());
  if (verdict.kind == Verdict::kModelDiffers) expect_results(batch, batch.modelled(), trace);
  if (verdict.kind != Verdict::kGpuDiffers) return {trace, verdict.explanation};
  expect_results(batch, verdict.measured, trace);
  if (batch.probe().only_encodes && is_rejected(verdict.measured.begin()->second, 0)) {
    trace.expected_findings = {FindingKind::kTensorMap};
  }
  return {trace, verdict.explanation};
}

}  // namespace

Counterexample shrink(const Batch& batch, const Verdict& verdict, Gpu* gpu,
                      std::uint64_t schedule) {
  if (!verdict.culprit) return counterexample(batch, verdict);
  std::optional<Counterexample> simplest;
  auto deadline = std::chrono::steady_clock::now() + kPatience;
  const auto still_fails = [&](const Recipe& recipe) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    try {
      const Batch single(batch.assignment(), recipe);
      const Verdict again =
          judge(single, verdict.kind == Verdict::kGpuDiffers ? gpu : nullptr, schedule);
      if (again.kind == Verdict::kGpuFailed) deadline = {};
      if (again.kind != verdict.kind) return false;
      simplest = counterexample(single, again);
      return true;
    } catch (const Discard&) {
      return false;
    }
  };
  const Recipe start = batch.recipe(*verdict.culprit);
  if (still_fails(start)) {
    rc::shrinkable::findLocalMin(rc::shrinkable::shrinkRecur(start, &simpler_than), still_fails);
  }
  return simplest ? *simplest : counterexample(batch, verdict);
}

}  // namespace gpusim::hwcheck
