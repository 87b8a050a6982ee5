// Copies and memsets, all of which are boxes of rows.
#include <fmt/core.h>

#include <cstring>

#include "sim/formats/report/catalogue.h"
#include "sim/formats/report/prose.h"
#include "sim/runtime/cuda/driver/graphs.h"

namespace gpusim::cuda {
namespace {

/// One side of a copy or a memset, which is known to be in bounds as far as can be told.
struct Rows {
  Address start = 0;
  std::size_t pitch = 0;
  std::size_t slice = 0;
  bool is_known = false;  ///< To the device. Otherwise it is the program's ordinary memory.
  MemoryInUse memory;     ///< If it is known.

  Address at(std::size_t y, std::size_t z) const { return start + y * pitch + z * slice; }
  bool is(MemoryKind kind) const { return is_known && memory.kind == kind; }
};

Rows locate_rows(Driver& driver, const BoxCopy::Side& side, const BoxCopy& box, bool for_node) {
  if (side.type == MemoryType::kArray) gpusim_not_modelled("a copy to or from a CUDA array");
  require(side.type > MemoryType::kUnknown && side.type <= MemoryType::kUnified);
  require(box.height * box.depth == 1 || side.pitch >= box.width);
  require(box.depth == 1 || side.height >= box.height);
  const Address base = side.type == MemoryType::kHost ? address_of(side.host) : side.device;
  const std::optional<MemoryInUse> memory = is_virtual(base)
                                                ? mapped_in_use(driver, base, &side == &box.to)
                                                : memory_in_use(driver, base, for_node);
  Rows rows{base + side.x, side.pitch, side.pitch * side.height, memory.has_value()};
  rows.start = rows.at(side.y, side.z);
  if (!memory) {
    require(base != 0 && side.type != MemoryType::kDevice);
    return rows;
  }
  rows.memory = *memory;
  // In floating point, because the program's numbers may overflow anything else.
  const long double end = rows.start + 1.0L * (box.height - 1) * rows.pitch +
                          1.0L * (box.depth - 1) * rows.slice + box.width;
  if (rows.start >= memory->address && end <= memory->end) return rows;
  driver.remark(fmt::format("a copy or memset was refused: it runs past the {} bytes of {}",
                            memory->end - memory->address, memory->name));
  throw Refusal{kInvalidValue};
}

bool is_empty(const BoxCopy& box) { return box.width == 0 || box.height == 0 || box.depth == 0; }

/// Each side is the program's ordinary memory, or lies in one allocation.
void copy_bytes(Driver& driver, const Rows& to, const Rows& from, std::size_t size) {
  Device& device = driver.device;
  const bool to_host = !to.is_known || device.memory().find(to.start)->is_mapped();
  if (to_host && from.is_known && driver.settings.options.check) {
    std::vector<Finding> findings = device.check_copy_to_host(from.start, size);
    for (Finding& finding : findings) {
      if (const Site* call = driver.thread().script.site)
        finding.sites.emplace_back(*call).label = "it is copied to the host here";
    }
    driver.report(std::move(findings));
  }
  if (to.is_known && from.is_known) return device.copy(to.start, from.start, size);
  std::memmove(to.is_known ? device.writable(to.start, size).data() : pointer_to(to.start),
               from.is_known ? device.readable(from.start, size).data() : pointer_to(from.start),
               size);
}

void copy_row(Driver& driver, const Rows& to, const Rows& from, std::size_t y, std::size_t z,
              std::size_t width) {
  const GlobalMemory& memory = driver.device.memory();
  each_piece(memory, to.at(y, z), width, [&](Translation target, std::size_t skipped) {
    each_piece(memory, from.at(y, z) + skipped, target.bytes,
               [&](Translation source, std::size_t done) {
                 copy_bytes(driver, {.start = target.address + done, .is_known = to.is_known},
                            {.start = source.address, .is_known = from.is_known}, source.bytes);
               });
  });
}

/// False if the memory has been freed since the task was made.
bool touch_rows(Driver& driver, const TaskPtr& task, const Rows& rows, const BoxCopy& box,
                bool writes) {
  if (!rows.is_known) return true;
  MemoryInUse needed = rows.memory;
  if (is_virtual(rows.start)) needed.end = rows.at(box.height - 1, box.depth - 1) + box.width;
  if (!is_still_there(driver, *task, needed, writes)) return false;
  std::vector<check::Ledger::Rows> slices;
  for (std::size_t z = 0; z < box.depth; ++z)
    slices.push_back({rows.at(0, z), box.width, box.height, rows.pitch});
  driver.queue.touch(task, slices, writes);
  return true;
}

/// The first byte that is on both sides. A copy onto itself changes nothing.
std::optional<Address> first_overlap(const Rows& to, const Rows& from, const BoxCopy& box) {
  if (to.start == from.start && to.pitch == from.pitch && to.slice == from.slice) return {};
  const auto row = [&](const Rows& rows, std::size_t index) {
    return rows.at(index % box.height, index / box.height);
  };
  const std::size_t count = box.height * box.depth;
  for (std::size_t written = 0, read = 0; written < count && read < count;) {
    const Address one = row(to, written);
    const Address other = row(from, read);
    if (std::max(one, other) - std::min(one, other) < box.width) return std::max(one, other);
    ++(one < other ? written : read);
  }
  return {};
}

void check_overlap(Driver& driver, const Job& job, const Rows& to, const Rows& from,
                   const BoxCopy& box) {
  const std::optional<Address> both = job.about.call ? first_overlap(to, from, box) : std::nullopt;
  if (!both) return;
  const Allocation* holder = driver.device.memory().find(*both);
  const auto [code, kind] = std::pair("overlapping-copy", FindingKind::kRace);
  driver.report(
      {{.kind = kind,
        .message = fmt::format(
            "a copy both reads and writes {}",
            holder != nullptr ? fmt::format("byte {} of {}", *both - holder->address, holder->name)
                              : fmt::format("address {:#x}", *both)),
        .sites = {job.about.call()},
        .code = code,
        .help = as_clause(require_code(code).repair)}});
}

/// With `stages`, a pageable source is read now, as the driver does before its call returns.
Job copy_job(Driver& driver, Job job, const BoxCopy& box, const Rows& to, Rows from, bool stages) {
  check_overlap(driver, job, to, from, box);
  std::shared_ptr<std::vector<std::byte>> staged;
  if (stages && !from.is_known) {
    const auto* start = static_cast<const std::byte*>(pointer_to(from.start));
    staged = std::make_shared<std::vector<std::byte>>(
        start, start + (from.at(box.height - 1, box.depth - 1) - from.start + box.width));
    from.start = address_of(staged->data());
  }
  job.run = [&driver, box, to, from, staged](const TaskPtr& task) {
    if (!touch_rows(driver, task, from, box, false) || !touch_rows(driver, task, to, box, true))
      return;
    for (std::size_t z = 0; z < box.depth; ++z) {
      for (std::size_t y = 0; y < box.height; ++y) copy_row(driver, to, from, y, z, box.width);
    }
  };
  return job;
}

/// What the call that submits a copy waits for. docs/streams.md has the table.
enum class CopyWait { kNothing, kEarlierWork, kTheCopy };

CopyWait wait_of(const Rows& to, const Rows& from, bool is_async) {
  const auto is_on_host = [](const Rows& rows) {
    return !rows.is(MemoryKind::kDevice) && !rows.is(MemoryKind::kManaged);
  };
  if (!to.is_known || (is_on_host(to) && is_on_host(from))) return CopyWait::kTheCopy;
  if (is_async) return CopyWait::kNothing;
  if (!to.is(MemoryKind::kDevice)) return CopyWait::kTheCopy;
  if (!from.is_known) return CopyWait::kEarlierWork;
  return from.is(MemoryKind::kDevice) ? CopyWait::kNothing : CopyWait::kTheCopy;
}

BoxCopy::Side on_host(const void* pointer) { return {.type = MemoryType::kHost, .host = pointer}; }
BoxCopy::Side on_device(Address address) {
  return {.type = MemoryType::kDevice, .device = address};
}
BoxCopy::Side anywhere(Address address) { return {.device = address}; }

/// With no stream, it is one of the calls that are not named Async.
Result copy_box(const BoxCopy& box, std::optional<Handle> stream = std::nullopt) {
  return in_context([&](Driver& driver) {
    if (is_empty(box)) return;
    if (stream && capture_node(driver, *stream, NodeType::kCopy, CopyNode{.box = box})) return;
    const Rows to = locate_rows(driver, box.to, box, false);
    const Rows from = locate_rows(driver, box.from, box, false);
    const CopyWait wait = wait_of(to, from, stream.has_value());
    if (wait == CopyWait::kEarlierWork)
      driver.synchronize({driver.submit(nullptr, driver.job(TaskKind::kMarker))});
    // In the default stream, a copy between two GPUs is in order with all the work of both.
    const bool may_serialize = !stream && !uses_per_thread_default() &&
                               to.is(MemoryKind::kDevice) && from.is(MemoryKind::kDevice) &&
                               to.memory.gpu != from.memory.gpu;
    const GpuSet peers = may_serialize ? gpu_bit(to.memory.gpu) | gpu_bit(from.memory.gpu) : 0;
    if (peers != 0) driver.queue.serialize(peers | gpu_bit(driver.current_device()));
    if (!from.is_known) driver.queue.run_host_functions();  // One may fill the source.
    const bool stages = !driver.queue.is_idle();
    Job job = wait == CopyWait::kTheCopy && !stages ? driver.job_within_call(TaskKind::kCopy)
                                                    : driver.job(TaskKind::kCopy);
    if (!stream && wait != CopyWait::kTheCopy) {
      job.about.caveat =
          from.is_known ? "a cudaMemcpy within device memory does not wait for the copy"
                        : "a cudaMemcpy from pageable memory may return before its bytes arrive";
    }
    const TaskPtr task = driver.submit(stream.value_or(nullptr),
                                       copy_job(driver, std::move(job), box, to, from, stages));
    if (peers != 0) driver.queue.serialize(peers | gpu_bit(driver.current_device()));
    if (wait == CopyWait::kTheCopy) driver.synchronize({task});
  });
}

Result copy_rectangle(const RectangleCopy* copy, std::optional<Handle> stream = std::nullopt) {
  if (copy == nullptr) return kInvalidValue;
  const auto widened = [](const RectangleCopy::Side& side) -> BoxCopy::Side {
    return {.x = side.x,
            .y = side.y,
            .type = side.type,
            .host = side.host,
            .device = side.device,
            .pitch = side.pitch};
  };
  return copy_box({widened(copy->from), widened(copy->to), copy->width, copy->height}, stream);
}

/// The bytes that it covers.
BoxCopy box_of(const Fill& fill) {
  const std::size_t size = fill.element_size;
  require(size == 1 || size == 2 || size == 4);
  require(fill.to % size == 0 && fill.width <= kDeviceBytes &&
          (fill.height == 1 || fill.pitch % size == 0));
  BoxCopy box{.to = on_device(fill.to), .width = fill.width * size, .height = fill.height};
  box.to.pitch = fill.pitch;
  return box;
}

Job fill_job(Driver& driver, const Fill& fill, const Rows& rows) {
  Job job = driver.job(TaskKind::kFill);
  job.run = [&driver, fill, box = box_of(fill), rows](const TaskPtr& task) {
    if (!touch_rows(driver, task, rows, box, true)) return;
    for (std::size_t y = 0; y < box.height; ++y) {
      each_piece(
          driver.device.memory(), rows.at(y, 0), box.width, [&](Translation piece, std::size_t) {
            driver.device.fill(piece.address, piece.bytes,
                               std::as_bytes(std::span(&fill.value, 1)).first(fill.element_size));
          });
    }
  };
  return job;
}

Result fill_rows(const Fill& fill, std::optional<Handle> stream) {
  return in_context([&](Driver& driver) {
    const BoxCopy box = box_of(fill);
    if (is_empty(box) || capture_node(driver, stream.value_or(nullptr), NodeType::kFill, fill))
      return;
    const Rows rows = locate_rows(driver, box.to, box, false);
    Job job = fill_job(driver, fill, rows);
    if (!stream) job.about.caveat = "a cudaMemset of device memory returns before it is done";
    const TaskPtr task = driver.submit(stream.value_or(nullptr), std::move(job));
    if (!stream && !rows.is(MemoryKind::kDevice)) driver.synchronize({task});
  });
}

}  // namespace

// An update may not move either side between the host and the device.
NodeWork copy_work(Driver& driver, const BoxCopy& box) {
  require(!is_empty(box));
  const Rows to = locate_rows(driver, box.to, box, true);
  const Rows from = locate_rows(driver, box.from, box, true);
  NodeWork work =
      NodeWork::repeating({copy_job(driver, driver.job(TaskKind::kCopy), box, to, from, false)});
  work.shape = {to.is(MemoryKind::kDevice), from.is(MemoryKind::kDevice)};
  return work;
}

// An update may change the size of one row, but not that of several.
NodeWork fill_work(Driver& driver, const Fill& fill) {
  const BoxCopy box = box_of(fill);
  require(!is_empty(box));
  NodeWork work =
      NodeWork::repeating({fill_job(driver, fill, locate_rows(driver, box.to, box, true))});
  if (fill.height > 1) work.shape = {fill.element_size, fill.width, fill.height, fill.pitch};
  return work;
}

extern "C" {

Result cuMemcpy(Address to, Address from, std::size_t size) {
  return copy_box({anywhere(from), anywhere(to), size});
}
Result cuMemcpyHtoD_v2(Address to, const void* from, std::size_t size) {
  return copy_box({on_host(from), on_device(to), size});
}
Result cuMemcpyDtoH_v2(void* to, Address from, std::size_t size) {
  return copy_box({on_device(from), on_host(to), size});
}
Result cuMemcpyDtoD_v2(Address to, Address from, std::size_t size) {
  return copy_box({on_device(from), on_device(to), size});
}
Result cuMemcpy2D_v2(const RectangleCopy* copy) { return copy_rectangle(copy); }
Result cuMemcpy2DUnaligned_v2(const RectangleCopy* copy) { return copy_rectangle(copy); }
Result cuMemcpy3D_v2(const BoxCopy* copy) {
  return copy != nullptr ? copy_box(*copy) : kInvalidValue;
}

Result cuMemcpyAsync(Address to, Address from, std::size_t size, Handle stream) {
  return copy_box({anywhere(from), anywhere(to), size}, stream);
}
Result cuMemcpyHtoDAsync_v2(Address to, const void* from, std::size_t size, Handle stream) {
  return copy_box({on_host(from), on_device(to), size}, stream);
}
Result cuMemcpyDtoHAsync_v2(void* to, Address from, std::size_t size, Handle stream) {
  return copy_box({on_device(from), on_host(to), size}, stream);
}
Result cuMemcpyDtoDAsync_v2(Address to, Address from, std::size_t size, Handle stream) {
  return copy_box({on_device(from), on_device(to), size}, stream);
}
Result cuMemcpy2DAsync_v2(const RectangleCopy* copy, Handle stream) {
  return copy_rectangle(copy, stream);
}
Result cuMemcpy3DAsync_v2(const BoxCopy* copy, Handle stream) {
  return copy != nullptr ? copy_box(*copy, stream) : kInvalidValue;
}

// The four memsets for elements of one width.
#define GPUSIM_MEMSETS(BITS)                                                                \
  Result cuMemsetD2D##BITS##Async(Address to, std::size_t pitch, std::uint##BITS##_t value, \
                                  std::size_t width, std::size_t height, Handle stream) {   \
    return fill_rows({to, pitch, value, sizeof value, width, height}, stream);              \
  }                                                                                         \
  Result cuMemsetD2D##BITS##_v2(Address to, std::size_t pitch, std::uint##BITS##_t value,   \
                                std::size_t width, std::size_t height) {                    \
    return fill_rows({to, pitch, value, sizeof value, width, height}, std::nullopt);        \
  }                                                                                         \
  Result cuMemsetD##BITS##Async(Address to, std::uint##BITS##_t value, std::size_t count,   \
                                Handle stream) {                                            \
    return fill_rows({to, 0, value, sizeof value, count, 1}, stream);                       \
  }                                                                                         \
  Result cuMemsetD##BITS##_v2(Address to, std::uint##BITS##_t value, std::size_t count) {   \
    return fill_rows({to, 0, value, sizeof value, count, 1}, std::nullopt);                 \
  }
GPUSIM_MEMSETS(8)
GPUSIM_MEMSETS(16)
GPUSIM_MEMSETS(32)
#undef GPUSIM_MEMSETS
}

}  // namespace gpusim::cuda
