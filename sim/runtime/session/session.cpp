#include "sim/runtime/session/session.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <type_traits>

#include "sim/core/base/files.h"
#include "sim/formats/report/text.h"
#include "sim/isa/ptx/target.h"

namespace gpusim::exec {
namespace {

/// Turns values into bytes, or back. Both ends are the same build, on the same machine.
class Wire {
 public:
  Wire() = default;
  explicit Wire(std::string bytes) : bytes_(std::move(bytes)), reading_(true) {}

  const std::string& bytes() const { return bytes_; }

  template <class... T>
  void carry(T&... values) {
    (carry_one(values), ...);
  }

 private:
  void carry_bytes(void* data, std::size_t size) {
    if (!reading_) return void(bytes_.append(static_cast<const char*>(data), size));
    if (size > bytes_.size() - position_) throw InputError("the session's files are damaged");
    position_ += bytes_.copy(static_cast<char*>(data), size, position_);
  }
  template <class Container>
  void carry_size(Container& container) {
    std::size_t size = container.size();
    carry(size);
    container.resize(size);
  }

  template <class T>
  requires std::is_trivially_copyable_v<T>
  void carry_one(T& value) { carry_bytes(&value, sizeof value); }
  void carry_one(std::string& text) {
    carry_size(text);
    carry_bytes(text.data(), text.size());
  }
  template <class T>
  void carry_one(std::vector<T>& all) {
    carry_size(all);
    for (T& one : all) carry_one(one);
  }
  template <class T>
  void carry_one(std::optional<T>& maybe) {
    bool is_there = maybe.has_value();
    carry(is_there);
    if (is_there) carry_one(maybe ? *maybe : maybe.emplace());
  }
  void carry_one(Site& site) {
    carry(site.module, site.line, site.instruction, site.source_file, site.source_line, site.block,
          site.warp, site.lanes, site.label, site.author);
  }
  void carry_one(Finding& finding) {
    carry(finding.kind, finding.severity, finding.message, finding.kernel, finding.sites,
          finding.code, finding.help, finding.count);
  }
  void carry_one(ConflictingAccess& access) {
    carry(access.site, access.wavefronts, access.ideal_wavefronts, access.collisions, access.bytes,
          access.banks, access.groups, access.addresses);
  }
  void carry_one(LineProfile& line) {
    carry(line.file, line.line, line.wavefronts, line.ideal_wavefronts, line.sectors,
          line.needed_sectors, line.worst_access);
  }
  void carry_one(Entry& entry) {
    Report& report = entry.report;
    carry(entry.kind, entry.text, report.findings, report.notes, report.printed, report.profile,
          report.stats, report.seed, report.skipped_blocks, entry.launch);
  }
  void carry_one(Settings& settings) {
    RunOptions& options = settings.options;
    carry(settings.arch, settings.kernels, settings.capture_folder, options.check, options.threads,
          options.seed, options.max_steps, options.sms, options.sample, options.profile,
          settings.gpus);
  }

