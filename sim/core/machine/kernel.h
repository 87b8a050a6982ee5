// What a front end hands to the machine: code decoded once into operations on register slots.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <new>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "gpusim/dim3.h"
#include "gpusim/finding.h"
#include "sim/core/base/lanes.h"
#include "sim/core/machine/resources.h"
#include "sim/core/machine/traits.h"

namespace gpusim {

class CodeGraph;
class Warp;
struct LaunchConfig;
struct Op;

/// Where a register starts in a warp's file of 32-bit words.
using Slot = std::uint32_t;
/// An index into Kernel::ops.
using Pc = std::uint32_t;

/// An instruction's effect. `lanes` are those whose guard holds, and never none.
using Handler = void (*)(Warp& warp, const Op& op, LaneMask lanes);

/// The first words of every register file: a mask of all lanes, which guards unguarded operations.
inline constexpr Slot kAlwaysSlot = 0;

/// When a warp that comes to an operation has to execute it. Doing so anyway is never wrong.
enum class Need : std::uint8_t {
  kAlways,
  kIfLogged,  ///< Its results are in place, but it loads a parameter, which a log shows.
  kNever,     ///< Its results are in place.
};

struct alignas(64) Op {
  Handler execute = nullptr;
  const Slot* slots = nullptr;  ///< The operands, in the order in which the decoder bound them.
  Slot guard = kAlwaysSlot;
  std::int8_t guard_flip = 0;  ///< -1 for a negated guard.
  Need need = Need::kAlways;
  std::uint16_t hop = 0;  ///< In bytes, to the operation that Warp::go_on() may run next; or 0.
  alignas(8) std::array<std::byte, 40> storage{};

  /// The modifiers, as whichever plain struct the decoder stored.
  template <class Detail>
  const Detail& detail() const {
    return *std::launder(reinterpret_cast<const Detail*>(storage.data()));
  }
  template <class Detail>
  void set_detail(const Detail& value) {  // NOLINTNEXTLINE(bugprone-sizeof-expression)
    static_assert(std::is_trivially_copyable_v<Detail> && sizeof(Detail) <= sizeof storage);
    new (storage.data()) Detail(value);
  }
};

/// Where an operation came from. Kept apart from Op, because only reports read it.
struct Origin {
  int line = 0;
  std::string_view text;         ///< As written in the module.
  std::string_view mnemonic;     ///< With its modifiers.
  std::string_view source_file;  ///< The user's own code; empty if unknown.
  int source_line = 0;
  Author author = Author::kUser;
};

/// One of AMD's wait counters: a warp counts its outstanding operations of one kind, and can wait
/// until few enough are left.
struct WaitQueue {
  std::string_view counter;
  std::string_view wait;           ///< The instruction, with {} for the count.
  bool counts_in_order = true;     ///< If false, only a wait for zero shows any to be over.
  bool accesses_in_order = false;  ///< The operations reach memory in the order of issue.
  bool writes_need_wait = false;   ///< A barrier publishes a write only after a wait for it.
};

struct Jump {
  Pc from = 0;
  Pc to = 0;
};

struct Parameter {
  /// What its declared type says. Arrays, and types such as .b32, are only bits.
  enum class Kind : std::uint8_t { kBits, kInteger, kFloat };

