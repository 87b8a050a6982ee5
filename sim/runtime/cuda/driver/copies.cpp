// Copies and memsets, all of which are boxes of rows.
#include <fmt/core.h>

#include <cstring>

#include "sim/runtime/cuda/driver/driver.h"

namespace gpusim::cuda {
namespace {

/// One side of a copy or a memset, which is known to be in bounds as far as can be told.
struct Rows {
  Address start = 0;
  std::size_t pitch = 0;
  std::size_t slice = 0;
  bool is_known = false;  ///< To the device. Otherwise it is the program's ordinary memory.

  Address at(std::size_t y, std::size_t z) const { return start + y * pitch + z * slice; }
};

Rows locate_rows(Driver& driver, const BoxCopy::Side& side, const BoxCopy& box) {
  if (side.type == MemoryType::kArray) gpusim_not_modelled("a copy to or from a CUDA array");
  require(side.type > MemoryType::kUnknown && side.type <= MemoryType::kUnified);
  require(box.height * box.depth == 1 || side.pitch >= box.width);
  require(box.depth == 1 || side.height >= box.height);
  const Address base = side.type == MemoryType::kHost ? address_of(side.host) : side.device;
  const Allocation* allocation = driver.device.memory().find(base);
  Rows rows{base + side.x, side.pitch, side.pitch * side.height, allocation != nullptr};
  rows.start = rows.at(side.y, side.z);
  if (allocation == nullptr) {
    const bool is_stale = base >= GlobalMemory::kFirstAddress && base < GlobalMemory::kEndAddress;
    require(base != 0 && !is_stale && side.type != MemoryType::kDevice);
    return rows;
  }
  // In floating point, because the program's numbers may overflow anything else.
  const long double end = rows.start + 1.0L * (box.height - 1) * rows.pitch +
                          1.0L * (box.depth - 1) * rows.slice + box.width;
  if (rows.start >= allocation->address && end <= allocation->end()) return rows;
  driver.remark(fmt::format("a copy or memset was refused: it runs past the {} bytes of {}",
                            allocation->bytes.size(), allocation->name));
  throw Refusal{kInvalidValue};
}

bool is_empty(const BoxCopy& box) { return box.width == 0 || box.height == 0 || box.depth == 0; }

void copy_row(Driver& driver, const Rows& to, const Rows& from, std::size_t y, std::size_t z,
              std::size_t width) {
  Device& device = driver.device;
  const bool to_host = !to.is_known || device.memory().find(to.at(y, z))->is_mapped();
  if (to_host && from.is_known && driver.settings.options.check)
    driver.report(device.check_copy_to_host(from.at(y, z), width));
  if (to.is_known && from.is_known) return device.copy(to.at(y, z), from.at(y, z), width);
  std::memmove(
      to.is_known ? device.writable(to.at(y, z), width).data() : pointer_to(to.at(y, z)),
      from.is_known ? device.readable(from.at(y, z), width).data() : pointer_to(from.at(y, z)),
      width);
}

void submit_copy(Driver& driver, const BoxCopy& box, Handle stream) {
  if (is_empty(box)) return;
  const Rows to = locate_rows(driver, box.to, box);
  const Rows from = locate_rows(driver, box.from, box);
  driver.submit(stream, [&driver, box, to, from] {
    for (std::size_t z = 0; z < box.depth; ++z) {
      for (std::size_t y = 0; y < box.height; ++y) copy_row(driver, to, from, y, z, box.width);
    }
  });
}

BoxCopy::Side on_host(const void* pointer) { return {.type = MemoryType::kHost, .host = pointer}; }
BoxCopy::Side on_device(Address address) {
  return {.type = MemoryType::kDevice, .device = address};
}
BoxCopy::Side anywhere(Address address) { return {.device = address}; }

/// With no stream, the host waits for it.
Result copy_box(const BoxCopy& box, std::optional<Handle> stream = std::nullopt) {
  return in_context([&](Driver& driver) {
    submit_copy(driver, box, stream.value_or(pointer_to(kLegacyStream)));
    if (!stream) driver.synchronize();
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

/// `width` counts elements, which are the low `size` bytes of `value`.
Result fill_rows(Address to, std::size_t pitch, std::uint32_t value, std::size_t size,
                 std::size_t width, std::size_t height, Handle stream) {
  return in_context([&](Driver& driver) {
    require(to % size == 0 && width <= kDeviceBytes && (height == 1 || pitch % size == 0));
    BoxCopy box{.to = on_device(to), .width = width * size, .height = height};
    box.to.pitch = pitch;
    if (is_empty(box)) return;
    driver.submit(stream, [&driver, box, value, size, rows = locate_rows(driver, box.to, box)] {
      for (std::size_t y = 0; y < box.height; ++y) {
        const std::span<std::byte> row = driver.device.writable(rows.at(y, 0), box.width);
        std::memcpy(row.data(), &value, size);
        for (std::size_t done = size; done < row.size(); done *= 2) {
          std::memcpy(&row[done], row.data(), std::min(done, row.size() - done));
        }
      }
    });
  });
}

}  // namespace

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
    return fill_rows(to, pitch, value, sizeof value, width, height, stream);                \
  }                                                                                         \
  Result cuMemsetD2D##BITS##_v2(Address to, std::size_t pitch, std::uint##BITS##_t value,   \
                                std::size_t width, std::size_t height) {                    \
    return fill_rows(to, pitch, value, sizeof value, width, height, nullptr);               \
  }                                                                                         \
  Result cuMemsetD##BITS##Async(Address to, std::uint##BITS##_t value, std::size_t count,   \
                                Handle stream) {                                            \
    return fill_rows(to, 0, value, sizeof value, count, 1, stream);                         \
  }                                                                                         \
  Result cuMemsetD##BITS##_v2(Address to, std::uint##BITS##_t value, std::size_t count) {   \
    return fill_rows(to, 0, value, sizeof value, count, 1, nullptr);                        \
  }
GPUSIM_MEMSETS(8)
GPUSIM_MEMSETS(16)
GPUSIM_MEMSETS(32)
#undef GPUSIM_MEMSETS
}

}  // namespace gpusim::cuda
