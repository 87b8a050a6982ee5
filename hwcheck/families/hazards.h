// Keeps a random program free of races, with no more waiting than it needs: asynchronous operations
// stay in flight until something else wants their memory.
#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

namespace gpusim::hwcheck {

/// Slots stand for pieces of memory, each for that piece in every block.
class Hazards {
 public:
  struct Use {
    std::set<unsigned> reads;
    std::set<unsigned> writes;

    bool conflicts_with(const Use& other) const;
  };

  explicit Hazards(unsigned blocks) : blocks_(blocks) {}

  /// Returns the code that must come before an operation. An asynchronous one has a `wait`, which
  /// is asked for its code once that is due.
  std::string prepare(const Use& use, std::function<std::string()> wait = nullptr);
  /// The code that ends a program.
  std::string finish();

 private:
  struct InFlight {
    Use use;
    std::function<std::string()> wait;
  };

  void note(const Use& use);
  std::string barrier();

  unsigned blocks_;
  Use since_barrier_;
  std::vector<InFlight> in_flight_;
};

}  // namespace gpusim::hwcheck
