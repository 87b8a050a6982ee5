// Litmus tests: a few threads of a few steps each, with the one outcome that would be weak.
//
//   message passing    thread 0: write x = 1, release y = 1
//                      thread 1: acquire y and see 1, read x and see 0
#pragma once

#include <string>
#include <vector>

namespace gpusim::hwcheck::litmus {

/// kAdd is an atomic increment. A shuffle or vote is between a thread's two lanes. kUse stores the
/// value that was read last, which makes the thread wait for it.
enum class Op { kWrite, kRead, kAdd, kFence, kShuffle, kVote, kUse };

/// Words of memory, which start at 0, and then barriers. To arrive at a barrier is to write 1 to
/// it, and to pass it is to read that.
enum class Place { kX, kY, kZ, kMbarrier, kClusterBarrier, kBlockBarrier };
inline constexpr unsigned kWords = 3;
inline unsigned index_of(Place place) { return static_cast<unsigned>(place); }

enum class Sem { kPlain, kRelaxed, kAcquire, kRelease, kAcqRel, kSc };
enum class Scope { kCta, kCluster, kGpu, kSys };

/// A thread is two neighbouring lanes. With kBoth the second writes to a word of its own.
enum class Lanes { kFirst, kSecond, kBoth };

struct Step {
  Op op = Op::kFence;
  Place place = Place::kX;
  unsigned value = 0;  ///< What it writes, or what it reads in the weak outcome.
  Sem sem = Sem::kPlain;
  Scope scope = Scope::kCta;
  Lanes lanes = Lanes::kFirst;
  bool is_data = false;  ///< Plain in every variant: what the other steps are meant to order.

  bool reads() const { return op == Op::kRead || op == Op::kAdd; }
  bool writes() const { return op == Op::kWrite || op == Op::kAdd; }
  unsigned value_read() const { return op == Op::kAdd ? value - 1 : value; }
};

struct Thread {
  unsigned block = 0;
  std::vector<Step> steps;
};

/// What a word holds at the end, in the weak outcome.
struct Final {
  Place place;
  unsigned value;
};

enum class Placement { kBlock, kCluster, kGrid };
enum class Memory { kGlobal, kShared };

struct Program {
  std::string shape;
  std::string variant;
  Placement placement = Placement::kGrid;
  Memory memory = Memory::kGlobal;
  std::vector<Thread> threads;  ///< Their blocks do not decrease.
  std::vector<Final> finals;

  unsigned blocks() const { return threads.back().block + 1; }
};

/// Every shape in each of its variants.
std::vector<Program> all_programs();

/// As PTX spells it, without the dot.
std::string to_string(Scope scope);

}  // namespace gpusim::hwcheck::litmus
