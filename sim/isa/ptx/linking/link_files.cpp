// Each name that files share keeps one declaration: the strongest. A file's private names, and its
// numbers in .file and .loc, change where another file has the same. Prototypes and variables then
// go first, since PTX declares a name before it uses it.
#include "sim/isa/ptx/linking/link_files.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <vector>

#include "gpusim/error.h"
#include "sim/isa/ptx/linking/top_level.h"
#include "sim/isa/ptx/syntax/lexer.h"

namespace gpusim::ptx {
namespace {

using Linkage = TopLevelItem::Linkage;

class FileLinker {
 public:
  explicit FileLinker(std::span<const LinkInput> inputs) {
    for (const LinkInput& input : inputs)
      files_.push_back({&input, split_top_level(input.text, input.name)});
    for (const File& file : files_) choose_declarations(file);
    for (File& file : files_) rename_private_names(file);
  }

  std::string link() && {
    for (File& file : files_) {
      for (const TopLevelItem& item : file.top.items) {
        if (is_kept(item)) write_item(file, item);
      }
    }
    return header() + prototypes_ + variables_ + rest_;
  }

 private:
  struct File {
    const LinkInput* input;
    TopLevel top;
    std::map<std::string_view, std::string> new_names;
    std::map<std::string_view, unsigned> source_numbers;
  };
  struct Choice {
    const File* file;
    const TopLevelItem* item;

    bool is_strong() const {
      return item->is_definition && item->linkage == Linkage::kVisible &&
             !file->input->is_in_archive;
    }
    int strength() const { return is_strong() ? 2 : item->is_definition ? 1 : 0; }
  };

  void choose_declarations(const File& file) {
    for (const TopLevelItem& item : file.top.items) {
      if (item.linkage == Linkage::kLocal) continue;
      const Choice offered{&file, &item};
      for (const std::string_view name : item.names) {
        const auto [entry, is_new] = shared_.try_emplace(name, offered);
        if (!is_new && entry->second.is_strong() && offered.is_strong()) {
          throw InputError(fmt::format("'{}' is defined in both {} and {}", name,
                                       entry->second.file->input->name, file.input->name));
        }
        if (offered.strength() > entry->second.strength()) entry->second = offered;
      }
    }
  }

  void rename_private_names(File& file) {
    std::set<std::string_view> own;
    for (const TopLevelItem& item : file.top.items) {
      if (item.linkage == Linkage::kLocal) own.insert(item.names.begin(), item.names.end());
    }
    for (const std::string_view name : own) {
      if (shared_.contains(name) || !private_names_.insert(name).second)
        file.new_names[name] = fmt::format("{}$file{}", name, &file - files_.data() + 1);
    }
  }

  bool is_kept(const TopLevelItem& item) const {
    return item.linkage == Linkage::kLocal ||
           std::ranges::any_of(
               item.names, [&](std::string_view name) { return shared_.at(name).item == &item; });
  }

  void write_item(File& file, const TopLevelItem& item) {
    using enum TopLevelItem::Kind;
    const bool is_code = item.kind == kFunction || item.kind == kKernel;
    if (item.kind == kFunction && item.is_definition)
      prototypes_ += rewritten(file, item.heading) + ";\n";
    std::string& part = item.kind == kVariable           ? variables_
                        : is_code && !item.is_definition ? prototypes_
                                                         : rest_;
    part += rewritten(file, item.text) + "\n";
  }

  std::string rewritten(File& file, std::string_view text) {
    std::string result;
    const char* copied = text.data();
    const auto replace = [&](std::string_view token, const std::string& by) {
      result.append(copied, token.data()).append(by);
      copied = token.data() + token.size();
    };
    for (Lexer lexer(text, file.input->name); !lexer.at(Token::Kind::kEnd);) {
      const std::string_view token = lexer.take().text;
      if ((token == ".file" || token == ".loc" || token == "inlined_at") &&
          lexer.at(Token::Kind::kNumber)) {
        const auto [entry, is_new] = file.source_numbers.try_emplace(lexer.peek().text);
        if (is_new) entry->second = ++source_files_;
        replace(lexer.take().text, std::to_string(entry->second));
      } else if (const auto found = file.new_names.find(token); found != file.new_names.end()) {
        // A function may be called `add`, as the opcode of `add.s32` is.
        const bool is_opcode = lexer.at(Token::Kind::kDotted) &&
                               lexer.peek().text.data() == token.data() + token.size();
        if (!is_opcode) replace(token, found->second);
      }
    }
    return result.append(copied, text.data() + text.size());
  }

  std::string header() const {
    const auto version = [](const File& file) {
      return std::pair(file.top.version.find('.'), file.top.version);
    };
    const auto target = [](const File& file) {
      return std::tuple(file.top.target.sm, file.top.target.suffix == 'a', file.top.target.suffix);
    };
    return fmt::format(".version {}\n.target {}\n.address_size 64\n",
                       std::ranges::max_element(files_, {}, version)->top.version,
                       std::ranges::max_element(files_, {}, target)->top.target.name());
  }

  std::vector<File> files_;
  std::map<std::string_view, Choice> shared_;
  std::set<std::string_view> private_names_;
  unsigned source_files_ = 0;
  std::string prototypes_;
  std::string variables_;
  std::string rest_;
};

}  // namespace

std::string link_files(std::span<const LinkInput> inputs) {
  if (inputs.size() <= 1) return inputs.empty() ? "" : inputs.front().text;
  return FileLinker(inputs).link();
}

}  // namespace gpusim::ptx
