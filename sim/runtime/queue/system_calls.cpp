// The kernel answers a guarded page with EFAULT, and raises no signal. So the program's calls are
// led through here, by rewriting the slots in which the dynamic linker has put their addresses.
#include "sim/runtime/queue/system_calls.h"

#include <link.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cstdio>
#include <map>
#include <span>
#include <string_view>
#include <utility>

#include "sim/runtime/queue/page_guard.h"

namespace gpusim {
namespace {

BufferListener buffer_listener = nullptr;

template <class Pointer>
Pointer announced(Pointer buffer, std::size_t bytes, bool is_filled) {
  buffer_listener(reinterpret_cast<std::uintptr_t>(buffer), bytes, is_filled);
  return buffer;
}

void* filled(void* buffer, std::size_t bytes) { return announced(buffer, bytes, true); }
const void* sent(const void* buffer, std::size_t bytes) { return announced(buffer, bytes, false); }

const iovec* each_announced(const iovec* parts, std::ptrdiff_t count, bool are_filled) {
  for (std::ptrdiff_t i = 0; parts != nullptr && i < count; ++i)
    announced(parts[i].iov_base, parts[i].iov_len, are_filled);
  return parts;
}

template <class Message>
Message* with_parts_announced(Message* message, bool are_filled) {
  if (message != nullptr) each_announced(message->msg_iov, message->msg_iovlen, are_filled);
  return message;
}

template <class Function>
void* address_of_code(Function function) {
  return reinterpret_cast<void*>(+function);
}

const std::map<std::string_view, void*>& detours() {
  using Size = std::size_t;
  // clang-format off
  static const std::map<std::string_view, void*> all{
      {"read", address_of_code([](int file, void* to, Size n) { return read(file, filled(to, n), n); })},
      {"write", address_of_code([](int file, const void* from, Size n) { return write(file, sent(from, n), n); })},
      {"pread", address_of_code([](int file, void* to, Size n, off_t at) { return pread(file, filled(to, n), n, at); })},
      {"pwrite", address_of_code([](int file, const void* from, Size n, off_t at) { return pwrite(file, sent(from, n), n, at); })},
      {"readv", address_of_code([](int file, const iovec* to, int n) { return readv(file, each_announced(to, n, true), n); })},
      {"writev", address_of_code([](int file, const iovec* from, int n) { return writev(file, each_announced(from, n, false), n); })},
      {"preadv", address_of_code([](int file, const iovec* to, int n, off_t at) { return preadv(file, each_announced(to, n, true), n, at); })},
      {"pwritev", address_of_code([](int file, const iovec* from, int n, off_t at) { return pwritev(file, each_announced(from, n, false), n, at); })},
      {"recv", address_of_code([](int file, void* to, Size n, int flags) { return recv(file, filled(to, n), n, flags); })},
      {"send", address_of_code([](int file, const void* from, Size n, int flags) { return send(file, sent(from, n), n, flags); })},
      {"recvfrom", address_of_code([](int file, void* to, Size n, int flags, sockaddr* peer, socklen_t* size) { return recvfrom(file, filled(to, n), n, flags, peer, size); })},
      {"sendto", address_of_code([](int file, const void* from, Size n, int flags, const sockaddr* peer, socklen_t size) { return sendto(file, sent(from, n), n, flags, peer, size); })},
      {"recvmsg", address_of_code([](int file, msghdr* to, int flags) { return recvmsg(file, with_parts_announced(to, true), flags); })},
      {"sendmsg", address_of_code([](int file, const msghdr* from, int flags) { return sendmsg(file, with_parts_announced(from, false), flags); })},
      {"fread", address_of_code([](void* to, Size size, Size n, FILE* file) { return fread(filled(to, size * n), size, n, file); })},
      {"fwrite", address_of_code([](const void* from, Size size, Size n, FILE* file) { return fwrite(sent(from, size * n), size, n, file); })},
      {"getrandom", address_of_code([](void* to, Size n, unsigned flags) { return getrandom(filled(to, n), n, flags); })},
  };
  // clang-format on
  return all;
}

void* detour_for(std::string_view name) {
  for (const std::string_view variant : {"64", "_unlocked"}) {
    if (name.ends_with(variant)) name.remove_suffix(variant.size());
  }
  const auto found = detours().find(name);
  return found != detours().end() ? found->second : nullptr;
}

/// One of the program's loaded files.
class LoadedObject {
 public:
  explicit LoadedObject(const dl_phdr_info& info)
      : base_(info.dlpi_addr), segments_(info.dlpi_phdr, info.dlpi_phnum) {
    for (const ElfW(Phdr) & segment : segments_) {
      if (segment.p_type != PT_DYNAMIC) continue;
      for (const auto* entry = at<ElfW(Dyn)>(segment.p_vaddr); entry->d_tag != DT_NULL; ++entry)
        dynamic_[entry->d_tag] = entry->d_un.d_val;
    }
  }

