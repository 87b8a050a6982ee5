#include "hwcheck/check.h"

#include <algorithm>
#include <utility>

#include "hwcheck/unsafe_code.h"
#include "sim/formats/report/text.h"
#include "sim/formats/snippet/expand.h"
#include "sim/formats/trace/elements.h"
#include "sim/formats/trace/write_expectations.h"
#include "sim/tools/run/fill.h"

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

/// Whether `buffer`, of the expanded trace, is one that a launch of `trace` shows.
bool is_shown(const Trace& trace, const Buffer& buffer) {
  for (std::size_t i = 0; i < trace.launches.size(); ++i) {
    for (const std::string& name : trace.launches[i].show) {
      if (buffer.name == name || buffer.name == register_buffer_name(i, name)) return true;
    }
  }
  return false;
}

/// Whether `buffer`, of the expanded trace, is not one that only serves the generated kernels.
bool is_declared(const Trace& trace, const Buffer& buffer) {
  return std::any_of(trace.buffers.begin(), trace.buffers.end(),
                     [&](const Buffer& own) { return own.name == buffer.name; });
}

/// Where a trace marks its results, the rest is scratch that may hold addresses or tickets.
std::vector<const Buffer*> results_of(const Trace& trace, const Trace& launched) {
  const auto is_marked = [](const Buffer& any) { return any.expect.has_value(); };
  const bool has_marks = std::any_of(launched.buffers.begin(), launched.buffers.end(), is_marked);
  std::vector<const Buffer*> results;
  for (const Buffer& buffer : launched.buffers) {
    const bool holds_addresses = !buffer.pointers.empty() || !buffer.tensor_maps.empty();
    const bool holds_data = is_declared(trace, buffer) && !holds_addresses;
    if (is_shown(trace, buffer) || (has_marks ? is_marked(buffer) : holds_data)) {
      results.push_back(&buffer);
    }
  }
  return results;
}

bool is_unchanged(const Trace& launched, const Buffer& buffer, const Bytes& measured) {
  Bytes initial(byte_size(buffer));
  fill_buffer(launched, buffer, {}, initial, 1);
  return initial == measured;
}

/// The results that say something of the kernel: those that were asked for, and those it changed.
std::vector<BufferContents> telling_results(const Trace& trace, const Comparison& comparison) {
  std::vector<BufferContents> results;
  for (const Buffer* buffer : results_of(trace, comparison.launched)) {
    const Bytes& measured = comparison.measured.at(buffer->name);
    if (buffer->expect || is_shown(trace, *buffer) ||
        !is_unchanged(comparison.launched, *buffer, measured)) {
      results.push_back({buffer->name, buffer->dtype, buffer->shape, measured});
    }
  }
  return results;
}

bool has_rejected_map(const Trace& trace) {
  const Bytes encodings = encode_maps(trace);
  for (std::size_t i = 0; i < trace.tensor_maps.size(); ++i) {
    if (is_rejected(encodings, i)) return true;
  }
  return false;
}

std::string compare_encodings(const Trace& trace, Gpu& gpu) {
  const Bytes simulated = encode_maps(trace);
  const Bytes measured = gpu.encode(trace);
  std::string text;
  for (std::size_t i = 0; i < trace.tensor_maps.size(); ++i) {
    text += describe_encoding_difference(trace, i, simulated, measured);
  }
  return text;
}

}  // namespace

Comparison compare_with_gpu(const Trace& trace, Gpu& gpu) {
  refuse_other_target(trace, gpu.identity());
  Comparison comparison{.launched = expand_code(trace)};
  const Trace launched = without_expectations(comparison.launched);
  if (!trace.tensor_maps.empty()) {
    comparison.differences = compare_encodings(launched, gpu);
    if (has_rejected_map(trace) || !comparison.differences.empty()) return comparison;
  }
  if (!trace.expected_findings.empty())
    throw Refusal("not launched, because the trace expects an error");
  const Report report = run(launched);
  if (report.has_errors()) throw KernelError(report);
  refuse_unsafe_code(trace, launched);
  comparison.measured = measure(gpu, launched);
  for (const Buffer* buffer : results_of(trace, comparison.launched)) {
    comparison.differences += describe_difference(*buffer, report.buffer(buffer->name).bytes,
                                                  comparison.measured.at(buffer->name), "GPU");
  }
  const bool only_encodes = trace.launches.empty() && !trace.tensor_maps.empty();
  comparison.is_empty =
      !only_encodes && comparison.differences.empty() && telling_results(trace, comparison).empty();
  return comparison;
}

void record_results(const std::filesystem::path& file, const Trace& trace,
                    const Comparison& comparison) {
  const bool stopped_at_maps = comparison.measured.empty() && !trace.tensor_maps.empty();
  if (stopped_at_maps || trace.launches.empty()) return;
  const std::vector<BufferContents> results = telling_results(trace, comparison);
  if (results.empty())
    throw InputError("nothing to record: the trace shows nothing, and changes no buffer");
  write_expectations(file, trace, results);
}

TestResult check_trace(const std::filesystem::path& file, Gpu& gpu, Expectations expectations) {
  try {
    Trace trace = read_trace(file);
    trace.sample = 0;  // The GPU runs every block.
    const Comparison comparison = compare_with_gpu(trace, gpu);
    if (expectations == Expectations::kRecord) record_results(file, trace, comparison);
    if (comparison.is_empty) return {false, kNothingCompared};
    return {comparison.differences.empty(), comparison.differences};
  } catch (const KernelError& error) {
    return {false, error.what()};
  } catch (const Error& error) {
    return {false, describe_error(error)};
  }
}

}  // namespace gpusim::hwcheck
