// Takes pages of the host's memory away from the program, to see when it touches them.
#pragma once

#include <cstdint>
#include <functional>

/// There is one guard for the process, because it works through signals.
namespace gpusim::page_guard {

struct Hit {
  std::uint64_t address = 0;
  bool writes = false;
  const void* instruction = nullptr;
};

enum class Ruling : std::uint8_t {
  kRelease,
  kKeep,    ///< The page is guarded again once the access is through.
  kFollow,  ///< The same, and `follow` is called then.
};

/// Both are called on the thread that has made a hit.
void set_judge(std::function<Ruling(const Hit&)> judge, std::function<void()> follow);

std::uint64_t page_bytes();

/// Guards the pages that hold these bytes against writes, and perhaps reads, from the next close().
void guard(std::uint64_t address, std::uint64_t bytes, bool against_reads);
/// Gives those pages back at once.
void release(std::uint64_t address, std::uint64_t bytes);
/// Gives back all pages that are not guarded again before the next close().
void start_over();
bool guards_any(std::uint64_t address, std::uint64_t bytes);

/// Between these two the simulator is at work, and any access goes through unjudged.
void open();
void close();

/// Tops up the allowance of harmless hits after which a page is still guarded.
void allow_more_steps();

/// The child of a fork gets all its pages back.
void before_fork();
void after_fork(bool in_child);

}  // namespace gpusim::page_guard