  std::string name;
  std::uint32_t offset = 0;
  std::uint32_t size = 0;
  Kind kind = Kind::kBits;
};

struct SharedVariable {
  std::string name;
  std::uint32_t address = 0;
  std::uint32_t size = 0;
};

/// A variable in local or constant memory, where others lie right beside it.
struct PackedArray {
  std::string name;  ///< Of a local one, that of the variable into which the compiler packed it.
  Space space = Space::kLocal;
  std::uint32_t offset = 0;  ///< In the function's frame, or in the constant bank.
  std::uint32_t size = 0;
  Slot frame_pointer = 0;  ///< For a local one.
};

/// The limits of the simulated GPU.
struct Hardware {
  unsigned warp_size = 0;
  std::uint32_t max_block_threads = 0;
  Dim3 max_block;
  Dim3 max_grid;
  std::uint32_t max_cluster_blocks = 0;
  std::uint32_t shared_start = 0;           ///< Shared addresses below this are the driver's.
  std::uint32_t max_shared_bytes = 0;       ///< Per block, and about what a multiprocessor has.
  std::uint32_t reserved_shared_bytes = 0;  ///< What the driver adds to each block's.
  std::uint32_t shared_unit = 128;          ///< A block takes a multiple of this.
  std::uint32_t multiprocessors = 0;
  std::uint32_t multiprocessor_threads = 0;
  std::uint32_t multiprocessor_blocks = 0;
  std::uint32_t multiprocessor_registers = 0;
  std::uint32_t multiprocessor_barriers = 0;  ///< 0 if blocks do not compete for them.
  /// Whether a warp's lanes never diverge, so that program order holds between them too. Lanes
  /// beyond the block's threads then exist, and the front end masks them.
  bool lockstep = false;

  std::uint64_t multiprocessor_shared_bytes() const {
    return max_shared_bytes + reserved_shared_bytes;
  }
};

struct Kernel {
  std::string name;
  std::string module;  ///< The file, for reports.
  Hardware hardware;
  /// Its source speaks of whole tiles, and a compiler has spread them over threads, as in Triton.
  bool is_tile_program = false;

  std::vector<Parameter> parameters;
  std::uint32_t parameter_bytes = 0;
  std::optional<Dim3> required_block;
  std::optional<std::uint64_t> max_block_threads;
  std::optional<Dim3> required_cluster;
  /// A program launches it with a grid of clusters. It then requires a block and a cluster.
  bool grid_counts_clusters = false;
  std::optional<std::uint32_t> max_cluster_blocks;
  bool needs_cluster = false;
  std::shared_ptr<LazyResources> lazy_resources;  ///< Null where the front end counts none.

  std::vector<SharedVariable> shared_variables;  ///< Lowest first.
  std::vector<std::uint64_t> global_variables;   ///< The addresses that its code names.
  std::uint32_t static_shared_end = 0;
  std::uint32_t dynamic_shared_start = 0;
  /// How much later the last of its declarations starts, where they differ in alignment.
  std::uint32_t dynamic_shared_skew = 0;
  /// What the driver counts as static beyond static_shared_end.
  std::uint32_t static_shared_padding = 0;
  std::uint64_t constant_base = 0;  ///< The address of the module's constant bank.
  std::vector<PackedArray> arrays;

  std::vector<Op> ops;
  Pc entry = 0;
  std::vector<Origin> origins;
  /// Of a warp's diverged paths the one of lowest rank runs first, so that they meet again.
  /// Code that cannot be reached has a rank beyond the number of operations.
  std::vector<std::uint32_t> ranks;
  std::vector<Slot> slots;        ///< What Op::slots point into.
  std::vector<RegisterUse> uses;  ///< One for each of `slots`.
  std::vector<Traits> traits;
  std::vector<Jump> jumps;
  std::vector<Jump> calls;          ///< To the entries of functions, where the callee is known.
  std::vector<Pc> functions;        ///< The entries of those with registers of their own.
  bool has_indirect_jumps = false;  ///< `jumps` is then incomplete.
  bool has_async_writes = false;    ///< It may write through the async proxy.
  bool uses_heap = false;           ///< It may call malloc or free.

  /// How many blocks work on tensor memory together: 1 or 2, or 0 if nothing allocates any.
  unsigned tensor_blocks = 0;
  bool has_strong_loads = false;
  bool has_releases = false;  ///< Or fences, for the whole device.
  bool may_poll = false;      ///< It has an atomic or a strong load.
  std::span<const WaitQueue> wait_queues;
  unsigned registers = 0;
  std::function<std::string(RegisterNumber)> register_name;
  /// By register: whether it holds nothing until an operation writes it.
  std::vector<bool> starts_unwritten;
  /// Any operation may use this many words at the start of the register file without naming them.
  unsigned implicit_words = 0;
  /// Kept by CodeGraph::of().
  mutable std::shared_ptr<const CodeGraph> graph;
  /// The strong accesses, by whether their value can decide a branch. Kept by switch_points().
  struct StrongOps {
    std::vector<Pc> steering;
    std::vector<Pc> others;
  };
  mutable std::optional<StrongOps> strong_ops;

