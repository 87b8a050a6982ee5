#include "sim/runtime/cuda/driver/driver.h"

#include <fmt/core.h>
#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <mutex>

#include "sim/formats/report/text.h"
#include "sim/runtime/queue/host_call.h"
#include "sim/runtime/queue/page_guard.h"

namespace gpusim::cuda {
namespace {

std::mutex driver_mutex;
Driver* existing_driver = nullptr;
std::atomic<bool> is_initialized = false;
bool is_child_of_fork = false;
thread_local int per_thread_calls = 0;

/// Whoever holds this may touch the pages that are guarded against the program.
struct DriverLock {
  static void lock() {
    page_guard::is_inside = true;
    driver_mutex.lock();
    HostWatch::simulator_starts();
  }
  static void unlock() {
    if (existing_driver != nullptr) existing_driver->host_watch.simulator_stops();
    driver_mutex.unlock();
    page_guard::is_inside = false;
  }
};

Queue::Owner owner_for(const Driver& driver) {
  return {DriverLock::lock, DriverLock::unlock,
          [](const std::function<void()>& work) { at_any_time([&](Driver&) { work(); }); },
          [&driver](Finding finding) { driver.report({std::move(finding)}); },
          [&driver](const std::string& text) { driver.remark(text); }};
}

// CUDA does not survive a fork, and neither do the queue's threads.
void watch_for_forks() {
  pthread_atfork(
      page_guard::before_fork, [] { page_guard::after_fork(false); },
      [] {
        page_guard::after_fork(true);
        is_child_of_fork = true;
      });
}

[[gnu::constructor]] void prepare_to_watch_the_host() { HostWatch::prepare(); }

// The launches that are still waiting get their verdicts too.
[[gnu::destructor]] void finish_paused_launches() {
  if (is_initialized) at_any_time([](Driver& driver) { driver.queue.drain(); });
}

/// Never destroyed, because the program's own destructors may still call.
Driver& the_driver() {
  static Driver* const driver = [] {
    const char* session = std::getenv(exec::kSessionVariable);
    if (session == nullptr) throw InputError("this is gpusim's libcuda, which needs `gpusim exec`");
    return existing_driver = new Driver(session);
  }();
  return *driver;
}

/// Returns the status of a process that ends on it.
int record_stop(const Error& error) {
  constexpr int kBadInput = 2;
  constexpr int kUnsupported = 3;
  const bool unsupported = dynamic_cast<const UnsupportedError*>(&error) != nullptr;
  std::fflush(stdout);
  try {
    using Kind = exec::Entry::Kind;
    exec::append_entry(the_driver().session,
                       {unsupported ? Kind::kUnsupported : Kind::kBadInput, error.what()});
  } catch (const Error&) {
    std::fputs(describe_error(error).c_str(), stderr);
  }
  return unsupported ? kUnsupported : kBadInput;
}

/// No exit handler runs: it might call CUDA again, or turn the status into success.
Result stop_on(const Error& error) {
  const int status = record_stop(error);
  if (existing_driver == nullptr || !existing_driver->scripts.keeps_going) _exit(status);
  return kNotSupported;
}

}  // namespace

Driver::Driver(const std::string& session)
    : session(session),
      settings(exec::read_settings(session)),
      selection(settings.kernels),
      // For an AMD GPU, CUDA serves only torch, which must take it for one of its own.
      target(ptx::parse_target(settings.arch).value_or(ptx::kSm90)),
      device(settings.arch),
      queue(device, owner_for(*this), settings.options.check),
      host_watch(device, queue, owner_for(*this)) {
  device.configure(settings.options);
  for (unsigned gpu = 0; gpu < settings.gpus; ++gpu) {
    Pool& pool = pools.add({gpu, gpu_bit(gpu)});
    gpus.push_back(
        {.primary = &contexts.add({gpu}),
         .default_pool = &pool,
         .pool = &pool,
         .legacy_stream = {stream_on(gpu, "the default stream", gpusim::Stream::Kind::kLegacy)}});
  }
}

void Driver::remark(const std::string& text) const {
  exec::append_entry(session, {exec::Entry::Kind::kRemark, text});
}

void Driver::report(std::vector<Finding> findings) const {
  if (!findings.empty())
    exec::append_entry(session,
                       {exec::Entry::Kind::kFindings, "", {.findings = std::move(findings)}});
}

// A thread_local object would be destroyed before the program's static ones, which may still call.
HostThread& Driver::thread() {
  thread_local HostThread& own = threads.add({});
  return own;
}

Context& Driver::context() {
  const std::vector<Handle>& stack = thread().contexts;
  require(!stack.empty() && contexts.has(stack.back()), kInvalidContext);
  return contexts.at(stack.back());
}

unsigned Driver::current_device() {
  const std::vector<Handle>& stack = thread().contexts;
  return stack.empty() || !contexts.has(stack.back()) ? 0 : context().device;
}

unsigned Driver::checked_device(int number) const {
  require(number >= 0 && number < std::ssize(gpus), kInvalidDevice);
  return number;
}

gpusim::Stream Driver::stream_on(unsigned gpu, const std::string& name,
                                 gpusim::Stream::Kind kind) const {
  device.ledger().has_streams |= gpu != 0 || kind != gpusim::Stream::Kind::kLegacy;
  return {settings.gpus == 1 ? name : fmt::format("{} of GPU {}", name, gpu), kind, gpu};
}

Job Driver::job(TaskKind kind, const Kernel* kernel) {
  Job job{{.kind = kind, .kernel = kernel, .device = current_device()}};
  if (const Site* site = thread().script.site) {
    job.about.call = [site] { return *site; };
  } else if (settings.options.check && kind != TaskKind::kMarker) {
    job.about.call = host_call_here(kernel != nullptr ? std::string_view(kernel->name) : "");
  }
  return job;
}

Job Driver::job_within_call(TaskKind kind) {
  if (thread().script.site != nullptr) return job(kind);
  Job job{{.kind = kind, .device = current_device()}};
  if (settings.options.check) job.about.call = [] { return host_call_here()(); };
  return job;
}

void Driver::set_fault(unsigned gpu, Result result) {
  if (scripts.keeps_going) return;
  gpus[gpu].fault = result;
  queue.set_abandoned(gpu, result != kSuccess);
}

void Driver::flush_printed() {
  if (unflushed.empty()) return;
  std::fwrite(unflushed.data(), 1, unflushed.size(), stdout);
  std::fflush(stdout);
  unflushed.clear();
}

void Driver::synchronize() { synchronize(queue.tails(current_device())); }

void Driver::synchronize(const std::vector<TaskPtr>& tasks) {
  queue.wait_for(tasks);
  flush_printed();
  for (const TaskPtr& task : tasks) {
    const Result fault = gpus[task->about.device].fault;
    require(fault == kSuccess, fault);
  }
}

void wait_for_gpus(Driver& driver, GpuSet gpus) {
  driver.queue.wait_for(driver.queue.tails_of(gpus));
}

Result at_any_time(const Call& call) {
  if (is_child_of_fork) return kNotInitialized;
  DriverLock driver_lock;
  const std::lock_guard lock(driver_lock);
  try {
    call(the_driver());
    return kSuccess;
  } catch (const Refusal& refusal) {
    return refusal.result;
  } catch (const Error& error) {
    return stop_on(error);
  } catch (const std::bad_alloc&) {
    return stop_on(InputError("this machine has too little memory for the simulation"));
  } catch (const std::exception& error) {
    return stop_on(InputError(error.what()));
  }
}

Result after_init(const Call& call) {
  return at_any_time([&](Driver& driver) {
    require(is_initialized, kNotInitialized);
    call(driver);
  });
}

Result about_device(int device, const Call& call) {
  return after_init([&](Driver& driver) {
    driver.checked_device(device);
    call(driver);
  });
}

Result in_context(const Call& call) {
  return after_init([&](Driver& driver) {
    if (driver.gpus[driver.context().device].fault != kSuccess) driver.synchronize();
    call(driver);
  });
}

bool uses_per_thread_default() { return per_thread_calls != 0; }

extern "C" {

Result cuInit(unsigned flags) {
  return at_any_time([&](Driver&) {
    require(flags == 0);
    if (!is_initialized.exchange(true)) watch_for_forks();
  });
}

void gpusim_count_per_thread_call(int change) { per_thread_calls += change; }

int gpusim_missing_function(const char* name) {
  return stop_on(
      UnsupportedError(fmt::format("the program calls {}, which gpusim does not model", name)));
}

// Within a call, at_any_time() catches it.
void gpusim_not_modelled(const char* what) {
  const UnsupportedError error(
      fmt::format("the program calls {}, which gpusim does not model", what));
  if (page_guard::is_inside) throw UnsupportedError(error);
  _exit(record_stop(error));
}

/// The linker sends the library's own __cxa_atexit here, so that the simulator's tables are still
/// there for a kernel that a static destructor launches.
int __wrap___cxa_atexit(void (* /*destructor*/)(void*), void* /*object*/, void* /*library*/) {
  return 0;
}
}

}  // namespace gpusim::cuda
