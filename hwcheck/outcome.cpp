#include "hwcheck/outcome.h"

#include <fmt/core.h>

#include <algorithm>

#include "gpusim/run.h"
#include "sim/formats/report/text.h"
#include "sim/isa/tensor_map/encode.h"
#include "sim/tools/run/compare.h"

namespace gpusim::hwcheck {
namespace {

using tensor_map::kMapBytes;

std::span<const std::byte> map_at(const Bytes& encodings, std::size_t index) {
  return std::span(encodings).subspan(index * kMapBytes, kMapBytes);
}

}  // namespace

KernelError::KernelError(const Report& report)
    : Error("not launched, because the simulator found an error\n" + to_text(report)) {
  for (const Finding& finding : report.findings) {
    if (!block && finding.severity == Severity::kError && !finding.sites.empty()) {
      block = finding.sites[0].block.x;
    }
  }
}

Outcome outcome_of(const Report& report) {
  Outcome outcome;
  for (const BufferContents& buffer : report.buffers) {
    outcome[buffer.name].assign(buffer.bytes.begin(), buffer.bytes.end());
  }
  return outcome;
}

Outcome simulate(const Trace& trace, std::uint64_t schedule) {
  // Fewer than a generated wait takes to give up, so that one which would is an error.
  constexpr std::uint64_t kMaxSteps = 1'000'000;
  // A remote atomic that the assembler makes a plain load and store is right while no other thread
  // updates its word, and comparing it with the GPU is how we know.
  RunOptions options{.threads = 1, .seed = schedule, .max_steps = kMaxSteps};
  options.allow = {"remote-atomic"};
  const Report report = run(trace, options);
  if (report.has_errors()) throw KernelError(report);
  return outcome_of(report);
}

Outcome measure(Gpu& gpu, const Trace& trace) {
  std::vector<Bytes> buffers = gpu.run(trace);
  Outcome outcome;
  for (std::size_t i = 0; i < buffers.size(); ++i) {
    outcome[trace.buffers[i].name] = std::move(buffers[i]);
  }
  return outcome;
}

std::string describe_difference(const Buffer& buffer, std::span<const std::byte> simulated,
                                std::span<const std::byte> witness, std::string_view witness_name) {
  const Values want = Bytes(witness.begin(), witness.end());
  const TraceSource nowhere;
  const std::optional<Mismatch> mismatch = compare(buffer, simulated, {want, buffer, Key(nowhere)});
  return mismatch ? describe_mismatch(*mismatch, "simulator", witness_name) : "";
}

Bytes encode_maps(const Trace& trace) {
  return encode_each(trace, [&](const TensorMapSpec& spec) {
    return validate_tensor_map(spec, trace.arch) ? tensor_map::MapBytes{}
                                                 : tensor_map::encode(spec);
  });
}

bool is_rejected(const Bytes& encodings, std::size_t index) {
  const std::span<const std::byte> map = map_at(encodings, index);
  return std::count(map.begin(), map.end(), std::byte{0}) == kMapBytes;
}

std::string describe_encoding_difference(const Trace& trace, std::size_t index,
                                         const Bytes& simulated, const Bytes& measured) {
  const std::string& name = trace.tensor_maps[index].name;
  if (is_rejected(simulated, index) != is_rejected(measured, index)) {
    return fmt::format("mismatch: only the {} rejects tensor map '{}'\n",
                       is_rejected(simulated, index) ? "simulator" : "driver", name);
  }
  return describe_difference({name, DType::kU32, {kMapBytes / 4}}, map_at(simulated, index),
                             map_at(measured, index), "driver");
}

}  // namespace gpusim::hwcheck
