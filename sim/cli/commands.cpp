#include "sim/cli/commands.h"

#include <atomic>
#include <csignal>
#include <iostream>
#include <new>
#include <optional>

#include "sim/base/files.h"
#include "sim/cli/status_line.h"
#include "sim/report/explain.h"
#include "sim/report/html/html.h"
#include "sim/report/sarif.h"
#include "sim/report/text.h"
#include "sim/support/support.h"
#include "sim/trace/npy.h"

namespace gpusim::cli {
namespace {

namespace fs = std::filesystem;

void dump_buffers(const Report& report, const fs::path& folder) {
  make_folder(folder);
  for (const BufferContents& buffer : report.buffers) {
    write_npy(folder / (buffer.name + ".npy"), buffer);
  }
}

Report run_with_progress(const Trace& trace, RunOptions options) {
  std::atomic<std::uint64_t> percent = 0;
  const StatusLine line([&] { return std::to_string(percent) + "% of this launch's blocks"; });
  if (line.is_on()) {
    options.progress = [&](std::uint64_t started, std::uint64_t total) {
      percent.store(100 * (started - 1) / total, std::memory_order_relaxed);
    };
  }
  return run(trace, options);
}

void print_text(const Report& report) {
  const bool line_is_open = !report.printed.empty() && report.printed.back() != '\n';
  std::cout << report.printed << (line_is_open ? "\n" : "") << to_text(report);
}

}  // namespace

ExitStatus run_command(const RunRequest& request, RunOptions options) {
  const Trace trace = read_trace(request.trace);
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

ExitStatus explain_command(const std::string& code) {
  std::cout << (code.empty() ? list_codes() : explain(require_code(code)));
  return kClean;
}

ExitStatus support_command(const std::string& instruction, bool json) {
  std::cout << (json ? support_json : support_text)(find_support(instruction, recorded_evidence()));
  return kClean;
}

ExitStatus banks_command(const banks::Question& question, bool json) {
  std::cout << banks::answer(question, json);
  return kClean;
}

ExitStatus reporting_errors(const std::function<ExitStatus()>& command) {
  // So that a limit on file sizes fails a write, as a full disk does. Children inherit no handler.
  std::signal(SIGXFSZ, [](int) {});
  try {
    const ExitStatus status = command();
    if (!std::cout.flush()) throw InputError("cannot write to standard output");
    return status;
  } catch (const UnsupportedError& error) {
    std::cerr << describe_error(error);
    return kUnsupported;
  } catch (const Error& error) {
    std::cerr << describe_error(error);
  } catch (const std::bad_alloc&) {
    std::cerr << kOutOfMemory;
  } catch (const std::exception& error) {
    std::cerr << describe_error(Error(error.what()));
  }
  return kBadInput;
}

}  // namespace gpusim::cli