  /// Appends what the driver passes besides the user's arguments. May be empty.
  std::function<void(const LaunchConfig&, std::vector<std::byte>&)> add_hidden_parameters;

  // A Warp serves the same place in one block after another. Before its first block it takes
  // `initial_registers`, and runs `prepare_warp` and `settled_ops`. Before each block it takes the
  // restored part of `initial_registers` again, and runs `start_warp`.

  std::vector<std::uint32_t> initial_registers;
  /// Sets up what is the same in every block, such as thread indices. May be empty.
  std::function<void(Warp&)> prepare_warp;
  /// The operations whose results are the same in every block, each after those that it reads.
  std::vector<Pc> settled_ops;
  Slot restored_begin = 0;
  Slot restored_end = 0;
  Slot varying_end = 0;  ///< No word from here on changes while a block runs.
  std::function<void(Warp&)> start_warp;

  /// Sets each Op::hop. It is the last step of a front end whose handlers call Warp::go_on().
  void chain_ops();

  /// The lowest shared address that the kernel may use. The driver may lend it some of its own.
  std::uint32_t shared_start() const {
    return shared_variables.empty()
               ? hardware.shared_start
               : std::min(hardware.shared_start, shared_variables.front().address);
  }
  /// As the driver counts them: with the padding before dynamic shared memory.
  std::uint32_t static_shared_bytes() const {
    return static_shared_end + static_shared_padding - hardware.shared_start;
  }
  /// Whether a flag of its own can tell another launch that one of its accesses is over.
  bool may_signal() const { return has_releases || has_strong_loads; }
  /// Whether it may poll in a loop, and so wait for the host or for another launch.
  bool may_wait() const {
    return may_poll && (has_indirect_jumps || functions.size() > 1 || !calls.empty() ||
                        std::ranges::any_of(jumps, [](Jump jump) { return jump.to <= jump.from; }));
  }
  /// Null if they are unknown. The first call may be slow.
  const Resources* resources() const { return lazy_resources ? lazy_resources->get() : nullptr; }
  bool resources_were_missed() const { return lazy_resources && lazy_resources->were_missed(); }
  Pc pc_of(const Op& op) const { return static_cast<Pc>(&op - ops.data()); }
  const Origin& origin_of(const Op& op) const { return origins[pc_of(op)]; }
  const Traits& traits_of(const Op& op) const { return traits[pc_of(op)]; }
  /// One for each of the operation's slots.
  std::span<const RegisterUse> uses_of(const Op& op) const {
    return std::span(uses).subspan(traits_of(op).first_use, traits_of(op).use_count);
  }
  Site site(Pc pc, Dim3 block, unsigned warp, LaneMask lanes, std::string label) const {
    const Origin& origin = origins[pc];
    return {module,
            origin.line,
            std::string(origin.text),
            std::string(origin.source_file),
            origin.source_line,
            block,
            warp,
            lanes,
            std::move(label),
            origin.author};
  }
};

/// A variable in global or constant memory that the host can ask for by name.
struct ModuleVariable {
  std::string name;
  std::uint64_t address = 0;  ///< Generic.
  std::uint64_t size = 0;
};

/// A loaded module, with its variables in a device's memory.
class Module {
 public:
  virtual ~Module() = default;
  virtual std::vector<std::string> kernel_names() const = 0;
  /// Decodes one of kernel_names() on first use. Throws InputError if its code is malformed.
  virtual const Kernel& kernel(const std::string& name) = 0;
  virtual std::vector<ModuleVariable> variables() const { return {}; }
};

}  // namespace gpusim
