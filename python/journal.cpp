#include "python/journal.h"

#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "sim/formats/report/escape.h"
#include "sim/formats/report/finding_text.h"
#include "sim/formats/report/policy.h"
#include "sim/formats/report/text.h"
#include "sim/formats/trace/spellings.h"
#include "sim/runtime/device/device.h"
#include "sim/runtime/session/environment.h"
#include "sim/runtime/session/repeated_streams.h"
#include "sim/runtime/session/session.h"

namespace gpusim {
namespace {

namespace nb = nanobind;

/// The supervisor's end of a session folder.
class Journal {
 public:
  /// Its kind and text, its report after the policy, and the script's line of its launch.
  using Entry = std::tuple<std::string, std::string, Report, std::string>;

  /// Makes a folder, unless it is given one.
  Journal(const std::string& arch, const RunOptions& options, const std::string& capture_folder,
          const std::string& folder)
      : settings_{exec::whole_chip(usual_arch(arch)), "", capture_folder, options} {
    Device(settings_.arch).configure(options);  // Refuses a bad one before the program starts.
    folder.empty() ? folder_.emplace(settings_) : folder_.emplace(folder);
  }

  std::string folder() const {
    if (!folder_) throw InputError("a task has reported after gpusim's summary");
    return folder_->path();
  }
  std::string arch() const { return settings_.arch; }
  void close() { folder_.reset(); }

  void set_options(const RunOptions& options) {
    settings_.options = options;
    exec::write_settings(folder(), settings_);
  }

  std::vector<Entry> read() {
    constexpr std::array kKinds{"findings", "unread", "read", "remark", "stop", "stop"};
    const RunOptions& options = settings_.options;
    std::vector<Entry> entries;
    for (exec::Entry& entry : exec::read_entries(folder(), position_)) {
      Policy(options.allow, options.deny, options.all_warnings).apply(entry.report);
      if (entry.launch && entry.report.seed != 0)
        entry.launch->label += ", with seed " + std::to_string(entry.report.seed);
      entries.emplace_back(kKinds.at(static_cast<std::size_t>(entry.kind)), printable(entry.text),
                           std::move(entry.report),
                           entry.launch ? describe_site(*entry.launch) : "");
    }
    return entries;
  }

  /// The launches, those that depended on the schedule, and those with blocks skipped.
  std::tuple<std::uint64_t, std::uint64_t, std::uint64_t> counts() const {
    const exec::Counts all = exec::read_counts(folder());
    return {all.selected_launches, all.steered_launches, all.sampled_launches};
  }

 private:
  exec::Settings settings_;
  std::optional<exec::SessionFolder> folder_;
  std::uint64_t position_ = 0;
};

}  // namespace

void bind_journal(nb::module_& core) {
  using Text = const std::string&;
  nb::class_<Journal>(core, "Journal")
      .def(nb::init<Text, const RunOptions&, Text, Text>())
      .def_prop_ro("folder", &Journal::folder)
      .def_prop_ro("arch", &Journal::arch)
      .def("set_options", &Journal::set_options)
      .def("read", &Journal::read)
      .def("counts", &Journal::counts)
      .def("close", &Journal::close);
  nb::class_<exec::RepeatedInput>(core, "RepeatedInput")
      .def(nb::init<>())
      .def("start", &exec::RepeatedInput::start);
  core.attr("SCHEDULE_NOTE") = std::string(kScheduleNote);
  core.attr("SESSION_VARIABLE") = exec::kSessionVariable;
  core.def("program_environment",
           [](Text libraries) { return exec::program_environment(libraries); });
  core.def("describe_line", [](Text file, int line, Text label) {
    return describe_site(
        {.source_file = file, .source_line = line, .warp = Site::kNoWarp, .label = label});
  });
}

}  // namespace gpusim
