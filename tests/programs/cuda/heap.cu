// Kernels that use malloc and free. With no argument all is right; each argument names a mistake.
#include <string>

#include "check.h"

struct Node {
  int value;
  Node* next;
};

struct alignas(256) Wide {
  int value;
};

// Each thread's list outlives the launch.
__global__ void build(Node** lists, int length) {
  const int thread = blockIdx.x * blockDim.x + threadIdx.x;
  Node* head = nullptr;
  for (int i = 0; i < length; ++i) head = new Node{thread + i, head};
  lists[thread] = head;
}

__global__ void consume(Node** lists, int* sums) {
  const int thread = blockIdx.x * blockDim.x + threadIdx.x;
  int sum = 0;
  for (Node *node = lists[thread], *next; node != nullptr; node = next) {
    sum += node->value;
    next = node->next;
    delete node;
  }
  sums[thread] = sum;
}

// The threads of a block share one allocation.
__global__ void reverse(int* out, bool waits_before_free) {
  __shared__ int* scratch;
  if (threadIdx.x == blockDim.x - 1) scratch = static_cast<int*>(malloc(blockDim.x * sizeof(int)));
  __syncthreads();
  scratch[threadIdx.x] = threadIdx.x;
  __syncthreads();
  out[blockIdx.x * blockDim.x + threadIdx.x] = scratch[blockDim.x - 1 - threadIdx.x];  // The shared read.
  if (waits_before_free) __syncthreads();
  if (threadIdx.x == blockDim.x - 1) free(scratch);  // The shared free.
}

// What the load in the race gets decides nothing. Only a second run of the launch shows that.
__global__ void race_in_vain(Node** lists, int* out, int never) {
  __shared__ int word;
  if (threadIdx.x == 0) word = 0;
  __syncthreads();
  Node* fresh = new Node{lists[threadIdx.x]->value};
  delete lists[threadIdx.x];
  if (threadIdx.x == 32) word = 1;
  int seen;
  asm volatile("ld.shared.s32 %0, [%1];" : "=r"(seen) : "r"(unsigned(__cvta_generic_to_shared(&word))));
  out[threadIdx.x] = never != 0 ? seen : fresh->value;
  lists[threadIdx.x] = fresh;
}

__global__ void allocate(void** block, size_t size) { *block = malloc(size); }  // The malloc.
__global__ void allocate_aligned(void** block) { *block = __nv_aligned_device_malloc(sizeof(Wide), alignof(Wide)); }
__global__ void release(void** block, int offset) { free(static_cast<char*>(*block) + offset); }  // The free.
__global__ void get(void** block, int index, int* out) { *out = static_cast<int*>(*block)[index] + 1; }  // The read.

__global__ void use_own_after_free(void** block, int* out) {
  free(*block);  // The early free.
  *out = *static_cast<volatile int*>(*block);  // The late read.
}

void* allocated(void** block, size_t size) {
  allocate<<<1, 1>>>(block, size);
  return download(block, 1)[0];
}

void use_rightly(void** block, int* out) {
  constexpr size_t kMiB = 1 << 20;
  size_t limit = 0;
  CUDA(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 16 * kMiB + 1));
  CUDA(cudaDeviceGetLimit(&limit, cudaLimitMallocHeapSize));
  REQUIRE(limit == 16 * kMiB + 65536);

  REQUIRE(allocated(block, 17 * kMiB) == nullptr);
  release<<<1, 1>>>(block, 0);
  for (int round = 0; round < 2; ++round) {
    void* large = allocated(block, 10 * kMiB);
    REQUIRE(large != nullptr && allocated(block + 1, 10 * kMiB) == nullptr);
    REQUIRE(cudaMemcpy(&limit, large, 4, cudaMemcpyDeviceToHost) == cudaErrorInvalidValue);
    REQUIRE(cudaFree(large) == cudaErrorInvalidValue);
    release<<<1, 1>>>(block, 0);
  }
  REQUIRE(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 32 * kMiB) == cudaErrorInvalidValue);
  REQUIRE(allocated(block, 0) != nullptr);
  release<<<1, 1>>>(block, 0);
  allocate_aligned<<<1, 1>>>(block);
  REQUIRE(reinterpret_cast<size_t>(download(block, 1)[0]) % alignof(Wide) == 0);
  release<<<1, 1>>>(block, 0);

  Node** lists = uninitialized<Node*>(8192);
  build<<<128, 64>>>(lists, 3);
  size_t digest = 0;
  for (Node* list : download(lists, 8192)) digest = digest * 31 + reinterpret_cast<size_t>(list);
  consume<<<128, 64>>>(lists, out);
  int thread = 0;
  for (const int sum : download(out, 8192)) REQUIRE(sum == 3 * thread++ + 3);
  reverse<<<4, 64>>>(out, true);
  REQUIRE(download(out, 256)[65] == 62);

  // A reset empties the heap, and lets its size be set again.
  REQUIRE(allocated(block, 10 * kMiB) != nullptr);
  CUDA(cudaDeviceReset());
  CUDA(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 12 * kMiB));
  REQUIRE(allocated(uninitialized<void*>(1), 10 * kMiB) != nullptr);
  std::printf("right, with addresses %zx\n", digest);
}

int main(int count, char** words) {
  const std::string mistake = count > 1 ? words[1] : "";
  void** block = uninitialized<void*>(64);
  int* out = uninitialized<int>(8192);
  if (mistake.empty()) return use_rightly(block, out), 0;

  allocated(block, 40);
  if (mistake == "overrun") get<<<1, 1>>>(block, 10, out);
  if (mistake == "underrun") get<<<1, 1>>>(block, -1, out);
  if (mistake == "use-after-free" || mistake == "double-free") release<<<1, 1>>>(block, 0);
  if (mistake == "use-after-free" || mistake == "unwritten") get<<<1, 1>>>(block, 1, out);
  if (mistake == "use-after-own-free") use_own_after_free<<<1, 1>>>(block, out);
  if (mistake == "double-free") release<<<1, 1>>>(block, 0);
  if (mistake == "free-of-the-middle") release<<<1, 1>>>(block, 8);
  if (mistake == "free-of-the-hosts") release<<<1, 1>>>(upload(std::vector<void*>{out}), 0);
  if (mistake == "free-without-barrier") reverse<<<1, 64>>>(out, false);
  if (mistake == "free-in-another-stream") {
    cudaStream_t other;
    CUDA(cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking));
    get<<<1, 1>>>(block, 1, out + 1);
    release<<<1, 1, 0, other>>>(block, 0);
  }
  if (mistake == "harmless-race") {
    build<<<1, 64>>>(reinterpret_cast<Node**>(block), 1);
    race_in_vain<<<1, 64>>>(reinterpret_cast<Node**>(block), out, 0);
  }
  if (cudaDeviceSynchronize() == cudaSuccess && mistake != "free-in-another-stream") download(out, 1);
}
