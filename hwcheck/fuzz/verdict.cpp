#include "hwcheck/fuzz/verdict.h"

#include <span>

#include "sim/formats/report/text.h"
#include "sim/formats/snippet/expand.h"
#include "sim/formats/trace/validate.h"
#include "sim/isa/tensor_map/limits.h"

namespace gpusim::hwcheck {
namespace {

std::string differences(const Probe& probe, const State& simulated, const State& witness,
                        std::string_view witness_name) {
  std::string text;
  for (const Array& array : probe.arrays()) {
    const ref::Memory& got = simulated[array.name];
    const ref::Memory& want = witness[array.name];
    if (array.output != Output::kExact || got == want) continue;
    const Buffer buffer{.name = array.name,
                        .dtype = array.dtype,
                        .shape = {probe.elements_per_case(array) / array.count, array.count},
                        .tolerance = array.tolerance};
    text += describe_difference(buffer, std::as_bytes(std::span(got)),
                                std::as_bytes(std::span(want)), witness_name);
  }
  return text;
}

std::string complaint(const Case& inputs, const State& outputs, std::string_view whose) {
  const std::string wrong = inputs.judge ? inputs.judge(inputs, outputs) : "";
  return wrong.empty() ? "" : fmt::format("on the {}, {}\n", whose, wrong);
}

/// Gives `verdict` the first case of which `explain` has something to say.
template <class Explain>
bool find_culprit(const Batch& batch, Verdict::Kind kind, Verdict& verdict, Explain explain) {
  for (std::size_t index = 0; index < batch.cases().size(); ++index) {
    verdict.explanation = explain(index, batch.cases()[index]);
    if (verdict.explanation.empty()) continue;
    verdict.kind = kind;
    verdict.culprit = index;
    return true;
  }
  return false;
}

void judge_encodings(const Batch& batch, Gpu* gpu, Verdict& verdict) {
  const Bytes simulated = encode_maps(verdict.launched);
  if (gpu == nullptr) return;
  const Bytes& measured = verdict.measured[std::string(kEncodings)] = gpu->encode(verdict.launched);
  find_culprit(batch, Verdict::kGpuDiffers, verdict, [&](std::size_t index, const Case&) {
    return describe_encoding_difference(verdict.launched, index, simulated, measured);
  });
}

void judge_launch(const Batch& batch, Gpu* gpu, std::uint64_t schedule, Verdict& verdict) {
  const Outcome simulated = simulate(verdict.launched, schedule);
  const auto against_model = [&](std::size_t index, const Case& inputs) {
    if (!inputs.model && !inputs.judge) return std::string();
    const State outputs = batch.final_state(index, simulated);
    if (!inputs.model) return complaint(inputs, outputs, "simulator");
    State expected = inputs;
    inputs.model(expected);
    return differences(batch.probe(), outputs, expected, "model");
  };
  if (find_culprit(batch, Verdict::kModelDiffers, verdict, against_model) || gpu == nullptr) return;

  verdict.measured = measure(*gpu, verdict.launched);
  find_culprit(batch, Verdict::kGpuDiffers, verdict, [&](std::size_t index, const Case& inputs) {
    const State outputs = batch.final_state(index, verdict.measured);
    return complaint(inputs, outputs, "GPU") +
           differences(batch.probe(), batch.final_state(index, simulated), outputs, "GPU");
  });
}

}  // namespace

Verdict judge(const Batch& batch, Gpu* gpu, std::uint64_t schedule) {
  Verdict verdict{.launched = batch.trace()};
  try {
    validate(verdict.launched);
    if (batch.probe().only_encodes) {
      judge_encodings(batch, gpu, verdict);
    } else {
      verdict.launched = expand_code(verdict.launched);
      judge_launch(batch, gpu, schedule, verdict);
    }
  } catch (const KernelError& error) {
    verdict.kind = Verdict::kRefused;
    verdict.explanation = error.what();
    if (error.block) verdict.culprit = *error.block / batch.probe().blocks();
  } catch (const GpuError& error) {
    verdict.kind = Verdict::kGpuFailed;
    verdict.explanation = describe_error(error);
  } catch (const Error& error) {
    verdict.kind = Verdict::kRefused;
    verdict.explanation = describe_error(error);
  }
  return verdict;
}

}  // namespace gpusim::hwcheck
