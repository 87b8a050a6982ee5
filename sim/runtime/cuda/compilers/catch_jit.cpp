// Part of the auditor: adds -lineinfo to the options of NVRTC and nvJitLink, so that the cubins
// which they make keep their PTX. The program still gets the libraries that it asks for.
#include <alloca.h>
#include <link.h>

#include <array>
#include <atomic>
#include <cstring>
#include <initializer_list>
#include <utility>

namespace {

/// nvrtcCompileProgram and nvJitLinkCreate both have this shape.
using TakesOptions = int (*)(void* handle, int count, const char* const* options);

bool starts_with(const char* text, const char* start) {
  return std::strncmp(text, start, std::strlen(start)) == 0;
}

bool takes_options(const char* symbol) {
  return std::strcmp(symbol, "nvrtcCompileProgram") == 0 ||
         std::strcmp(symbol, "nvJitLinkCreate") == 0 || starts_with(symbol, "__nvJitLinkCreate_");
}

bool keeps_ptx(const char* option) {
  for (const char* known : {"-lineinfo", "--generate-line-info", "-G", "--device-debug", "-g"}) {
    if (option != nullptr && std::strcmp(option, known) == 0) return true;
  }
  return false;
}

int call_with_lineinfo(TakesOptions real, void* handle, int count, const char* const* options) {
  constexpr int kMostOptions = 1 << 14;  // They go on the stack.
  if (count < 0 || count > kMostOptions || (count != 0 && options == nullptr))
    return real(handle, count, options);
  auto** more = static_cast<const char**>(alloca((count + 1) * sizeof(char*)));
  for (int i = 0; i < count; ++i) {
    if (keeps_ptx(options[i])) return real(handle, count, options);
    more[i] = options[i];
  }
  more[count] = "-lineinfo";
  return real(handle, count + 1, more);
}

// A process may have several releases of each library, and nvJitLink has a symbol for each earlier
// release. So each real function gets a slot, and a wrapper that knows that slot.
constexpr std::size_t kSlots = 64;
std::array<std::atomic<TakesOptions>, kSlots> real_functions;

template <std::size_t Slot>
int wrapper(void* handle, int count, const char* const* options) {
  return call_with_lineinfo(real_functions[Slot], handle, count, options);
}

template <std::size_t... Slots>
TakesOptions wrapper_of(TakesOptions real, std::index_sequence<Slots...> /*slots*/) {
  constexpr std::array<TakesOptions, kSlots> kWrappers{wrapper<Slots>...};
  for (std::size_t slot = 0; slot < kSlots; ++slot) {
    TakesOptions held = nullptr;
    if (real_functions[slot].compare_exchange_strong(held, real) || held == real)
      return kWrappers[slot];
  }
  return real;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, performance-no-int-to-ptr)
unsigned la_objopen(link_map* object, Lmid_t /*space*/, uintptr_t* /*cookie*/) {
  const bool is_compiler = std::strstr(object->l_name, "libnvrtc") != nullptr ||
                           std::strstr(object->l_name, "libnvJitLink") != nullptr;
  return is_compiler ? LA_FLG_BINDTO : LA_FLG_BINDFROM;
}

uintptr_t la_symbind64(Elf64_Sym* symbol, unsigned /*index*/, uintptr_t* /*caller*/,
                       uintptr_t* /*owner*/, unsigned* /*flags*/, const char* name) {
  if (!takes_options(name)) return symbol->st_value;
  const auto real = reinterpret_cast<TakesOptions>(symbol->st_value);
  return reinterpret_cast<uintptr_t>(wrapper_of(real, std::make_index_sequence<kSlots>()));
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name, performance-no-int-to-ptr)
