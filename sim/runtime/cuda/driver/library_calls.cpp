// The tasks of library_call.h, and the checks of their operands.
#include <fmt/format.h>

#include "sim/analysis/check/program/task_conflict.h"
#include "sim/analysis/check/values/suspect_allocations.h"
#include "sim/runtime/cuda/driver/graphs.h"
#include "sim/runtime/cuda/library_call.h"
#include "sim/runtime/device/operator_values.h"

namespace gpusim::cuda {
namespace {

struct OperandFault {
  Finding finding;
  Result result;
};

StridedView view_of(Translation piece) { return {piece.address, piece.bytes, {}, {}}; }

class CheckedOperands final : public OperandMemory {
 public:
  CheckedOperands(Driver& driver, TaskPtr task)
      : driver_(driver), device_(driver.device), task_(std::move(task)) {}

  void check_reach(const Operand& operand, bool writes) const override {
    const auto refuse = [&](const std::string& problem, const char* help) {
      throw OperandFault{finding_about(FindingKind::kOutOfBounds, operand, writes, problem, help),
                         kIllegalAddress};
    };
    const Address start = operand.address;
    const Allocation* holder = device_.memory().find(start);
    const std::uint64_t room = holder != nullptr
                                   ? holder->end() - start
                                   : driver_.address_space.copyable_bytes(start, writes);
    if (const FreedMemory::Entry* freed = room == 0 ? driver_.freed.find(start) : nullptr) {
      throw OperandFault{
          driver_.freed.describe_use(task_->about, start, std::string(freed->name), writes),
          kIllegalAddress};
    }
    if (room == 0) refuse("no buffer lies there", "pass memory that a kernel could use");
    // In floating point, because the program's numbers may overflow anything else.
    const long double extent = 1.0L * (operand.runs - 1) * operand.pitch + operand.run_bytes;
    if (extent > room) {
      refuse(fmt::format("it spans {:.0f} bytes, and only {} lie there", extent, room),
             "check the sizes, the leading dimensions, the transposes and the element types");
    }
    const unsigned gpu = task_->about.device;
    for (const Address address : {start, start + static_cast<std::uint64_t>(extent) - 1}) {
      if (rights_at(driver_, address, gpu) <
          (writes ? AccessGrant::kReadWrite : AccessGrant::kRead))
        refuse(fmt::format("the call runs on GPU {}, which has no such access to it", gpu),
               "make the memory's GPU the current one, or give this one access");
    }
    if (start % operand.alignment == 0) return;
    throw OperandFault{
        finding_about(FindingKind::kMisaligned, operand, writes,
                      fmt::format("the address must be a multiple of {}", operand.alignment),
                      "check the pointer's offset, and the element type"),
        kMisalignedAddress};
  }

  OperandBytes read(const Operand& operand) override {
    claim(operand, false);
    OperandBytes bytes{std::vector<std::byte>(operand.runs * operand.run_bytes)};
    each_piece_of(operand, [&](Translation piece, std::uint64_t at) {
      std::ranges::copy(device_.readable(piece.address, piece.bytes), &bytes.values[at]);
      has_read_gaps_ |= device_.gaps().has_any(piece.address, piece.bytes);
      if (!driver_.settings.options.check || !has_suspect_bytes(device_, view_of(piece))) return;
      bytes.suspect.resize(bytes.values.size());
      causes_ = device_.suspects().sources().sets.join(
          causes_, read_suspect_bits(device_, view_of(piece), call(), &bytes.suspect[at]));
    });
    return bytes;
  }

  void write(const Operand& operand, const OperandBytes& bytes) override {
    claim(operand, true);
    each_piece_of(operand, [&](Translation piece, std::uint64_t at) {
      std::copy_n(&bytes.values[at], piece.bytes,
                  device_.writable(piece.address, piece.bytes).data());
      if (has_read_gaps_) device_.gaps().add(piece.address, piece.bytes);
      if (!bytes.suspect.empty()) pass_on_doubt(piece, {&bytes.suspect[at], piece.bytes});
    });
  }

 private:
  /// Calls `visit(piece, its place in OperandBytes)` for each part that lies in one allocation.
  template <class Visit>
  void each_piece_of(const Operand& operand, Visit visit) const {
    for (std::uint64_t run = 0; run < operand.runs; ++run) {
      each_piece(device_.memory(), operand.address + run * operand.pitch, operand.run_bytes,
                 [&](Translation piece, std::uint64_t done) {
                   visit(piece, run * operand.run_bytes + done);
                 });
    }
  }

