// The kernel answers a guarded page with EFAULT, and ends a thread that has blocked the signal. So
// the program's calls are led through here.
#include "sim/runtime/queue/system_calls.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <list>
#include <map>
#include <string>
#include <string_view>
#include <type_traits>

#include "sim/runtime/queue/detours.h"
#include "sim/runtime/queue/page_guard.h"

namespace gpusim {
namespace {

std::atomic<BufferListener> buffer_listener = nullptr;

/// An argument whose pages are open until the end of the call that it is passed to.
template <class Pointer>
class Lent {
 public:
  Lent(Pointer buffer, std::size_t bytes, bool is_filled)
      : buffer_(buffer), loan_(announced(buffer, bytes, is_filled), bytes) {}
  operator Pointer() const { return buffer_; }

 private:
  static std::uintptr_t announced(Pointer buffer, std::size_t bytes, bool is_filled) {
    const auto address = reinterpret_cast<std::uintptr_t>(buffer);
    buffer_listener.load()(address, bytes, is_filled);
    return address;
  }

  Pointer buffer_;
  page_guard::Loan loan_;
};

Lent<void*> filled(void* buffer, std::size_t bytes) { return {buffer, bytes, true}; }
Lent<const void*> sent(const void* buffer, std::size_t bytes) { return {buffer, bytes, false}; }

/// Lends the one object that the argument points to, if it is a pointer.
template <class T>
auto whole(T argument) {
  if constexpr (std::is_pointer_v<T>) {
    return Lent<T>(argument, sizeof *argument, !std::is_const_v<std::remove_pointer_t<T>>);
  } else {
    return argument;
  }
}

class Parts {
 public:
  Parts(const iovec* parts, std::ptrdiff_t count, bool are_filled) : parts_(parts) {
    for (std::ptrdiff_t i = 0; parts != nullptr && i < count; ++i)
      lent_.emplace_back(parts[i].iov_base, parts[i].iov_len, are_filled);
  }
  operator const iovec*() const { return parts_; }

