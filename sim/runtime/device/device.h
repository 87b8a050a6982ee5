// A simulated GPU that lasts from launch to launch. Traces, `gpusim exec` and Python all use one.
//
//   Device device("sm_90a");
//   const std::uint64_t x = device.allocate("buffer 'x'", 1024, Contents::kFiller).address;
//   LoadedModule& module = device.load(text, "scale.ptx");
//   const Report report = device.launch(module.kernel("scale"), config, {.check = true});
//
// It is not thread-safe. What goes wrong outside a kernel throws InputError.
#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "gpusim/run.h"
#include "sim/core/machine/global_memory.h"
#include "sim/core/machine/heap.h"
#include "sim/core/machine/kernel.h"
#include "sim/core/machine/launch.h"
#include "sim/core/machine/page_table.h"
#include "sim/isa/ptx/machine_code/machine_code.h"
#include "sim/runtime/device/byte_set.h"

namespace gpusim {

namespace check {
class Checker;
class Ledger;
class SuspectAllocations;
struct Task;
}  // namespace check

/// The note for a kernel whose Kernel::resources_were_missed().
inline constexpr const char* kUnknownResourcesNote =
    "a kernel's registers and stack are unknown, so their limits were not checked: it came without "
    "machine code for this GPU, and no ptxas on PATH could assemble it";

/// A bit for each GPU. Several GPUs are one Device, since they have one address space.
using GpuSet = std::uint32_t;
inline constexpr GpuSet kAllGpus = ~GpuSet{0};
constexpr GpuSet gpu_bit(unsigned gpu) { return GpuSet{1} << gpu; }

enum class Contents {
  kWritten,   ///< Fresh memory is then zero.
  kFiller,    ///< Bytes of kUninitializedByte, which a kernel's results must not depend on.
  kConstant,  ///< Kernels may only read it. For wrap() alone.
};

struct LoadedModule {
  std::string text;
  std::string file;  ///< Names it in errors and reports.
  std::unique_ptr<Module> code;
  std::vector<std::uint64_t> allocations;  ///< The allocations that hold its variables.
  const Hardware* gpu = nullptr;           ///< Its device's.
  mutable std::map<std::string, Kernel*> decoded;

  /// Throws InputError if the module has none of that name, or if its code is malformed.
  const Kernel& kernel(const std::string& name) const;
};

/// A launch's part in a program. Without one, it runs and is checked alone.
struct LaunchTask {
  std::shared_ptr<check::Task> task;
  PauseHandler pause;
};

class Device {
 public:
  /// `arch` is as in a trace, such as "sm_90a" or "gfx942".
  explicit Device(const std::string& arch);
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  ~Device();

  /// Takes `sms` and `sample`. Throws InputError if the arch has fewer multiprocessors.
  void configure(const RunOptions& options);
  std::uint64_t sample() const { return sample_; }
  bool is_shrunk() const { return hardware_.multiprocessors != all_multiprocessors_; }

  const std::string& arch() const { return arch_; }
  const Hardware& hardware() const { return hardware_; }
  const GlobalMemory& memory() const { return memory_; }
  check::Ledger& ledger() const { return *ledger_; }
  check::SuspectAllocations& suspects() const { return *suspects_; }
  /// Whether an allocation of this size is filled only as it is touched.
  bool is_lazy(std::uint64_t size) const;
  /// While some launches are paused, memory that is freed stays, because they may refer to it.
  void set_has_paused_launches(bool has_paused);

  /// `name` is for reports, such as "buffer 'a'".
  const Allocation& allocate(std::string name, std::uint64_t size, Contents contents);
  /// The caller's bytes, with no copy. `owner` keeps them alive, and 3 bytes after them.
  const Allocation& adopt(std::string name, std::span<std::byte> bytes, std::shared_ptr<void> owner,
                          Contents contents);
  /// Unwritten memory that the host reaches at the same address, as pinned and managed memory is.
  const Allocation& allocate_mapped(std::string name, std::uint64_t size);
  /// Unwritten memory at an address that allocate() never takes. What is there already stays.
  void allocate_at(std::string name, std::uint64_t address, std::uint64_t size);
  /// `address` must be the start of what one of those has allocated.
  void free(std::uint64_t address);
  /// Says which GPU the allocation that starts at `address` lies on, and whose kernels reach it.
  void place(std::uint64_t address, unsigned gpu, GpuSet reachable_from);
  Heap& heap() { return heap_; }
  /// Lets go of the blocks that the heap has freed.
  void tidy_heap();
  /// Changes the allocation that starts at `address`. Its size must stay within its last word.
  void amend(std::uint64_t address, std::string_view name, std::uint64_t size);
  /// Replaces all mappings of virtual addresses; see page_table.h.
  void set_mappings(std::vector<Mapping> mappings) { set_page_table(memory_, std::move(mappings)); }

