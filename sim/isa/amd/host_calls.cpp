#include "sim/isa/amd/host_calls.h"

#include <fmt/core.h>

#include <cstddef>
#include <map>
#include <utility>

#include "sim/core/base/pages.h"
#include "sim/core/base/printf.h"
#include "sim/core/machine/cluster.h"
#include "sim/core/machine/global_memory.h"
#include "sim/core/machine/services.h"

namespace gpusim::amd {
namespace {

/// More than the waves that can be resident, since the library never looks for an empty list.
constexpr std::uint64_t kPackets = 1 << 14;
constexpr std::uint32_t kPrintfService = 2;

/// The first word says which message the rest belongs to, and whether they begin or end it.
using LanePayload = std::array<std::uint64_t, 8>;
constexpr std::uint64_t kBeginsMessage = 1;
constexpr std::uint64_t kEndsMessage = 2;
constexpr unsigned kMessageLengthShift = 5;
constexpr unsigned kMessageIdShift = 8;

/// As the library lays them out. A link holds a packet's index, with a tag above it.
struct PacketHeader {
  std::uint64_t next;
  LaneMask lanes;
  std::uint32_t service;
  std::uint32_t is_ready;
};
struct ServiceArea {
  std::uint64_t headers_address;
  std::uint64_t payloads_address;
  std::uint64_t doorbell_address;
  std::uint64_t free_list;
  std::uint64_t ready_list;
  std::uint64_t index_mask;
  struct {
    std::uint64_t kind;
    std::uint64_t value;
    std::uint64_t mailbox_address;  ///< Without one, the library sends no interrupt.
    std::uint64_t event;
  } doorbell;
  std::uint64_t mailbox;
  std::array<PacketHeader, kPackets> headers;
  std::array<std::array<LanePayload, kMaxLanes>, kPackets> payloads;
};

/// A number takes a word, and a string as many as it needs. The first word only picks the stream.
class MessageArguments final : public PrintfArguments {
 public:
  explicit MessageArguments(std::span<const std::uint64_t> words) : rest_(words) { take(1); }

  std::uint64_t number(unsigned /*bytes*/) override {
    const std::uint64_t word = rest_.empty() ? 0 : rest_.front();
    take(1);
    return word;
  }

  std::string string(std::size_t longest) override {
    std::string_view text(reinterpret_cast<const char*>(rest_.data()), rest_.size_bytes());
    text = text.substr(0, text.find('\0'));
    take(text.size() / sizeof(std::uint64_t) + 1);
    return std::string(text.substr(0, longest));
  }

 private:
  void take(std::size_t words) { rest_ = rest_.subspan(std::min(words, rest_.size())); }

  std::span<const std::uint64_t> rest_;
};

class HostCalls {
 public:
  HostCalls() : storage_(map_zeroed(sizeof(ServiceArea))) {
    if (!storage_) throw std::bad_alloc();
    ServiceArea& all = area();
    all.headers_address = kServiceMemory + offsetof(ServiceArea, headers);
    all.payloads_address = kServiceMemory + offsetof(ServiceArea, payloads);
    all.doorbell_address = kServiceMemory + offsetof(ServiceArea, doorbell);
    all.doorbell.mailbox_address = kServiceMemory + offsetof(ServiceArea, mailbox);
    all.index_mask = kPackets - 1;
    all.free_list = kPackets;
    for (std::uint64_t i = 0; i < kPackets; ++i) all.headers[i].next = kPackets + i + 1;
  }

  ServiceArea& area() const { return *static_cast<ServiceArea*>(storage_.get()); }

  void serve(Warp& warp, const Op& op) {
    std::uint64_t link = std::exchange(area().ready_list, 0);
    for (std::uint64_t served = 0; link != 0 && served < kPackets; ++served) {
      PacketHeader& header = area().headers[link % kPackets];
      if (header.service != kPrintfService) {
        warp.unsupported(op, fmt::format("the host's service {}", header.service));
      }
      for (const unsigned lane : EachLane(header.lanes)) {
        receive(area().payloads[link % kPackets][lane], warp.cluster());
      }
      header.is_ready = 0;
      link = header.next;
    }
  }

 private:
  void receive(LanePayload& payload, Cluster& cluster) {
    const std::uint64_t head = payload[0];
    const std::uint64_t id = (head & kBeginsMessage) != 0 ? ++latest_id_ : head >> kMessageIdShift;
    payload[0] = id << kMessageIdShift;
    std::vector<std::uint64_t>& words = messages_[id];
    const auto* first = payload.data() + 1;
    words.insert(words.end(), first, first + (head >> kMessageLengthShift) % payload.size());
    if ((head & kEndsMessage) == 0) return;
    MessageArguments arguments(words);
    cluster.print(expand_printf(arguments.string(std::string::npos), arguments));
    messages_.erase(id);
  }

  std::shared_ptr<void> storage_;
  std::map<std::uint64_t, std::vector<std::uint64_t>> messages_;
  std::uint64_t latest_id_ = 0;
};

}  // namespace

void offer_host_calls(GlobalMemory& memory) {
  if (memory.find(kServiceMemory) != nullptr) return;
  const auto calls = std::make_shared<HostCalls>();
  memory.insert({.name = "the packets of host calls",
                 .address = kServiceMemory,
                 .bytes = std::as_writable_bytes(std::span(&calls->area(), 1)),
                 .storage = calls});
}

void interrupt_host(Warp& warp, const Op& op, LaneMask /*lanes*/) {
  const Allocation* packets = warp.cluster().launch().memory.find(kServiceMemory);
  if (packets == nullptr) warp.unsupported(op, "an interrupt that is no host call");
  warp.cluster().take_turn();
  static_cast<HostCalls*>(packets->storage.get())->serve(warp, op);
  warp.cluster().note_write(Space::kGlobal);
}

}  // namespace gpusim::amd
