#include "sim/tools/cli/run_command.h"

#include <fmt/core.h>

#include <atomic>
#include <iostream>
#include <optional>

#include "sim/core/base/files.h"
#include "sim/formats/report/html/html.h"
#include "sim/formats/report/sarif.h"
#include "sim/formats/trace/array_files.h"
#include "sim/formats/trace/npy.h"
#include "sim/tools/cli/output_path.h"
#include "sim/tools/cli/status_line.h"

namespace gpusim::cli {
namespace {

namespace fs = std::filesystem;

fs::path dump_path(const fs::path& folder, const std::string& buffer) {
  return folder / (buffer + ".npy");
}

/// A buffer `a` often starts from a.npy, which `--dump .` would replace with the result.
void prepare_dump_folder(const Trace& trace, const fs::path& folder) {
  const auto inputs = array_files(trace);
  for (const Buffer& buffer : trace.buffers) {
    const fs::path path = dump_path(folder, buffer.name);
    if (!inputs.contains(resolved(path))) continue;
    throw InputError(
        path.string(), 0,
        "the trace reads this file, so --dump must not replace it; pick another folder");
  }
  make_folder(folder);
}

void dump_buffers(const Report& report, const fs::path& folder) {
  for (const BufferContents& buffer : report.buffers) {
    write_npy(dump_path(folder, buffer.name), buffer);
  }
}

Report run_with_progress(const Trace& trace, RunOptions options) {
  StatusLine line;
  if (!line.is_on()) return run(trace, options);
  line.show("setting up");
  const std::uint64_t launches = trace.launches.size() * options.seeds;
  std::atomic<std::uint64_t> launch = 0;
  options.progress = [&](std::uint64_t started, std::uint64_t total) {
    if (started == 0) return;
    if (started == 1) ++launch;
    // A huge grid of tiny blocks must not pay for a line with each.
    if ((started - 1) % (total / 100 + 1) != 0) return;
    line.show(fmt::format("launch {} of {}: {}% of its blocks", launch.load(), launches,
                          100 * (started - 1) / total));
  };
  return run(trace, options);
}

void print_text(const Report& report) {
  const bool line_is_open = !report.printed.empty() && report.printed.back() != '\n';
  std::cout << report.printed << (line_is_open ? "\n" : "") << to_text(report);
}

}  // namespace

ExitStatus run_command(const RunRequest& request, RunOptions options) {
  const Trace trace = read_trace(request.trace);
  for (const auto& output : {request.log_file, request.sarif_file, request.html_file}) {
    check_output_path(output);
  }
  // Files are opened first, so that a bad path does not cost a long run.
  if (!request.dump_folder.empty()) prepare_dump_folder(trace, request.dump_folder);
  std::optional<OutputFile> log;
  if (!request.log_file.empty()) options.log = &log.emplace(request.log_file).stream();
  std::optional<OutputFile> sarif;
  if (!request.sarif_file.empty()) sarif.emplace(request.sarif_file);
  std::optional<OutputFile> html;
  if (!request.html_file.empty()) html.emplace(request.html_file);
  const bool prints_profile = options.profile;
  if (html) options.profile = true;
  Report report = run_with_progress(trace, options);
  if (log) log->commit();
  if (sarif) {
    sarif->stream() << to_sarif(report, request.trace);
    sarif->commit();
  }
  if (html) {
    html->stream() << to_html(report, trace);
    html->commit();
  }
  if (!prints_profile) report.profile.reset();
  if (!request.dump_folder.empty()) dump_buffers(report, request.dump_folder);
  if (request.json) {
    std::cout << to_json(report);
  } else {
    print_text(report);
  }
  return report.clean() ? kClean : kFailed;
}

}  // namespace gpusim::cli