 private:
  const iovec* parts_;
  std::list<Lent<void*>> lent_;
};

Parts parts_of(const msghdr* message, bool are_filled) {
  if (message == nullptr) return {nullptr, 0, false};
  return {message->msg_iov, static_cast<std::ptrdiff_t>(message->msg_iovlen), are_filled};
}

/// Does what the fortified calls do about a buffer that is too small.
std::size_t within(std::size_t bytes, std::size_t room) {
  if (bytes > room) std::abort();
  return bytes;
}

template <class Function>
void* address_of_code(Function function) {
  return reinterpret_cast<void*>(+function);
}

template <auto kFunction, class Result, class... Arguments>
void* lending_each(Result (* /*signature*/)(Arguments...)) {
  return address_of_code([](Arguments... arguments) { return kFunction(whole(arguments)...); });
}

/// For a call that takes pointers to small objects.
template <auto kFunction>
void* lending() {
  return lending_each<kFunction>(kFunction);
}

template <auto kChangeMask>
int change_mask(int how, const sigset_t* signals, sigset_t* old) {
  sigset_t storage;
  return kChangeMask(how, page_guard::blockable(signals, storage), old);
}

sighandler_t change_handler(int signal, sighandler_t handler) {
  if (signal != SIGSEGV && signal != SIGTRAP) return std::signal(signal, handler);
  struct sigaction action {};
  struct sigaction old {};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  return page_guard::change_action(signal, &action, &old) == 0 ? old.sa_handler : SIG_ERR;
}

// Nothing says which arguments are addresses. A futex's is the first, and a buffer's the second.
long raw_call(long number, const void* first, const void* second, long a, long b, long c, long d) {
  const Lent<const void*> one = sent(first, 1);
  const Lent<const void*> other = sent(second, 1);
  return syscall(number, first, second, a, b, c, d);
}

const std::map<std::string_view, void*>& detours() {
  using Size = std::size_t;
  // clang-format off
  static const std::map<std::string_view, void*> all{
      {"read", address_of_code([](int file, void* to, Size n) { return read(file, filled(to, n), n); })},
      {"write", address_of_code([](int file, const void* from, Size n) { return write(file, sent(from, n), n); })},
      {"pread", address_of_code([](int file, void* to, Size n, off_t at) { return pread(file, filled(to, n), n, at); })},
      {"pwrite", address_of_code([](int file, const void* from, Size n, off_t at) { return pwrite(file, sent(from, n), n, at); })},
      {"readv", address_of_code([](int file, const iovec* to, int n) { return readv(file, Parts(to, n, true), n); })},
      {"writev", address_of_code([](int file, const iovec* from, int n) { return writev(file, Parts(from, n, false), n); })},
      {"preadv", address_of_code([](int file, const iovec* to, int n, off_t at) { return preadv(file, Parts(to, n, true), n, at); })},
      {"pwritev", address_of_code([](int file, const iovec* from, int n, off_t at) { return pwritev(file, Parts(from, n, false), n, at); })},
      {"recv", address_of_code([](int file, void* to, Size n, int flags) { return recv(file, filled(to, n), n, flags); })},
      {"send", address_of_code([](int file, const void* from, Size n, int flags) { return send(file, sent(from, n), n, flags); })},
      {"recvfrom", address_of_code([](int file, void* to, Size n, int flags, sockaddr* peer, socklen_t* size) { return recvfrom(file, filled(to, n), n, flags, peer, size); })},
      {"sendto", address_of_code([](int file, const void* from, Size n, int flags, const sockaddr* peer, socklen_t size) { return sendto(file, sent(from, n), n, flags, peer, size); })},
      {"recvmsg", address_of_code([](int file, msghdr* to, int flags) { const Parts lent = parts_of(to, true); return recvmsg(file, whole(to), flags); })},
      {"sendmsg", address_of_code([](int file, const msghdr* from, int flags) { const Parts lent = parts_of(from, false); return sendmsg(file, whole(from), flags); })},
      {"fread", address_of_code([](void* to, Size size, Size n, FILE* file) { return fread(filled(to, size * n), size, n, file); })},
      {"fwrite", address_of_code([](const void* from, Size size, Size n, FILE* file) { return fwrite(sent(from, size * n), size, n, file); })},
      {"getrandom", address_of_code([](void* to, Size n, unsigned flags) { return getrandom(filled(to, n), n, flags); })},
      {"preadv2", address_of_code([](int file, const iovec* to, int n, off_t at, int flags) { return preadv2(file, Parts(to, n, true), n, at, flags); })},
      {"pwritev2", address_of_code([](int file, const iovec* from, int n, off_t at, int flags) { return pwritev2(file, Parts(from, n, false), n, at, flags); })},
      {"__read_chk", address_of_code([](int file, void* to, Size n, Size room) { return read(file, filled(to, within(n, room)), n); })},
      {"__pread_chk", address_of_code([](int file, void* to, Size n, off_t at, Size room) { return pread(file, filled(to, within(n, room)), n, at); })},
      {"__recv_chk", address_of_code([](int file, void* to, Size n, Size room, int flags) { return recv(file, filled(to, within(n, room)), n, flags); })},
      {"__fread_chk", address_of_code([](void* to, Size room, Size size, Size n, FILE* file) { return fread(filled(to, within(size * n, room)), size, n, file); })},
      {"syscall", address_of_code(raw_call)},
      {"stat", lending<&::stat>()}, {"fstat", lending<fstat>()}, {"lstat", lending<lstat>()}, {"fstatat", lending<fstatat>()},
      {"pipe", lending<pipe>()}, {"pipe2", lending<pipe2>()}, {"poll", lending<poll>()}, {"epoll_wait", lending<epoll_wait>()},
      {"readlink", lending<readlink>()}, {"getcwd", lending<getcwd>()}, {"nanosleep", lending<nanosleep>()},
      {"getrusage", lending<getrusage>()}, {"waitpid", lending<waitpid>()},
      {"sigprocmask", address_of_code(change_mask<sigprocmask>)},
      {"pthread_sigmask", address_of_code(change_mask<pthread_sigmask>)},
      {"sigaction", address_of_code(page_guard::change_action)},
      {"signal", address_of_code(change_handler)},
  };
  // clang-format on
  return all;
}

void* detour_for(std::string_view name) {
  std::string plain(name);
  for (const std::string_view variant : {"64v", "64", "_unlocked"}) {
    if (const std::size_t at = plain.find(variant); at != std::string::npos)
      plain.erase(at, variant.size());
  }
  const auto found = detours().find(plain);
  return found != detours().end() ? found->second : nullptr;
}

}  // namespace

void listen_to_system_calls(BufferListener listener) {
  buffer_listener = listener;
  install_detours(detour_for);
}

}  // namespace gpusim
