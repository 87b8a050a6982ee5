// A probe is a kernel that tests one instruction, with a generator for its operands. One launch
// runs thousands of cases, a cluster each. The kernel is written as a trace's `code`.
//
//   Probe probe;
//   const Registers a = probe.per_thread({.name = "a"});
//   const Registers d = probe.per_thread({.name = "d", .input = kZeros, .output = kExact});
//   probe.emit("not.b32 {}, {};", d.operand(), a.operand());
//   probe.draw = [](Dice& dice, Case& drawn) { fill_with_edges(dice, ref::kB32, drawn["a"]); };
#pragma once

#include <fmt/core.h>

#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "gpusim/trace.h"
#include "hwcheck/fuzz/dice.h"
#include "ref/memory.h"

namespace gpusim::hwcheck {

class Case;

enum class Input {
  kZeros,
  kNoise,  ///< The trace format's `random`, which costs a recording nothing.
  kDrawn,  ///< Zeros, until Probe::draw writes to it.
};

enum class Output {
  kIgnored,
  kExact,     ///< The simulator and the GPU must agree, within the tolerance if there is one.
  kAnyOrder,  ///< It depends on the order of threads, so only Case::judge looks at it.
};

/// Memory or registers that each case has its own of.
struct Array {
  enum Home { kGlobal, kShared, kPerThread, kPerCase };

  std::string name;
  DType dtype = DType::kU32;  ///< A register of one byte is a predicate.
  std::size_t count = 1;      ///< Of elements in each case, block or thread, as `home` has it.
  Input input = Input::kDrawn;
  Output output = Output::kIgnored;
  std::optional<Random::Range> range;  ///< Of noise.
  std::optional<Tolerance> tolerance;
  Home home = kGlobal;  ///< Probe sets this.
  char file = 0;        ///< Of AMD registers, which are numbered from `first_register` on.
  unsigned first_register = 0;

  /// "%a", or one of "%a0", "%a1" and so on; or such as "v4".
  std::string register_name(std::size_t index) const;
};

struct Registers {
  std::vector<std::string> names;

  const std::string& operator[](std::size_t index) const { return names.at(index); }
  std::string braced() const;
  /// In braces only if there are several.
  std::string operand() const { return names.size() == 1 ? names[0] : braced(); }
};

class Probe {
 public:
  explicit Probe(unsigned block_threads = ref::kWarpSize, unsigned blocks = 1)
      : block_threads_(block_threads), blocks_(blocks) {}

  /// Returns a register with the address of the case's array.
  std::string global(Array array);
  /// Each block gets one. Returns its name, which is its address.
  std::string shared(Array array);
  Registers per_thread(Array array);
  /// Registers that are the same in all of a case's threads. They cannot be outputs.
  Registers per_case(Array array);
  /// A drawn predicate for each thread.
  std::string predicate(const std::string& name) { return per_thread({name, DType::kU8})[0]; }
  /// Returns a register with the address of Case::map, which describes the global array `tensor`.
  std::string tensor_map(const std::string& tensor);

  /// Leaves it to the code to reach the array. All the functions above write PTX.
  void declare(Array array) { arrays_.push_back(std::move(array)); }

  /// Adds a line of code. Braces are doubled, as in any format string.
  template <class... Args>
  void emit(fmt::format_string<Args...> line, Args&&... args) {
    code_ += fmt::format(line, std::forward<Args>(args)...) + '\n';
  }

  unsigned block_threads() const { return block_threads_; }
  unsigned blocks() const { return blocks_; }
  /// Of a case, numbered through its cluster.
  unsigned threads() const { return blocks_ * block_threads_; }
  /// Expressions for `$(...)`: the case's index in its launch, and the block's in its cluster.
  std::string case_index() const;
  std::string rank() const;

  const std::vector<Array>& arrays() const { return arrays_; }
  std::size_t elements_per_case(const Array& array) const;
  const std::string& code() const { return code_; }
  /// The array that Case::map describes. Empty if there is no map.
  const std::string& tensor() const { return tensor_; }

  /// Writes a case's drawn inputs, and says what should come of them. Its noise is already there.
  std::function<void(Dice&, Case&)> draw = [](Dice&, Case&) {};
  std::string arch = "sm_90a";
  std::size_t capacity = 2048;  ///< The most cases in a launch.
  bool only_encodes = false;    ///< Nothing is launched: the driver's tensor maps are the result.

 private:
  Registers load_registers(const Array& array, const std::string& index);

  unsigned block_threads_;
  unsigned blocks_;
  std::vector<Array> arrays_;
  std::string code_;
  std::string tensor_;
};

/// The unsigned type of that many bits.
DType unsigned_dtype(unsigned bits);

}  // namespace gpusim::hwcheck
