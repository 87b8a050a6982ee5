#include "hwcheck/recording/recording.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/json.hpp>
#include <cctype>
#include <ctime>
#include <set>

#include "hwcheck/recording/gzip.h"
#include "sim/core/base/digest.h"
#include "sim/formats/trace/elements.h"
#include "sim/formats/trace/toml.h"
#include "sim/isa/amd/target.h"

namespace gpusim::hwcheck {
namespace {

namespace fs = std::filesystem;
namespace json = boost::json;

constexpr int kVersion = 1;
constexpr std::string_view kExtension = ".jsonl.gz";

/// FNV-1a, in 64 bits.
std::uint64_t digest_of(const std::vector<std::string>& results, const Outcome& outcome) {
  std::uint64_t digest = 0xCBF29CE484222325;
  for (const std::string& result : results) {
    const auto found = outcome.find(result);
    if (found == outcome.end())
      throw InputError(fmt::format("the trace has no result '{}'", result));
    for (const std::byte byte : found->second) {
      digest = (digest ^ std::to_integer<std::uint64_t>(byte)) * 0x100000001B3;
    }
  }
  return digest;
}

std::string today() {
  const std::time_t now = std::time(nullptr);
  std::tm utc{};
  gmtime_r(&now, &utc);
  return fmt::format("{}-{:02}-{:02}", 1900 + utc.tm_year, 1 + utc.tm_mon, utc.tm_mday);
}

fs::path unused_path(const fs::path& folder, std::string stem) {
  std::transform(stem.begin(), stem.end(), stem.begin(), [](unsigned char letter) {
    return std::isalnum(letter) != 0 ? std::tolower(letter) : '-';
  });
  make_folder(folder);
  for (int copy = 1;; ++copy) {
    fs::path path =
        folder / fmt::format("{}{}{}", stem, copy == 1 ? "" : fmt::format("-{}", copy), kExtension);
    if (!fs::exists(path)) return path;
  }
}

std::string to_line(Recording recording) {
  Launch& launch = recording.trace.launches.at(0);
  const std::optional<std::string> module = launch.module_text;
  if (module) launch.module = amd::parse_target(recording.trace.arch) ? "module.s" : "module.ptx";
  json::object line{{"version", kVersion},
                    {"gpu", recording.gpu.name},
                    {"driver", recording.gpu.driver},
                    {"date", recording.date},
                    {"family", recording.family},
                    {"instruction", recording.instruction},
                    {"cases", recording.cases},
                    {"exact", json::array(recording.exact.begin(), recording.exact.end())},
                    {"digest", fmt::format("{:016x}", recording.digest)},
                    {"trace", to_toml(recording.trace)}};
  if (module) line["module"] = *module;
  return json::serialize(line) + '\n';
}

/// Reads the members of one line, and names the one that is wrong.
class Fields {
 public:
  explicit Fields(const std::string& text) {
    json::error_code error;
    value_ = json::parse(text, error);
    if (error || !value_.is_object())
      throw InputError("this line is no recording: it is not a JSON object");
  }

  bool has(std::string_view key) const { return value_.get_object().contains(key); }

  std::string text(std::string_view key) const {
    if (!at(key).is_string()) fail(key, "a string");
    return std::string(at(key).get_string());
  }

  std::uint64_t number(std::string_view key) const {
    if (!at(key).is_int64() || at(key).get_int64() < 0) fail(key, "a whole number");
    return at(key).get_int64();
  }

  std::uint64_t hexadecimal(std::string_view key) const {
    const std::string digits = text(key);
    if (digits.size() != 16 || digits.find_first_not_of("0123456789abcdef") != std::string::npos) {
      fail(key, "16 hexadecimal digits");
    }
    return std::stoull(digits, nullptr, 16);
  }

  std::vector<std::string> texts(std::string_view key) const {
    if (!at(key).is_array()) fail(key, "a list of strings");
    std::vector<std::string> all;
    for (const json::value& item : at(key).get_array()) {
      if (!item.is_string()) fail(key, "a list of strings");
      all.emplace_back(item.get_string());
    }
    return all;
  }

 private:
  const json::value& at(std::string_view key) const {
    if (!has(key)) throw InputError(fmt::format("the recording has no '{}'", key));
    return value_.get_object().at(key);
  }

  [[noreturn]] static void fail(std::string_view key, std::string_view wanted) {
    throw InputError(fmt::format("the recording's '{}' must be {}", key, wanted));
  }

