#include "hwcheck/families/window.h"

#include <array>

#include "hwcheck/families/sync.h"
#include "hwcheck/fuzz/edges.h"

namespace gpusim::hwcheck {
namespace {

using ref::Space;

constexpr unsigned kLocalBytes = 64;
constexpr unsigned kConstantBytes = 128;

}  // namespace

std::optional<Space> space_of(const Mnemonic& op) {
  if (op.has("shared::cta")) return Space::kShared;
  for (const Space space :
       {Space::kGlobal, Space::kShared, Space::kCluster, Space::kLocal, Space::kConst}) {
    if (op.has(to_string(space))) return space;
  }
  return std::nullopt;
}

Space choose_space(Dice& dice, const Mnemonic& op, std::initializer_list<Space> spaces) {
  return space_of(op).value_or(dice.pick(spaces));
}

std::string_view to_string(Space space) {
  constexpr std::array kNames{"global", "shared", "shared::cluster", "local", "const"};
  return kNames.at(static_cast<std::size_t>(space));
}

Window::Window(Probe& probe, Dice& dice, Space space, Array memory)
    : space_(space),
      bytes_(memory.count),
      blocks_(probe.blocks()),
      block_threads_(probe.block_threads()) {
  memory.name = "memory";
  memory.dtype = DType::kU32;
  memory.count = bytes_ / 4;
  std::string start = "constants";
  if (space == Space::kGlobal) {
    start = probe.global(memory);
  } else if (space == Space::kConst) {
    declare_constants(probe, dice);
  } else if (space == Space::kLocal) {
    bytes_ = kLocalBytes;
    memory.dtype = DType::kU64;
    memory.count = kLocalBytes / 8;
    frame_ = probe.per_thread(memory);
    probe.emit(".local .align 16 .b8 {}[{}];", start = "frame", kLocalBytes);
    for (unsigned i = 0; i < memory.count; ++i) {
      probe.emit("st.local.b64 [frame + {}], {};", 8 * i, frame_[i]);
    }
  } else {
    start = probe.shared(memory);
  }
  const std::string offset = probe.per_thread({"offset"})[0];
  probe.emit("mov.u64 %at, {}; mad.wide.u32 %at, {}, 1, %at;", start, offset);
  if (space != Space::kCluster) return;
  probe.emit("mapa.shared::cluster.u64 %at, %at, {};", probe.per_thread({"peer"})[0]);
  synchronize(probe);
}

void Window::declare_constants(Probe& probe, Dice& dice) {
  constants_.resize(bytes_ = kConstantBytes);
  fill_with_edges(dice, ref::kB16, constants_);
  std::string list;
  for (const unsigned byte : constants_) list += (list.empty() ? "" : ", ") + std::to_string(byte);
  probe.emit(".const .align 16 .b8 constants[{}] = {{{}}};", kConstantBytes, list);
}

std::string Window::generic_address(Probe& probe) const {
  probe.emit("cvta.{}.u64 %generic, %at;", to_string(space_));
  return "%generic";
}

std::string Window::address_for(Probe& probe, Dice& dice, const Mnemonic& op) const {
  if (!space_of(op)) return generic_address(probe);
  if (dice.one_in(3)) {
    probe.emit("cvta.to.{}.u64 %at, {};", to_string(space_), generic_address(probe));
  }
  if ((space_ != Space::kShared && space_ != Space::kCluster) || !dice.one_in(2)) return "%at";
  probe.emit("cvt.u32.u64 %narrow, %at;");
  return "%narrow";
}

void Window::close(Probe& probe) const {
  for (unsigned i = 0; i < frame_.names.size(); ++i) {
    probe.emit("ld.local.b64 {}, [frame + {}];", frame_[i], 8 * i);
  }
  if (space_ == Space::kCluster) synchronize(probe);
}

void Window::aim(Dice& dice, Case& drawn, const std::vector<unsigned>& offsets) const {
  drawn.set("offset", offsets);
  if (space_ != Space::kCluster) return;
  const unsigned first = dice.below(blocks_);
  const unsigned run = dice.pick({blocks_ * block_threads_, block_threads_, 3U, 1U});
  std::vector<unsigned> peers(offsets.size());
  for (unsigned thread = 0; thread < peers.size(); ++thread) {
    peers[thread] = (first + thread / run) % blocks_;
  }
  drawn.set("peer", peers);
}

ref::Place Window::place(State& state, unsigned thread) const {
  const std::size_t offset = state.of("offset", thread).get(ref::kU32);
  if (space_ == Space::kConst) return {constants_, offset};
  unsigned owner = 0;
  if (space_ == Space::kLocal) owner = thread;
  if (space_ == Space::kShared) owner = thread / block_threads_;
  if (space_ == Space::kCluster) owner = state.of("peer", thread).get(ref::kU32);
  return state.of("memory", owner) + offset;
}

}  // namespace gpusim::hwcheck
