// The driver's part in running Python programs. python/layer/gpusim_layer/library.py calls it.
//
// torch takes its tensors' memory from tensor_memory.cpp, and has its own operators computed on the
// host, which operators.cpp makes tasks of. Triton's kernels come through script_launches.cpp.
#pragma once

#include <deque>
#include <map>
#include <set>
#include <unordered_map>

#include "sim/core/machine/tensor_arguments.h"
#include "sim/runtime/cuda/abi.h"
#include "sim/runtime/queue/block_cache.h"
#include "sim/runtime/queue/queue.h"

namespace gpusim::cuda {

struct Driver;

/// torch's name for the memory of one graph, or of several that share it.
using GraphPoolId = std::pair<std::uint64_t, std::uint64_t>;

struct TensorBlock {
  std::optional<GraphPoolId> pool;  ///< If it was allocated in a capture.
  std::set<Handle> recorded_streams;
};

struct TensorMemory {
  struct GraphPool {
    unsigned graphs = 0;
    std::vector<Address> freed;  ///< Its graphs still use them.
  };
  struct Usage {
    std::uint64_t bytes = 0;
    std::uint64_t most_bytes = 0;
  };

  /// Also one that only a graph still uses.
  bool is_tensor(Address address) const { return blocks.contains(address); }

  std::unordered_map<Address, TensorBlock> blocks;
  std::set<Address> odd_blocks;  ///< Those that end within a word.
  std::uint64_t made = 0;
  std::map<unsigned, Usage> usage;                           ///< By GPU.
  std::map<std::pair<unsigned, Handle>, BlockCache> caches;  ///< By GPU and stream.
  std::map<GraphPoolId, GraphPool> pools;
  std::optional<GraphPoolId> open_pool;
  std::vector<Address> awaiting_tasks;  ///< Freed while tasks were unfinished.
  std::vector<Address> returned;        ///< Host memory that tensors have ceased to borrow.
};

/// What a thread has said about the call that it is making.
struct ScriptCall {
  const Site* site = nullptr;
  std::shared_ptr<const TensorArguments> tensors;
  std::span<std::byte> offer;  ///< Host memory with the contents of the next tensor.
  TaskPtr late_operator;       ///< The task whose operator it is computing.
};

struct Scripts {
  /// Lines of the program, which it knows by their index. A label alone is a tensor's name.
  std::deque<Site> sites;
  TensorMemory memory;
  /// A test runner is in charge, so neither a fault nor what is not modelled ends anything.
  bool keeps_going = false;
};

/// A tensor as Python lists it, in words of 64 bits. The shape and then the strides follow.
struct ListedTensor {
  std::int64_t role;
  std::uint64_t detail;
  Address address;
  std::uint64_t element_bytes;
  std::uint64_t rank;

  StridedView view() const {
    return {address, element_bytes, {sides(), rank}, {sides() + rank, rank}};
  }
  /// Calls `visit(ListedTensor&)` for each of a list that has so many words.
  template <class Visit>
  static void each(std::uint64_t* words, std::size_t count, Visit visit) {
    for (const std::uint64_t* const end = words + count; words != end;) {
      ListedTensor& tensor = *reinterpret_cast<ListedTensor*>(words);
      words += sizeof tensor / sizeof *words + 2 * tensor.rank;
      visit(tensor);
    }
  }

 private:
  const std::uint64_t* sides() const { return &rank + 1; }
};

/// Runs `call` with the primary context of `gpu` current, and with `site` as the program's place.
Result in_script(unsigned gpu, std::size_t site, const std::function<void(Driver&)>& call);

/// For the time of one launch: gives tensors their arguments' names, lets atomics reach whole
/// words, and lets a signal that is meant to end the program end the launch.
class ScriptLaunch {
 public:
  ScriptLaunch(Driver& driver, const Kernel& kernel, const LaunchConfig& config,
               RunOptions& options);
  ScriptLaunch(const ScriptLaunch&) = delete;
  ScriptLaunch& operator=(const ScriptLaunch&) = delete;
  ~ScriptLaunch();

 private:
  void resize_odd_blocks(bool to_words);

  Driver& driver_;
  bool has_resized_ = false;
};

}  // namespace gpusim::cuda