  Site call(std::string label = {}) const {
    Site site = task_->about.call ? task_->about.call() : Site{.warp = Site::kNoWarp};
    site.label = std::move(label);
    return site;
  }

  std::string place_of(Address address) const {
    const Allocation* holder = device_.memory().find(translate(device_.memory(), address).address);
    if (holder == nullptr) return fmt::format("address {:#x}", address);
    return fmt::format("byte {} of {}",
                       translate(device_.memory(), address).address - holder->address,
                       holder->name);
  }

  Finding finding_about(FindingKind kind, const Operand& operand, bool writes,
                        const std::string& problem, std::string help) const {
    Finding finding{.kind = kind,
                    .message = fmt::format("{} {} {} at {}: {}", check::subject_of(task_->about),
                                           writes ? "writes" : "reads", operand.name,
                                           place_of(operand.address), problem),
                    .code = std::string(to_string(kind)),
                    .help = std::move(help)};
    if (task_->about.call) finding.sites = {call("this call")};
    return finding;
  }

  // A library's kernel works on many parts of its result at once.
  void check_overlap(const Operand& operand, bool writes) {
    each_piece_of(operand, [&](Translation piece, std::uint64_t /*at*/) {
      const bool was_written = written_.has_any(piece.address, piece.bytes);
      if ((was_written || (writes && read_.has_any(piece.address, piece.bytes))) &&
          !std::exchange(has_reported_overlap_, true)) {
        Finding finding = finding_about(
            FindingKind::kRace, operand, writes,
            fmt::format("the same call {} some of those bytes, in no particular order",
                        was_written ? "writes" : "reads"),
            "give each result memory of its own, apart from the inputs");
        finding.code = "data-race";
        driver_.report({std::move(finding)});
      }
      if (!operand.may_be_overwritten) (writes ? written_ : read_).add(piece.address, piece.bytes);
    });
  }

  void claim(const Operand& operand, bool writes) {
    if (operand.runs == 0 || operand.run_bytes == 0) return;
    check_reach(operand, writes);
    if (driver_.settings.options.check) check_overlap(operand, writes);
    const check::Ledger::Rows rows{operand.address, operand.run_bytes, operand.runs, operand.pitch};
    driver_.queue.touch(task_, {&rows, 1}, writes);
  }

  // The host reads mapped memory where no check sees it, so a result there counts as used.
  void pass_on_doubt(Translation piece, std::span<const std::byte> suspect) {
    const auto first =
        std::ranges::find_if(suspect, [](std::byte bits) { return bits != std::byte{}; });
    if (first == suspect.end()) return;
    if (!device_.memory().find(piece.address)->is_mapped())
      return mark_suspect_bits(device_, view_of(piece), suspect.data(), check::computed(causes_));
    if (std::exchange(has_reported_doubt_, true)) return;
    const std::string use = "the result in " + place_of(piece.address + (first - suspect.begin()));
    driver_.report(describe_suspect_use(device_, causes_, call(), use));
  }

  Driver& driver_;
  Device& device_;
  TaskPtr task_;
  ByteSet read_;
  ByteSet written_;
  check::Causes causes_ = check::kNoCauses;  // Of all the suspect bytes that it has read.
  bool has_read_gaps_ = false;
  bool has_reported_overlap_ = false;
  bool has_reported_doubt_ = false;
};

Job library_job(Driver& driver, const char* function, const LibraryWork& work) {
  Job job = driver.job(TaskKind::kOperator);
  job.about.name = function;
  job.run = [&driver, work](const TaskPtr& task) {
    try {
      CheckedOperands operands(driver, task);
      work(operands);
    } catch (OperandFault& fault) {
      driver.report({std::move(fault.finding)});
      driver.set_fault(task->about.device, fault.result);
    }
  };
  return job;
}

}  // namespace

extern "C" {

Result gpusim_submit_library_call(Handle stream, const char* function, const LibraryWork& work) {
  return in_context([&](Driver& driver) {
    Job job = library_job(driver, function, work);
    Stream& found = stream_at(driver, stream);
    if (!found.capture.is_open()) return void(driver.submit(stream, std::move(job)));
    require(!found.capture.capture->is_broken, kCaptureInvalidated);
    NodeWork node = NodeWork::repeating({std::move(job)});
    node.kind = NodeWork::Kind::kLaunch;
    node.device = found.order.device;
    found.capture.add(std::move(node));
  });
}

void gpusim_remark(const char* text) {
  at_any_time([&](Driver& driver) { driver.remark(text); });
}
}

}  // namespace gpusim::cuda
