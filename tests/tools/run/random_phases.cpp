#include "tests/tools/run/random_phases.h"

#include <fmt/core.h>

#include <array>

namespace gpusim::test {
namespace {

constexpr unsigned kWidestElement = 16;
constexpr unsigned kMostThreads = 128;

/// A buffer with a slice for each block, or shared memory.
struct Array {
  std::string name;
  unsigned element_bytes = 4;
  bool is_shared() const { return name == "tile"; }
};

// %r1 is the thread's running sum, %r2 its block, %r3 the loop's trip and %r4 its lane.
class PhaseWriter {
 public:
  explicit PhaseWriter(hwcheck::Dice& dice)
      : dice_(dice),
        blocks_(dice.pick({1, 2, 5, 40})),
        threads_(dice.pick({32U, 64U, kMostThreads})),
        slips_(dice.pick({1000, 12, 4})) {
    for (Array& array : arrays_) array.element_bytes = dice.pick({4, 4, 1, 2, 8, 16});
  }

  Snippet snippet() {
    body_ = "mov.u32 %r1, %thread; mov.u32 %r2, %ctaid.x; mov.u32 %r3, 0; mov.u32 %r4, %laneid;\n";
    if (!slips()) {
      body_ += "mov.u32 %r5, tile; mad.lo.u32 %r5, %thread, 16, %r5; ";
      body_ += "st.shared.v4.u32 [%r5], {%r1, %r2, %r3, %r4}; bar.sync 0;\n";
    }
    body_ += "again:\n";
    for (std::int64_t phases = dice_.between(1, 4); phases != 0; --phases) add_phase();
    body_ += fmt::format("add.u32 %r3, %r3, 1; setp.lt.u32 %p0, %r3, {}; @%p0 bra again;\n",
                         dice_.pick({1, 2, 3, blocks_ <= 2 ? 80 : 1}));
    body_ += fmt::format("mad.lo.u32 %r5, %r2, {}, %thread; mad.wide.u32 %rd0, %r5, 4, %sums; ",
                         threads_);
    body_ += "st.global.u32 [%rd0], %r1;";
    const std::uint64_t words = std::uint64_t{threads_} * blocks_ * kWidestElement / 4;
    std::vector<Buffer> buffers;
    for (const char* name : {"sums", "a", "b", "fresh"})
      buffers.push_back(zeros<std::uint32_t>(name, words));
    buffers[1].init = Iota{};
    buffers[3].init = Uninitialized{};
    return {.body = body_,
            .buffers = buffers,
            .declarations =
                fmt::format(".shared .align 16 .b8 tile[{}];", kMostThreads * kWidestElement),
            .grid = {static_cast<unsigned>(blocks_)},
            .block = {threads_},
            .hand_written = false};
  }

 private:
  bool slips() { return dice_.one_in(slips_); }

  // Threads trade elements with those whose index differs by at most `reach`, and then meet them.
  void add_phase() {
    const unsigned reach = dice_.pick({0U, 3U, 7U, 31U, threads_ - 1});
    const Array& array = arrays_[dice_.pick({0, 0, 1, 2, 3})];
    const auto accesses = [&](const char* operation) {
      for (std::int64_t count = dice_.between(1, 2); count != 0; --count)
        add_access(array, operation, reach);
      add_meeting(reach);
    };
    if (array.name == "fresh" || !dice_.one_in(3)) {
      add_access(array, "st", reach);
      add_meeting(reach);
    }
    if (dice_.one_in(5)) accesses(dice_.pick({"red", "atom"}));
    if (!dice_.one_in(5)) accesses("ld");
  }

  void add_meeting(unsigned reach) {
    if (slips()) reach = dice_.pick({0U, 1U, 3U, 31U});
    if (reach == 0) return;
    if (reach >= 32 || dice_.one_in(4)) {
      body_ += "bar.sync 0;\n";
    } else {
      body_ += fmt::format("and.b32 %r5, %r4, {}; shl.b32 %r5, {}, %r5; bar.warp.sync %r5;\n",
                           31 & ~reach, (std::uint64_t{2} << reach) - 1);
    }
  }

