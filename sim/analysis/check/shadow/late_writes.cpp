#include "sim/analysis/check/shadow/late_writes.h"

#include <algorithm>

namespace gpusim::check {

// Every cluster has shared memory of its own, at the same addresses.
LateWrites::Line LateWrites::line_of(const Record& record, std::uint64_t word) {
  return {in_window(word * kWordBytes, kSharedWindow) ? record.cluster : 0, word / kLineWords};
}

void LateWrites::add(const Probe& probe, std::uint64_t word, ByteMask bytes,
                     bool met_forgotten_reads) {
  constexpr std::ptrdiff_t kLookBack = 64;
  const Record& record = probe.record;
  const auto is_alike = [&](const Write& write) {
    const Record& other = write.record;
    return other.place_in_code() == record.place_in_code() && other.cluster == record.cluster &&
           other.warp == record.warp && other.lanes == record.lanes &&
           other.shape == record.shape && other.base == record.base &&
           write.lanes == probe.view.lanes;
  };
  if (writes_.empty() || writes_.back().record.serial != record.serial || !is_alike(writes_.back()))
    writes_.push_back({record,
                       probe.view.lanes,
                       probe.view.known,
                       {probe.meetings.begin(), probe.meetings.end()}});
  writes_.back().met_forgotten_reads |= met_forgotten_reads;

  std::vector<Series>& all = lines_[line_of(record, word)];
  const auto oldest = all.rbegin() + std::min(std::ssize(all), kLookBack);
  const auto found = std::find_if(all.rbegin(), oldest, [&](const Series& series) {
    return is_alike(writes_[series.writes.back()]);
  });
  Series& series = found != oldest ? *found : all.emplace_back();
  series.bytes[word % kLineWords] |= bytes;
  if (series.writes.empty() || writes_[series.writes.back()].record.serial != record.serial)
    series.writes.push_back(writes_.size() - 1);
}

std::span<const LateWrites::Series> LateWrites::around(const Record& read,
                                                       std::uint64_t word) const {
  const auto found = lines_.find(line_of(read, word));
  return found != lines_.end() ? found->second : std::span<const Series>();
}

const LateWrites::Write* LateWrites::first_after(const Series& series, const Record& read) const {
  const auto first = std::partition_point(
      series.writes.begin(), series.writes.end(),
      [&](std::uint32_t index) { return writes_[index].record.serial < read.serial; });
  return first != series.writes.end() ? &writes_[*first] : nullptr;
}

}  // namespace gpusim::check
