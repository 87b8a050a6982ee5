#include "sim/isa/ptx/instructions/system_calls.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <string>

#include "sim/core/base/bytes.h"
#include "sim/core/base/printf.h"
#include "sim/core/machine/access.h"
#include "sim/core/machine/cluster.h"
#include "sim/core/machine/heap.h"
#include "sim/core/machine/observer.h"

namespace gpusim::ptx {
namespace {

// What one thread can read.
class ThreadMemory {
 public:
  ThreadMemory(Warp& warp, const Op& op, unsigned lane) : warp_(warp), op_(op), lane_(lane) {}

  template <class T>
  T read(std::uint64_t address) const {
    const Place place = locate(warp_, op_, lane_, address, {.bytes = sizeof(T)});
    const Handover::Value value{true, place.address, sizeof(T)};
    for (Observer* observer : warp_.observers())
      observer->handed_over(warp_, op_, lane_, {Handover::Kind::kPrint, {&value, 1}});
    return load_as<T>(place.host);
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

// They are packed in memory, each at its natural alignment.
class PackedArguments final : public PrintfArguments {
 public:
  PackedArguments(const ThreadMemory& memory, std::uint64_t address)
      : memory_(memory), address_(address) {}

  std::uint64_t number(unsigned bytes) override {
    ++used_;
    const std::uint64_t at = round_up(address_, bytes);
    address_ = at + bytes;
    return bytes == 4 ? memory_.read<std::uint32_t>(at) : memory_.read<std::uint64_t>(at);
  }
  std::string string(std::size_t longest) override { return memory_.string(number(8), longest); }

  std::int32_t used() const { return used_; }

 private:
  const ThreadMemory& memory_;
  std::uint64_t address_;
  std::int32_t used_ = 0;
};

std::uint64_t integer(const CallArgument& argument) {
  std::uint64_t value = 0;
  std::memcpy(&value, argument.data(), std::min(argument.size(), sizeof value));
  return value;
}

template <class T>
CallArgument result_of(T value) {
  CallArgument result(sizeof value);
  store_as(result.data(), value);
  return result;
}

constexpr std::string_view kAlignedMalloc = "__cuda_syscall_aligned_malloc";

CallArgument heap_call(Warp& warp, const Op& op, unsigned lane, std::string_view name,
                       const CallArguments& arguments) {
  Heap* const heap = warp.cluster().launch().options.heap;
  if (heap == nullptr || arguments.size() != (name == kAlignedMalloc ? 2 : 1))
    warp.unsupported(op, fmt::format("this call to '{}'", name));
  warp.cluster().note_activity();
  if (name == "free") {
    heap->free(warp, op, lane, integer(arguments[0]));
    return {};
  }
  const std::uint64_t alignment = name == kAlignedMalloc ? integer(arguments[1]) : 1;
  if (!std::has_single_bit(alignment)) {
    warp.fault(FindingKind::kTrap, op, lane_bit(lane),
               fmt::format("an allocation asks for an alignment of {}, which is no power of two",
                           alignment));
  }
  return result_of(heap->allocate(warp, op, integer(arguments[0]), alignment));
}

}  // namespace

bool is_heap_function(std::string_view name) {
  return name == "malloc" || name == "free" || name == kAlignedMalloc;
}

CallArgument system_call(Warp& warp, const Op& op, unsigned lane, std::string_view name,
                         const CallArguments& arguments) {
  if (is_heap_function(name)) return heap_call(warp, op, lane, name, arguments);
  const ThreadMemory memory(warp, op, lane);
  const auto text = [&](unsigned index) { return memory.string(integer(arguments[index])); };
  if (name == "vprintf" && arguments.size() == 2) {
    std::int32_t status = -1;
    if (integer(arguments[0]) != 0) {
      PackedArguments packed(memory, integer(arguments[1]));
      warp.cluster().print(expand_printf(text(0), packed));
      status = packed.used();
    }
    return result_of(status);
  }
  if (name == "__assertfail" && arguments.size() == 5) {
    warp.fault(FindingKind::kTrap, op, lane_bit(lane),
               fmt::format("assertion `{}` failed in {} at {}:{}", text(0), text(3), text(1),
                           static_cast<std::uint32_t>(integer(arguments[2]))));
  }
  warp.unsupported(op, fmt::format("a call to '{}', which the module does not define", name));
}

}  // namespace gpusim::ptx
