#include "sim/core/base/printf.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstdio>

namespace gpusim {
namespace {

class Printer {
 public:
  Printer(std::string format, PrintfArguments& arguments)
      : format_(std::move(format)), arguments_(arguments) {
    while (at_ < format_.size()) {
      if (format_[at_] == '%') {
        convert();
      } else {
        text_ += format_[at_++];
      }
    }
  }

  const std::string& text() const { return text_; }

 private:
  static constexpr int kMaxWidth = 4096;

  template <class T>
  T next() {
    return static_cast<T>(arguments_.number(sizeof(T)));
  }

  std::string take_any_of(const char* characters) {
    const std::size_t start = at_;
    at_ = std::min(format_.find_first_not_of(characters, at_), format_.size());
    return format_.substr(start, at_ - start);
  }

  int take_number() {
    if (format_[at_] == '*') return ++at_, std::clamp(next<std::int32_t>(), -kMaxWidth, kMaxWidth);
    int number = 0;
    for (const char digit : take_any_of("0123456789")) {
      number = std::min(10 * number + (digit - '0'), kMaxWidth);
    }
    return number;
  }

  void convert() {
    const std::size_t start = at_++;
    std::string flags = take_any_of("#0- +");
    std::sort(flags.begin(), flags.end());
    flags.erase(std::unique(flags.begin(), flags.end()), flags.end());
    const int width = take_number();
    const int precision = format_[at_] == '.' ? (++at_, take_number()) : -1;
    const std::string length = take_any_of("hlzjt");
    const char conversion = at_ < format_.size() ? format_[at_++] : '\0';
    // The host sees only a specification that was rebuilt from known parts.
    const auto print = [&](const std::string& suffix, auto value) {
      const std::string specification = "%" + flags + "*.*" + suffix;
      std::string piece(std::snprintf(nullptr, 0, specification.c_str(), width, precision, value),
                        ' ');
      std::snprintf(piece.data(), piece.size() + 1, specification.c_str(), width, precision, value);
      text_ += piece;
    };
    const auto is_one_of = [&](std::string_view set) { return set.find(conversion) != set.npos; };
    if (is_one_of("diouxX") && !length.empty() && length[0] != 'h') {
      print(std::string("ll") + conversion, next<long long>());
    } else if (is_one_of("diouxX")) {
      print((length == "h" || length == "hh" ? length : "") + conversion, next<int>());
    } else if (is_one_of("eEfFgGaA")) {
      print({conversion}, std::bit_cast<double>(next<std::uint64_t>()));
    } else if (conversion == 'c') {
      print("c", next<int>());
    } else if (conversion == 's') {
      print("s", arguments_.string(precision).c_str());
    } else if (conversion == 'p') {
      const auto pointer = next<std::uint64_t>();
      print("s", (pointer == 0 ? "(nil)" : fmt::format("{:#x}", pointer)).c_str());
    } else {
      text_ += conversion == '%' ? "%" : format_.substr(start, at_ - start);
    }
  }

  std::string format_;
  std::size_t at_ = 0;
  PrintfArguments& arguments_;
  std::string text_;
};

}  // namespace

std::string expand_printf(std::string format, PrintfArguments& arguments) {
  return Printer(std::move(format), arguments).text();
}

}  // namespace gpusim
