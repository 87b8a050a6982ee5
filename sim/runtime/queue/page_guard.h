// Takes pages of the host's memory away from the program, to see when it touches them.
#pragma once

#include <csignal>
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
  kExempt,  ///< It is released, and not guarded again until forget().
};

/// Both are called on the thread that has made a hit.
void set_judge(std::function<Ruling(const Hit&)> judge, std::function<void()> follow);

std::uint64_t page_bytes();

/// Guards the pages that hold these bytes against writes, and perhaps reads, from the next close().
void guard(std::uint64_t address, std::uint64_t bytes, bool against_reads);
/// Gives back at once the pages of memory that is going away.
void forget(std::uint64_t address, std::uint64_t bytes);
/// Gives back all pages that are not guarded again before the next close().
void start_over();
bool guards_any(std::uint64_t address, std::uint64_t bytes);

/// Between these two the simulator is at work, and any access goes through unjudged.
void open();
void close();

/// While this lasts, the pages are open: the kernel would answer a system call with EFAULT.
class Loan {
 public:
  Loan(std::uint64_t address, std::uint64_t bytes);
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;
  ~Loan();

 private:
  unsigned slot_ = 0;
};

/// While this is set, the thread's hits go through unjudged. A signal's handler could otherwise
/// wait for a lock that its own thread holds.
inline thread_local bool is_inside = false;

/// Tops up the allowance of harmless hits after which a page is still guarded.
void allow_more_steps();
/// Whether a hit would use up the last of it, so that the page stays open until the next close().
bool is_out_of_steps();

// For the program's calls, which must leave the guard its two signals.
int change_action(int signal, const struct sigaction* action, struct sigaction* old);
/// The set without them. Null for null.
const sigset_t* blockable(const sigset_t* signals, sigset_t& storage);

/// The child of a fork gets all its pages back.
void before_fork();
void after_fork(bool in_child);

}  // namespace gpusim::page_guard
