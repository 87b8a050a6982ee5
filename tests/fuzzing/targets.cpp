// What libFuzzer calls; scripts/fuzz.py builds and runs it. $GPUSIM_FUZZ names the target. A target
// fails by crashing, or by throwing anything but a gpusim::Error.
#include <algorithm>
#include <cstdlib>
#include <map>

#include "gpusim/run.h"
#include "hwcheck/recording/recording.h"
#include "sim/formats/snippet/expression.h"
#include "sim/formats/trace/elements.h"
#include "sim/formats/trace/npy.h"
#include "sim/formats/trace/toml.h"
#include "sim/isa/ptx/linking/link_files.h"
#include "sim/isa/ptx/machine_code/cubin.h"
#include "sim/isa/ptx/machine_code/embedded_ptx.h"
#include "sim/runtime/cuda/fat_binary.h"
#include "tests/helpers/scratch.h"

namespace gpusim::test {
namespace {

constexpr std::string_view kModuleFollows = "\n=== module ===\n";

/// Leaves out what would only make the run slow, or depend on other files.
void run_briefly(Trace trace, std::uint64_t seed) {
  constexpr std::uint64_t kMostElements = 1 << 18;
  for (Buffer& buffer : trace.buffers) {
    if (element_count(buffer.shape) > kMostElements) return;
    const auto* values = std::get_if<Values>(&buffer.init);
    if (values != nullptr && std::holds_alternative<NpyFile>(*values)) buffer.init = Iota{};
    buffer.expect.reset();
    buffer.tolerance.reset();
  }
  for (Launch& launch : trace.launches) {
    launch.grid = launch.cluster.value_or(Dim3{std::min(launch.grid.x, 2U)});
    launch.expect.clear();
  }
  const Report report =
      run(trace,
          {.check = seed % 4 != 0, .threads = 1, .seed = seed, .max_steps = 3000, .profile = true});
  to_text(report);
  to_json(report);
}

/// A trace, and perhaps the module of its launches.
void fuzz_trace(std::string_view input) {
  const std::size_t joint = std::min(input.find(kModuleFollows), input.size());
  Trace trace = parse_trace(input.substr(0, joint), "trace.toml");
  const std::string_view module =
      input.substr(std::min(joint + kModuleFollows.size(), input.size()));
  if (module.starts_with("\177ELF")) return;  // That would fuzz LLVM.
  for (Launch& launch : trace.launches) {
    if (!launch.code) launch.module_text = module;
  }
  run_briefly(std::move(trace), input.size() % 8);
}

void fuzz_expression(std::string_view input) {
  if (input.find("[[launch]]") != std::string_view::npos) return fuzz_trace(input);
  check_divisors(snippet::parse_expression(input), {.blocks = 3, .threads = 96, .warp_size = 32});
}

/// A byte for the type, one for the number of elements, and then the file.
void fuzz_npy(std::string_view input) {
  static const Scratch scratch;
  if (input.size() < 2) return;
  const auto dtype = static_cast<DType>(std::uint8_t(input[0]) % all_dtypes().size());
  const std::uint64_t count = std::uint8_t(input[1]);
  Bytes elements(count * info_of(dtype).bytes);
  NpyReader(scratch.write("a.npy", input.substr(2)), dtype, {&count, 1}).read(elements);
}

void fuzz_fat_binary(std::string_view input) {
  const auto images = cuda::read_fat_binary(std::as_bytes(std::span(input)));
  if (const cuda::FatImage* best = cuda::best_ptx(images, ptx::kSm90)) cuda::unpack_ptx(*best);
  if (const cuda::FatImage* best = cuda::best_cubin(images, ptx::kSm90a)) {
    const std::string cubin = cuda::unpack_image(*best);
    ptx::source_sm_of_cubin(cubin);
    ptx::resources_in_cubin(cubin, "k");
    std::vector<ptx::LinkInput> files;
    for (std::string& text : ptx::embedded_ptx(cubin)) files.push_back({std::move(text)});
    ptx::link_files(files);
  }
}

void fuzz_recording(std::string_view input) {
  run_briefly(hwcheck::RecordingText{.json = std::string(input)}.parse().trace, 0);
}

}  // namespace
}  // namespace gpusim::test

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace gpusim::test;
  static const auto target =
      std::map<std::string_view, void (*)(std::string_view)>{
          {"ptx", fuzz_trace}, {"amdgcn", fuzz_trace},          {"expression", fuzz_expression},
          {"npy", fuzz_npy},   {"fat-binary", fuzz_fat_binary}, {"recording", fuzz_recording},
      }
          .at(std::getenv("GPUSIM_FUZZ") != nullptr ? std::getenv("GPUSIM_FUZZ") : "ptx");
  try {
    target({data, size});
  } catch (const gpusim::Error&) {  // A refusal is a right answer.
  }
  return 0;
}
