#include "hwcheck/fuzz/case.h"

#include <cstring>
#include <stdexcept>

#include "sim/formats/trace/elements.h"

namespace gpusim::hwcheck {
namespace {

template <class Values>
void store_all(DType dtype, const Values& values, ref::Memory& memory) {
  const ref::Type type{"b", 8 * info_of(dtype).bytes};
  std::size_t index = 0;
  for (const auto value : values) ref::Place{memory}.set(type, index++, value);
}

}  // namespace

State::State(const Probe& probe) : probe_(&probe) {
  for (const Array& array : probe.arrays()) {
    memories_.emplace_back(probe.elements_per_case(array) * info_of(array.dtype).bytes);
  }
}

std::size_t State::index_of(std::string_view array) const {
  for (std::size_t i = 0; i < memories_.size(); ++i) {
    if (probe_->arrays()[i].name == array) return i;
  }
  throw std::logic_error(fmt::format("the probe has no array '{}'", array));
}

ref::Place State::of(std::string_view array, unsigned owner) {
  const std::size_t index = index_of(array);
  const Array& described = probe_->arrays()[index];
  return {memories_[index], owner * described.count * info_of(described.dtype).bytes};
}

void State::set(std::string_view array, const std::vector<unsigned>& values) {
  store_all(probe_->arrays()[index_of(array)].dtype, values, (*this)[array]);
}

void State::set(std::string_view array, std::initializer_list<std::int64_t> values) {
  store_all(probe_->arrays()[index_of(array)].dtype, values, (*this)[array]);
}

std::vector<ref::Memory> State::lanes(std::string_view array) const {
  const ref::Memory& all = (*this)[array];
  const std::size_t size = all.size() / probe_->threads();
  std::vector<ref::Memory> lanes;
  for (auto at = all.begin(); at != all.end(); at += size) lanes.emplace_back(at, at + size);
  return lanes;
}

void State::set_lanes(std::string_view array, const std::vector<ref::Memory>& lanes) {
  ref::Memory& all = (*this)[array];
  all.clear();
  for (const ref::Memory& lane : lanes) all.insert(all.end(), lane.begin(), lane.end());
}

}  // namespace gpusim::hwcheck
