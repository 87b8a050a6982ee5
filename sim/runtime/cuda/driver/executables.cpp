// Executable graphs.
#include <fmt/format.h>

#include "sim/runtime/cuda/driver/graphs.h"

namespace gpusim::cuda {
namespace {

enum InstantiationFlag : std::uint64_t {
  kFreesOnLaunch = 1,
  kUploads = 2,
  kLaunchesOnDevice = 4,
  kUsesPriorities = 8,
};

/// One executable graph at a time may have a graph's allocations, and a child's are its parent's.
void claim_memory_of(const Driver& driver, Graph& graph) {
  require(graph.instance.expired() &&
              (driver.graphs.contains(graph.shared_from_this()) || !graph.has_memory()),
          kNotSupported);
}

Handle instantiate(Driver& driver, Handle graph, Instantiation& wishes) {
  wishes.outcome = Instantiation::kFailed;
  wishes.error_node = nullptr;
  Graph& found = graph_at(graph);
  require(wishes.flags < 2 * kUsesPriorities);
  if ((wishes.flags & kLaunchesOnDevice) != 0)
    gpusim_not_modelled("for a graph that kernels can launch");
  refuse_if_unsafe(driver);
  if ((wishes.flags & kUploads) != 0)
    refuse_if_capturing(driver, stream_at(driver, wishes.upload_stream));
  claim_memory_of(driver, found);
  wishes.outcome = Instantiation::kHasCycle;
  require(!Executable::has_cycle(found));
  wishes.outcome = Instantiation::kDone;
  return &driver.executables.add(
      {{found, fmt::format("graph {}", ++driver.executables_made)}, wishes.flags & kFreesOnLaunch});
}

GraphNode& node_to_switch(const Driver& driver, Handle executable, Handle node) {
  GraphNode& own = node_in(driver, executable, node);
  require(own.work.kind <= NodeWork::Kind::kFill);
  return own;
}

}  // namespace

ExecutableGraph& executable_at(const Driver& driver, Handle executable) {
  require(driver.executables.has(executable));
  return driver.executables.at(executable);
}

GraphNode& node_in(const Driver& driver, Handle executable, Handle node) {
  return given(executable_at(driver, executable).graph.node_for(node_at(node)));
}

extern "C" {

Result cuGraphInstantiateWithParams(Handle* executable, Handle graph, Instantiation* wishes) {
  return in_context([&](Driver& driver) {
    require(executable != nullptr);
    *executable = instantiate(driver, graph, given(wishes));
  });
}

Result cuGraphInstantiateWithFlags(Handle* executable, Handle graph, std::uint64_t flags) {
  Instantiation wishes{flags};
  return (flags & kUploads) == 0 ? cuGraphInstantiateWithParams(executable, graph, &wishes)
                                 : kInvalidValue;
}

Result cuGraphInstantiate_v2(Handle* executable, Handle graph, Handle* error_node, char* log,
                             std::size_t room) {
  offer(error_node, nullptr);
  if (room != 0) offer(log, '\0');
  return cuGraphInstantiateWithFlags(executable, graph, 0);
}

Result cuGraphExecGetFlags(Handle executable, std::uint64_t* flags) {
  return after_init(
      [&](Driver& driver) { given(flags) = executable_at(driver, executable).flags; });
}

Result cuGraphExecUpdate_v2(Handle executable, Handle graph, UpdateOutcome* outcome) {
  return in_context([&](Driver& driver) {
    constexpr int kOtherError = 1;
    given(outcome) = {kOtherError};
    const auto misfit = executable_at(driver, executable).graph.update(graph_at(graph));
    *outcome = {};
    if (!misfit) return;
    *outcome = {static_cast<int>(misfit->kind), misfit->node, misfit->from};
    throw Refusal{kUpdateFailure};
  });
}

Result cuGraphExecUpdate(Handle executable, Handle graph, Handle* error_node, int* result) {
  UpdateOutcome outcome;
  const Result status = cuGraphExecUpdate_v2(executable, graph, &outcome);
  offer(error_node, outcome.node);
  offer(result, outcome.result);
  return status;
}

Result cuGraphNodeSetEnabled(Handle executable, Handle node, unsigned is_enabled) {
  return after_init([&](Driver& driver) {
    node_to_switch(driver, executable, node).is_enabled = is_enabled != 0;
  });
}

Result cuGraphNodeGetEnabled(Handle executable, Handle node, unsigned* is_enabled) {
  return after_init([&](Driver& driver) {
    given(is_enabled) = node_to_switch(driver, executable, node).is_enabled ? 1 : 0;
  });
}

Result cuGraphUpload(Handle executable, Handle stream) {
  return in_context([&](Driver& driver) {
    executable_at(driver, executable);
    refuse_if_capturing(driver, stream_at(driver, stream));
  });
}

Result cuGraphLaunch(Handle executable, Handle stream) {
  return in_context([&](Driver& driver) {
    ExecutableGraph& found = executable_at(driver, executable);
    Stream& target = stream_at(driver, stream);
    refuse_if_capturing(driver, target);
    std::vector<Job> frees =
        prepare_graph_memory(driver, found.graph, (found.flags & kFreesOnLaunch) != 0);
    if (!target.early_events.empty()) driver.submit(stream, {});
    found.graph.launch(driver.queue, target.order, std::move(frees));
    driver.queue.advance();
  });
}

Result cuGraphExecDestroy(Handle executable) {
  return after_init([&](Driver& driver) {
    executable_at(driver, executable);
    refuse_if_unsafe(driver);
    driver.executables.remove(executable);
  });
}
}

}  // namespace gpusim::cuda
