// What a front end declares about each operation, so that analyses and checks need know no opcode.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "sim/core/base/lanes.h"
#include "sim/core/machine/address.h"

namespace gpusim {

struct Op;

/// Tells a kernel's registers apart, although several may share a slot. Below Kernel::registers.
using RegisterNumber = std::uint32_t;
inline constexpr RegisterNumber kNoRegister = ~RegisterNumber{0};

/// What an operation does with one of its slots.
struct RegisterUse {
  std::uint8_t bits = 0;  ///< How many of the register's bits matter; 1 for a predicate.
  bool reads = false;
  bool writes = false;
  /// It says where or among whom the operation works: an address, a descriptor or a member mask.
  bool is_address = false;
  bool is_scalar = false;      ///< One word for the whole warp, in place of a row.
  bool writes_partly = false;  ///< Some of its bits or lanes may keep their value.
  std::uint8_t first_bit = 0;  ///< The lowest of the bits that matter.
  RegisterNumber number = 0;
};

/// Bit i stands for Kernel::wait_queues[i].
using WaitQueues = std::uint8_t;

/// What an operation does with the values that it reads. Up to kMultiplies, it changes nothing but
/// its results.
enum class Effect : std::uint8_t {
  kComputes,
  kMovesBits,  ///< Rearranges, selects or masks them.
  kCompares,
  kMultiplies,  ///< They are matrices.
  kLoads,
  kStores,
  kUpdates,  ///< An atomic.
  kPasses,   ///< Hands them on in a way that it tells the observers of, as a call does.
  kSteers,   ///< Branches, returns or exits.
  kActs,     ///< Synchronises, starts a copy, or changes the machine in another way.
  kHints,    ///< Nothing that is simulated depends on them.
};

/// Which of an operation's inputs may be an address that its result is an offset from.
enum class Offsets : std::uint8_t {
  kNone,
  kAny,     ///< As in an addition, or a mask.
  kFirst,   ///< As in a subtraction.
  kAddend,  ///< The third input, as in a multiply-add.
  kEither,  ///< One of the first two is selected.
};

/// How an atomic combines each bit of memory with the same bit of its operand, if that is all.
enum class Bitwise : std::uint8_t { kNo, kAnd, kOr, kXor };

/// What an operation does with tensor memory.
enum class TensorAction : std::uint8_t {
  kNone,
  kAllocate,
  kFree,
  kRelinquish,  ///< Gives up the block's right to allocate.
  kLoad,        ///< To a warp's registers. It is over once the warp has waited for its loads.
  kStore,       ///< From them, likewise.
  // These go through their thread's pipeline, in order.
  kProduct,
  kCopy,  ///< From shared memory.
  kShift,
  kCommit,  ///< It arrives on an mbarrier once all before it are over.
};

constexpr bool is_pipelined(TensorAction action) { return action >= TensorAction::kProduct; }

/// Where up to a byte of one lane's access lies in the registers.
struct Route {
  std::uint8_t part = 0;  ///< See Request::part.
  std::uint8_t lane = 0;  ///< The lane that gives the address.
  std::uint16_t memory_bit = 0;
  std::uint16_t use = 0;   ///< An index into Op::slots.
  std::uint16_t word = 0;  ///< Counts from that slot.
  std::uint8_t shift = 0;
  std::uint8_t bits = 8;
};
using Routes = std::vector<Route>;

/// Adds `bytes` routes, up to a word's worth, that follow `first` in both memory and the register.
/// They are repeated for each of `lanes`, whose words lie side by side.
inline void add_routes(Routes& routes, Route first, unsigned bytes, unsigned lanes) {
  for (unsigned lane = 0; lane < lanes; ++lane) {
    for (unsigned byte = 0; byte < bytes; ++byte) {
      Route& route = routes.emplace_back(first);
      route.lane += lane;
      route.word += lane;
      route.memory_bit += 8 * byte;
      route.shift += 8 * byte;
    }
  }
}

/// An instruction's row declares the first group of fields, and decoding fills in the rest.
struct Traits {
  static constexpr std::int32_t kNoVariable = -1;
  static constexpr std::int32_t kDynamicShared = -2;

  Effect effect = Effect::kComputes;
  Offsets offsets = Offsets::kNone;
  bool collective = false;     ///< The warp as a whole accesses memory, and waits for the result.
  bool crosses_lanes = false;  ///< One lane's result may depend on another's inputs.
  bool meets = false;          ///< Its lanes wait for each other; see Observer::exchanging().
  bool overwrites = false;     ///< An atomic that does not compute with what it finds.
  Bitwise bitwise = Bitwise::kNo;
  bool is_strong = false;  ///< A load or store that is volatile, or has semantics and a scope.
  bool is_volatile = false;
  bool skips_cache = false;  ///< A plain load or store that passes its multiprocessor's cache by.
  bool is_noncoherent = false;  ///< A load that takes its bytes to be constant during the launch.
  bool uses_async_proxy = false;
  TensorAction tensor = TensorAction::kNone;
  bool requests_cluster = false;  ///< Its transfers write an Answer; see launch_control.h.
  bool is_opaque = false;         ///< It steers out of the known code: a trap, or an indirect jump.
  /// The queues that count the operation. Its results are not there before a wait for them.
  WaitQueues wait_queues = 0;
  /// Lists where the data of a load or store lies.
  Routes (*routes)(const Op& op) = nullptr;

  std::uint32_t first_use = 0;  ///< An index into Kernel::slots and Kernel::uses.
  std::uint32_t use_count = 0;
  /// The mask that switches lanes off. Of a warp of 64, the next register is its upper half.
  /// In lockstep this number is also its slot.
  RegisterNumber guard = kNoRegister;
  bool guarded = false;        ///< It may do nothing in some lanes, or not branch.
  bool applies_guard = false;  ///< Its handler may be given lanes that the guard switches off.
  bool tests_equality = false;
  bool copies = false;     ///< Its first use becomes its second, bit for bit.
  bool rejoins = false;    ///< It gives the mask of active lanes back the lanes that left it.
  std::int8_t guess = -1;  ///< For a compare-and-swap, the use that memory is compared with.
  Space space = Space::kGeneric;  ///< Of a load's or store's address.
  /// The shared variables that its addresses were derived from, if that is certain. Those of a
  /// matrix product go by Piece::operand.
  std::array<std::int32_t, 2> variables{kNoVariable, kNoVariable};
  std::int32_t array = kNoVariable;  ///< The same for Kernel::arrays.
  /// It computes, moves or uses an address whose variable only a run can tell.
  bool follows_pointer = false;
  /// If it also forms that address from a variable's name, the AddressSource of its result.
  std::int32_t pointer_source = kNoVariable;

  bool is_pure() const { return effect <= Effect::kMultiplies; }
};

}  // namespace gpusim