  json::value value_;
};

bool has_something_to_compare(const Recording& recording) {
  const std::vector<Buffer>& buffers = recording.trace.buffers;
  return !recording.exact.empty() ||
         std::any_of(buffers.begin(), buffers.end(), [](const Buffer& any) { return any.expect; });
}

/// Each case has a block or a map of its own.
std::uint64_t room_for_cases(const Recording& recording) {
  const Trace& trace = recording.trace;
  return recording.only_encodes() ? trace.tensor_maps.size() : trace.launches[0].grid.x;
}

Recording from_fields(const Fields& fields) {
  Recording recording{{fields.text("gpu"), fields.text("driver")},
                      fields.text("date"),
                      fields.text("family"),
                      fields.text("instruction"),
                      fields.number("cases"),
                      parse_trace(fields.text("trace"), "trace"),
                      fields.texts("exact"),
                      fields.hexadecimal("digest")};
  Trace& trace = recording.trace;
  if (recording.only_encodes()) {
    if (trace.tensor_maps.empty()) throw InputError("the recording has no tensor map to compare");
  } else {
    if (trace.launches.size() != 1) throw InputError("the recording's trace must have one launch");
    trace.launches[0].module_text = fields.text("module");
  }
  if (!has_something_to_compare(recording))
    throw InputError("the recording has nothing to compare");
  if (recording.cases > room_for_cases(recording)) {
    throw InputError(fmt::format("the recording claims {} cases, but its trace has room for {}",
                                 recording.cases, room_for_cases(recording)));
  }
  return recording;
}

/// The same for every copy of a batch, whenever it ran and however it is laid out.
std::uint64_t identity_of(const std::string& line) {
  const auto fold = [](const std::string& text, std::uint64_t digest) {
    return digest_bytes(std::as_bytes(std::span(text)), digest);
  };
  try {
    const Fields fields(line);
    std::uint64_t identity = fields.number("version");
    for (const std::string_view key : {"gpu", "trace", "module", "digest"}) {
      identity = fold(fields.has(key) ? fields.text(key) : "", identity);
    }
    for (const std::string& result : fields.texts("exact")) identity = fold(result, identity);
    return identity;
  } catch (const InputError&) {
    return fold(line, 0);  // Parsing it will say what is wrong.
  }
}

/// Visits the lines that are not blank, and then what kept it from reading further, if anything.
void for_each_text(const fs::path& file, const std::function<void(RecordingText)>& visit) try {
  int line = 0;
  for_each_line(file, [&](std::string text) {
    ++line;
    if (text.find_first_not_of(" \r\n") != std::string::npos) visit({file, line, std::move(text)});
  });
} catch (const InputError& error) {
  visit({file, error.line(), "", error.cause()});
}

std::vector<fs::path> find_files(const fs::path& path) {
  if (fs::is_regular_file(path)) return {path};
  std::vector<fs::path> files;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(path, error)) {
    const std::string name = entry.path().filename();
    if (name.ends_with(kExtension) || name.ends_with(".jsonl")) files.push_back(entry);
  }
  if (error) throw InputError(path.string(), 0, "cannot look for recordings: " + error.message());
  std::sort(files.begin(), files.end());
  return files;
}

}  // namespace

void Recording::keep(const std::string& result, const Outcome& measured) {
  exact.push_back(result);
  digest = digest_of(exact, measured);
}

void Recording::keep_within(Tolerance tolerance, DType dtype, const std::string& result,
                            const Outcome& measured) {
  const Bytes& bytes = measured.at(result);
  Numbers values;
  for (std::size_t at = 0; at < bytes.size(); at += info_of(dtype).bytes) {
    values.emplace_back(static_cast<double>(element_value(dtype, load_element(dtype, &bytes[at]))));
  }
  for (Buffer& buffer : trace.buffers) {
    if (buffer.name != result) continue;
    buffer.dtype = dtype;
    buffer.expect = values;
    buffer.tolerance = tolerance;
  }
}

bool Recording::has_digest_of(const Outcome& outcome) const {
  return exact.empty() || digest_of(exact, outcome) == digest;
}

Recorder::Recorder(const fs::path& folder, GpuIdentity gpu, const std::string& name)
    : gpu_(std::move(gpu)),
      date_(today()),
      file_(unused_path(folder, fmt::format("{}-{}-{}", gpu_.name, date_, name))) {}

void Recorder::add(Recording recording) {
  if (!has_something_to_compare(recording)) return;
  recording.gpu = gpu_;
  recording.date = date_;
  const std::string packed = gzip(to_line(std::move(recording)));
  const std::lock_guard lock(mutex_);
  file_.stream() << packed;
}

Recording RecordingText::parse() const {
  if (!damage.empty()) throw InputError(file.string(), line, damage);
  try {
    const Fields fields(json);
    if (const std::uint64_t version = fields.number("version"); version != kVersion) {
      throw UnsupportedError(
          file.string(), line,
          fmt::format("this gpusim reads recordings of version {}, not {}", kVersion, version));
    }
    return from_fields(fields);
  } catch (const InputError& error) {
    throw InputError(file.string(), line, error.what());
  }
}

void for_each_recording(const std::vector<std::string>& paths,
                        const std::function<void(RecordingText)>& visit) {
  std::set<std::uint64_t> seen;
  for (const std::string& path : paths) {
    bool found = false;
    for (const fs::path& file : find_files(path)) {
      for_each_text(file, [&](RecordingText text) {
        found = true;
        if (!text.damage.empty() || seen.insert(identity_of(text.json)).second) {
          visit(std::move(text));
        }
      });
    }
    if (!found)
      throw InputError(path, 0, fmt::format("there is no recording (*{}) here", kExtension));
  }
}

}  // namespace gpusim::hwcheck
