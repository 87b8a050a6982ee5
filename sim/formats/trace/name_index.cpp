#include "sim/formats/trace/name_index.h"

#include <vector>

#include "sim/core/base/spelling.h"

namespace gpusim {
namespace {

template <class Named>
std::vector<std::string_view> names_of(const std::vector<Named>& all,
                                       std::vector<std::string_view> names = {}) {
  for (const Named& one : all) names.push_back(one.name);
  return names;
}

}  // namespace

NameIndex::NameIndex(const Trace& trace) : trace_(trace) {
  for (const Buffer& buffer : trace.buffers) buffers_.emplace(buffer.name, &buffer);
  for (const TensorMap& map : trace.tensor_maps) maps_.insert(map.name);
}

const Buffer& NameIndex::buffer(const std::string& name, const Key& key) const {
  const auto found = buffers_.find(name);
  if (found == buffers_.end()) key.fail(describe_unknown("buffer", name, names_of(trace_.buffers)));
  require_global(name, key);
  return *found->second;
}

void NameIndex::require_map(const std::string& name, const Key& key) const {
  if (!is_map(name)) key.fail(describe_unknown("tensor map", name, names_of(trace_.tensor_maps)));
}

void NameIndex::require_either(const std::string& name, const Key& key) const {
  if (contains(name)) return require_global(name, key);
  key.fail(describe_unknown("buffer or tensor map", name,
                            names_of(trace_.tensor_maps, names_of(trace_.buffers))));
}

void NameIndex::require_global(const std::string& name, const Key& key) const {
  const auto found = buffers_.find(name);
  if (found != buffers_.end() && found->second->space == BufferSpace::kShared) {
    key.fail("'" + name + "' is in shared memory, so only a launch's 'code' can use it");
  }
}

}  // namespace gpusim
