#include "sim/analysis/check/program/ledger.h"

#include <algorithm>

#include "sim/analysis/check/order/flags.h"
#include "sim/analysis/check/program/task_conflict.h"

namespace gpusim::check {
namespace {

/// The longest copy that may be a look at a flag or a counter.
constexpr std::uint64_t kMostPeekedBytes = 16;
/// The host is taken to have seen any further flags.
constexpr std::size_t kMostUnseenFlags = 256;

/// The clock with each cluster's number passed through `renumber`, which may drop it, or give
/// two the same.
template <class Renumber>
GridClockPtr renumbered(const GridClockPtr& clock, Renumber renumber) {
  GridClockPtr result;
  each_cluster(clock, [&](ClusterId cluster, const LocalClockPtr& local) {
    if (const std::optional<ClusterId> number = renumber(cluster))
      result = join(result, with_clock(nullptr, *number, local));
  });
  return result;
}

// The host's own accesses may be atomic or volatile, for all that gpusim can see. A fence for the
// system marks an atomic of a narrower scope as meant for the host too, as in a progress counter.
bool is_for_host(const Touch& touch) {
  return touch.manner.is_system || (touch.manner.writes_strongly() && touch.task->has_system_fence);
}

bool host_must_follow(const Span& span, const Past& host) {
  return !is_for_host(*span.touch) && !is_over(*span.touch, span.first, span.bytes, host);
}

bool polls_for_host(const Span& span) {
  const Manner manner = span.touch->manner;
  return manner.is_system &&
         (manner.kind == Manner::Kind::kPoll || manner.kind == Manner::Kind::kPollingAtomic);
}

}  // namespace

void Ledger::begin(Task& task) {
  Actor chain = 0;
  while (chain < chains_.size() && !task.before.knows({chain, chains_[chain]})) ++chain;
  if (chain == chains_.size()) chains_.push_back(0);
  task.finish = {chain, chains_[chain] += 2};
  task.serial = next_serial_++;
}

void Ledger::add(const Allocation& allocation, const Task& task, Spans spans) {
  if (spans.weight() == 0) return;
  Account& account = accounts_[allocation.address];
  account.is_mapped = allocation.is_mapped();
  if (account.is_mapped) announce(spans);
  // Merging only layers of about the same size keeps both their number and the work logarithmic.
  std::vector<Layer>& layers = account.layers;
  for (auto layer = layers.end(); layer != layers.begin();) {
    if ((--layer)->newest.chain != task.finish.chain) continue;
    if (layer->spans.weight() > 2 * spans.weight()) break;
    spans = Spans::merged(layer->spans, spans);
    layer = layers.erase(layer);
  }
  layers.push_back({task.finish, std::move(spans)});
}

std::vector<const Ledger::Layer*> Ledger::rivals(const Allocation& allocation,
                                                 const Past& past) const {
  std::vector<const Layer*> found;
  const auto account = accounts_.find(allocation.address);
  if (account == accounts_.end()) return found;
  const std::vector<Layer>& layers = account->second.layers;
  for (auto layer = layers.rbegin(); layer != layers.rend(); ++layer) {
    if (!past.knows(layer->newest)) found.push_back(&*layer);
  }
  return found;
}

void Ledger::forget(const Allocation& allocation) {
  accounts_.erase(allocation.address);
  maps_.erase(maps_.lower_bound(allocation.address), maps_.lower_bound(allocation.end()));
}

std::optional<Finding> Ledger::transfer(const std::shared_ptr<Task>& task,
                                        const Allocation& allocation, std::span<const Rows> rows,
                                        bool writes) {
  using Kind = TaskDescription::Kind;
  const Kind kind = task->about.kind;
  const bool peeks = kind != Kind::kOperator && rows.size() == 1 &&
                     rows[0].count * rows[0].bytes <= kMostPeekedBytes;
  const boost::intrusive_ptr touch(new Touch);
  touch->task = task;
  touch->over = task->finish;
  touch->manner.kind = !writes ? (peeks ? Manner::Kind::kPeek : Manner::Kind::kRead)
                       : kind == Kind::kCopy || kind == Kind::kFill ? Manner::Kind::kTransfer
                                                                    : Manner::Kind::kWrite;
  if (kind == Kind::kValue) touch->manner = {Manner::Kind::kStrongWrite, true};
  Spans spans;
  for (const Rows& some : rows)
    spans.append_rows(some.address, some.bytes, some.count, some.pitch, touch);

  std::optional<Finding> finding;
  for (const Layer* layer : rivals(allocation, task->start)) {
    if (!writes && !layer->spans.has_writes()) continue;
    for (const Span& mine : spans.all()) {
      for (const Span& theirs : layer->spans.overlapping(mine.first, mine.end)) {
        const Touch& earlier = *theirs.touch;
        const std::uint64_t word = std::max(mine.first, theirs.first);
        const ByteMask bytes = mine.bytes & theirs.bytes;
        if (bytes == 0 || earlier.task == task || is_over(earlier, word, bytes, task->start))
          continue;
        if (!are_compatible(touch->manner, earlier.manner, true)) {
          if (!finding)
            finding =
                describe_conflict(*touch, earlier, allocation, theirs.address_in(word, bytes));
        } else if (earlier.manner.writes_strongly() && !writes) {
          task->end.add(heard_from(earlier, word, task->about.device));
        }
      }
    }
  }
  add(allocation, *task, std::move(spans));
  return finding;
}

// Any write shows that its task has started. A launch's fences and releases publish more.
Past Ledger::heard_from(const Touch& write, std::uint64_t word, std::optional<unsigned> device) {
  const Task& writer = *write.task;
  Past past = writer.has_waited ? writer.before : writer.start;
  if (!writer.flags) return past;
  // A flag of eight bytes is known by its first word.
  if (word % 2 != 0 && !writer.flags->at(word * kWordBytes)) --word;
  const SequencePtr sequence = writer.flags->at(word * kWordBytes);
  if (!sequence) return past;
  const Past heard = heard_in(sequence, write.task);
  if (device == writer.about.device) {
    past.add(heard);
    return past;
  }
  past.add(Past{heard.tasks, nullptr, join(heard.published, heard.flagged)});
  if (const auto part = writer.system_flags.find(word); part != writer.system_flags.end())
    past.add(heard_in(part->second, write.task));
  return past;
}

Past Ledger::heard_in(const SequencePtr& sequence, const std::shared_ptr<const Task>& writer) {
  if (latest_heard_[0].source != sequence) std::swap(latest_heard_[0], latest_heard_[1]);
  if (latest_heard_[0].source == sequence) return latest_heard_[0].past;
  heard_tasks_.try_emplace(writer->serial, writer);
  const Knowledge known = sequence->releases.visible_from({~ClusterId{0}}, Scope::kDevice);
  const auto for_others = [&](ClusterId cluster) -> std::optional<ClusterId> {
    if (cluster == kChains) return std::nullopt;
    return cluster < kChains ? writer->serial << kLaunchShift | cluster : cluster;
  };
  const GridClockPtr published = join(known[kVisible].others, known[kPublished].others);
  latest_heard_[0] = {sequence,
                      {clock_of(published, kChains), renumbered(published, for_others),
                       renumbered(known[kFlagged].others, for_others)}};
  return latest_heard_[0].past;
}

void Ledger::trim(Past& past) {
  if (!past.published && !past.flagged) return;
  std::erase_if(heard_tasks_, [](const auto& entry) { return entry.second.expired(); });
  const auto if_open = [&](ClusterId cluster) -> std::optional<ClusterId> {
    const auto task = heard_tasks_.find(cluster >> kLaunchShift);
    const bool is_open = task != heard_tasks_.end() && !past.knows(task->second.lock()->finish);
    return is_open ? std::optional(cluster) : std::nullopt;
  };
  past.published = renumbered(past.published, if_open);
  past.flagged = renumbered(past.flagged, if_open);
}

void Ledger::tidy() {
  for (auto account = accounts_.begin(); account != accounts_.end();) {
    std::vector<Layer>& layers = account->second.layers;
    std::erase_if(layers, [&](const Layer& layer) { return host_.knows(layer.newest); });
    account = layers.empty() ? accounts_.erase(account) : std::next(account);
  }
  std::erase_if(unseen_flags_, [&](const UnseenFlag& flag) { return host_.knows(flag.writer); });
  trim(host_);
}

std::optional<std::pair<TouchPtr, std::uint64_t>> Ledger::host_rival(const Allocation& allocation,
                                                                     std::uint64_t address,
                                                                     std::uint64_t bytes,
                                                                     bool writes) const {
  Spans wanted;
  wanted.append_bytes(address, bytes, TouchPtr(new Touch));
  for (const Layer* layer : rivals(allocation, host_)) {
    for (const Span& mine : wanted.all()) {
      for (const Span& theirs : layer->spans.overlapping(mine.first, mine.end)) {
        if ((mine.bytes & theirs.bytes) != 0 && (writes || theirs.touch->manner.writes()) &&
            host_must_follow(theirs, host_)) {
          return std::pair(TouchPtr(theirs.touch), theirs.address_in(mine.first, mine.bytes));
        }
      }
    }
  }
  return std::nullopt;
}

bool Ledger::is_polled(const Allocation& allocation, std::uint64_t address) const {
  const std::uint64_t word = address / kWordBytes;
  return std::ranges::any_of(rivals(allocation, host_), [&](const Layer* layer) {
    return std::ranges::any_of(layer->spans.overlapping(word, word + 1), polls_for_host);
  });
}

void Ledger::announce(const Spans& spans) {
  for (const Span& span : spans.all()) {
    if (!is_for_host(*span.touch) || !span.touch->manner.writes()) continue;
    UnseenFlag flag{{span.first * kWordBytes, (span.end - span.first) * kWordBytes, true},
                    span.touch->over};
    for (std::uint64_t word = span.first; word < span.end; ++word)
      flag.past.add(heard_from(*span.touch, word, std::nullopt));
    if (unseen_flags_.size() == kMostUnseenFlags) {
      host_.add(flag.past);
    } else {
      news_.push_back(unseen_flags_.emplace_back(std::move(flag)).bytes);
    }
  }
  list_busy(spans);
}

void Ledger::host_looks_at(std::uint64_t address, std::uint64_t bytes) {
  std::erase_if(unseen_flags_, [&](const UnseenFlag& flag) {
    if (flag.lies_in(address, bytes)) host_.add(flag.past);
    return flag.lies_in(address, bytes);
  });
}

bool Ledger::has_unseen_flags(std::uint64_t address, std::uint64_t bytes) const {
  return std::ranges::any_of(unseen_flags_,
                             [&](const UnseenFlag& flag) { return flag.lies_in(address, bytes); });
}

void Ledger::list_busy(const Spans& spans) {
  for (const Span& span : spans.all()) {
    const bool must_follow = host_must_follow(span, host_);
    if (!must_follow && !polls_for_host(span)) continue;
    const Busy busy{span.first * kWordBytes, (span.end - span.first) * kWordBytes,
                    must_follow && span.touch->manner.writes()};
    if (!news_.empty() && news_.back().is_written == busy.is_written &&
        news_.back().address + news_.back().bytes == busy.address) {
      news_.back().bytes += busy.bytes;
    } else {
      news_.push_back(busy);
    }
  }
}

void Ledger::repeat_news() {
  news_.clear();
  for (const UnseenFlag& flag : unseen_flags_) news_.push_back(flag.bytes);
  for (const auto& [address, account] : accounts_) {
    if (!account.is_mapped) continue;
    for (const Layer& layer : account.layers) {
      if (!host_.knows(layer.newest)) list_busy(layer.spans);
    }
  }
}

bool Ledger::map_has_changed(std::uint64_t address, std::span<const std::byte> map) {
  std::vector<std::byte>& last = maps_[address];
  const bool has_changed = !last.empty() && !std::ranges::equal(last, map);
  last.assign(map.begin(), map.end());
  return has_changed;
}

}  // namespace gpusim::check
