// Changes to text that tend to keep it parsable. Nearly all of libFuzzer's own changes to a module
// end in the lexer, and never reach the decoder or the machine.
#include <algorithm>
#include <array>
#include <cctype>
#include <cstdint>
#include <random>
#include <string>
#include <string_view>
#include <vector>

extern "C" std::size_t LLVMFuzzerMutate(char* data, std::size_t size, std::size_t capacity);

namespace gpusim::test {
namespace {

/// A part of a text.
struct Piece {
  std::size_t start = 0;
  std::size_t size = 0;
};

class Mutator {
 public:
  /// `donor` lends words and lines.
  Mutator(std::string_view text, std::string_view donor, unsigned seed)
      : text_(text), donor_(donor), random_(seed) {}

  std::string mutated() {
    const Piece line = any_line(text_);
    const Piece word = any_word(text_, line);
    switch (below(8)) {
      case 0:
        return text_.erase(line.start, line.size);
      case 1:
        return text_.insert(line.start, lent(any_line(donor_)));
      case 2:
        return text_.replace(word.start, word.size, lent(any_word(donor_, any_line(donor_))));
      case 3:
      case 4:
        return text_.replace(word.start, word.size, word_like(word));
      default:
        return with_new_number(line);
    }
  }

 private:
  std::size_t below(std::size_t bound) { return bound == 0 ? 0 : random_() % bound; }
  std::string_view lent(Piece piece) const { return donor_.substr(piece.start, piece.size); }

  /// Mostly one of the launches, since the buffers before them are largely data.
  Piece any_line(std::string_view text) {
    std::size_t start = text.find("[[launch]]");
    if (start == std::string_view::npos || below(4) == 0) start = 0;
    const std::size_t lines = std::count(text.begin() + start, text.end(), '\n');
    for (std::size_t skip = below(lines); skip > 0; --skip) {
      start = text.find('\n', start) + 1;
    }
    return {start, std::min(text.find('\n', start), text.size() - 1) + 1 - start};
  }

  template <class Belongs>
  Piece any_run(std::string_view text, Piece line, Belongs belongs) {
    std::vector<Piece> runs;
    for (std::size_t at = line.start; at < line.start + line.size; ++at) {
      if (!belongs(static_cast<unsigned char>(text[at]))) continue;
      if (runs.empty() || runs.back().start + runs.back().size != at) runs.push_back({at, 0});
      ++runs.back().size;
    }
    return runs.empty() ? Piece{line.start, 0} : runs[below(runs.size())];
  }

  Piece any_word(std::string_view text, Piece line) {
    return any_run(text, line, [](int c) { return std::isalnum(c) != 0 || c == '_'; });
  }

  /// One that follows the same character: a modifier for a modifier, a register for a register.
  std::string_view word_like(Piece word) {
    const auto before = [](std::string_view text, Piece piece) {
      return piece.start == 0 ? '\n' : text[piece.start - 1];
    };
    Piece other;
    for (int tries = 0; tries < 20; ++tries) {
      other = any_word(donor_, any_line(donor_));
      if (before(donor_, other) == before(text_, word)) break;
    }
    return lent(other);
  }

  /// Near a power of two, where sizes and indices go wrong.
  std::string with_new_number(Piece line) {
    constexpr std::array<unsigned, 8> kWidths{7, 8, 15, 16, 31, 32, 62, 63};
    const std::size_t width = below(2) == 0 ? below(11) : kWidths[below(kWidths.size())];
    const std::uint64_t number = (std::uint64_t{1} << width) + below(3) - 1;
    const Piece digits = any_run(text_, line, [](int c) { return std::isdigit(c) != 0; });
    return text_.replace(digits.start, digits.size,
                         (below(8) == 0 ? "-" : "") + std::to_string(number));
  }

  std::string text_;
  std::string_view donor_;
  std::minstd_rand random_;
};

bool is_text(std::string_view input) {
  return input.find('\n') != std::string_view::npos && input.find('\0') == std::string_view::npos;
}

std::size_t write_mutated(std::string_view text, std::string_view donor, unsigned seed, char* out,
                          std::size_t capacity) {
  return Mutator(text, donor, seed).mutated().copy(out, capacity);
}

}  // namespace
}  // namespace gpusim::test

extern "C" std::size_t LLVMFuzzerCustomMutator(char* data, std::size_t size, std::size_t capacity,
                                               unsigned seed) {
  const std::string_view text(data, size);
  if (seed % 4 == 0 || !gpusim::test::is_text(text)) return LLVMFuzzerMutate(data, size, capacity);
  return gpusim::test::write_mutated(text, text, seed, data, capacity);
}

extern "C" std::size_t LLVMFuzzerCustomCrossOver(const char* data, std::size_t size,
                                                 const char* other, std::size_t other_size,
                                                 char* out, std::size_t capacity, unsigned seed) {
  const std::string_view text(data, size);
  const std::string_view donor(other, other_size);
  if (!gpusim::test::is_text(text) || !gpusim::test::is_text(donor)) return 0;
  return gpusim::test::write_mutated(text, donor, seed, out, capacity);
}
