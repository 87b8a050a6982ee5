#include "ref/streams.h"

#include <algorithm>

namespace gpusim::ref::streams {
namespace {

void include(std::set<int>& all, const std::set<int>& more) {
  all.insert(more.begin(), more.end());
}

// A call is done with pageable memory when it returns.
bool share_a_byte(const Range& one, const Range& other) {
  return one.memory == other.memory && one.memory != Memory::kPageable &&
         std::max(one.offset, other.offset) <
             std::min(one.offset + one.bytes, other.offset + other.bytes);
}

bool conflict(const Call& one, const Call& other) {
  return share_a_byte(one.to, other.to) || share_a_byte(one.to, other.from) ||
         share_a_byte(one.from, other.to);
}

bool returns_when_done(const Call& call) {
  const Memory from = call.from.memory;
  const Memory to = call.to.memory;
  switch (call.action) {
    case Action::kCopy:
      return to != Memory::kDevice || from == Memory::kPinned || from == Memory::kManaged;
    case Action::kCopyAsync:
      return to == Memory::kPageable || (to == Memory::kPinned && from >= Memory::kPinned);
    case Action::kFill:
      return to != Memory::kDevice;
    default:
      return false;
  }
}

}  // namespace

Model::Operations Model::before(int stream) const {
  Operations all = host_;
  for (const auto& [other, operations] : streams_) {
    const bool both_block = stream < kFirstNonBlocking && other < kFirstNonBlocking;
    if (other == stream || (both_block && (stream == kLegacy || other == kLegacy)))
      include(all, operations);
  }
  return all;
}

void Model::perform(const Call& call, Operations& known) {
  const auto count = static_cast<int>(operations_.size());
  for (int other = 0; other < count; ++other)
    has_raced_ |= !known.contains(other) && conflict(call, operations_[other]);
  operations_.push_back(call);
  known.insert(count);
}

void Model::enqueue(const Call& call) {
  Operations known = before(call.stream);
  if (call.action == Action::kCopy)
    include(host_, call.from.memory == Memory::kPageable ? known : Operations());
  if (call.action == Action::kWaitForEvent) include(known, events_[call.event]);
  if (call.action == Action::kRecord) events_[call.event] = known;
  std::vector<Operations> nodes;
  for (const Call& node : call.nodes) {
    Operations own = known;
    for (const int earlier : node.after) include(own, nodes[earlier]);
    perform(node, own);
    nodes.push_back(own);
  }
  for (const Operations& node : nodes) include(known, node);
  perform(call, known);
  streams_[call.stream] = known;
  if (returns_when_done(call)) include(host_, known);
}

bool Model::races(const Call& call) {
  has_raced_ = false;
  if (call.action == Action::kHostAccess) {
    perform(call, host_);
  } else if (call.action == Action::kSynchronizeEvent) {
    include(host_, events_[call.event]);
  } else if (call.action == Action::kSynchronizeStream) {
    include(host_, call.stream == kLegacy ? before(kLegacy) : streams_[call.stream]);
  } else if (call.action == Action::kSynchronizeDevice) {
    for (const auto& entry : streams_) include(host_, entry.second);
  } else {
    enqueue(call);
  }
  return has_raced_;
}

}  // namespace gpusim::ref::streams
