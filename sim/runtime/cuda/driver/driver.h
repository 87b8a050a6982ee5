// The state of the process's simulated GPUs, and the frame in which each of libcuda's calls runs.
//
//   Result cuEventDestroy_v2(Handle event) {
//     return in_context([&](Driver& driver) { driver.events.remove(event); });
//   }
//
// A stream's work becomes a Job for the queue, or a node of the graph that it is capturing.
#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "gpusim/error.h"
#include "sim/isa/ptx/target.h"
#include "sim/runtime/cuda/driver/graph_api.h"
#include "sim/runtime/cuda/driver/images.h"
#include "sim/runtime/cuda/driver/jit_options.h"
#include "sim/runtime/cuda/driver/scripts.h"
#include "sim/runtime/device/address_space.h"
#include "sim/runtime/device/device.h"
#include "sim/runtime/queue/capture_order.h"
#include "sim/runtime/queue/executable.h"
#include "sim/runtime/queue/freed_memory.h"
#include "sim/runtime/queue/host_watch.h"
#include "sim/runtime/queue/stream_capture.h"
#include "sim/runtime/session/kernel_names.h"
#include "sim/runtime/session/session.h"

namespace gpusim::cuda {

inline constexpr std::size_t kDeviceBytes = std::size_t{80} << 30;

/// Thrown to end a call with this result.
struct Refusal {
  Result result;
  std::string cause;  ///< For the user, where the result alone says too little.
};

inline void require(bool condition, Result otherwise = kInvalidValue) {
  if (!condition) throw Refusal{otherwise};
}

/// What a pointer from the program leads to.
template <class T>
T& given(T* pointer) {
  require(pointer != nullptr);
  return *pointer;
}

/// For a result that the program may decline.
template <class T, class Value>
void offer(T* pointer, Value value) {
  if (pointer != nullptr) *pointer = static_cast<T>(value);
}

/// Objects that the program knows by their addresses.
template <class T>
class Handles {
 public:
  T& add(T value) {
    auto object = std::make_unique<T>(std::move(value));
    return *(objects_[object.get()] = std::move(object));
  }
  bool has(Handle handle) const { return objects_.contains(handle); }
  T& at(Handle handle) const {
    require(has(handle), kInvalidHandle);
    return *static_cast<T*>(handle);
  }
  void remove(Handle handle) { require(objects_.erase(handle) != 0, kInvalidHandle); }
  /// A copy, so that they can be removed on the way.
  std::vector<T*> all() const {
    std::vector<T*> list;
    list.reserve(objects_.size());
    for (const auto& [handle, object] : objects_) list.push_back(object.get());
    return list;
  }

 private:
  std::map<Handle, std::unique_ptr<T>> objects_;
};

struct Context {
  unsigned device = 0;
  unsigned flags = 0;
  int cache_preference = 0;
  std::map<int, std::size_t> limits;  ///< Those that the program has set.
  std::set<const Context*> peers;     ///< Those whose memory its kernels may touch.
};

/// A pool for stream-ordered allocations. It keeps nothing that has been freed.
struct Pool {
  unsigned device = 0;
  GpuSet reachable_from = 0;
  std::size_t most_bytes = kDeviceBytes;
  std::size_t bytes_used = 0;
  std::map<int, std::uint64_t> attributes;  ///< Those that have been set.
  bool is_destroyed = false;                ///< Its allocations may live on.

  /// Counts a new allocation.
  void add(std::size_t bytes);
};

enum class MemoryKind { kDevice, kManaged, kPinned, kRegistered };

/// Memory that the program allocated or registered.
struct OwnedMemory {
  MemoryKind kind;
  std::size_t size;
  unsigned flags;
  const Context* context;
  Pool* pool = nullptr;  ///< If it is stream-ordered. cudaFree then does not wait for the GPU.
};

/// A CUmemGenericAllocationHandle. Mappings and bindings keep the backing after its release.
struct BackingHandle {
  std::weak_ptr<Backing> backing;
  std::vector<std::shared_ptr<Backing>> references;  ///< One for each release that is due.
  BackingProperties properties{};
};

/// A CUmodule or a CUlibrary.
struct Library {
  /// Its code on one GPU.
  struct Copy {
    const LoadedModule* loaded = nullptr;
    /// The first contents of its allocations, if it has managed variables. The program holds
    /// pointers to those, so a reset cannot unload it.
    std::map<Address, std::vector<std::byte>> initial;
  };

