// atom and red: each thread on an address of its own, and then all at once on a few.
#include <map>

#include "hwcheck/families/families.h"
#include "hwcheck/families/operands.h"
#include "hwcheck/families/window.h"
#include "hwcheck/fuzz/edges.h"

namespace gpusim::hwcheck {
namespace {

using enum Input;
using enum Output;
using ref::Op;
using ref::Space;

bool is_global_only(const Mnemonic& op) {
  return op.has_any({"L2::cache_hint", "async"}) || op.digit("v#") > 1;
}

bool is_atomic(const Mnemonic& op) {
  return !is_global_only(op) || space_of(op).value_or(Space::kGlobal) == Space::kGlobal;
}

/// In another block, CUDA 13.0 makes an integer add of a packed one, and a load and a store of
/// 64-bit logic, minima and maxima.
bool is_wrong_remotely(const Mnemonic& op, bool contended) {
  return packing_of(op) == 2 ||
         (contended && type_of(op).bits == 64 && op.has_any({"and", "or", "xor", "min", "max"}));
}

/// The kernel, and what its mnemonic means.
class Atomic {
 public:
  Atomic(Dice& dice, const Mnemonic& op, bool contended)
      : returns_(op.has("atom")),
        elements_(op.digit("v#") * packing_of(op)),
        space_(is_global_only(op)
                   ? Space::kGlobal
                   : choose_space(dice, op, {Space::kGlobal, Space::kShared, Space::kCluster})),
        reduction_{operation_of(op).value_or(Op::kAdd), type_of(op),
                   space_ == Space::kGlobal ? ref::Unit::kGlobalAtomic : ref::Unit::kSharedAtomic},
        // Blocks contend only where the scope covers them.
        keeps_to_block_((contended && op.has("cta")) ||
                        (space_ == Space::kCluster && is_wrong_remotely(op, contended))) {}

  Probe write(Dice& dice, const Mnemonic& op, bool contended);

 private:
  unsigned size() const { return elements_ * reduction_.type.bytes(); }
  void draw_operands(Dice& dice, Case& drawn, unsigned sharers) const;
  ref::Update update_of(State& state, unsigned thread, unsigned element) const;
  void apply_in_order(State& state) const;
  std::string find_unexplained(State before, State after) const;