  /// Leaves the element's index in %r5. Stores get one that no other thread has.
  void add_index(bool is_exclusive, unsigned reach) {
    const std::uint64_t way = dice_.below(is_exclusive && !slips() ? 2 : 4);
    const std::array<std::string, 4> low_bits{
        fmt::format("xor.b32 %r6, %thread, {};", dice_.pick({0U, 1U, reach, reach / 2 + 1})),
        "mad.lo.u32 %r6, %thread, 37, %r3;",
        fmt::format("shr.u32 %r6, %thread, {};", dice_.pick({1, 2, 7})),
        "mul.lo.u32 %r6, %thread, %thread; shr.u32 %r6, %r6, 2;"};
    body_ += fmt::format("{} lop3.b32 %r5, {}, %r6, %thread, 0xCA; ", low_bits.at(way), reach);
  }

  void add_address(const Array& array) {
    if (array.is_shared()) {
      body_ += fmt::format("mov.u64 %rd0, tile; mad.wide.u32 %rd0, %r5, {}, %rd0; ",
                           array.element_bytes);
      return;
    }
    body_ += !slips()          ? "mov.u32 %r6, %r2;"
             : dice_.one_in(2) ? "mov.u32 %r6, 0;"
                               : fmt::format("add.u32 %r6, %r2, 1; rem.u32 %r6, %r6, {};", blocks_);
    body_ += fmt::format(" mad.lo.u32 %r5, %r6, {}, %r5; mad.wide.u32 %rd0, %r5, {}, %{}; ",
                         threads_, array.element_bytes, array.name);
  }

  void add_guard() {
    const std::array<std::string, 5> guards{
        "setp.lt.u32 %p0, %r4, 13;", "setp.eq.u32 %p0, %thread, 0;",
        fmt::format("setp.eq.u32 %p0, %r2, {};", blocks_ - 1), "setp.gt.u32 %p0, %r3, 70;",
        "setp.ge.u32 %p0, %thread, 32;"};
    if (dice_.one_in(4)) body_ += dice_.pick_from(guards) + " @%p0 ";
  }

  void add_access(const Array& array, const std::string& operation, unsigned reach) {
    const bool is_atomic = operation == "red" || operation == "atom";
    if (is_atomic && array.element_bytes < 4) return;
    unsigned bytes = is_atomic ? 4 : array.element_bytes;
    if (!is_atomic && dice_.one_in(6)) bytes = std::max(bytes >> dice_.pick({1, 2}), 1U);
    add_index(operation == "st", reach);
    add_address(array);
    const std::string address =
        fmt::format("[%rd0 + {}]", bytes * dice_.below(array.element_bytes / bytes));
    const std::string type =
        bytes > 4 ? fmt::format("v{}.u32", bytes / 4) : fmt::format("u{}", 8 * bytes);
    const char* registers = bytes == 16  ? "{%r7, %r8, %r9, %r10}"
                            : bytes == 8 ? "{%r7, %r8}"
                                         : "%r7";
    std::string space = array.is_shared() ? "shared" : "global";
    if (!is_atomic && slips()) {
      space = operation == "ld" && !array.is_shared() && dice_.one_in(2) ? "global.nc"
                                                                         : "volatile." + space;
    }
    body_ += "mov.u32 %r7, %r1; not.b32 %r8, %r1; mov.u32 %r9, %r2; mov.u32 %r10, %r3; ";
    add_guard();
    body_ += operation == "st"    ? fmt::format("st.{}.{} {}, {};", space, type, address, registers)
             : operation == "ld"  ? fmt::format("ld.{}.{} {}, {};", space, type, registers, address)
             : operation == "red" ? fmt::format("red.{}.add.u32 {}, %r1;", space, address)
                                  : fmt::format("atom.{}.add.u32 %r7, {}, %r1;", space, address);
    body_ += dice_.one_in(6) ? "\n" : " mad.lo.u32 %r1, %r1, 5, %r7; add.u32 %r1, %r1, %r8;\n";
  }

  hwcheck::Dice& dice_;
  int blocks_;
  unsigned threads_;
  unsigned slips_;  // One in so many choices is careless.
  std::array<Array, 4> arrays_{{{"tile"}, {"a"}, {"b"}, {"fresh"}}};
  std::string body_;
};

}  // namespace

Snippet random_phases(hwcheck::Dice& dice) { return PhaseWriter(dice).snippet(); }

}  // namespace gpusim::test
