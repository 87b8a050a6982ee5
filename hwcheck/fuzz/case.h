// One set of operands for a probe, and what the reference model says of them.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gpusim/tensor_map.h"
#include "hwcheck/fuzz/probe.h"
#include "ref/memory.h"

namespace gpusim::hwcheck {

/// The contents of a probe's arrays, before or after a case has run.
class State {
 public:
  /// All zeros.
  explicit State(const Probe& probe);

  /// Block after block, or thread after thread.
  ref::Memory& operator[](std::string_view array) { return memories_[index_of(array)]; }
  const ref::Memory& operator[](std::string_view array) const { return memories_[index_of(array)]; }
  /// The part of an array that belongs to one block or thread.
  ref::Place of(std::string_view array, unsigned owner);

  /// Each sets elements from the first on.
  void set(std::string_view array, const std::vector<unsigned>& values);
  void set(std::string_view array, std::initializer_list<std::int64_t> values);

  /// Each thread's registers apart, as the reference model's warp-wide operations take them.
  std::vector<ref::Memory> lanes(std::string_view array) const;
  void set_lanes(std::string_view array, const std::vector<ref::Memory>& lanes);

 private:
  std::size_t index_of(std::string_view array) const;

  const Probe* probe_;
  std::vector<ref::Memory> memories_;
};

/// The inputs.
class Case : public State {
 public:
  using State::State;

  /// Turns the inputs into the exact outputs. Without one, only the GPU checks the simulator.
  std::function<void(State&)> model;
  /// For outputs in any order. Given the inputs and the outputs, says what is wrong, if anything.
  std::function<std::string(State, State)> judge;

  std::optional<TensorMapSpec> map;  ///< Its address counts from the start of the case's tensor.
  std::string code;                  ///< Runs after the probe's, in this case alone.
  bool idle = false;                 ///< The instruction under test is not executed.
};

}  // namespace gpusim::hwcheck
