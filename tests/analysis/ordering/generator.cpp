#include "tests/analysis/ordering/generator.h"

#include <array>
#include <bit>
#include <utility>

#include "tests/analysis/ordering/handover.h"

namespace gpusim::test::ordering {
namespace {

/// The right to use a part of the data in global memory, and in every block's shared memory.
struct Token {
  int offset = 0;
  Team holder;
};

class Generator {
 public:
  Generator(hwcheck::Dice& dice, Program& program)
      : dice_(dice),
        program_(program),
        writer_(program),
        handover_(dice, program, writer_, dice.pick({8, 16, 48})),
        home_(member().block),
        shared_share_(dice.pick({0, 2, 4})) {}

  void write() {
    std::array<Token, 2> tokens{{{0, member()}, {kFlagsStart / 2, member()}}};
    for (int turns = dice_.between(2, 6); turns > 0; --turns) {
      Token& token = tokens[dice_.one_in(5) ? 1 : 0];
      touch(token, token.holder, true);
      take_turn(token, member());
      if (dice_.one_in(2)) {
        touch(token, token.holder, true);
        handover_.gather(token.holder);
      }
    }
    if (dice_.one_in(3)) leave_early(tokens[0], member());
    for (int block = 0; block < program_.blocks; block += program_.cluster_size) {
      if (program_.cluster_size > 1 && !dice_.one_in(5))
        handover_.cluster_barrier(block / program_.cluster_size);
    }
    writer_.exit();
  }

 private:
  Team member() { return dice_.pick_from(program_.cast); }

  void take_turn(Token& token, const Team& next) {
    const bool same_cluster = handover_.cluster_of(token.holder) == handover_.cluster_of(next);
    switch (dice_.below(13)) {
      case 0:
        copy_in_groups(token, Engine::kCpAsync);
        break;
      case 1:
        copy_in_groups(token, Engine::kBulk);
        break;
      case 2:
        if (same_cluster) return load_in_bulk(token, next);
        break;
      case 3:
        if (token.holder.block == next.block) return copy_to_mbarrier(token, next);
        break;
      case 4:
        return share(token, next);
      case 5:
        if (program_.extras != 0) multiply(token);
        break;
      case 6:
        if (same_cluster) return store_async(token, next);
        break;
      case 7:
        return exchange(token, next);
      case 8:
        return count_from_zero(token, next);
      case 9:
        if (token.holder.block == next.block && dice_.one_in(2)) return refill(token, next);
        break;
      default:
        break;
    }
    handover_.pass(token.holder, next);
    token.holder = next;
  }

  // A warp that has exited counts as having arrived.
  void leave_early(const Token& token, const Team& next) {
    const Team& team = token.holder;
    if (team.block != next.block || team.warp == next.warp) return;
    touch(token, team, true);
    writer_.exit_warp(team);
    if (!handover_.slips()) writer_.block_barrier(team.block);
    touch(token, next, true);
  }

  // Places are few, so that most accesses overlap.
  Spread spread(const Token& token, const Team& team, int memory, int bytes) {
    const int start = dice_.one_in(3) ? static_cast<int>(dice_.below(32 / bytes)) * bytes : 0;
    return {{memory, token.offset + start, bytes},
            team == team.leader() ? 0 : dice_.pick({bytes, bytes, 16})};
  }

  int memory_for(const Team& team) {
    if (dice_.below(4) >= shared_share_) return Place::kGlobal;
    const bool near_home = handover_.cluster_of(team) == home_ / program_.cluster_size;
    return near_home && !dice_.one_in(3) ? home_ : team.block;
  }

  void touch(const Token& token, const Team& team, bool may_write) {
    if (dice_.one_in(6)) return touch_strongly(token, team, may_write, member());
    const bool writes = may_write && !dice_.one_in(3);
    Spread at = spread(token, team, memory_for(team), dice_.pick({4, 1, 2, 16}));
    if (!writes && dice_.one_in(4)) at.stride = 0;
    writes ? writer_.write(team, Action::kStore, at, {}) : writer_.load(team, at, {}, any_use());
  }

  Use any_use() {
    return dice_.pick({Use::kData, Use::kData, Use::kTested, Use::kSteers, Use::kDropped});
  }

  Order relaxed(const Team& team, const Team& other) {
    return dice_.one_in(2) ? Order{Sem::kRelaxed, Scope::kSys, true}
                           : Order{Sem::kRelaxed, handover_.scope_for(team, other)};
  }

