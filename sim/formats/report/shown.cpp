#include "sim/formats/report/shown.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

#include "sim/formats/report/escape.h"
#include "sim/formats/report/prose.h"
#include "sim/formats/trace/elements.h"

namespace gpusim {
namespace {

using Row = std::vector<std::string>;

constexpr std::size_t kLineWidth = 100;

std::string tabulate(const std::vector<Row>& rows) {
  std::vector<std::size_t> widths(rows.front().size());
  for (const Row& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const Row& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) text += fmt::format("  {:>{}}", row[i], widths[i]);
    text += '\n';
  }
  return text;
}

std::string describe_rest(std::uint64_t count, std::string_view noun) {
  if (count == 0) return "";
  return fmt::format("  {} not shown; --json has them all\n", counted(count, noun));
}

std::string number_at(const BufferContents& values, std::uint64_t index) {
  const DType dtype = values.dtype;
  const std::string both =
      describe_element(dtype, load_element(dtype, &values.bytes[index * info_of(dtype).bytes]));
  return both.substr(0, both.find(' '));
}

std::uint64_t threads_of(const BufferContents& values) { return values.shape[0] * values.shape[1]; }

std::string register_at(const BufferContents& values, std::uint64_t thread) {
  const std::size_t size = values.bytes.size() / threads_of(values);
  std::string hex = "0x";
  for (std::size_t i = size; i-- > 0;) {
    hex += fmt::format("{:02x}", static_cast<unsigned>(values.bytes[thread * size + i]));
  }
  return info_of(values.dtype).format ? fmt::format("{} ({})", number_at(values, thread), hex)
                                      : hex;
}

/// A row for each thread, and a column for each register. What is too wide continues below.
std::string describe_registers(std::vector<const BufferContents*> registers, unsigned warp_size) {
  constexpr std::uint64_t kMaxRows = 256;
  const std::uint64_t block_threads = registers.front()->shape[1];
  const std::uint64_t threads = threads_of(*registers.front());
  const std::uint64_t printed =
      std::min(threads, std::max(kMaxRows / block_threads, std::uint64_t{1}) * block_threads);
  std::vector<Row> labels{{"block", "warp", "lane"}};
  for (std::uint64_t i = 0; i < printed; ++i) {
    const std::uint64_t tid = i % block_threads;
    labels.push_back({std::to_string(i / block_threads), std::to_string(tid / warp_size),
                      std::to_string(tid % warp_size)});
  }
  const int needless = threads > block_threads ? 0 : block_threads > warp_size ? 1 : 2;
  for (Row& row : labels) row.erase(row.begin(), row.begin() + needless);

  std::string text;
  std::vector<Row> rows = labels;
  for (const BufferContents* values : registers) {
    const std::string before = tabulate(rows);
    const auto add_column = [&] {
      rows[0].push_back(printable(values->name));
      for (std::uint64_t i = 0; i < printed; ++i) rows[i + 1].push_back(register_at(*values, i));
    };
    add_column();
    if (values == registers.front() || tabulate(rows).find('\n') <= kLineWidth) continue;
    text += before + "\n";
    rows = labels;
    add_column();
  }
  return text + tabulate(rows) + describe_rest((threads - printed) / block_threads, "block");
}

std::string describe_index(const std::vector<std::uint64_t>& shape, std::uint64_t flat) {
  return fmt::format("[{}]", fmt::join(index_in(shape, flat), ", "));
}

/// Each row starts with the index of its first element, and stays within the last dimension.
std::string describe_buffer(const BufferContents& values) {
  constexpr std::uint64_t kMaxRows = 64;
  constexpr std::uint64_t kMaxColumns = 16;
  const std::uint64_t count = element_count(values.shape);
  const std::uint64_t length = values.shape.empty() ? 1 : values.shape.back();
  std::size_t widest = 0;
  for (std::uint64_t i = 0; i < std::min(count, kMaxRows * kMaxColumns); ++i) {
    widest = std::max(widest, number_at(values, i).size());
  }
  std::uint64_t columns = kMaxColumns;
  while (columns > 1 && columns * (widest + 2) > kLineWidth) columns /= 2;

  std::vector<Row> rows;
  std::uint64_t next = 0;
  while (next < count && rows.size() < kMaxRows) {
    Row& row = rows.emplace_back(Row{describe_index(values.shape, next)});
    const std::uint64_t end = next + std::min(columns, length - next % length);
    for (; next < end; ++next) row.push_back(number_at(values, next));
  }
  return fmt::format("buffer '{}', {}[{}]:\n{}{}\n", printable(values.name),
                     to_string(values.dtype), fmt::join(values.shape, ", "), tabulate(rows),
                     describe_rest(count - next, "element"));
}

}  // namespace

std::string describe_shown(std::span<const Shown> shown) {
  std::string text;
  while (!shown.empty()) {
    const std::size_t launch = shown.front().launch;
    const unsigned warp_size = shown.front().warp_size;
    std::vector<const BufferContents*> registers;
    std::string buffers;
    for (; !shown.empty() && shown.front().launch == launch; shown = shown.subspan(1)) {
      if (shown.front().is_register) {
        registers.push_back(&shown.front().values);
      } else {
        buffers += describe_buffer(shown.front().values);
      }
    }
    if (!registers.empty()) {
      text += fmt::format("registers after launch[{}]:\n{}\n", launch,
                          describe_registers(registers, warp_size));
    }
    text += buffers;
  }
  return text;
}

}  // namespace gpusim
