// Programs in which the quick pass sees less than the full one. The first argument picks a mode, and
// the second says when the stream is made: "early", "late", or late in a "long" program.
#include <cstring>

#include "check.h"

// The data lacks its fence, and lies in another memory than the flag.
__global__ void flag_apart(int* global, bool flag_is_shared, int* out) {
  __shared__ int shared;
  int* data = flag_is_shared ? global : &shared;
  int* flag = flag_is_shared ? &shared : global;
  if (threadIdx.x == 0) shared = 0;
  __syncthreads();
  if (threadIdx.x == 0) {
    atomicExch(data, 42);
    atomicExch(flag, 1);
  }
  if (threadIdx.x == 32) {
    while (atomicAdd(flag, 0) < 1) {
    }
    *out = *static_cast<volatile int*>(data);
  }
}

__global__ void local_atomic(int* flag, int* out) {
  int own[4] = {};
  while (atomicAdd(flag, 0) == 5) {
  }
  int* place = own + threadIdx.x;
  asm volatile("" : "+l"(place));
  *out = atomicAdd(place, 0);
}

__global__ void add(int* sum) { atomicAdd(sum, 1); }
__global__ void set(volatile int* word, int value) { *word = value; }
__global__ void store(int* word) { *word = 1; }

__global__ void two_scopes(int* sum) {
  atomicAdd_block(sum, 1);
  atomicAdd(sum, 1);
}

__global__ void read_back(int* word, int* out) {
  *static_cast<volatile int*>(word) = 1;
  asm volatile("ld.global.u32 %0, [%1];" : "=r"(*out) : "l"(word) : "memory");
}

__global__ void count_up(volatile int* words, int count) {
#pragma unroll 1
  for (int i = 0; i < count; ++i) words[i] = i;
}

__global__ void add_half(short* halves, bool tags) {
  if (tags) halves[0] = 1;
  asm volatile("red.global.add.noftz.f16 [%0], %1;" ::"l"(halves + 1), "h"(short{0x3c00}) : "memory");
}

__device__ __noinline__ int next(int* counter) { return atomicAdd(counter, 1); }

__global__ void ticket_and_sum(int* ticket, int* sum, int* out) {
  if (next(ticket) == 0) *out = 1;
  next(sum);
}

__global__ void publish(int* data, int* flag) {
  *data = 7;
  __threadfence();
  atomicExch(flag, 1);
}

__global__ void consume(int* data, int* flag, int* out) {
  while (atomicAdd(flag, 0) == 0) {
  }
  __threadfence();
  *out = *data;
}

__global__ void halve(unsigned char* byte) { *byte /= 2; }
__global__ void widen(const unsigned char* byte, int* out) { *out = *byte + 1; }

// The host has written two bytes, of which one happens to equal the filler.
void neighbouring_bytes(int* out) {
  unsigned char* bytes = nullptr;
  CUDA(cudaMallocManaged(&bytes, 64));
  volatile unsigned char* written = bytes;
  written[0] = written[0] ^ 1;
  written[1] = written[1] ^ 0;
  halve<<<1, 1>>>(bytes);
  widen<<<1, 1>>>(bytes + 1, out);
  download(out, 1);
}

int main(int, char** argv) {
  const auto is = [&](const char* mode) { return std::strcmp(argv[1], mode) == 0; };
  int* words = upload(std::vector<int>(2));
  int* out = upload(std::vector<int>(1));
  if (std::strcmp(argv[2], "long") == 0) add<<<1 << 16, 1>>>(out);
  CUDA(cudaDeviceSynchronize());
  cudaStream_t stream = nullptr;
  const auto other = [&] {
    if (stream == nullptr) CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    return stream;
  };
  if (std::strcmp(argv[2], "early") == 0) other();

  if (is("shared_flag") || is("global_flag")) flag_apart<<<1, 64>>>(words, is("shared_flag"), out);
  if (is("local_atomic")) local_atomic<<<1, 1>>>(words, out);
  if (is("neighbours")) neighbouring_bytes(out);
  if (is("two_scopes")) {
    two_scopes<<<1, 1>>>(words);
    add<<<1, 1, 0, other()>>>(words);
  }
  if (is("read_back")) {
    read_back<<<1, 1>>>(words, out);
    set<<<1, 1, 0, other()>>>(words, 2);
  }
  if (is("count_up")) {
    count_up<<<1, 1>>>(words, 2);
    add<<<1, 1, 0, other()>>>(words + 1);
  }
  if (is("halves")) {
    add_half<<<1, 1>>>(reinterpret_cast<short*>(words), true);
    add_half<<<1, 1, 0, other()>>>(reinterpret_cast<short*>(words), false);
  }
  if (is("reset_sum") || is("reset_ticket")) {
    ticket_and_sum<<<1, 1>>>(words, words + 1, out);
    set<<<1, 1, 0, other()>>>(words + is("reset_sum"), 0);
  }
  if (is("message") || is("past_the_flag")) publish<<<1, 1>>>(words, words + 1);
  if (is("message")) consume<<<1, 1, 0, other()>>>(words, words + 1, out);
  if (is("past_the_flag")) store<<<1, 1, 0, other()>>>(words);
  cudaDeviceSynchronize();
}