  void redirect() {
    if (holds(PT_LOAD, reinterpret_cast<std::uintptr_t>(&buffer_listener) - base_)) return;
    for (const auto& [table, size] :
         {std::pair(DT_JMPREL, DT_PLTRELSZ), std::pair(DT_RELA, DT_RELASZ)}) {
      if (!dynamic_.contains(table)) continue;
      for (const ElfW(Rela) & entry :
           std::span(listed<ElfW(Rela)>(table), dynamic_[size] / sizeof(ElfW(Rela)))) {
        if (ELF64_R_SYM(entry.r_info) != 0 && entry.r_addend == 0) redirect_slot(entry);
      }
    }
  }

 private:
  template <class T>
  T* at(std::uintptr_t offset) const {
    return reinterpret_cast<T*>(base_ + offset);  // NOLINT(performance-no-int-to-ptr)
  }

  // The dynamic linker has mostly added the base to these entries.
  template <class T>
  const T* listed(ElfW(Sxword) tag) {
    return at<T>(dynamic_[tag] - (dynamic_[tag] >= base_ ? base_ : 0));
  }

  bool holds(ElfW(Word) type, std::uintptr_t offset, ElfW(Word) flags = 0) const {
    for (const ElfW(Phdr) & segment : segments_) {
      if (segment.p_type == type && (segment.p_flags & flags) == flags &&
          offset - segment.p_vaddr < segment.p_memsz) {
        return true;
      }
    }
    return false;
  }

  void redirect_slot(const ElfW(Rela) & entry) {
    const ElfW(Sym)& symbol = listed<ElfW(Sym)>(DT_SYMTAB)[ELF64_R_SYM(entry.r_info)];
    if (symbol.st_shndx != SHN_UNDEF || ELF64_ST_TYPE(symbol.st_info) != STT_FUNC) return;
    void* const detour = detour_for(listed<char>(DT_STRTAB) + symbol.st_name);
    void*& slot = *at<void*>(entry.r_offset);
    if (detour == nullptr || slot == detour || !holds(PT_LOAD, entry.r_offset, PF_W)) return;
    // Only the whole pages of this segment are made read-only.
    const std::uint64_t page_bytes = page_guard::page_bytes();
    const std::uintptr_t page = entry.r_offset - entry.r_offset % page_bytes;
    const bool is_sealed = holds(PT_GNU_RELRO, page + page_bytes - 1);
    if (is_sealed && mprotect(at<void>(page), page_bytes, PROT_READ | PROT_WRITE) != 0) return;
    slot = detour;
    if (is_sealed) mprotect(at<void>(page), page_bytes, PROT_READ);
  }

  std::uintptr_t base_;
  std::span<const ElfW(Phdr)> segments_;
  std::map<ElfW(Sxword), std::uintptr_t> dynamic_;
};

}  // namespace

void listen_to_system_calls(BufferListener listener) {
  static std::uint64_t objects_seen = 0;
  buffer_listener = listener;
  bool is_first = true;
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t /*size*/, void* first) {
        const bool is_news = !std::exchange(*static_cast<bool*>(first), false) ||
                             std::exchange(objects_seen, info->dlpi_adds) != info->dlpi_adds;
        if (is_news) LoadedObject(*info).redirect();
        return is_news ? 0 : 1;
      },
      &is_first);
}

}  // namespace gpusim
