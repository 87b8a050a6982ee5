#include "sim/ptx/isa/system_calls.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <string>

#include "sim/base/bytes.h"
#include "sim/machine/access.h"
#include "sim/machine/cluster.h"

namespace gpusim::ptx {
namespace {

// What one thread can read.
class ThreadMemory {
 public:
  ThreadMemory(Warp& warp, const Op& op, unsigned lane) : warp_(warp), op_(op), lane_(lane) {}

  template <class T>
  T read(std::uint64_t address) const {
    return load_as<T>(locate(warp_, op_, lane_, address, {.bytes = sizeof(T)}).host);
  }

  std::string string(std::uint64_t address, std::size_t longest = std::string::npos) const {
    if (address == 0) return "(null)";
    std::string text;
    for (char next = 0; text.size() < longest && (next = read<char>(address++)) != 0;) text += next;
    return text;
  }

 private:
  Warp& warp_;
  const Op& op_;
  unsigned lane_;
};

// Expands a format string. Its arguments are packed in memory, each at its natural alignment.
class Printer {
 public:
  Printer(const ThreadMemory& memory, std::string format, std::uint64_t arguments)
      : memory_(memory), format_(std::move(format)), arguments_(arguments) {
    while (at_ < format_.size()) {
      if (format_[at_] == '%') {
        convert();
      } else {
        text_ += format_[at_++];
      }
    }
  }

  const std::string& text() const { return text_; }
  std::int32_t arguments_used() const { return used_; }

 private:
  static constexpr int kMaxWidth = 4096;

  template <class T>
  T next() {
    ++used_;
    arguments_ = round_up(arguments_, sizeof(T)) + sizeof(T);
    return memory_.read<T>(arguments_ - sizeof(T));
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
      print({conversion}, next<double>());
    } else if (conversion == 'c') {
      print("c", next<int>());
    } else if (conversion == 's') {
      print("s", memory_.string(next<std::uint64_t>(), precision).c_str());
    } else if (conversion == 'p') {
      const auto pointer = next<std::uint64_t>();
      print("s", (pointer == 0 ? "(nil)" : fmt::format("{:#x}", pointer)).c_str());
    } else {
      text_ += conversion == '%' ? "%" : format_.substr(start, at_ - start);
    }
  }

  const ThreadMemory& memory_;
  std::string format_;
  std::size_t at_ = 0;
  std::uint64_t arguments_;
  std::int32_t used_ = 0;
  std::string text_;
};

std::uint64_t integer(const CallArgument& argument) {
  std::uint64_t value = 0;
  std::memcpy(&value, argument.data(), std::min(argument.size(), sizeof value));
  return value;
}

}  // namespace

CallArgument system_call(Warp& warp, const Op& op, unsigned lane, std::string_view name,
                         const CallArguments& arguments) {
  const ThreadMemory memory(warp, op, lane);
  const auto text = [&](unsigned index) { return memory.string(integer(arguments[index])); };
  if (name == "vprintf" && arguments.size() == 2) {
    std::int32_t status = -1;
    if (integer(arguments[0]) != 0) {
      const Printer printer(memory, text(0), integer(arguments[1]));
      warp.cluster().print(printer.text());
      status = printer.arguments_used();
    }
    CallArgument result(sizeof status);
    store_as(result.data(), status);
    return result;
  }
  if (name == "__assertfail" && arguments.size() == 5) {
    warp.fault(FindingKind::kTrap, op, lane_bit(lane),
               fmt::format("assertion `{}` failed in {} at {}:{}", text(0), text(3), text(1),
                           static_cast<std::uint32_t>(integer(arguments[2]))));
  }
  warp.unsupported(op, fmt::format("a call to '{}', which the module does not define", name));
}

}  // namespace gpusim::ptx