  std::string text;  ///< Its PTX, linked. Empty if it has none.
  std::string file;  ///< Names the PTX in reports.
  ptx::MachineCode machine_code;
  std::string lack;                  ///< As in DeviceCode.
  std::string origin;                ///< Where the program has it from, for the user.
  std::map<unsigned, Copy> copies;   ///< By GPU, from their first use until a reset.
  const Context* context = nullptr;  ///< Null for a CUlibrary, which outlives contexts.
  std::map<std::pair<std::string, unsigned>, Handle> functions;  ///< By name and GPU.
  std::map<std::string, unsigned> homes;  ///< The GPU whose Function is each kernel's handle.
  bool is_from_nvcc = false;  ///< The program's own code, which its runtime has registered.
};

/// A CUfunction or a CUkernel, on one GPU. See function_on().
struct Function {
  Library* library;
  unsigned device;
  std::string name;
  bool is_selected;                          ///< By --kernel.
  std::map<FunctionAttribute, int> choices;  ///< The attributes that the program has set.
  std::shared_ptr<const AddressParameters> address_parameters;  ///< Of a Triton kernel.
};

/// A CUlinkState.
struct Link {
  std::vector<ptx::LinkInput> inputs;
  JitLog errors;
  std::string result;
};

struct ExecutableGraph {
  Executable graph;
  std::uint64_t flags;
};

struct Stream {
  gpusim::Stream order;
  int priority = 0;
  std::map<LaunchAttribute::Id, AttributeValue> attributes;  ///< Those that the program has set.
  /// Launches whose programmatic events it has waited for, since it was last given work.
  std::vector<TaskPtr> early_events;
  CapturePoint capture;
  // What cuStreamGetCaptureInfo has last pointed to.
  std::vector<Handle> listed_nodes;
  std::vector<EdgeData> listed_edges;
};

struct Event {
  unsigned flags = 0;
  unsigned device = 0;
  std::shared_ptr<gpusim::Event> state = std::make_shared<gpusim::Event>();  ///< Nodes share it.
  /// Names the finding for a time that was asked for too soon, until the program asks again.
  std::string early_question;
  TaskPtr questioned;  ///< The record that this was about.
};

struct HostThread {
  std::vector<Handle> contexts;           ///< The last is current.
  std::map<unsigned, Stream> streams;     ///< Its default stream on each GPU that it has used.
  std::optional<Finding> refused_launch;  ///< For its last launch, should it drop the result.
  bool has_unread_refusal = false;
  CaptureMode capture_mode = CaptureMode::kGlobal;
  ScriptCall script;
};

struct Gpu {
  Context* primary = nullptr;
  unsigned primary_users = 0;
  Pool* default_pool = nullptr;
  Pool* pool = nullptr;
  std::size_t bytes_used = 0;
  Stream legacy_stream;
  Result fault = kSuccess;
};

struct Driver {
  explicit Driver(const std::string& session);

  /// Tells the user, on standard error and in the report.
  void remark(const std::string& text) const;
  /// Adds findings that are no launch's to the report.
  void report(std::vector<Finding> findings) const;
  /// The calling one.
  HostThread& thread();
  /// The calling thread's.
  Context& context();
  /// The GPU of the calling thread's context, or the first if it has none.
  unsigned current_device();
  /// Refuses a number that is no GPU's.
  unsigned checked_device(int number) const;
  /// A new stream's place in the queue, on `gpu`. With several GPUs, its name says which.
  gpusim::Stream stream_on(unsigned gpu, const std::string& name, gpusim::Stream::Kind kind) const;
  /// A job with no work yet, which knows where the program has asked for it.
  Job job(TaskKind kind, const Kernel* kernel = nullptr);
  /// For a task that only this call can report, so that the stack need not be walked in advance.
  Job job_within_call(TaskKind kind);
  /// Queues the job. Refuses a stream that is capturing; see capture_node().
  TaskPtr submit(Handle stream, Job job, bool overlaps = false);
  /// The host waits for these tasks. The kernels' printed text then appears, and so does a fault
  /// of their GPUs.
  void synchronize(const std::vector<TaskPtr>& tasks);
  /// The same, for all that the current GPU has been given.
  void synchronize();
  void flush_printed();
  /// Every later call in the GPU's contexts fails with `result`, until it is set to kSuccess.
  void set_fault(unsigned gpu, Result result);

  std::string session;
  exec::Settings settings;
  exec::LaunchLog launch_log{session};
  exec::KernelPattern selection;
  ptx::Target target;
  Device device;
  Queue queue;
  CaptureOrder capture_order{device};
  unsigned per_thread_streams = 0;  ///< So far, for their names.
  HostWatch host_watch;

