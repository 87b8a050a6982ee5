// Mistakes in the order between launches, copies and the host.
#include <array>

#include "sim/formats/report/catalogue.h"

namespace gpusim {
namespace {

constexpr std::array kProgramCodes{
    CodeEntry{
        .code = "stream-race",
        .kind = FindingKind::kRace,
        .summary = "Two launches, copies or frees touch the same bytes in no particular order",
        .meaning = "They are in different streams, or on different branches of a graph, and one of "
                   "them writes. No event, edge, wait by the host or flag in memory orders them. A "
                   "cudaMemset, a copy within the device and a copy from pageable memory may all "
                   "still be under way when their call returns.",
        .on_hardware = "The first is usually over before the host has submitted the second, until "
                       "the GPU is busy or the sizes grow.",
        .repair = "Record an event after the first, and have the other's stream wait for it.",
        .example = {.diff = R"(
  produce<<<4, 256, 0, first>>>(data);
+ cudaEventRecord(produced, first);
+ cudaStreamWaitEvent(second, produced);
  consume<<<4, 256, 0, second>>>(data);
)",
                    .is_host_code = true}},

    CodeEntry{.code = "early-dependent",
              .kind = FindingKind::kRace,
              .summary = "A dependent launch touches its predecessor's bytes before it has waited",
              .meaning =
                  "With programmatic dependent launch, a kernel may start while the one before it "
                  "runs. Until griddepcontrol.wait it may not touch what that one writes, nor "
                  "overwrite what that one reads after its trigger. A non-coherent load counts as "
                  "coming before the wait wherever it stands, since ptxas may move it there.",
              .on_hardware =
                  "The kernels overlap only if the second is submitted in time and finds room.",
              .repair = "Call cudaGridDependencySynchronize() first, and read with plain loads.",
              .example = {.diff = R"(
  __global__ void consume(const int* data, int* out) {
+   cudaGridDependencySynchronize();
    out[threadIdx.x] = 2 * data[threadIdx.x];
  }
)",
                          .is_host_code = true}},

    CodeEntry{
        .code = "early-host-access",
        .kind = FindingKind::kRace,
        .summary = "The host touches pinned or managed memory that the GPU may still be using",
        .meaning =
            "The host reads what a launch or an asynchronous copy writes, or overwrites what "
            "one reads, and has not waited for it.",
        .on_hardware = "A small task is often over by then. Otherwise one side gets old data.",
        .repair = "Synchronise with the stream, or with an event recorded after the task.",
        .example = {.diff = R"(
  cudaMemcpyAsync(pinned, data, 1024, cudaMemcpyDeviceToHost, stream);
+ cudaStreamSynchronize(stream);
  printf("%d\n", pinned[0]);
)",
                    .is_host_code = true}},

    CodeEntry{
        .code = "early-elapsed-time",
        .kind = FindingKind::kRace,
        .summary = "The time between two events is asked for before the host has waited for them",
        .meaning = "cudaEventElapsedTime does not wait. It returns cudaErrorNotReady, and the "
                   "program does not ask again.",
        .on_hardware = "The call fails whenever the work takes longer than the host, and leaves "
                       "its result unwritten.",
        .repair = "Call cudaEventSynchronize on the later event first.",
        .example = {.diff = R"(
  cudaEventRecord(stop);
+ cudaEventSynchronize(stop);
  cudaEventElapsedTime(&milliseconds, start, stop);
)",
                    .is_host_code = true}},

    CodeEntry{.code = "overlapping-copy",
              .kind = FindingKind::kRace,
              .summary = "The source and the destination of a copy overlap",
              .meaning =
                  "cudaMemcpy is no memmove. Its parts run side by side, so one may overwrite "
                  "what another has yet to read.",
              .on_hardware = "The call succeeds, and short copies come out right.",
              .repair = "Copy through a second buffer.",
              .example = {.diff = R"(
- cudaMemcpy(data, data + 100, bytes, cudaMemcpyDeviceToDevice);
+ cudaMemcpy(spare, data + 100, bytes, cudaMemcpyDeviceToDevice);
+ cudaMemcpy(data, spare, bytes, cudaMemcpyDeviceToDevice);
)",
                          .is_host_code = true}},
};

}  // namespace

std::span<const CodeEntry> program_codes() { return kProgramCodes; }

}  // namespace gpusim