  bool returns_;
  unsigned elements_;
  Space space_;
  ref::Reduction reduction_;
  bool keeps_to_block_;
  unsigned threads_ = 0;
  std::shared_ptr<const Window> window_;
};

Probe Atomic::write(Dice& dice, const Mnemonic& op, bool contended) {
  const bool spans_blocks =
      !keeps_to_block_ && (space_ == Space::kCluster || (contended && space_ == Space::kGlobal));
  Probe probe(contended ? dice.pick({32U, 64U}) : ref::kWarpSize, spans_blocks ? 2 : 1);
  threads_ = probe.threads();
  const bool is_ordered = contended && !commutes(reduction_.op, reduction_.type);
  window_ = std::make_shared<Window>(
      probe, dice, space_,
      Array{.count = threads_ * size(), .output = is_ordered ? kAnyOrder : kExact});
  const unsigned bits = reduction_.type.bits * packing_of(op);
  const unsigned count = op.digit("v#");
  std::string operands = Vector(probe, {"b"}, bits, count).operand();
  if (reduction_.op == Op::kCas) operands += ", " + Vector(probe, {"c"}, bits).operand();
  operands += cache_policy(probe, op);
  const std::string active = probe.predicate("active");
  const std::string address = window_->address_for(probe, dice, op);
  if (returns_) {
    const Vector old(probe,
                     {.name = "d", .input = kZeros, .output = contended ? kAnyOrder : kExact}, bits,
                     count);
    probe.emit("@{} {} {}, [{}], {};", active, op.text(), old.operand(), address, operands);
    old.written(probe);
  } else {
    probe.emit("@{} {} [{}], {};", active, op.text(), address, operands);
  }
  window_->close(probe);

  probe.capacity = 1024;
  probe.draw = [atomic = *this, contended, is_ordered](Dice& dice, Case& drawn) {
    // With nothing returned to go by, every order of a crowd may have to be tried.
    const unsigned crowd = is_ordered && !atomic.returns_ ? 4 : atomic.threads_;
    atomic.draw_operands(dice, drawn, contended ? dice.pick({2U, 3U, crowd, crowd}) : 1);
    if (!contended) drawn.model = [atomic](State& state) { atomic.apply_in_order(state); };
    if (contended) drawn.judge = std::bind_front(&Atomic::find_unexplained, atomic);
  };
  return probe;
}

void Atomic::draw_operands(Dice& dice, Case& drawn, unsigned sharers) const {
  const ref::Type type = reduction_.type;
  window_->aim(dice, drawn, slot_offsets(dice, threads_, threads_, size(), sharers));
  drawn.set("active", thread_mask(dice, threads_));
  for (unsigned thread = 0; thread < threads_; ++thread) {
    if (drawn["active"][thread] == 0) continue;
    fill_with_edges(dice, type, window_->place(drawn, thread), size());
    fill_with_edges(dice, type, drawn.of("b", thread), size());
    if (reduction_.op != Op::kCas) continue;
    fill_with_edges(dice, type, drawn.of("c", thread), size());
    if (dice.one_in(2)) drawn.of("b", thread).set(type, 0, window_->place(drawn, thread).get(type));
  }
}

ref::Update Atomic::update_of(State& state, unsigned thread, unsigned element) const {
  const ref::Type type = reduction_.type;
  ref::Update update{state.of("b", thread).get(type, element)};
  if (reduction_.op == Op::kCas) update.swap = state.of("c", thread).get(type);
  if (returns_) update.returned = state.of("d", thread).get(type, element);
  return update;
}

void Atomic::apply_in_order(State& state) const {
  const ref::Type type = reduction_.type;
  for (unsigned thread = 0; thread < threads_; ++thread) {
    for (unsigned element = 0; element < elements_ && state["active"][thread] != 0; ++element) {
      const ref::Place place = window_->place(state, thread);
      const ref::Word old = place.get(type, element);
      const ref::Update update = update_of(state, thread, element);
      place.set(type, element, reduce(reduction_, old, update.operand, update.swap));
      if (returns_) state.of("d", thread).set(type, element, old);
    }
  }
}

std::string Atomic::find_unexplained(State before, State after) const {
  const ref::Type type = reduction_.type;
  std::map<std::size_t, std::vector<unsigned>> crowds;
  for (unsigned thread = 0; thread < threads_; ++thread) {
    if (before["active"][thread] != 0)
      crowds[window_->place(before, thread).offset].push_back(thread);
  }
  for (const auto& [offset, crowd] : crowds) {
    for (unsigned element = 0; element < elements_; ++element) {
      std::vector<ref::Update> updates;
      for (const unsigned thread : crowd) updates.push_back(update_of(after, thread, element));
      const ref::Place place{before["memory"], offset};
      const ref::Word first = place.get(type, element);
      const ref::Word last = ref::Place{after["memory"], offset}.get(type, element);
      if (!is_serializable(reduction_, first, updates, last)) {
        return fmt::format("no order of the {} updates of byte {} takes it from {:#x} to {:#x}{}",
                           crowd.size(), offset + element * type.bytes(), first, last,
                           returns_ ? " and returns what they returned" : "");
      }
      place.set(type, element, last);
    }
  }
  return before["memory"] == after["memory"] ? "" : "bytes changed that no thread updated";
}

template <bool kContended>
Probe atomic(Dice& dice, const Mnemonic& op) {
  return Atomic(dice, op, kContended).write(dice, op, kContended);
}

}  // namespace

Family atomic_family() {
  return {"atomic",
          {{{{"atom", "red"}, is_atomic}, atomic<false>},
           {{{"red.async"}, nullptr, {"release"}}, atomic<false>}}};
}

Family contended_family() { return {"contended", {{{{"atom", "red"}, is_atomic}, atomic<true>}}}; }

}  // namespace gpusim::hwcheck
