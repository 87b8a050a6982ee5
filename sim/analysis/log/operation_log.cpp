#include "sim/analysis/log/operation_log.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/json/array.hpp>
#include <boost/json/object.hpp>
#include <boost/json/serialize.hpp>
#include <ostream>
#include <utility>

#include "sim/core/machine/cluster.h"
#include "sim/core/machine/generated.h"

namespace gpusim {
namespace {

namespace json = boost::json;

template <class Enum>
const char* name_of(Enum value, std::initializer_list<const char*> names) {
  return names.begin()[static_cast<std::size_t>(value)];
}

const char* name_of(GroupQueue queue) {
  return name_of(queue, {"copy", "bulk", "matrix", "tensor"});
}

// In the order of memory, lowest address first.
json::value hex(const std::byte* bytes, std::size_t count) {
  const auto* first = reinterpret_cast<const std::uint8_t*>(bytes);
  return json::string(fmt::format("{:02x}", fmt::join(first, first + count, "")));
}

json::array lane_list(LaneMask lanes) {
  json::array list;
  for (const unsigned lane : EachLane(lanes)) list.push_back(lane);
  return list;
}

// The address that the kernel would use within that space.
std::uint64_t in_own_space(std::uint64_t generic) {
  const bool windowed = in_window(generic, kSharedWindow) || in_window(generic, kLocalWindow);
  return windowed ? generic % kWindowBytes : generic;
}

json::object describe_place(const Warp& warp, std::uint64_t generic) {
  if (in_tensor_memory(generic)) {
    const TensorCell cell = cell_at(generic);
    return {{"space", "tensor"},
            {"rank", shared_rank(generic)},
            {"lane", cell.lane},
            {"column", cell.column}};
  }
  if (in_window(generic, kSharedWindow))
    return {{"space", "shared"}, {"address", in_own_space(generic)}};
  const Allocation& allocation = *warp.cluster().launch().memory.find(generic);
  return {{"space", "global"},
          {"address", generic},
          {"allocation", allocation.name},
          {"offset", generic - allocation.address}};
}

json::array values_of(const Request& request, const Access& access) {
  json::array values;
  for (const unsigned lane : EachLane(access.lanes))
    values.push_back(hex(access.host(lane), request.bytes));
  return values;
}

// A run in tensor memory is cut into columns, within which lane follows lane.
json::array span_list(const Warp& warp, std::span<const TensorSpan> spans, bool with_values) {
  json::array list;
  for (const TensorSpan& span : spans) {
    for (std::uint32_t done = 0, bytes = 0; done < span.bytes; done += bytes) {
      const Place place = span.start + done;
      bytes = span.bytes - done;
      if (in_tensor_memory(place.address))
        bytes = std::min<std::uint32_t>(bytes,
                                        kQuarterColumnBytes - place.address % kQuarterColumnBytes);
      json::object entry = describe_place(warp, place.address);
      entry["bytes"] = bytes;
      if (with_values) entry["value"] = hex(place.host, bytes);
      list.push_back(std::move(entry));
    }
  }
  return list;
}

class OperationLog final : public Observer {
 public:
  OperationLog(std::ostream& out, LogFilter filter) : out_(out), filter_(std::move(filter)) {}

  void before_access(const Warp& warp, const Op& op, const Request& request,
                     const Access& access) override {
    if (request.kind == AccessKind::kAtomic && wanted(warp, op))
      before_ = values_of(request, access);
  }

  bool hears_every_load() const override { return true; }

  void after_access(const Warp& warp, const Op& op, const Request& request,
                    const Access& access) override {
    if (!wanted(warp, op)) return;
    json::object fields{{"space", to_string(access.space)}, {"bytes", request.bytes}};
    json::array addresses;
    json::array offsets;
    for (const unsigned lane : EachLane(access.lanes)) {
      addresses.push_back(in_own_space(access.address(lane)));
      if (access.allocation != nullptr)
        offsets.push_back(access.address(lane) - access.allocation->address);
    }
    fields["addresses"] = std::move(addresses);
    if (access.allocation != nullptr) {
      fields["allocation"] = access.allocation->name;
      fields["offsets"] = std::move(offsets);
    }
    if (request.kind == AccessKind::kAtomic) fields["before"] = std::move(before_);
    fields["values"] = values_of(request, access);
    write(name_of(request.kind, {"load", "store", "atomic"}), warp, op, access.lanes, fields);
  }

  void issued(const InFlight& flight) override { write_transfer(flight, flight.lanes, false); }
  void landed(const InFlight& flight, LaneMask lanes) override {
    write_transfer(flight, lanes, true);
  }

  void committed(const Warp& warp, const Op& op, LaneMask lanes, GroupQueue queue) override {
    write("commit", warp, op, lanes, {{"queue", name_of(queue)}});
  }

  void waited(const Warp& warp, const Op& op, LaneMask lanes, GroupQueue queue,
              std::uint32_t allowed_pending, Completion /*completion*/) override {
    write("wait", warp, op, lanes,
          {{"queue", name_of(queue)}, {"allowed_pending", allowed_pending}});
  }

