// Copies and memsets, and the addresses of the symbols that some of them name.
#include "sim/runtime/cuda/runtime/copies.h"

#include <optional>

namespace gpusim::cuda {

/// cudaMemcpy3DPeerParms.
struct RuntimePeerCopy {
  RuntimeCopy::Side from;
  int from_device;
  RuntimeCopy::Side to;
  int to_device;
  Triple extent;
};

namespace {

BoxCopy::Side side_for_driver(const RuntimeCopy::Side& side, bool must_be_on_device) {
  const MemoryType type = side.array != nullptr ? MemoryType::kArray
                          : must_be_on_device   ? MemoryType::kDevice
                                                : MemoryType::kUnified;
  return {.x = side.position.x,
          .y = side.position.y,
          .z = side.position.z,
          .type = type,
          .device = address_of(side.memory.start),
          .pitch = side.memory.pitch,
          .height = side.memory.height};
}

Result copy_between_peers(const RuntimePeerCopy& copy,
                          std::optional<Handle> stream = std::nullopt) {
  BoxCopy box{side_for_driver(copy.from, true), side_for_driver(copy.to, true), copy.extent.x,
              copy.extent.y, copy.extent.z};
  Result known = primary_context(copy.from_device, box.from.context);
  if (known == kSuccess) known = primary_context(copy.to_device, box.to.context);
  if (known != kSuccess) return remembered(known);
  return stream ? via_driver(cuMemcpy3DPeerAsync, &box, *stream) : via_driver(cuMemcpy3DPeer, &box);
}

RuntimePeerCopy line_between_peers(void* to, int to_device, const void* from, int from_device,
                                   std::size_t size) {
  return {{.memory = {from}}, from_device, {.memory = {to}}, to_device, {size, 1, 1}};
}

CopyUse in_stream(Handle stream) {
  return [stream](const BoxCopy* box) { return cuMemcpy3DAsync_v2(box, stream); };
}

template <class FillRows>
Result fill_slices(const Pitched& to, Triple extent, FillRows fill) {
  if (extent.z > 1 && extent.y > to.height) return remembered(kInvalidValue);
  Result result = kSuccess;
  for (std::size_t z = 0; z < extent.z && result == kSuccess; ++z)
    result = fill(address_of(to.start) + z * to.height * to.pitch);
  return result;
}

}  // namespace

RuntimeCopy rows_between(Pitched to, Pitched from, std::size_t width, std::size_t height,
                         Direction direction) {
  return {{.memory = from}, {.memory = to}, {width, height, 1}, direction};
}

Result use_copy(const RuntimeCopy& copy, const CopyUse& use) {
  if (copy.direction > Direction::kInferred) return remembered(kInvalidDirection);
  const bool within = copy.direction == Direction::kWithinDevice;
  const BoxCopy box{side_for_driver(copy.from, within || copy.direction == Direction::kToHost),
                    side_for_driver(copy.to, within || copy.direction == Direction::kToDevice),
                    copy.extent.x, copy.extent.y, copy.extent.z};
  if (box.height * box.depth > 1 && (box.width > box.from.pitch || box.width > box.to.pitch))
    return remembered(kInvalidPitch);
  const Result entered = enter_runtime();
  return remembered(entered != kSuccess ? entered : use(&box));
}

Result copy_symbol(const void* symbol, std::size_t offset, const void* other, std::size_t size,
                   Direction way, Direction direction, const CopyUse& use) {
  Address address = 0;
  std::size_t room = 0;
  if (const Result found = find_symbol(symbol, address, room); found != kSuccess)
    return remembered(found);
  if (offset > room || size > room - offset) return remembered(kInvalidValue);
  if (direction != way && direction < Direction::kWithinDevice)
    return remembered(kInvalidDirection);
  const Pitched variable{pointer_to(address + offset)};
  return use_copy(way == Direction::kToDevice ? rows_between(variable, {other}, size, 1, direction)
                                              : rows_between({other}, variable, size, 1, direction),
                  use);
}

extern "C" {

// ---- Copies ----

Result cudaMemcpy(void* to, const void* from, std::size_t size, Direction direction) {
  return use_copy(rows_between({to}, {from}, size, 1, direction), cuMemcpy3D_v2);
}
Result cudaMemcpyAsync(void* to, const void* from, std::size_t size, Direction direction,
                       Handle stream) {
  return use_copy(rows_between({to}, {from}, size, 1, direction), in_stream(stream));
}
Result cudaMemcpy2D(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch,
                    std::size_t width, std::size_t height, Direction direction) {
  return use_copy(rows_between({to, to_pitch}, {from, from_pitch}, width, height, direction),
                  cuMemcpy3D_v2);
}
Result cudaMemcpy2DAsync(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch,
                         std::size_t width, std::size_t height, Direction direction,
                         Handle stream) {
  return use_copy(rows_between({to, to_pitch}, {from, from_pitch}, width, height, direction),
                  in_stream(stream));
}
Result cudaMemcpy3D(const RuntimeCopy* copy) {
  return copy != nullptr ? use_copy(*copy, cuMemcpy3D_v2) : remembered(kInvalidValue);
}
Result cudaMemcpy3DAsync(const RuntimeCopy* copy, Handle stream) {
  return copy != nullptr ? use_copy(*copy, in_stream(stream)) : remembered(kInvalidValue);
}

Result cudaMemcpyPeer(void* to, int to_device, const void* from, int from_device,
                      std::size_t size) {
  return copy_between_peers(line_between_peers(to, to_device, from, from_device, size));
}
Result cudaMemcpyPeerAsync(void* to, int to_device, const void* from, int from_device,
                           std::size_t size, Handle stream) {
  return copy_between_peers(line_between_peers(to, to_device, from, from_device, size), stream);
}
Result cudaMemcpy3DPeer(const RuntimePeerCopy* copy) {
  return copy != nullptr ? copy_between_peers(*copy) : remembered(kInvalidValue);
}
Result cudaMemcpy3DPeerAsync(const RuntimePeerCopy* copy, Handle stream) {
  return copy != nullptr ? copy_between_peers(*copy, stream) : remembered(kInvalidValue);
}

Result cudaMemcpyToSymbol(const void* symbol, const void* from, std::size_t size,
                          std::size_t offset, Direction direction) {
  return copy_symbol(symbol, offset, from, size, Direction::kToDevice, direction, cuMemcpy3D_v2);
}
Result cudaMemcpyToSymbolAsync(const void* symbol, const void* from, std::size_t size,
                               std::size_t offset, Direction direction, Handle stream) {
  return copy_symbol(symbol, offset, from, size, Direction::kToDevice, direction,
                     in_stream(stream));
}
Result cudaMemcpyFromSymbol(void* to, const void* symbol, std::size_t size, std::size_t offset,
                            Direction direction) {
  return copy_symbol(symbol, offset, to, size, Direction::kToHost, direction, cuMemcpy3D_v2);
}
Result cudaMemcpyFromSymbolAsync(void* to, const void* symbol, std::size_t size, std::size_t offset,
                                 Direction direction, Handle stream) {
  return copy_symbol(symbol, offset, to, size, Direction::kToHost, direction, in_stream(stream));
}

Result cudaGetSymbolAddress(Address* address, const void* symbol) {
  std::size_t size = 0;
  return remembered(address != nullptr ? find_symbol(symbol, *address, size) : kInvalidValue);
}
Result cudaGetSymbolSize(std::size_t* size, const void* symbol) {
  Address address = 0;
  return remembered(size != nullptr ? find_symbol(symbol, address, *size) : kInvalidValue);
}

// ---- Memsets ----

Result cudaMemset2DAsync(Address to, std::size_t pitch, int value, std::size_t width,
                         std::size_t height, Handle stream) {
  return via_driver(cuMemsetD2D8Async, to, pitch, static_cast<std::uint8_t>(value), width, height,
                    stream);
}
Result cudaMemset2D(Address to, std::size_t pitch, int value, std::size_t width,
                    std::size_t height) {
  return via_driver(cuMemsetD2D8_v2, to, pitch, static_cast<std::uint8_t>(value), width, height);
}
Result cudaMemsetAsync(Address to, int value, std::size_t size, Handle stream) {
  return cudaMemset2DAsync(to, 0, value, size, 1, stream);
}
Result cudaMemset(Address to, int value, std::size_t size) {
  return cudaMemset2D(to, 0, value, size, 1);
}

Result cudaMemset3DAsync(Pitched to, int value, Triple extent, Handle stream) {
  return fill_slices(to, extent, [&](Address slice) {
    return cudaMemset2DAsync(slice, to.pitch, value, extent.x, extent.y, stream);
  });
}
Result cudaMemset3D(Pitched to, int value, Triple extent) {
  return fill_slices(to, extent, [&](Address slice) {
    return cudaMemset2D(slice, to.pitch, value, extent.x, extent.y);
  });
}
}

}  // namespace gpusim::cuda
