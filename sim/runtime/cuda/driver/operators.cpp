// torch's own operators, which the host computes. Each is a task in its stream.
//
//   gpusim_locate(operands);   // Where the host finds them, and whether it may go ahead.
//   ...                        // Python computes.
//   gpusim_operate(operands and results);
//
// In a capture, or behind a task that has not finished, gpusim_postpone() queues a call to Python
// that does the same later.
#include <fmt/core.h>

#include "sim/analysis/check/values/suspect_allocations.h"
#include "sim/isa/tensor_core/whole_product.h"
#include "sim/runtime/cuda/driver/graphs.h"
#include "sim/runtime/device/operator_values.h"
#include "sim/runtime/device/repeat.h"

namespace gpusim::cuda {
namespace {

/// The bits of ListedTensor::role.
enum OperandRole : std::uint8_t {
  kIsRead = 1,
  kIsWritten = 2,
  kIsSuspect = 4,  ///< gpusim_locate() sets this one.
};

/// The bits of gpusim_locate()'s result.
enum Circumstance : std::uint8_t {
  kIsCapturing = 1,
  kIsBehind = 2,
  kHasSuspects = 4,
  kHasStreams = 8,
  kIsSampled = 16,
};

/// A result that is no set of those bits.
int failure(Result result) { return -static_cast<int>(result); }

int hindrance_in(Driver& driver, Handle stream) {
  if (driver.thread().script.late_operator) return 0;
  const Stream& found = stream_at(driver, stream);
  if (found.capture.is_open()) return kIsCapturing;
  if (driver.queue.is_idle()) return 0;
  const bool is_ready =
      std::ranges::all_of(driver.queue.tails(found.order), &Task::is_done) &&
      std::ranges::all_of(found.early_events, &Task::is_done) &&
      (found.order.kind != gpusim::Stream::Kind::kBlocking ||
       std::ranges::all_of(driver.queue.tails(driver.gpus[found.order.device].legacy_stream.order),
                           &Task::is_done));
  return is_ready ? 0 : kIsBehind;
}

/// With the address that a virtual one is mapped to.
StridedView physical_view(const Driver& driver, ListedTensor& tensor) {
  StridedView view = tensor.view();
  if (!is_virtual(tensor.address)) return view;
  const Translation piece = translate(driver.device.memory(), tensor.address, view.extent());
  if (piece.bytes != view.extent())
    throw UnsupportedError("an operator of torch is given a tensor that spans several mappings");
  tensor.address = piece.address;
  return tensor.view();
}

check::TaskDescription operator_here(Driver& driver) {
  check::TaskDescription about = driver.job(TaskKind::kOperator).about;
  about.name = driver.thread().script.site->label;
  return about;
}

[[noreturn]] void refuse_operand(Driver& driver, Handle stream, const ListedTensor& tensor) {
  const TaskPtr& late = driver.thread().script.late_operator;
  check::TaskDescription about = late ? late->about : operator_here(driver);
  if (!late) about.stream = stream_at(driver, stream).order.name;
  const FreedMemory::Entry* freed = driver.freed.find(tensor.address);
  Finding finding = driver.freed.describe_use(
      about, tensor.address, freed != nullptr ? std::string(freed->name) : "memory",
      (tensor.role & kIsWritten) != 0);
  if (const Allocation* holder = driver.device.memory().find(tensor.address)) {
    finding.message =
        fmt::format("a tensor of {} runs past the end of {}", about.name, holder->name);
    finding.help = "check the shape and strides that the tensor was made with";
  }
  driver.report({std::move(finding)});
  driver.set_fault(about.device, kIllegalAddress);
  throw Refusal{kIllegalAddress};
}

void touch_view(Driver& driver, const TaskPtr& task, const StridedView& view, bool writes) {
  boost::container::small_vector<check::Ledger::Rows, 1> lines;
  view.each_line([&](Address address, StridedView::Axis axis) {
    lines.push_back({address, view.run_bytes(), axis.count, axis.pitch});
  });
  driver.queue.touch(task, {lines.data(), lines.size()}, writes);
}

// What is computed from a gap is one, and what is overwritten from elsewhere is none.
void account_for(Driver& driver, const TaskPtr& task, std::span<std::uint64_t> words) {
  Device& device = driver.device;
  bool has_read_gaps = false;
  for (const bool writes : {false, true}) {
    ListedTensor::each(words.data(), words.size(), [&](ListedTensor& tensor) {
      if ((tensor.role & (writes ? kIsWritten : kIsRead)) == 0) return;
      const StridedView view = physical_view(driver, tensor);
      if (view.extent() == 0) return;
      touch_view(driver, task, view, writes);
      if (!writes) {
        has_read_gaps |= device.gaps().has_any(view.address(), view.extent());
        return;
      }
      if (!view.has_holes() || has_suspect_bytes(device, view) ||
          device.gaps().has_any(view.address(), view.extent()))
        view.each_run([&](Address run) { device.writable(run, view.run_bytes()); });
      if (has_read_gaps) device.gaps().add(view.address(), view.extent());
    });
  }
}

}  // namespace

extern "C" {

/// Sets each tensor's `detail` to its address on the host.
int gpusim_locate(int gpu, Handle stream, std::size_t site, std::uint64_t* words,
                  std::size_t count) {
  int found = 0;
  const Result result = in_script(gpu, site, [&](Driver& driver) {
    Device& device = driver.device;
    found = hindrance_in(driver, stream);
    if (found != 0) return;
    const bool checks = driver.settings.options.check;
    if (checks && device.ledger().has_streams) found |= kHasStreams;
    if (device.sample() != 0) found |= kIsSampled;
    ListedTensor::each(words, count, [&](ListedTensor& tensor) {
      const StridedView view = physical_view(driver, tensor);
      if (view.extent() == 0) return;
      const Allocation* holder = device.memory().find(tensor.address);
      if (holder == nullptr || view.extent() > holder->end() - tensor.address)
        refuse_operand(driver, stream, tensor);
      tensor.detail = address_of(holder->bytes.data()) + (tensor.address - holder->address);
      if (!checks || (tensor.role & kIsRead) == 0 || !has_suspect_bytes(device, view)) return;
      tensor.role |= kIsSuspect;
      found |= kHasSuspects;
    });
  });
  return result == kSuccess ? found : failure(result);
}

/// With `waits`, the host needs the result, as it does for a shape that depends on the data.
Result gpusim_operate(int gpu, Handle stream, std::size_t site, std::uint64_t* words,
                      std::size_t count, bool waits) {
  return in_script(gpu, site, [&](Driver& driver) {
    if (const TaskPtr& late = driver.thread().script.late_operator)
      return account_for(driver, late, {words, count});
    Job job{operator_here(driver)};
    job.run = [&driver, listed = std::vector(words, words + count)](const TaskPtr& task) mutable {
      account_for(driver, task, listed);
    };
    const TaskPtr task = driver.submit(stream, std::move(job));
    if (waits) driver.synchronize({task});
  });
}

Result gpusim_postpone(int gpu, Handle stream, std::size_t site, void (*compute)(std::size_t),
                       std::size_t number) {
  return in_script(gpu, site, [&](Driver& driver) {
    Job job{operator_here(driver)};
    job.run = [&driver, compute, number](const TaskPtr& task) {
      ScriptCall& call = driver.thread().script;
      const ScriptCall outer = std::exchange(call, {.late_operator = task});
      driver.queue.run_unlocked([&] { compute(number); });
      call = outer;
    };
    NodeParameters node(NodeType::kEmpty, 0);
    if (!capture_node(driver, stream, node)) return void(driver.submit(stream, std::move(job)));
    stream_at(driver, stream).capture.before.front().node->work.jobs =
        NodeWork::repeating({std::move(job)}).jobs;
  });
}

/// The tensors of these two have been located. This one returns `causes` with the tensor's added.
check::Causes gpusim_read_suspects(std::size_t site, const ListedTensor* tensor, std::byte* mask,
                                   check::Causes causes) {
  at_any_time([&](Driver& driver) {
    const check::Causes own =
        read_suspect_bits(driver.device, tensor->view(), driver.scripts.sites.at(site), mask);
    causes = driver.device.suspects().sources().sets.join(causes, own);
  });
  return causes;
}

void gpusim_mark_suspects(ListedTensor* tensor, const std::byte* mask, check::Causes causes,
                          bool is_computed) {
  at_any_time([&](Driver& driver) {
    mark_suspect_bits(driver.device, physical_view(driver, *tensor), mask,
                      is_computed ? check::computed(causes) : causes);
  });
}

void gpusim_use_suspects(std::size_t site, check::Causes causes) {
  at_any_time([&](Driver& driver) {
    const Site& call = driver.scripts.sites.at(site);
    driver.report(
        describe_suspect_use(driver.device, causes, call, "the outcome of " + call.label));
  });
}

/// How much of a tensor that is filled evenly must be computed. gpusim_repeat() adds the rest.
std::size_t gpusim_pattern_bytes(Address tensor, std::size_t size) {
  constexpr std::size_t kLargestEager = 64 << 20;
  std::size_t bytes = size;
  at_any_time([&](Driver& driver) {
    const Allocation* holder = driver.device.memory().find(tensor);
    if (size > kLargestEager && holder->storage && !holder->is_mapped()) bytes = kLongestPattern;
  });
  return bytes;
}

void gpusim_repeat(std::byte* bytes, std::size_t size) {
  repeat_lazily({bytes, size}, kLongestPattern);
}

void gpusim_multiply(bool is_bfloat, const std::uint16_t* a, const std::uint16_t* b, float* sums,
                     std::size_t m, std::size_t n, std::size_t k) {
  using tensor_core::Element;
  tensor_core::multiply_whole(is_bfloat ? Element::kBf16 : Element::kF16, a, b, sums, m, n, k);
}
}

}  // namespace gpusim::cuda
