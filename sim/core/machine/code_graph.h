// What the checks ask about a kernel's code: where control and values can go.
#pragma once

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <span>
#include <vector>

#include "sim/core/machine/def_use.h"
#include "sim/core/machine/loops.h"

namespace gpusim {

class CodeGraph {
 public:
  /// A register that some path from the entry of its function reads before it writes it.
  struct EarlyRead {
    RegisterUse use;
    Pc function;
  };

  /// Operations in the order of the code. Both ends are included.
  struct Stretch {
    Pc first = ~Pc{0};
    Pc last = 0;

    void add(Pc pc) { *this = {std::min(first, pc), std::max(last, pc)}; }
  };

  explicit CodeGraph(const Kernel& kernel);
  /// Builds the kernel's graph on first use. After that, any thread may ask it anything.
  static const CodeGraph& of(const Kernel& kernel);

  const DefUse& values() const { return values_; }
  /// Within the function. A call goes on to the next operation.
  boost::container::small_vector<Pc, 2> successors(Pc pc) const;
  std::span<const Jump> jumps_from(Pc pc) const;
  std::span<const EarlyRead> early_reads() const { return early_reads_; }
  /// For a register that starts unwritten and has no early read: no value in it is needed outside
  /// the least stretch that holds this one and the register's uses.
  Stretch life_of(RegisterNumber number) const { return lives_[number]; }
  /// Numbers the operations that may read global memory, or those that may write it, from 1. Weak
  /// ones come last, and among them the earliest read and the latest write. 0 for any other.
  std::uint32_t access_number(Pc pc, bool writes) const { return access_numbers_[writes][pc]; }
  Pc numbered_access(std::uint32_t number, bool writes) const {
    return accesses_[writes][number - 1];
  }

  /// Whether the operands of `op`, or a branch on the way to it, are computed from a result of
  /// `load`.
  bool depends(Pc op, Pc load) const;

  /// Whether some path from `pc` reads the register before it overwrites it.
  bool is_read_after(Pc pc, RegisterNumber number) const;
  /// Whether the innermost loop around `load` has an exit that depends on its result, and that
  /// result is no bound.
  bool is_poll(Pc load) const;
  /// Whether the innermost loop around `load` counts up or down to its result.
  bool is_bound(Pc load) const;
  /// Whether `op` is a compare-and-swap that tries again with what it has found, and so waits for
  /// no one.
  bool is_retry(Pc op) const;
  /// Whether the innermost loop around `load` polls with an instruction of the same form.
  bool is_beside_poll(Pc load) const;
  /// Where the result of `op` is first worked with: `op` itself, or if its function merely returns
  /// that, the operation that takes it over after one of the calls in `stack`.
  Pc receiver(Pc op, std::span<const std::uint32_t> stack) const;
  /// The entry of the function that holds `pc`.
  Pc function_of(Pc pc) const;
  /// Whether `op` is waited for or tested for equality, as a flag or the last ticket is.
  bool is_awaited(Pc op) const;
  /// Whether only comparisons read a result of `load`.
  bool is_only_compared(Pc load) const;
  /// Whether the result of `load` can stay in registers until after a barrier, a fence or an
  /// atomic. Nothing but the load's own semantics then keeps it before that.
  bool outlasts_synchronisation(Pc load) const;
  /// Whether a result of `op` can reach a branch or a guard, if need be by way of memory or a call.
  bool steers(Pc op) const;
  /// Whether a result of `load` may be needed on the way from `from` to `to`, or is never needed.
  bool is_used_between(Pc load, Pc from, Pc to) const;
  /// Whether some path from `load` passes `point` before the first use of a result, and then has
  /// one.
  bool is_first_used_after(Pc load, Pc point) const;
  /// Whether a result of `load` always has an effect, and a barrier follows that, before the next
  /// write that other blocks could see.
  bool is_used_before_flags(Pc load) const;

 private:
  enum class Question : std::uint8_t {
    kPoll,
    kBound,
    kRetry,
    kBesidePoll,
    kAwaited,
    kOnlyReturned,
    kOnlyCompared,
    kOutlasts,
    kSteers,
    kUsedBeforeFlags,
  };

  /// What has been found out about one operation.
  struct Answers {
    std::atomic<std::uint32_t> bits = 0;  ///< For each question: whether it is answered, and how.
    std::once_flag has_first_uses;
    std::once_flag has_loop;
    std::vector<std::uint32_t> first_uses;
    std::optional<Loop> loop;
  };

  template <class Find>
  bool remembered(Question question, Pc pc, Find find) const;
  const std::optional<Loop>& loop_around(Pc pc) const;
  /// The ranks of the operations that read a result of `load`, or a copy of one, in order.
  const std::vector<std::uint32_t>& first_uses(Pc load) const;
  /// By operation, whether it reads something that is computed from a result of `load`.
  std::vector<bool> dependents(Pc load) const;
  /// Whether `test(pc)` is true of any of dependents().
  template <class Test>
  bool any_dependent(Pc load, Test test) const;
  bool is_only_returned(Pc op) const;
  void find_early_reads();
  void number_accesses(bool writes);

  const Kernel& kernel_;
  DefUse values_;
  std::vector<Jump> jumps_;  // Sorted by where they start.
  std::vector<EarlyRead> early_reads_;
  std::vector<Stretch> lives_;  // By register.
  std::array<std::vector<Pc>, 2> accesses_;
  std::array<std::vector<std::uint32_t>, 2> access_numbers_;
  mutable std::vector<Answers> answers_;  // By operation.
  mutable std::mutex mutex_;              // For the next two.
  mutable std::map<std::pair<Pc, Pc>, bool> dependences_;
  mutable std::map<std::pair<Pc, Pc>, bool> late_uses_;
};

}  // namespace gpusim
