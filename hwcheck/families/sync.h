// The synchronisation around an instruction under test. No wait here can hang a GPU.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "hwcheck/fuzz/case.h"
#include "hwcheck/fuzz/mnemonic.h"

namespace gpusim::hwcheck {

/// Code for a barrier among all of a case's threads.
std::string_view barrier_code(unsigned blocks);
void synchronize(Probe& probe);

/// Code that waits for a phase of an mbarrier. After far too long it gives up, and sets %late.
std::string wait_code(std::string_view mbarrier, unsigned parity);
/// Declares %late, as an output.
void watch_for_timeouts(Probe& probe);

/// An mbarrier in each block, for one phase of asynchronous writes. Each thread has a drawn share
/// of the bytes that its block "expects".
class Inbox {
 public:
  explicit Inbox(Probe& probe);

  static std::string own() { return "inbox"; }
  /// Returns a register with the address of the one in block `rank`.
  static std::string of_peer(Probe& probe, const std::string& rank);
  /// All threads wait for their block's bytes, and then for each other.
  static void receive(Probe& probe);

  /// Adds to what `block` expects.
  void expect(Case& drawn, unsigned block, unsigned bytes) const;

 private:
  unsigned block_threads_;
};

/// Who issues a copy into shared memory, and which blocks get it.
class Delivery {
 public:
  /// The blocks that a probe of `op` needs.
  static unsigned blocks_for(Dice& dice, const Mnemonic& op);
  /// `destination` is a register with the address in the thread's own block.
  Delivery(Probe& probe, const Mnemonic& op, const std::string& destination);

  std::string issuer;       ///< A predicate, true in one thread.
  std::string destination;  ///< Three operands of the copy; the mask comes with its comma.
  std::string mbarrier;
  std::string mask;

  struct Route {
    unsigned from = 0;
    std::vector<unsigned> to;
  };
  Route draw(Dice& dice, Case& drawn, unsigned bytes) const;

 private:
  Inbox inbox_;
  unsigned blocks_;
  unsigned block_threads_;
  bool may_stay_;  ///< The issuer's own block may be the destination.
  bool must_stay_;
  bool in_pairs_;  ///< The mbarrier of either block of a pair may count the bytes.
};

/// Makes the threads of `issuer` wait for their bulk copies into global memory.
void await_bulk_stores(Probe& probe, const std::string& issuer);

}  // namespace gpusim::hwcheck
