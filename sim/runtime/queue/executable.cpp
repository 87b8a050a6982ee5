// Instantiating and launching. executable_update.cpp has the updates.
#include "sim/runtime/queue/executable.h"

#include "sim/runtime/queue/stream_capture.h"

namespace gpusim {

bool Executable::has_cycle(const Graph& graph) {
  const auto loops = [](const Graph& one) { return one.in_order().size() != one.nodes().size(); };
  return loops(graph) || graph.has_node([&](const GraphNode& node) {
    return node.work.child && loops(*node.work.child);
  });
}

Executable::Executable(Graph& graph, std::string name)
    : name_(std::move(name)), graph_(graph.clone()), steps_(1) {
  add_steps(*graph_, 0);
  take_memory_of(graph);
}

void Executable::take_memory_of(Graph& graph) {
  instance_ = std::make_shared<char>();
  if (graph.has_memory()) graph.instance = instance_;
}

std::size_t Executable::add_steps(const Graph& graph, std::size_t start) {
  std::unordered_map<const GraphNode*, std::size_t> ends;
  Step end{nullptr, {{start, {}}}};
  for (GraphNode* node : graph.in_order()) {
    by_original_[node->original] = node;
    Step& step = steps_.emplace_back(Step{node});
    for (const Edge& edge : node->before) step.before.emplace_back(ends.at(edge.node), edge);
    if (step.before.empty()) step.before.emplace_back(start, Edge{});
    const std::size_t own = steps_.size() - 1;
    ends[node] = node->work.child ? add_steps(*node->work.child, own) : own;
    if (std::ranges::none_of(node->after, &Edge::is_plain))
      end.before.emplace_back(ends[node], Edge{});
  }
  steps_.push_back(std::move(end));
  return steps_.size() - 1;
}

GraphNode* Executable::node_for(const GraphNode& original) const {
  const auto found = by_original_.find(original.id);
  return found != by_original_.end() ? found->second : nullptr;
}

std::vector<const NodeWork*> Executable::memory_work() const {
  std::vector<const NodeWork*> work;
  for (const Step& step : steps_) {
    if (step.node != nullptr && step.node->work.memory) work.push_back(&step.node->work);
  }
  return work;
}

void Executable::launch(Queue& queue, Stream& stream, std::vector<Job> first) {
  const auto marker = [&] {
    Job job;
    job.about.device = stream.device;
    return job;
  };
  std::vector<TaskPtr> ends(steps_.size());
  std::vector<TaskPtr> starts(steps_.size());  // For the edges that ask for no more.
  ends[0] = queue.add(stream, marker(), {{last_launch_}});
  for (Job& job : first) ends[0] = queue.add(stream, std::move(job));
  std::vector held{graph_->held};

  for (std::size_t index = 1; index < steps_.size(); ++index) {
    std::vector<Dependency> after;
    for (const auto& [earlier, edge] : steps_[index].before) {
      const bool needs_only_start = edge.port == Edge::Port::kStart && !edge.is_programmatic;
      after.push_back({(needs_only_start ? starts : ends)[earlier], edge.is_programmatic});
    }
    std::vector<Job> jobs;
    const GraphNode* node = steps_[index].node;
    if (node != nullptr) {
      const NodeWork& work = node->work;
      if (node->is_enabled && work.jobs) jobs = work.jobs();
      for (Job& job : jobs) job.about.device = work.device;
      if (work.child) held.push_back(work.child->held);
      if (work.kind == NodeWork::Kind::kEventWait) after.push_back({work.event->record});
      if (!std::ranges::all_of(node->after, &Edge::is_plain))
        starts[index] = queue.add(marker(), after);
    }
    if (jobs.empty()) jobs.push_back(marker());
    for (Job& job : jobs) {
      job.about.stream = name_;
      job.about.is_node = true;
      ends[index] = queue.add(std::move(job), std::move(after));
      after = {{ends[index]}};
    }
    if (node != nullptr && node->work.kind == NodeWork::Kind::kEventRecord)
      *node->work.event = {ends[index]};
  }
  // A marker's function is never called, but is kept until the marker is done.
  Job end;
  end.run = [held = std::move(held)](const TaskPtr&) {};
  last_launch_ = queue.add(stream, std::move(end), {{ends.back()}});
}

}  // namespace gpusim
