// A refused launch is an error unless the program learns of it. Its finding goes into the journal
// at once, since the process may end in any way, and is withdrawn if the thread reads the error.
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "sim/core/base/symbols.h"
#include "sim/formats/report/catalogue.h"
#include "sim/formats/report/prose.h"
#include "sim/runtime/cuda/driver/driver.h"
#include "sim/runtime/cuda/driver/dropped_result.h"

namespace gpusim::cuda {
namespace {

using EntryKind = exec::Entry::Kind;

std::string thread_in_journal(Driver& driver) {
  return fmt::format("{}:{}", getpid(), address_of(&driver.thread()));
}

/// The host's line is unknown, so the kernel's first one stands for it.
std::vector<Site> start_of(const Kernel& kernel) {
  const auto entry = kernel.origins.begin() + kernel.entry;
  auto first = std::find_if(entry, kernel.origins.end(),
                            [](const Origin& origin) { return origin.source_line != 0; });
  if (first == kernel.origins.end()) first = entry;
  return {kernel.site(first - kernel.origins.begin(), {0, 0, 0}, 0, 0, "this kernel did not run")};
}

void note_unread(Driver& driver) {
  HostThread& thread = driver.thread();
  if (!thread.refused_launch) return;
  exec::append_entry(
      driver.session,
      {EntryKind::kUnread, thread_in_journal(driver), {.findings = {*thread.refused_launch}}});
  thread.refused_launch.reset();
  thread.has_unread_refusal = true;
}

}  // namespace

void note_refused_launch(Driver& driver, const Function& function, const Refusal& refusal) {
  const std::string name = brief_kernel_name(function.name);
  std::string cause = gpusim_runtime_error_text(refusal.result, true);
  if (!refusal.cause.empty()) {
    driver.remark(fmt::format("a launch of '{}' was refused: {}", name, refusal.cause));
    cause += ": " + refusal.cause;
  }
  const auto [code, kind] = std::pair("refused-launch", FindingKind::kTrap);
  driver.thread().refused_launch = {
      .kind = kind,
      .message = fmt::format("the program never reads that a launch of '{}' was refused with {}",
                             name, cause),
      .kernel = function.name,
      .sites = start_of(kernel_of(driver, function)),
      .code = code,
      .help = as_clause(require_code(code).repair)};
  if (caller_drops_result()) note_unread(driver);
}

extern "C" {

void gpusim_launch_result_dropped() { after_init(note_unread); }

void gpusim_last_error_read() {
  after_init([](Driver& driver) {
    if (std::exchange(driver.thread().has_unread_refusal, false))
      exec::append_entry(driver.session, {EntryKind::kRead, thread_in_journal(driver)});
  });
}
}

}  // namespace gpusim::cuda
