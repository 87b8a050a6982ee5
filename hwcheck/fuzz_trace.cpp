#include "hwcheck/fuzz_trace.h"

#include <algorithm>
#include <ostream>

#include "hwcheck/check.h"
#include "hwcheck/progress.h"
#include "hwcheck/unsafe_code.h"
#include "sim/core/base/files.h"
#include "sim/core/base/splitmix.h"
#include "sim/formats/report/text.h"
#include "sim/formats/trace/elements.h"
#include "sim/formats/trace/toml.h"
#include "sim/tools/run/fill.h"

namespace gpusim::hwcheck {
namespace {

namespace fs = std::filesystem;

bool is_random(const Buffer& buffer) { return std::holds_alternative<Random>(buffer.init); }

bool is_input(const Buffer& buffer) {
  return !std::holds_alternative<Zeros>(buffer.init) &&
         !std::holds_alternative<Uninitialized>(buffer.init);
}

/// Integers may be indices or counts. Nothing for floats, or for what a range cannot hold.
std::optional<Random::Range> range_of(const Trace& trace, Buffer buffer) {
  if (info_of(buffer.dtype).format) return std::nullopt;
  buffer.pointers.clear();
  buffer.tensor_maps.clear();
  Bytes bytes(byte_size(buffer));
  fill_buffer(trace, buffer, {}, bytes, 1);
  Random::Range range{INT64_MAX, INT64_MIN};
  for (std::size_t at = 0; at < bytes.size(); at += info_of(buffer.dtype).bytes) {
    const long double value = element_value(buffer.dtype, load_element(buffer.dtype, &bytes[at]));
    if (value > INT64_MAX) return std::nullopt;
    range = {std::min<std::int64_t>(range.min, value), std::max<std::int64_t>(range.max, value)};
  }
  return range;
}

/// Its expectations were for other inputs, so they name files that are yet to be recorded.
void save(Trace trace, const fs::path& path) {
  const auto anchor = [](Values* values) {
    if (auto* file = values != nullptr ? std::get_if<NpyFile>(values) : nullptr)
      file->path = fs::absolute(file->path);
  };
  for (Buffer& buffer : trace.buffers) {
    anchor(std::get_if<Values>(&buffer.init));
    if (buffer.expect) buffer.expect = NpyFile{path.stem().string() + "." + buffer.name + ".npy"};
  }
  for (Launch& launch : trace.launches) {
    if (!launch.module.empty()) launch.module = fs::absolute(launch.module);
    launch.expect.clear();
  }
  make_folder(path.parent_path());
  write_file(path, to_toml(trace));
}

/// Returns a line that says where it is, or why not.
std::string save_mismatch(const Trace& trace, const Comparison& comparison,
                          const fs::path& path) try {
  save(trace, path);
  record_results(path, read_trace(path), comparison);
  return "The trace is " + path.string() + '\n';
} catch (const InputError& error) {
  return describe_unsaved(error);
}

}  // namespace

Trace with_fresh_inputs(Trace trace, std::uint64_t seed) {
  std::vector<Buffer>& buffers = trace.buffers;
  const auto varies = std::any_of(buffers.begin(), buffers.end(), is_random) ? is_random : is_input;
  if (std::none_of(buffers.begin(), buffers.end(), varies)) {
    throw InputError(trace.source.file, 0, "nothing to vary: give a buffer init = { random = 1 }");
  }
  for (std::size_t i = 0; i < buffers.size(); ++i) {
    if (!varies(buffers[i])) continue;
    if (!is_random(buffers[i])) buffers[i].init = Random{.range = range_of(trace, buffers[i])};
    std::get<Random>(buffers[i].init).seed = splitmix64(seed, i) >> 1;
  }
  return trace;
}

bool fuzz_trace(const fs::path& file, const CampaignOptions& options, Gpu& gpu, std::ostream& out) {
  const Trace original = read_trace(file);
  Progress progress(options.seconds);
  std::uint64_t compared = 0;
  std::uint64_t refused = 0;
  std::string first_refusal;
  bool some_were_empty = false;
  const auto summary = [&](int mismatches) {
    return fmt::format("{} inputs compared, {} refused by the simulator, {} mismatches", compared,
                       refused, mismatches);
  };
  for (std::uint64_t round = options.shard.index;
       !progress.is_over() && (options.rounds == 0 || round < options.rounds);
       round += options.shard.count) {
    const Trace trace = with_fresh_inputs(original, splitmix64(options.seed, round));
    try {
      const Comparison comparison = compare_with_gpu(trace, gpu);
      compared += comparison.is_empty ? 0 : 1;
      some_were_empty |= comparison.is_empty;
      if (!comparison.differences.empty()) {
        const fs::path path =
            options.mismatches /
            fmt::format("{}-seed{}-{}.toml", file.stem().string(), options.seed, round);
        progress.clear();
        out << comparison.differences << save_mismatch(trace, comparison, path) << summary(1)
            << '\n';
        return false;
      }
    } catch (const Refusal& error) {
      out << describe_error(error);
      return false;
    } catch (const KernelError& error) {
      if (refused++ == 0) first_refusal = error.what();
    }
    progress.show(summary(0));
  }
  progress.clear();
  if (compared == 0 && some_were_empty) out << kNothingCompared;
  out << first_refusal << summary(0) << '\n';
  return compared > 0;
}

}  // namespace gpusim::hwcheck
