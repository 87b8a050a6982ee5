#include "sim/formats/trace/write_expectations.h"

#include <algorithm>
#include <map>
#include <set>

#include "sim/core/base/files.h"
#include "sim/formats/trace/array_files.h"
#include "sim/formats/trace/elements.h"
#include "sim/formats/trace/literals.h"
#include "sim/formats/trace/npy.h"
#include "sim/formats/trace/spellings.h"
#include "sim/formats/trace/toml.h"
#include "sim/formats/trace/toml_editor.h"
#include "sim/formats/trace/value_reader.h"

namespace gpusim {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t kLongestList = 256;

/// Where the expectation of a result is, or would be.
struct Slot {
  const Node* table;
  std::string key;                ///< In `table`, as TOML spells it.
  const Node* written = nullptr;  ///< Null, like `values`, if there is no expectation yet.
  const Values* values = nullptr;
};

Slot register_slot(const Launch& launch, const Node& table, const std::string& name) {
  const Node* expect = table.find("expect");
  if (expect == nullptr) return {&table, "expect." + literal::key(name)};
  const auto values = launch.expect.find(name);
  if (values == launch.expect.end()) return {expect, literal::key(name)};
  return {expect, literal::key(name), &(*expect)[name], &values->second};
}

Slot slot_of(const Trace& trace, const Node& root, const std::string& name) {
  for (const Buffer& buffer : trace.buffers) {
    if (buffer.name != name) continue;
    const Node& table = root["buffers"][name];
    if (!buffer.expect) return {&table, "expect"};
    return {&table, "expect", &table["expect"], &*buffer.expect};
  }
  for (std::size_t i = 0; i < trace.launches.size(); ++i) {
    const std::string prefix = i == 0 ? "" : "launch[" + std::to_string(i) + "].";
    if (!trace.launches[i].code || !name.starts_with(prefix + "%")) continue;
    return register_slot(trace.launches[i], root["launch"].items().at(i),
                         name.substr(prefix.size()));
  }
  root.key.fail("there is no buffer or register '" + name + "' to record");
}

bool already_expects(const Slot& slot, const BufferContents& result) {
  if (slot.values == nullptr) return false;
  const auto* numbers = std::get_if<Numbers>(slot.values);
  if (numbers != nullptr && numbers->size() != element_count(result.shape)) return false;
  if (const auto* bytes = std::get_if<Bytes>(slot.values)) {
    return std::equal(bytes->begin(), bytes->end(), result.bytes.begin(), result.bytes.end());
  }
  Bytes expected(result.bytes.size());
  try {
    ValueReader(*slot.values, {result.name, result.dtype, result.shape}, slot.table->key)
        .read(expected);
  } catch (const InputError&) {
    return false;  // A missing or unsuitable file is what recording mends.
  }
  return std::equal(expected.begin(), expected.end(), result.bytes.begin());
}

std::string as_part_of_file_name(std::string name) {
  constexpr std::size_t kLongestPart = 80;
  std::erase(name, '%');
  name.resize(std::min(name.size(), kLongestPart));
  for (char& letter : name) {
    if (literal::kBareKeyLetters.find(letter) == std::string_view::npos) letter = '_';
  }
  return name;
}

/// Plans every change before it makes one.
class Recorder {
 public:
  Recorder(const fs::path& file, const Trace& trace)
      : file_(file),
        trace_(trace),
        text_(read_file(file)),
        source_{file.string()},
        root_(parse_toml(text_, source_)),
        editor_(text_),
        named_files_(array_files(trace)) {}

  void plan(const BufferContents& result) {
    const Slot slot = slot_of(trace_, root_, result.name);
    if (already_expects(slot, result)) return;
    const auto* npy = std::get_if<NpyFile>(slot.values);
    // A file that is also an `init`, or another's `expect`, must keep its contents.
    if (npy != nullptr && named_files_.count(resolved(npy->path)) == 1) {
      old_files_[resolved(npy->path)] = &result;
    } else if (slot.written == nullptr) {
      editor_.add(*slot.table, slot.key + " = " + spell(result));
    } else if (slot.written->is<Node::Table>()) {
      const Node& list = slot.written->entries().at(0);
      editor_.replace(
          list, literal::list(literal::bit_patterns(width_of_bit_type(list.name), result.bytes)));
    } else {
      editor_.replace(*slot.written, spell(result));
    }
  }

  void commit() const {
    const std::string text = editor_.edited();
    parse_trace(text, file_);
    try {
      for (const auto& [path, result] : new_files_) write_npy(path, *result);
      for (const auto& [path, result] : old_files_) write_npy(path, *result);
      if (text != text_) replace_text(text);
    } catch (const InputError&) {
      std::error_code ignored;
      for (const auto& [path, result] : new_files_) fs::remove(path, ignored);
      throw;
    }
  }

 private:
  std::string spell(const BufferContents& result) {
    if (element_count(result.shape) <= kLongestList) {
      if (const auto items = literal::elements(result.dtype, result.bytes))
        return literal::list(*items);
    }
    const fs::path path = unused_path(result.name);
    new_files_[path] = &result;
    return literal::string(path.filename().string());
  }

  fs::path unused_path(const std::string& name) const {
    const std::string stem = as_part_of_file_name(file_.stem()) + "." + as_part_of_file_name(name);
    for (unsigned attempt = 1;; ++attempt) {
      const std::string suffix = attempt == 1 ? "" : "." + std::to_string(attempt);
      fs::path path = file_.parent_path() / (stem + suffix + ".expected.npy");
      std::error_code ignored;
      const bool taken = fs::exists(fs::symlink_status(path, ignored)) ||
                         new_files_.contains(path) || named_files_.contains(resolved(path));
      if (!taken) return path;
    }
  }

  /// Keeps the file's permissions, and a link to it.
  void replace_text(const std::string& text) const {
    const fs::path path = resolved(file_);
    std::error_code ignored;
    const fs::perms permissions = fs::status(path, ignored).permissions();
    OutputFile output(path);
    output.stream() << text;
    output.commit();
    fs::permissions(path, permissions, ignored);
  }

  const fs::path& file_;
  const Trace& trace_;
  std::string text_;
  TraceSource source_;
  Node root_;
  TomlEditor editor_;
  std::multiset<fs::path> named_files_;
  std::map<fs::path, const BufferContents*> new_files_;
  std::map<fs::path, const BufferContents*> old_files_;
};

}  // namespace

void write_expectations(const fs::path& file, const Trace& trace,
                        std::span<const BufferContents> results) {
  Recorder recorder(file, trace);
  for (const BufferContents& result : results) recorder.plan(result);
  recorder.commit();
}

}  // namespace gpusim