  std::string bytes_;
  bool reading_ = false;
  std::size_t position_ = 0;
};

template <class T>
std::string to_wire(T value) {
  Wire wire;
  wire.carry(value);
  return wire.bytes();
}

template <class T>
T from_wire(std::string bytes) {
  T value;
  Wire(std::move(bytes)).carry(value);
  return value;
}

[[noreturn]] void fail_to_write(const std::filesystem::path& file, int cause) {
  throw InputError(file.string(), 0, std::string("cannot be written: ") + std::strerror(cause));
}

std::atomic<std::uint64_t> appended_entries = 0;

void count(std::uint64_t& shared, std::uint64_t more) {
  if (more != 0) std::atomic_ref(shared).fetch_add(more, std::memory_order_relaxed);
}

}  // namespace

LaunchLog::LaunchLog(std::filesystem::path folder) : folder_(std::move(folder)) {
  const int file = open((folder_ / "counts").c_str(), O_RDWR | O_CLOEXEC);
  if (file < 0) fail_to_write(folder_ / "counts", errno);
  void* page = mmap(nullptr, sizeof(Counts), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  const int cause = errno;
  close(file);
  if (page == MAP_FAILED) fail_to_write(folder_ / "counts", cause);
  counts_ = {static_cast<Counts*>(page), [](Counts* mapped) { munmap(mapped, sizeof *mapped); }};
}

void LaunchLog::add(const Report& launch, bool is_selected, const Site* call) {
  std::vector<std::string> news;
  for (const std::string& note : launch.notes) {
    if (is_selected && notes_.insert(note).second) news.push_back(note);
  }
  if (!news.empty() || !launch.findings.empty() || !launch.printed.empty() || launch.profile) {
    Entry entry{.kind = Entry::Kind::kFindings, .report = launch};
    entry.report.notes = std::move(news);
    if (call != nullptr) entry.launch = *call;
    append_entry(folder_, std::move(entry));
  }
  count(is_selected ? counts_->selected_launches : counts_->other_launches, 1);
  count(counts_->steered_launches, std::ranges::count(launch.notes, kScheduleNote));
  count(counts_->sampled_launches, launch.partial() ? 1 : 0);
  count(counts_->skipped_blocks, launch.skipped_blocks);
  count(counts_->stats.warp_instructions, launch.stats.warp_instructions);
  count(counts_->stats.thread_instructions, launch.stats.thread_instructions);
  count(counts_->stats.shared_wavefronts, launch.stats.shared_wavefronts);
}

Counts read_counts(const std::filesystem::path& folder) {
  return from_wire<Counts>(read_file(folder / "counts"));
}

void write_settings(const std::filesystem::path& folder, Settings settings) {
  write_file(folder / "settings", to_wire(std::move(settings)));
}

SessionFolder::SessionFolder(Settings settings)
    : path_(absolute(std::filesystem::temp_directory_path()) / "gpusim-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr)
    throw InputError(path_, 0, std::string("cannot make this folder: ") + std::strerror(errno));
  write_settings(path_, std::move(settings));
  write_file(path_ + "/journal", "");
  write_file(path_ + "/counts", to_wire(Counts{}));
}

SessionFolder::~SessionFolder() {
  std::error_code ignored;
  if (owner_ == getpid()) std::filesystem::remove_all(path_, ignored);
}

std::string whole_chip(const std::string& arch) {
  std::optional<ptx::Target> target = ptx::parse_target(arch);
  if (!target) return arch;
  if (target->sm >= ptx::kSm90.sm) target->suffix = 'a';
  return target->name();
}

const std::atomic<std::uint64_t>& own_entries() { return appended_entries; }

Settings read_settings(const std::filesystem::path& folder) {
  auto settings = from_wire<Settings>(read_file(folder / "settings"));
  settings.options.all_warnings = true;  // The journal's reader applies the user's policy.
  return settings;
}

// One write to a file that is open for appending stays in one piece.
void append_entry(const std::filesystem::path& folder, Entry entry) {
  const std::string sized = to_wire(to_wire(std::move(entry)));
  const std::filesystem::path journal = folder / "journal";
  const int file = open(journal.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
  const bool written = file >= 0 && write(file, sized.data(), sized.size()) == std::ssize(sized);
  const int cause = errno;
  if (file >= 0) close(file);
  if (!written) fail_to_write(journal, cause);
  ++appended_entries;
}

std::vector<Entry> read_entries(const std::filesystem::path& folder, std::uint64_t& position) {
  std::ifstream journal = open_input(folder / "journal");
  const std::uint64_t end = std::filesystem::file_size(folder / "journal");
  journal.seekg(static_cast<std::streamoff>(position));
  std::vector<Entry> entries;
  for (std::size_t size = 0; end - position >= sizeof size; position += sizeof size + size) {
    journal.read(reinterpret_cast<char*>(&size), sizeof size);
    if (size > end - position - sizeof size) break;
    std::string bytes(size, '\0');
    journal.read(bytes.data(), std::ssize(bytes));
    entries.push_back(from_wire<Entry>(std::move(bytes)));
  }
  return entries;
}

}  // namespace gpusim::exec