  // Data goes through volatile or relaxed words, to the next team or among the holder's lanes.
  void exchange(Token& token, const Team& next) {
    const Team team = token.holder;
    const int memory = handover_.cluster_of(team) == handover_.cluster_of(next) ? memory_for(team)
                                                                                : Place::kGlobal;
    const Spread own = spread(token, team, memory, 4);
    Spread neighbours = own;
    neighbours.first.offset += own.stride;
    // As in touch_strongly(), lanes must not release each other's accesses.
    if (team != team.leader()) writer_.warp_barrier(team);
    if (dice_.one_in(12)) {
      writer_.move(team, {own.first}, {own.first}, relaxed(team, team));
      handover_.pass(team, next);
    } else if (dice_.one_in(3)) {
      writer_.move(team, own, neighbours, dice_.one_in(2) ? relaxed(team, team) : Order{});
      handover_.pass(team, next);
    } else {
      writer_.write(team, dice_.pick({Action::kStore, Action::kStore, Action::kReduction}), own,
                    {Sem::kRelaxed, handover_.scope_for(team, next)});
      if (dice_.one_in(4)) writer_.load(team, neighbours, relaxed(team, team), any_use());
      if (dice_.one_in(2)) handover_.pass_strong_data(team, next);
      const bool early = dice_.one_in(2);
      if (!early) handover_.pass(team, next);
      Spread first = own;
      first.first.offset += std::countr_zero(team.lanes) * std::exchange(first.stride, 0);
      writer_.load(next, first, relaxed(next, team), any_use());
      if (early) handover_.pass(team, next);
    }
    token.holder = next;
  }

  // The holder clears a word, and the next team adds to it or sets it.
  void count_from_zero(Token& token, const Team& next) {
    const Team team = token.holder.leader();
    const int memory = handover_.cluster_of(team) == handover_.cluster_of(next) ? memory_for(team)
                                                                                : Place::kGlobal;
    const Spread word = spread(token, team, memory, 4);
    handover_.gather(token.holder);
    writer_.reset(team, word, relaxed(team, next));
    const bool early = dice_.one_in(4);
    if (!early) handover_.pass(token.holder, next);
    writer_.write(next.leader(), dice_.pick({Action::kReduction, Action::kStore, Action::kAtomic}),
                  word, {Sem::kRelaxed, handover_.scope_for(team, next)});
    if (early) handover_.pass(token.holder, next);
    handover_.gather(next);
    token.holder = next;
  }

  // The holder loads from a stage and frees it, and the next team fills it again.
  void refill(Token& token, const Team& next) {
    const Team team = token.holder;
    const Team issuer = next.leader();
    const Place stage{team.block, token.offset, 512};
    enter_async_proxy(team);
    handover_.gather(team);
    writer_.load(team, {{team.block, token.offset, 4}}, {}, dice_.pick({Use::kKept, Use::kData}));
    if (dice_.one_in(3)) writer_.proxy_fence(team, true, false);
    const Phase freed = handover_.next_phase(team, issuer);
    writer_.arrive(team, freed,
                   {Sem::kRelease, dice_.pick({Scope::kCta, Scope::kCta, Scope::kCluster})});
    handover_.wait(team, issuer, freed);
    const Phase filled = handover_.next_phase(issuer, next);
    handover_.arrive(issuer, next, filled, stage.bytes);
    writer_.bulk_copy(issuer, stage, {Place::kGlobal, token.offset, stage.bytes}, filled);
    handover_.wait(issuer, next, filled);
    token.holder = next;
  }

  void touch_strongly(const Token& token, const Team& team, bool may_write, const Team& other) {
    const Action action =
        may_write ? dice_.pick({Action::kLoad, Action::kStore, Action::kAtomic, Action::kReduction})
                  : Action::kLoad;
    Sem sem = action == Action::kLoad ? Sem::kAcquire : Sem::kRelease;
    if (action == Action::kAtomic) sem = dice_.pick({Sem::kAcquire, Sem::kRelease, Sem::kAcqRel});
    // Lanes that release at once publish each other's accesses, which docs/checks.md lists as a
    // limit. So they are relaxed, and a barrier comes first in case there has been a fence.
    const Team lanes = action == Action::kLoad || dice_.one_in(3) ? team : team.leader();
    if (action != Action::kLoad && lanes != team.leader()) {
      writer_.warp_barrier(lanes);
      sem = Sem::kRelaxed;
    }
    const Spread at = spread(token, lanes, memory_for(team), 4);
    Order order{dice_.pick({Sem::kRelaxed, sem}), handover_.scope_for(team, other)};
    if (order.sem == Sem::kRelaxed && action <= Action::kStore) order = relaxed(team, other);
    action == Action::kLoad ? writer_.load(lanes, at, order, any_use())
                            : writer_.write(lanes, action, at, order);
  }

