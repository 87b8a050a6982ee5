// A random race-free program that passes tiles between registers, shared memory and global memory
// by every means there is. Each step adds its code, and its effect on the reference model.
#pragma once

#include <array>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "hwcheck/families/hazards.h"
#include "hwcheck/fuzz/case.h"
#include "ref/matrix.h"
#include "ref/reduction.h"
#include "ref/tensor_map.h"

namespace gpusim::hwcheck::program {

inline constexpr unsigned kProgramThreads = 64;
/// In each thread's registers, and in its share of a tile.
inline constexpr unsigned kProgramWords = 4;
inline constexpr unsigned kShare = 4 * kProgramWords;
inline constexpr unsigned kTileBytes = kProgramThreads * kShare;
/// For each block, in shared memory and again in global memory.
inline constexpr unsigned kTiles = 3;
inline constexpr ref::Reduction kSum{ref::Op::kAdd, ref::kU32};

struct Tile {
  bool is_global = false;
  unsigned index = 0;

  unsigned slot() const { return is_global * kTiles + index; }
  std::string_view space() const { return is_global ? "global" : "shared"; }
  std::string address() const {
    return fmt::format("{} + {}", is_global ? "%own" : "stage", index * kTileBytes);
  }
  /// The share of the thread whose index differs from this one's by `mask`.
  std::string share(unsigned mask) const {
    return fmt::format("{} + $((tid ^ {}) * {})", address(), mask, kShare);
  }
  ref::Place in(State& state, unsigned block) const {
    return {state[is_global ? "data" : "stage"], (block * kTiles + index) * kTileBytes};
  }
};

class Program {
 public:
  Program(Dice& dice, unsigned blocks);

  /// Draws the steps, and gives the case its code, its map and its model.
  void write(Case& drawn);

 private:
  using Effect = std::function<void(State&, unsigned block)>;

  // The steps that involve registers.
  void load();
  void store();
  void update();
  void move_matrices();
  void transpose();
  void multiply();

  // The asynchronous copies, in program_copies.cpp.
  void copy_async();
  void load_bulk();
  void store_bulk();
  void load_tensor();
  void store_tensor();
  void send_to_peer();
  void multicast();

  Tile shared_tile() { return {false, static_cast<unsigned>(dice_.below(kTiles))}; }
  Tile global_tile() { return {true, static_cast<unsigned>(dice_.below(kTiles))}; }
  Tile any_tile() { return dice_.one_in(2) ? global_tile() : shared_tile(); }

  template <class... Args>
  void emit(fmt::format_string<Args...> line, Args&&... args) {
    code_ += fmt::format(line, std::forward<Args>(args)...) + '\n';
  }

  /// `effect` gets a thread's registers, the start of `tile` in its block, and its index there.
  void for_each_thread(Tile tile,
                       const std::function<void(ref::Place, ref::Place, unsigned)>& effect);
  /// `effect` gets the index of a warp's first thread in the cluster, and its lanes' registers.
  void for_each_warp(const std::function<void(State&, unsigned, ref::WarpRegisters&)>& effect);

  /// Makes each block expect a tile, and returns the mbarrier that is to be told.
  std::string expect_tile(Tile from, Tile to);
  /// `operands` follow an instruction that is a copy or, if it `adds`, a reduction.
  void emit_store(Tile from, Tile to, bool adds, const std::string& form,
                  const std::string& operands);
  std::string coordinates(Tile tile) const;

  Dice& dice_;
  unsigned blocks_;
  Hazards hazards_;
  ref::TensorMap map_;
  std::string code_;
  std::vector<Effect> effects_;
  bool is_modelled_ = true;
  unsigned groups_ = 0;
  unsigned bulk_groups_ = 0;
  std::array<unsigned, kTiles> phases_{};
};

}  // namespace gpusim::hwcheck::program
