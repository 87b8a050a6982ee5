// 128 threads reverse an array through LDS: rightly, and with each of two waits left out.
//
//   for target in gfx942 gfx1250; do
//     clang-22 -x hip --offload-arch=$target --cuda-device-only -nogpulib -nogpuinc -O2 -S \
//       -fno-ident -fuse-cuid=none -fno-verbose-asm reverse.hip -o reverse_$target.s
//   done
#define KERNEL extern "C" __attribute__((global)) void

enum Mistake { kNone, kUnwaitedLoad, kUnwaitedStore };

template <Mistake kMistake>
__attribute__((device, always_inline)) inline void reverse_through_lds(int* data) {
  __attribute__((shared)) int tile[128];
  const unsigned thread = __builtin_amdgcn_workitem_id_x();
  int value = data[thread];
  // The compiler does not count what inline assembly issues.
  if (kMistake == kUnwaitedLoad)
    asm volatile("global_load_dword %0, %1, off" : "=v"(value) : "v"(data + thread));
  if (kMistake == kUnwaitedStore) {
    const auto place = (__attribute__((address_space(3))) int*)&tile[thread];
    asm volatile("ds_write_b32 %0, %1" : : "v"(place), "v"(value) : "memory");
  } else {
    tile[thread] = value;
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup", "local");
  }
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup", "local");
  data[thread] = tile[127 - thread];
}

KERNEL reverse(int* data) { reverse_through_lds<kNone>(data); }
KERNEL unwaited_load(int* data) { reverse_through_lds<kUnwaitedLoad>(data); }
KERNEL unwaited_store(int* data) { reverse_through_lds<kUnwaitedStore>(data); }