  // Two teams use the memory at once: both only read, or both use strong accesses.
  void share(Token& token, const Team& next) {
    const std::array<Team, 2> users{member(), member()};
    const bool strong = dice_.one_in(2);
    for (const Team& user : users) handover_.pass(token.holder, user);
    for (int accesses = dice_.between(2, 4); accesses > 0; --accesses) {
      const int turn = accesses % 2;
      if (strong) {
        touch_strongly(token, users[turn], true, users[1 - turn]);
      } else {
        touch(token, users[turn], handover_.slips());
      }
    }
    for (const Team& user : users) handover_.pass(user, next);
    token.holder = next;
  }

  void copy(const Token& token) {
    const Team& team = token.holder;
    const int bytes = dice_.pick({4, 16});
    const Spread to = spread(token, team, team.block, bytes);
    writer_.copy(team, to, spread(token, team, Place::kGlobal, bytes));
  }

  Place bulk_place(const Token& token, int memory, int bytes) {
    return {memory, token.offset + (dice_.one_in(4) ? 16 : 0), bytes};
  }

  void store_in_bulk(const Token& token) {
    const int bytes = dice_.pick({16, 32, 512});
    const Place to = bulk_place(token, Place::kGlobal, bytes);
    if (dice_.one_in(2))
      return writer_.tensor_copy(token.holder.leader(), to, {token.holder.block, token.offset});
    writer_.bulk_copy(token.holder.leader(), to, bulk_place(token, token.holder.block, bytes));
  }

  // Readies the holder's leader for a bulk copy. The fence is in the writers or in the issuer.
  void enter_async_proxy(const Team& team) {
    const bool in_writers = dice_.one_in(2);
    if (!in_writers) handover_.gather(team);
    const Team fencing = in_writers ? team : team.leader();
    if (!handover_.slips() && !dice_.one_in(6)) {
      writer_.proxy_fence(fencing, true, true);
    } else if (!dice_.one_in(3)) {
      const bool shared = dice_.one_in(2);
      writer_.proxy_fence(dice_.pick({team, member()}), shared, !shared || dice_.one_in(2));
    }
    if (in_writers) handover_.gather(team);
  }

  void copy_in_groups(const Token& token, Engine engine) {
    const bool bulk = engine == Engine::kBulk;
    const Team issuer = bulk ? token.holder.leader() : token.holder;
    if (bulk) {
      enter_async_proxy(token.holder);
    } else {
      handover_.gather(issuer);
    }
    const int later_groups = dice_.between(0, 2);
    for (int group = 0; group <= later_groups; ++group) {
      if (group == 0 || handover_.slips()) bulk ? store_in_bulk(token) : copy(token);
      writer_.commit(handover_.slips() ? issuer.leader() : issuer, engine);
    }
    writer_.wait_group(issuer, engine, later_groups + (handover_.slips() ? 1 : 0),
                       bulk && dice_.one_in(3));
  }

  // The proxy fence is in the writers before the barrier, or in everyone after it.
  void multiply(const Token& token) {
    const Team& team = token.holder;
    const bool in_writers = dice_.one_in(2);
    if (in_writers && !handover_.slips()) writer_.proxy_fence(team, true, dice_.one_in(2));
    if (!handover_.slips()) writer_.block_barrier(team.block);
    for (int warp = 0; warp < kWarpsPerBlock && !in_writers; ++warp) {
      if (!handover_.slips()) writer_.proxy_fence({team.block, warp, kAllLanes}, true, false);
    }
    const int later_groups = dice_.between(0, 2);
    for (int group = 0; group <= later_groups; ++group) {
      if (group == 0 || handover_.slips()) writer_.multiply(bulk_place(token, team.block, 256));
      writer_.commit(team, Engine::kMatrix);
    }
    writer_.wait_group(team, Engine::kMatrix, later_groups + (handover_.slips() ? 1 : 0), false);
    if (dice_.one_in(2))
      writer_.write(team, Action::kStore, spread(token, team, team.block, 4), {});
  }