  void counted_down(const Warp& warp, const Op& op, WaitQueues wait_queues,
                    std::uint32_t allowed_pending) override {
    const std::string_view counter = warp.kernel().wait_queues[lowest_lane(wait_queues)].counter;
    write("wait", warp, op, warp.live(),
          {{"queue", counter}, {"allowed_pending", allowed_pending}});
  }

  void used_tensor_memory(const Warp& warp, const Op& op,
                          const TensorOperation& operation) override {
    if (!wanted(warp, op)) return;
    const TensorAction action = operation.action;
    const bool has_values = action != TensorAction::kAllocate && action != TensorAction::kFree;
    write("tensor", warp, op, operation.lanes,
          {{"action", name_of(action, {"", "allocate", "free", "relinquish", "load", "store",
                                       "product", "copy", "shift", "commit"})},
           {"reads", span_list(warp, operation.reads, action != TensorAction::kShift)},
           {"writes", span_list(warp, operation.writes, has_values)}});
  }

  void waited_for_tensor_memory(const Warp& warp, const Op& op, TensorAction action) override {
    write("wait", warp, op, warp.live(),
          {{"queue", action == TensorAction::kLoad ? "tensor_loads" : "tensor_stores"},
           {"allowed_pending", 0}});
  }

  void fenced_tensor_memory(const Warp& warp, const Op& op, LaneMask lanes,
                            bool /*before*/) override {
    write("fence", warp, op, lanes, {});
  }

  void mbarrier_used(const Warp& warp, const Op& op, const MbarrierAction& action,
                     const Mbarrier& barrier) override {
    write("mbarrier", warp, op, action.lanes,
          {{"action", name_of(action.kind, {"init", "invalidate", "update", "test"})},
           {"address", in_own_space(action.address)},
           {"phase", barrier.phase},
           {"pending_arrivals", barrier.pending},
           {"pending_bytes", barrier.bytes_outstanding()}});
  }

  void fenced(const Warp& warp, const Op& op, LaneMask lanes, const Fence& /*fence*/) override {
    write("fence", warp, op, lanes, {});
  }

  void arrived(const Warp& warp, const Op& op, const BarrierArrival& /*arrival*/) override {
    write("barrier", warp, op, warp.live(), {});
  }

  void lanes_synchronized(const Warp& warp, const Op& op, LaneMask lanes) override {
    write("barrier", warp, op, lanes, {});
  }

 private:
  bool wanted(const Warp& warp, const Op& op) const {
    const auto passes = [](const auto& allowed, auto value) {
      return allowed.empty() || std::find(allowed.begin(), allowed.end(), value) != allowed.end();
    };
    return !is_generated(warp.kernel(), op) &&
           passes(filter_.blocks,
                  index_of(warp.block().position(), warp.cluster().launch().config.grid)) &&
           passes(filter_.warps, warp.index()) &&
           passes(filter_.lines, warp.kernel().origin_of(op).line);
  }

  void write_transfer(const InFlight& flight, LaneMask lanes, bool complete) {
    const Warp& warp = *flight.warp;
    if (!wanted(warp, *flight.op)) return;
    json::array pieces;
    for (const Piece& piece : flight.transfer.pieces) {
      if (!has_lane(lanes, piece.lane)) continue;
      json::object entry{{"lane", unsigned{piece.lane}}, {"bytes", piece.bytes}};
      if (piece.from.host != nullptr) entry["from"] = describe_place(warp, piece.from.address);
      if (piece.to.host != nullptr) entry["to"] = describe_place(warp, piece.to.address);
      if (piece.twist != 0) entry["xor"] = unsigned{piece.twist};
      // A transfer with no destination has used its source by the time it is issued.
      if (piece.to.host != nullptr ? complete : !complete) {
        entry["value"] =
            hex(piece.to.host != nullptr ? piece.to.host : piece.from.host, piece.bytes);
      }
      pieces.push_back(std::move(entry));
    }
    json::object fields{{"id", flight.id}, {"pieces", std::move(pieces)}};
    if (flight.transfer.signal) fields["mbarrier"] = in_own_space(flight.transfer.signal->barrier);
    write(complete ? "complete" : "issue", warp, *flight.op, lanes, fields);
  }

  void write(const char* event, const Warp& warp, const Op& op, LaneMask lanes,
             const json::object& fields) {
    if (!wanted(warp, op)) return;
    const Origin& origin = warp.kernel().origin_of(op);
    const Dim3 block = warp.block().position();
    json::object line{{"event", event},
                      {"kernel", warp.kernel().name},
                      {"line", origin.line},
                      {"instruction", origin.mnemonic},
                      {"block", json::array{block.x, block.y, block.z}},
                      {"warp", warp.index()},
                      {"lanes", lane_list(lanes)}};
    line.insert(fields.begin(), fields.end());
    out_ << json::serialize(line) << '\n';
  }

  std::ostream& out_;
  LogFilter filter_;
  json::array before_;  // What the atomic that is under way found in memory.
};

}  // namespace

std::unique_ptr<Observer> make_operation_log(std::ostream& out, LogFilter filter) {
  return std::make_unique<OperationLog>(out, std::move(filter));
}

}  // namespace gpusim
