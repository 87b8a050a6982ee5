// Writes the PTX around an operation. The kernel is one cluster. It loads a ref::State from buffers
// into shared and local memory, runs what was emitted, and saves the state to the same buffers.
//
// Besides the registers of a Snippet, emitted code can use:
//   %global   the address of global memory       %shared   that of shared memory, in 32 bits
//   %rank     the block's rank in the cluster    %mbar     that of an mbarrier that expects each
//   %leader   true in each block's thread 0                thread of the block once
#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "gpusim/report.h"
#include "ref/memory.h"
#include "tests/properties/cases/dice.h"
#include "tests/support/snippet.h"

namespace gpusim::cases {

inline constexpr unsigned kRegisterBytes = 256;
inline constexpr unsigned kLocalBytes = 64;
inline constexpr unsigned kConstantBytes = 128;

struct Shape {
  unsigned blocks = 1;
  unsigned threads = ref::kWarpSize;  ///< Of each block.
  std::size_t global_bytes = 16;
  std::size_t shared_bytes = 16;  ///< A multiple of 16.
};

ref::State random_state(Dice& dice, const Shape& shape);
/// Overwrites global memory, shared memory and the registers with edge values of `type`.
void fill_with_edges(Dice& dice, ref::Type type, ref::State& state);
/// The state in which a run left a kernel that started from `initial`.
ref::State final_state(const ref::State& initial, const Report& report);

/// How an instruction comes by its address.
struct Addressing {
  enum Route { kDirect, kGeneric, kThroughGeneric };

  ref::Space space = ref::Space::kGlobal;
  Route route = kDirect;
  unsigned peer = 0;    ///< The block that kCluster maps to.
  bool narrow = false;  ///< A shared address is held in 32 bits.

  /// The instruction's state space, such as ".global". Empty for a generic address.
  std::string_view qualifier() const;
};

Addressing random_addressing(Dice& dice, ref::Space space, unsigned blocks);

/// Registers that stand for some bytes of each thread's ref::State::registers.
struct Registers {
  ref::Type type;
  std::size_t offset = 0;
  std::vector<std::string> names;

  std::string braced() const;
  /// In braces only if there are several.
  std::string operand() const { return names.size() == 1 ? names[0] : braced(); }
};

/// ".v4", or nothing for a scalar.
std::string vector_qualifier(unsigned count);
/// The untyped register of that many bits.
ref::Type register_type(unsigned bits);

class Kernel {
 public:
  explicit Kernel(const ref::State& initial);

  template <class... Args>
  void emit(fmt::format_string<Args...> line, Args&&... args) {
    snippet_.body += fmt::format(line, std::forward<Args>(args)...) + '\n';
  }

  /// Each of these returns a new register.
  std::string declare(std::string_view type);
  std::string per_thread(const std::vector<unsigned>& values);
  std::string predicate(const std::vector<unsigned>& mask);
  /// True in the threads of one block, or only in its leader.
  std::string in_block(unsigned block, bool leader_only);
  /// An address: the start of a memory, plus each thread's offset if there are any.
  std::string address(const Addressing& addressing, const std::vector<unsigned>& offsets = {});
  /// The address of %mbar in another block.
  std::string peer_mbar(unsigned peer);

  Registers load(ref::Type type, unsigned count, std::size_t offset = 0);
  void save(const Registers& registers);

  void sync_cluster();
  /// Each block expects its number of bytes on %mbar, arrives there and waits.
  void receive(const std::vector<unsigned>& bytes);
  void wait_for_mbar();

  /// Becomes the register %NAME.
  void add_tensor_map(TensorMap map) { snippet_.tensor_maps.push_back(std::move(map)); }
  Trace finish();

 private:
  void move_state(bool in);

  const ref::State& initial_;
  test::Snippet snippet_;
  std::vector<std::uint32_t> table_;
  unsigned names_ = 0;
};

}  // namespace gpusim::cases
