// Making descriptors, and setting and getting their attributes.
#include "sim/runtime/cuda/blas/light/descriptors.h"

#include <cstring>
#include <map>
#include <span>

namespace gpusim::blas {
namespace {

/// A descriptor's members, by the number of their attribute.
using Members = std::map<int, std::span<std::byte>>;

template <class T>
std::span<std::byte> bytes(T& member) {
  return std::as_writable_bytes(std::span(&member, 1));
}

Members members_of(Layout& it) {
  return {{0, bytes(it.type)},         {1, bytes(it.order)},        {2, bytes(it.rows)},
          {3, bytes(it.columns)},      {4, bytes(it.leading)},      {5, bytes(it.batch)},
          {6, bytes(it.batch_stride)}, {7, bytes(it.plane_offset)}, {8, bytes(it.is_list)}};
}

Members members_of(Matmul& it) {
  return {{0, bytes(it.compute)},
          {1, bytes(it.scalars)},
          {2, bytes(it.pointer_mode)},
          {3, bytes(it.op_a)},
          {4, bytes(it.op_b)},
          {5, bytes(it.op_c)},
          {6, bytes(it.fill_mode)},
          {7, bytes(it.epilogue)},
          {8, bytes(it.bias)},
          {10, bytes(it.bias_stride)},
          {11, bytes(it.aux)},
          {12, bytes(it.aux_leading)},
          {13, bytes(it.aux_stride)},
          {14, bytes(it.alpha_stride)},
          {15, bytes(it.multiprocessors)},
          {17, bytes(it.scale_a.pointer)},
          {18, bytes(it.scale_b.pointer)},
          {19, bytes(it.scale_c.pointer)},
          {20, bytes(it.scale_d.pointer)},
          {21, bytes(it.greatest_of_d)},
          {22, bytes(it.aux_type)},
          {23, bytes(it.scale_aux.pointer)},
          {24, bytes(it.greatest_of_aux)},
          {25, bytes(it.accumulates_fast)},
          {26, bytes(it.bias_type)},
          {31, bytes(it.scale_a.mode)},
          {32, bytes(it.scale_b.mode)},
          {33, bytes(it.scale_c.mode)},
          {34, bytes(it.scale_d.mode)},
          {35, bytes(it.scale_aux.mode)},
          {36, bytes(it.computed_scale.pointer)},
          {37, bytes(it.computed_scale.mode)},
          {38, bytes(it.emulation)}};
}

Members members_of(Preference& it) {
  return {
      {0, bytes(it.search_mode)}, {1, bytes(it.workspace_bytes)}, {3, bytes(it.reductions)},
      {5, bytes(it.alignment_a)}, {6, bytes(it.alignment_b)},     {7, bytes(it.alignment_c)},
      {8, bytes(it.alignment_d)}, {9, bytes(it.waves)},           {12, bytes(it.implementations)}};
}

std::span<std::byte> member_for(const Members& members, int attribute) {
  require(members.contains(attribute), "there is no attribute {}", attribute);
  return members.at(attribute);
}

void require_room(std::span<std::byte> member, int attribute, const void* value, std::size_t size) {
  require(value != nullptr, "the attribute's value is null");
  require(size == member.size(), "attribute {} has {} bytes, not {}", attribute, member.size(),
          size);
}

template <class Descriptor>
Status set_attribute(const char* function, Descriptor* descriptor, int attribute, const void* value,
                     std::size_t size) {
  return guarded(function, [&] {
    const std::span<std::byte> member = member_for(members_of(given(descriptor)), attribute);
    require_room(member, attribute, value, size);
    std::memcpy(member.data(), value, size);
  });
}

/// A `size` of 0 asks for the size.
template <class Descriptor>
Status get_attribute(const char* function, Descriptor* descriptor, int attribute, void* value,
                     std::size_t size, std::size_t* needed) {
  return guarded(function, [&] {
    const std::span<std::byte> member = member_for(members_of(given(descriptor)), attribute);
    if (needed != nullptr || size == 0) given(needed) = member.size();
    if (size == 0) return;
    require_room(member, attribute, value, size);
    std::memcpy(value, member.data(), size);
  });
}

template <class Descriptor>
Status create(const char* function, Descriptor** made, const Descriptor& contents) {
  return guarded(function, [&] {
    Descriptor*& place = given(made);
    place = new Descriptor(contents);
  });
}

template <class Descriptor>
Status initialize(const char* function, Descriptor* place, std::size_t size,
                  const Descriptor& contents) {
  return guarded(function, [&] {
    require(size >= sizeof contents, "{} bytes are too few for the descriptor", size);
    given(place) = contents;
  });
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): the parameters are a type and a part of a name.
#define GPUSIM_DESCRIPTOR(NAME, TYPE)                                                     \
  Status cublasLt##NAME##Destroy(TYPE* descriptor) {                                      \
    delete descriptor;                                                                    \
    return Status::kSuccess;                                                              \
  }                                                                                       \
  Status cublasLt##NAME##SetAttribute(TYPE* descriptor, int attribute, const void* value, \
                                      std::size_t size) {                                 \
    return set_attribute(__func__, descriptor, attribute, value, size);                   \
  }                                                                                       \
  Status cublasLt##NAME##GetAttribute(TYPE* descriptor, int attribute, void* value,       \
                                      std::size_t size, std::size_t* needed) {            \
    return get_attribute(__func__, descriptor, attribute, value, size, needed);           \
  }
// NOLINTEND(bugprone-macro-parentheses)

extern "C" {

GPUSIM_DESCRIPTOR(MatrixLayout, Layout)
GPUSIM_DESCRIPTOR(MatmulDesc, Matmul)
GPUSIM_DESCRIPTOR(MatmulPreference, Preference)

Status cublasLtMatrixLayoutCreate(Layout** layout, Type type, std::int64_t rows,
                                  std::int64_t columns, std::int64_t leading) {
  return create(__func__, layout, {type, Layout::kByColumns, rows, columns, leading});
}
Status cublasLtMatrixLayoutInit_internal(Layout* layout, std::size_t size, Type type,
                                         std::int64_t rows, std::int64_t columns,
                                         std::int64_t leading) {
  return initialize(__func__, layout, size, {type, Layout::kByColumns, rows, columns, leading});
}

Status cublasLtMatmulDescCreate(Matmul** matmul, int compute, Type scalars) {
  return create(__func__, matmul, {compute, scalars});
}
Status cublasLtMatmulDescInit_internal(Matmul* matmul, std::size_t size, int compute,
                                       Type scalars) {
  return initialize(__func__, matmul, size, {compute, scalars});
}

Status cublasLtMatmulPreferenceCreate(Preference** preference) {
  return create(__func__, preference, {});
}
Status cublasLtMatmulPreferenceInit_internal(Preference* preference, std::size_t size) {
  return initialize(__func__, preference, size, {});
}
}

}  // namespace gpusim::blas
