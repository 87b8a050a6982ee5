// What surrounds every tcgen05 instruction under test: an allocation of tensor memory that starts
// as noise, and ends as an output.
//
// No block asks for columns while it holds some, and blocks that wait for others beyond their pair
// hold so few that all on a multiprocessor fit. So no kernel can wait for columns for ever.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "hwcheck/fuzz/case.h"
#include "hwcheck/fuzz/mnemonic.h"
#include "ref/tcgen05/tensor_memory.h"

namespace gpusim::hwcheck::tcgen05 {

inline constexpr unsigned kThreads = ref::tcgen05::kLanes;
inline constexpr unsigned kFewestColumns = 32;

/// A cell starts as (noise & mask) * factor + pattern. Lanes that agree in `lanes` are copies.
struct Filling {
  std::uint32_t mask = ~0U;
  std::uint32_t factor = 1;
  std::uint32_t pattern = 0;
  std::uint32_t lanes = kThreads - 1;
};

/// Of each block in a case.
using Memories = std::vector<ref::tcgen05::TensorMemory>;

class Allocation {
 public:
  /// Allocates and fills at least `columns`. Where `op` is an instruction that it needs, it uses
  /// that, and it takes any cta_group from there.
  Allocation(Dice& dice, const Mnemonic& op, unsigned columns);

  Probe start(Dice& dice) const;
  /// A barrier that orders the threads' accesses to tensor memory.
  static void hand_over(Probe& probe);
  /// Returns the bracketed address whose offset in the allocation is in `offset`.
  static std::string address(Probe& probe, const std::string& offset);
  /// Reads all columns, and frees them.
  void finish(Probe& probe, Dice& dice) const;

  /// Plain noise in every column. A case starts with this.
  void draw(Case& drawn) const { fill(drawn, 0, columns_, {}); }
  static void fill(Case& drawn, unsigned first, unsigned count, const Filling& filling);
  /// The model of a case, of which `act` is the part between start() and finish().
  std::function<void(State&)> model(std::function<void(State&, Memories&)> act) const;

  /// `op` if it has that opcode, or else any spelling with this allocation's cta_group.
  Mnemonic spelling(Dice& dice, const std::string& opcode) const;
  unsigned columns() const { return columns_; }
  unsigned group() const { return group_; }
  unsigned blocks() const { return blocks_; }

 private:
  void allocate(Probe& probe, Dice& dice, unsigned columns) const;
  void free(Probe& probe, Dice& dice, unsigned columns) const;
  std::string cells_of_block(const std::string& array, Probe& probe) const;

  Mnemonic op_;
  unsigned columns_;
  unsigned group_;
  unsigned blocks_;
};

}  // namespace gpusim::hwcheck::tcgen05