  void store_async(Token& token, const Team& next) {
    const Team from = token.holder;
    const int bytes = dice_.pick({4, 16});
    handover_.gather(from);
    const Phase phase = handover_.next_phase(from, next);
    handover_.arrive(from, next, phase, bytes);
    const Spread to = spread(token, from, next.block, bytes);
    writer_.store_async(from, to, phase);
    if (handover_.slips()) touch(token, dice_.pick({from, next}), true);
    handover_.wait(from, next, phase);
    if (dice_.one_in(2)) writer_.load(next, {to.first}, {}, any_use());
    token.holder = next;
  }

  void copy_to_mbarrier(Token& token, const Team& next) {
    const Team from = token.holder;
    handover_.gather(from);
    // The arrival stands for the copies alone, and not for what else their threads did.
    if (!dice_.one_in(3)) handover_.pass(from, next);
    const Phase phase = handover_.next_phase(from, next);
    const bool late = handover_.slips();
    if (!late) copy(token);
    writer_.arrive_after_copies(from, phase);
    if (late) copy(token);
    handover_.wait(from, next, phase);
    token.holder = next;
  }

  void load_in_bulk(Token& token, const Team& next) {
    const Team issuer = token.holder.leader();
    const bool between_blocks = issuer.block != next.block && dice_.one_in(2);
    const bool tensor = !between_blocks && dice_.one_in(2);
    const int bytes = tensor ? kBoxWidth * kBoxRows : dice_.pick({16, 32, 512});
    const Place from = bulk_place(token, between_blocks ? issuer.block : Place::kGlobal, bytes);
    enter_async_proxy(token.holder);
    const Phase phase = handover_.next_phase(issuer, next);
    handover_.arrive(issuer, next, phase, bytes);
    if (tensor) {
      writer_.tensor_copy(issuer, {next.block, token.offset}, from, phase);
    } else {
      writer_.bulk_copy(issuer, bulk_place(token, next.block, bytes), from, phase);
    }
    if (handover_.slips()) touch(token, dice_.pick({issuer, next}), true);
    handover_.wait(issuer, next, phase);
    token.holder = next;
  }

  hwcheck::Dice& dice_;
  Program& program_;
  Writer writer_;
  Handover handover_;
  int home_;               // The block whose shared memory is used most.
  unsigned shared_share_;  // How many of four accesses go to shared memory.
};

// Every warp of a large grid reads one word and signs off, and then the word is overwritten. One
// more reader, somewhere in the crowd, may fail to sign off.
Program crowd_of_readers(hwcheck::Dice& dice) {
  Program program{.blocks = static_cast<int>(dice.between(70, 90)), .extras = 1};
  const Team crowd{Team::kEverywhere};
  const Team stray{static_cast<int>(dice.between(0, program.blocks - 2)),
                   static_cast<int>(dice.below(kWarpsPerBlock)), 2};
  const Team last{program.blocks - 1};
  program.cast = {stray};
  const Spread word{{Place::kGlobal, 0, 4}};
  const Place counter{Place::kGlobal, kFlagsStart, 4};

  Writer writer(program);
  writer.load(stray, word, {}, dice.pick({Use::kData, Use::kData, Use::kDropped}));
  if (dice.one_in(3)) writer.warp_barrier(stray.whole_warp());
  writer.load(crowd, word, {}, dice.pick({Use::kData, Use::kDropped}));
  writer.raise(crowd, Action::kReduction, counter, {Sem::kRelease, Scope::kGpu}, 0);
  writer.poll(last, Action::kLoad, counter, {Sem::kAcquire, Scope::kGpu},
              program.blocks * kWarpsPerBlock);
  writer.write(last, Action::kStore, word, {});
  writer.exit();
  return program;
}

}  // namespace

Program random_program(hwcheck::Dice& dice) {
  if (dice.one_in(40)) return crowd_of_readers(dice);
  Program program;
  if (dice.one_in(2)) program.extras = 1U << 20;
  program.cluster_size = dice.pick({1, 1, 2, 2, 3});
  program.blocks = program.cluster_size * dice.pick({1, 1, 2});
  for (int teams = dice.between(2, 4); teams > 0; --teams) {
    program.cast.push_back(
        {static_cast<int>(dice.below(program.blocks)), static_cast<int>(dice.below(kWarpsPerBlock)),
         dice.one_in(12) ? kAllLanes : dice.pick({1U, 2U, 1U << 31, 3U, 6U, 0xfU, 0x10001U})});
  }
  Generator(dice, program).write();
  return program;
}

}  // namespace gpusim::test::ordering