  Handles<HostThread> threads;
  Handles<Context> contexts;
  Handles<Pool> pools;
  std::vector<Gpu> gpus;
  std::map<Address, OwnedMemory> memory;
  std::map<Address, BackingHandle> backings;  ///< By the address of the Backing.
  AddressSpace address_space{device};
  std::uint64_t allocations_made = 0;
  Handles<Library> libraries;
  std::uint64_t modules_made = 0;
  Handles<Link> links;
  Handles<Function> functions;
  Handles<Stream> streams;
  std::uint64_t streams_made = 0;
  Handles<Event> events;
  FreedMemory freed;
  Scripts scripts;

  std::set<std::shared_ptr<Graph>> graphs;  ///< Those that the program owns.
  Handles<ExecutableGraph> executables;
  std::uint64_t executables_made = 0;
  std::vector<std::shared_ptr<StreamCapture>> captures;  ///< Those under way.
  std::uint64_t captures_made = 0;
  GraphMemory graph_memory{device};
  std::map<std::pair<unsigned, GpuSet>, Pool> graph_pools;  ///< By GPU and reach.

  std::string unflushed;  ///< What kernels have printed since the host last waited for them.
};

using Call = std::function<void(Driver&)>;

/// Each runs `call` alone, and turns a Refusal into the result. On an Error the process ends,
/// unless Scripts::keeps_going is set.
Result at_any_time(const Call& call);
Result after_init(const Call& call);
Result about_device(int device, const Call& call);
Result in_context(const Call& call);

/// Whether the null stream means the thread's own in this call, as it does in the _ptsz variants.
bool uses_per_thread_default();

// What one file of the driver does for another.
void release_memory_of(Driver& driver, const Context& context);
void unload_code_of(Driver& driver, const Context& context);
/// Lets the contexts and pools that have access reach the memory, and no others.
void update_access(Driver& driver);
void place_memory(Driver& driver, Address address, const OwnedMemory& memory);
/// Counts against the GPU's budget if it is device memory. Refuses what does not fit.
Address allocate_bytes(Driver& driver, unsigned gpu, MemoryKind kind, std::size_t size);
/// Unless the program has released the handle.
const std::shared_ptr<Backing>& backing_at(const Driver& driver, Address handle);
Address add_backing(Driver& driver, const std::shared_ptr<Backing>& backing);
/// As after_init(), but if `handle` is a multicast object, only once all its GPUs have joined.
Result when_team_is_whole(Address handle, const Call& call);
void place_variables(Driver& driver, const Library& library);
/// The GPUs whose kernels may touch the context's device memory.
GpuSet reach_of(const Driver& driver, const Context& context);
/// The GPU that a CUmemLocation names.
unsigned device_at(const Driver& driver, Location location);
Pool& pool_at(const Driver& driver, Handle pool);
/// A library's kernel exists on every GPU, whichever its handle was asked for. A module's does not.
Function& function_on(Driver& driver, Handle function, unsigned gpu);
/// On the GPU that will run it. Refuses a stream or a module of another GPU.
Function& function_to_launch(Driver& driver, Handle function, Handle stream);
/// Waits until the GPUs have finished all that they have been given.
void wait_for_gpus(Driver& driver, GpuSet gpus);
/// Refuses a file that cannot be read.
std::string read_image(const char* file);
/// Tells the user and the program's log.
[[noreturn]] void refuse_ptx(const Driver& driver, const InputError& error, const JitLog& log = {});
/// Queues or captures a launch.
void launch_function(Driver& driver, const LaunchSettings& settings, Handle function,
                     void** arguments, void** extra, bool cooperative);
const LoadedModule& module_of(Driver& driver, const Function& function);
const Kernel& kernel_of(Driver& driver, const Function& function);
int function_attribute(Driver& driver, const Function& function, FunctionAttribute attribute);
/// Tells the user if something has depended on resources of the kernel that are unknown.
void remark_on_resources(const Driver& driver, const Kernel& kernel);
void note_refused_launch(Driver& driver, const Function& function, const Refusal& refusal);
/// The current context's value of a CUlimit.
std::size_t& limit_of(Driver& driver, int limit);
std::span<const LaunchAttribute> attributes_of(const LaunchSettings& settings);
/// From the settings or the function, if either has one. Refuses one that it may not have.
std::optional<Dim3> cluster_for(Driver& driver, const Function& function,
                                const LaunchSettings& settings);
MemoryKind kind_at(const Driver& driver, Address address);
/// Notes that the program is freeing the allocation at `address`, for reports of its later uses.
void note_free(Driver& driver, Address address, std::function<Site()> call);
bool is_legacy_stream(Handle stream);
Stream& stream_at(Driver& driver, Handle stream);
/// Any port but kEnd makes the event fire early in the launch that the stream has last been given.
void record_event(Driver& driver, Handle event, Handle stream, Edge::Port port = Edge::Port::kEnd);

}  // namespace gpusim::cuda
