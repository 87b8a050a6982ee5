// What a Python program says about itself: its lines, and who is in charge of it.
#include "sim/runtime/cuda/driver/driver.h"

namespace gpusim::cuda {

Result in_script(unsigned gpu, std::size_t site, const Call& call) {
  return after_init([&](Driver& driver) {
    HostThread& thread = driver.thread();
    const struct Restorer {
      HostThread& thread;
      const Site* site;
      ~Restorer() {
        thread.contexts.pop_back();
        thread.script.site = site;
        thread.script.tensors.reset();
      }
    } restorer{thread, thread.script.site};
    thread.contexts.push_back(driver.gpus[gpu].primary);
    thread.script.site = site != 0 ? &driver.scripts.sites.at(site) : nullptr;
    if (driver.gpus[gpu].fault != kSuccess && !thread.script.late_operator) driver.synchronize();
    call(driver);
  });
}

extern "C" {

/// Returns its number, which is never 0.
std::size_t gpusim_add_site(const char* file, int line, const char* label) {
  std::size_t number = 0;
  at_any_time([&](Driver& driver) {
    std::deque<Site>& sites = driver.scripts.sites;
    if (sites.empty()) sites.emplace_back();
    number = sites.size();
    sites.push_back({.module = file,
                     .source_file = file,
                     .source_line = line,
                     .warp = Site::kNoWarp,
                     .label = label});
  });
  return number;
}

/// The place of the thread's calls to CUDA from now on. With 0, that is in its C++ code again.
void gpusim_set_site(std::size_t site) {
  at_any_time([&](Driver& driver) {
    driver.thread().script.site = site != 0 ? &driver.scripts.sites.at(site) : nullptr;
  });
}

const char* gpusim_arch() {
  const char* arch = "";
  at_any_time([&](Driver& driver) { arch = driver.device.arch().c_str(); });
  return arch;
}

/// `cause` is what the script needs, and gpusim does not model.
void gpusim_refuse(const char* cause) {
  at_any_time([&](Driver&) { throw UnsupportedError(cause); });
}

/// Returns what counts the entries that this process has added to the journal.
const void* gpusim_keep_going(bool keeps_going) {
  at_any_time([&](Driver& driver) { driver.scripts.keeps_going = keeps_going; });
  return &exec::own_entries();
}

/// Takes a new seed, say. A test runner's worker also moves to a folder of its own.
void gpusim_reread_settings(const char* session) {
  at_any_time([&](Driver& driver) {
    if (std::exchange(driver.session, session) != session)
      driver.launch_log = exec::LaunchLog(session);
    driver.settings.options = exec::read_settings(session).options;
  });
}

/// Runs the launches that are still waiting to their ends, or to their deadlocks. With `waits`, all
/// later work then follows all earlier work.
void gpusim_drain(bool waits) {
  after_init([&](Driver& driver) {
    driver.queue.drain();
    if (waits && driver.captures.empty()) wait_for_gpus(driver, kAllGpus);
  });
}
}

}  // namespace gpusim::cuda
