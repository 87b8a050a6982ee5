// Objects of the program's that graphs keep alive.
#include <climits>

#include "sim/runtime/cuda/driver/graphs.h"
#include "sim/runtime/queue/user_object.h"

namespace gpusim::cuda {
namespace {

Result about_user_object(Handle object, unsigned count,
                         const std::function<void(const std::shared_ptr<UserObject>&)>& call) {
  return after_init([&](Driver&) {
    require(count != 0 && count <= INT_MAX);
    call(given(UserObject::find(object)).shared_from_this());
  });
}

}  // namespace

extern "C" {

Result cuUserObjectCreate(Handle* object, void* data, HostFunction destroy, unsigned count,
                          unsigned flags) {
  return after_init([&](Driver&) {
    constexpr unsigned kDestructorIsNotAwaited = 1;
    require(object != nullptr && destroy != nullptr && count != 0 && count <= INT_MAX &&
            flags == kDestructorIsNotAwaited);
    const auto made = std::make_shared<UserObject>([=] { destroy(data); });
    made->retain(count);
    *object = made.get();
  });
}

Result cuUserObjectRetain(Handle object, unsigned count) {
  return about_user_object(object, count, [&](const auto& found) { found->retain(count); });
}

Result cuUserObjectRelease(Handle object, unsigned count) {
  return about_user_object(object, count,
                           [&](const auto& found) { require(found->release(count)); });
}

Result cuGraphRetainUserObject(Handle graph, Handle object, unsigned count, unsigned flags) {
  return about_user_object(object, count, [&](const auto& found) {
    constexpr unsigned kMoves = 1;
    Graph& holder = graph_at(graph);
    require(flags == 0 || (flags == kMoves && found->release(count)));
    holder.held[found] += count;
  });
}

Result cuGraphReleaseUserObject(Handle graph, Handle object, unsigned count) {
  return about_user_object(object, count, [&](const auto& found) {
    auto& held = graph_at(graph).held;
    const auto entry = held.find(found);
    require(entry != held.end() && entry->second >= count);
    if ((entry->second -= count) == 0) held.erase(entry);
  });
}
}

}  // namespace gpusim::cuda