  /// Lets kernels reach the caller's memory, at its own address, which this returns. Loans that
  /// overlap are one allocation while they do, named after the first. With kFiller, whatever holds
  /// eight bytes of filler when a launch starts counts as unwritten; the bytes are left as they
  /// are.
  std::uint64_t wrap(std::string name, std::span<std::byte> bytes,
                     Contents contents = Contents::kWritten);
  /// Ends one such loan of exactly these bytes.
  void unwrap(std::span<const std::byte> bytes);

  /// The host's view of a range, which must lie within one allocation.
  std::span<const std::byte> readable(std::uint64_t address, std::uint64_t size) const;
  /// The same, for a caller that is about to write all of it.
  std::span<std::byte> writable(std::uint64_t address, std::uint64_t size);
  /// Copies bytes, and unwritten ones stay unwritten in their new place. The ranges may overlap.
  void copy(std::uint64_t to, std::uint64_t from, std::uint64_t size);
  /// Writes `pattern` over and over. Its size is a power of two, and at most kLongestPattern.
  void fill(std::uint64_t address, std::uint64_t size, std::span<const std::byte> pattern);
  /// The findings for a range that the program copies to the host.
  std::vector<Finding> check_copy_to_host(std::uint64_t address, std::uint64_t size);

  /// The bytes that skipped blocks might have written; see gap_watch.h.
  ByteSet& gaps() { return gaps_; }
  /// Adds an allocation to them, which from now on counts as written. Its filler becomes zeros,
  /// which do less harm as an index. `stored` is what the latest launch has stored.
  void make_gap(const Allocation& allocation, const ByteSet& stored);

  /// Loads PTX or AMDGCN assembly, as the arch demands. May also throw UnsupportedError. `twin` is
  /// the same text on another GPU, whose managed variables this copy shares.
  LoadedModule& load(std::string text, std::string file, const ptx::MachineCode& machine_code = {},
                     const LoadedModule* twin = nullptr);
  /// Frees its variables.
  void unload(const LoadedModule& module);

  /// Runs a kernel to its end or its first fault, and reports on that launch alone. `seeds` is not
  /// read, because a launch cannot be undone. Throws InputError if a GPU would refuse the launch,
  /// and UnsupportedError if it executes what is not modelled. The device stays usable either way.
  Report launch(const Kernel& kernel, const LaunchConfig& config, const RunOptions& options,
                const LaunchTask& task = {});

 private:
  friend class Launches;

  struct Loan {
    std::string name;
    std::span<std::byte> bytes;
    Contents contents;
  };

  const Allocation& holder_of(std::uint64_t address, std::uint64_t size) const;
  void make_unwritten(Allocation& allocation) const;
  void release(std::uint64_t address);
  void place_loans(std::uint64_t address, std::uint64_t size);
  /// These two add the findings for suspect bytes that pass out of the checks' sight.
  void prepare_launch(bool checked, std::vector<Finding>& findings);
  void expose_results(bool only_mapped, std::vector<Finding>& findings);

  std::string arch_;
  Hardware hardware_;
  unsigned all_multiprocessors_ = hardware_.multiprocessors;
  std::uint64_t sample_ = 0;
  ByteSet gaps_;
  GlobalMemory memory_;
  Heap heap_{memory_};
  std::unique_ptr<check::SuspectAllocations> suspects_;
  std::unique_ptr<check::Ledger> ledger_;
  std::unique_ptr<check::Checker> checker_;
  bool has_paused_launches_ = false;
  std::vector<std::uint64_t> kept_for_paused_;
  bool checked_last_launch_ = true;
  std::multimap<std::uint64_t, Loan> loans_;  ///< By address, and then by age.
  std::list<LoadedModule> modules_;
};

}  // namespace gpusim
