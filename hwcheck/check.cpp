#include "hwcheck/check.h"

#include <algorithm>
#include <utility>

#include "sim/report/text.h"
#include "sim/run/compare.h"
#include "sim/trace/npy.h"

namespace gpusim::hwcheck {
namespace {

/// The GPU is the judge here, and files that are yet to be recorded do not exist.
Trace without_expectations(Trace trace) {
  for (Buffer& buffer : trace.buffers) {
    buffer.expect.reset();
    buffer.tolerance.reset();
  }
  return trace;
}

/// Where a trace marks its results, the rest is scratch that may hold addresses or tickets.
bool is_result(const Trace& trace, const Buffer& buffer) {
  const auto is_marked = [](const Buffer& any) { return any.expect.has_value(); };
  if (std::any_of(trace.buffers.begin(), trace.buffers.end(), is_marked)) return is_marked(buffer);
  return buffer.pointers.empty();
}

const NpyFile* expected_file(const Buffer& buffer) {
  return buffer.expect ? std::get_if<NpyFile>(&*buffer.expect) : nullptr;
}

void record(const Trace& trace, const std::vector<Bytes>& measured) {
  for (std::size_t i = 0; i < trace.buffers.size(); ++i) {
    const Buffer& buffer = trace.buffers[i];
    if (const NpyFile* file = expected_file(buffer)) {
      write_npy(file->path, {buffer.name, buffer.dtype, buffer.shape, measured[i]});
    }
  }
}

std::string describe_differences(const Trace& trace, const Report& simulated,
                                 std::vector<Bytes> measured) {
  std::string text;
  for (std::size_t i = 0; i < trace.buffers.size(); ++i) {
    const Buffer& buffer = trace.buffers[i];
    if (!is_result(trace, buffer)) continue;
    const Values want = std::move(measured[i]);
    if (const std::optional<Mismatch> mismatch =
            compare(buffer, simulated.buffers[i].bytes, {want, buffer, key_of(trace, buffer)})) {
      text += describe_mismatch(*mismatch, "simulator", "GPU");
    }
  }
  return text;
}

}  // namespace

TestResult check_trace(const std::filesystem::path& file, Gpu& gpu, Recording recording) {
  try {
    const Trace trace = read_trace(file);
    if (recording == Recording::kOn &&
        std::none_of(trace.buffers.begin(), trace.buffers.end(), expected_file)) {
      return {false, "nothing to record: no buffer's 'expect' names a .npy file\n"};
    }
    if (!trace.expected_findings.empty()) {
      return {false, "not launched, because the trace expects an error\n"};
    }
    const Report simulated = run(without_expectations(trace));
    if (simulated.has_errors()) {
      return {false, "not launched, because the simulator found an error\n" + to_text(simulated)};
    }
    std::vector<Bytes> measured = gpu.run(trace);
    if (recording == Recording::kOn) record(trace, measured);
    const std::string differences = describe_differences(trace, simulated, std::move(measured));
    return {differences.empty(), differences};
  } catch (const Error& error) {
    return {false, describe_error(error)};
  }
}

}  // namespace gpusim::hwcheck
