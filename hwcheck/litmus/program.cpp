#include "hwcheck/litmus/program.h"

#include <array>

namespace gpusim::hwcheck::litmus {
namespace {

using enum Place;

// Data is always plain. A flag is relaxed here, and gets its sem and scope from the variant.
Step write_data(Place place, unsigned value = 1) {
  return {.op = Op::kWrite, .place = place, .value = value, .is_data = true};
}
Step read_data(Place place, unsigned value) {
  return {.op = Op::kRead, .place = place, .value = value, .is_data = true};
}
Step write(Place place, unsigned value = 1) { return {Op::kWrite, place, value, Sem::kRelaxed}; }
Step read(Place place, unsigned value = 1) { return {Op::kRead, place, value, Sem::kRelaxed}; }
Step by(Lanes lanes, Step step) {
  step.lanes = lanes;
  return step;
}

struct Setting {
  const char* name;
  Placement placement;
  Memory memory;
  std::vector<Scope> scopes;  ///< The narrowest that holds every thread, and those too narrow.
};

struct Shape {
  std::string name;
  std::vector<Thread> threads;
  std::vector<Final> finals;
};

std::vector<Shape> classic_shapes() {
  const Thread publish{0, {write_data(kX), write(kY)}};
  const Thread consume{2, {read(kY), read_data(kX, 0)}};
  return {
      {"MP", {publish, {1, consume.steps}}},
      {"MP-strong", {{0, {write(kX), write(kY)}}, {1, {read(kY), read(kX, 0)}}}},
      {"SB", {{0, {write(kX), read(kY, 0)}}, {1, {write(kY), read(kX, 0)}}}},
      {"LB", {{0, {read_data(kX, 1), write(kY)}}, {1, {read(kY), write_data(kX)}}}},
      {"S", {publish, {1, {read(kY), write_data(kX, 2)}}}, {{kX, 1}}},
      {"CoRR", {{0, {write(kX)}}, {1, {read(kX), read_data(kX, 0)}}}},
      {"WRC", {{0, {write(kX)}}, {1, {read(kX), write(kY)}}, consume}},
      {"ISA2", {publish, {1, {read(kY), write(kZ)}}, {2, {read(kZ), read_data(kX, 0)}}}},
      {"2+2W",
       {{0, {write(kX), write(kY, 2)}}, {1, {write(kY), write(kX, 2)}}},
       {{kX, 1}, {kY, 1}}},
      {"IRIW",
       {{0, {write(kX)}},
        {1, {write(kY)}},
        {2, {read(kX), read(kY, 0)}},
        {3, {read(kY), read(kX, 0)}}}},
      {"MP+atomic",
       {publish, {1, {{Op::kAdd, kY, 2, Sem::kRelaxed}}}, {2, {read(kY, 2), read_data(kX, 0)}}}},
  };
}

/// Order that passes through another lane or warp of the reader's or the writer's block.
std::vector<Shape> relay_shapes() {
  const Thread publish{0, {write_data(kX), write(kY)}};
  const Step shuffle{Op::kShuffle};
  const Step stale = by(Lanes::kSecond, read_data(kX, 0));
  const Step arrive{Op::kWrite, kBlockBarrier, 1, Sem::kRelease};
  const Step pass{Op::kRead, kBlockBarrier, 1, Sem::kAcquire};
  return {
      {"MP+shuffle", {publish, {1, {read(kY), shuffle, stale}}}},
      {"MP+vote", {publish, {1, {read(kY), {Op::kVote}, stale}}}},
      {"MP+barrier", {publish, {1, {read(kY), arrive}}, {1, {pass, read_data(kX, 0)}}}},
      {"MP+lanes",
       {{0, {by(Lanes::kSecond, write_data(kX)), by(Lanes::kBoth, write(kY))}},
        {1, {read(kY), read_data(kX, 0)}}}},
      {"LB+shuffle",
       {{0, {by(Lanes::kSecond, read_data(kX, 1)), shuffle, write(kY)}},
        {1, {read(kY), write_data(kX)}}}},
  };
}

/// A write and a read, a read and a write, and two writes, with a barrier between them.
std::vector<Shape> barrier_shapes(const std::string& name, const Step& pass) {
  const Step arrive = write(pass.place);
  return {
      {"MP+" + name, {{0, {write_data(kX), arrive}}, {1, {pass, read_data(kX, 0)}}}},
      {"LB+" + name, {{0, {read_data(kX, 1), arrive}}, {1, {pass, write_data(kX)}}}},
      {"LB+use+" + name,
       {{0, {read_data(kX, 1), {Op::kUse}, arrive}}, {1, {pass, write_data(kX)}}}},
      {"S+" + name, {{0, {write_data(kX), arrive}}, {1, {pass, write_data(kX, 2)}}}, {{kX, 1}}},
  };
}

/// How the flags are accessed: kAcquire stands for release and acquire, and the last two for
/// relaxed accesses with fences beside them.
struct Recipe {
  const char* name;
  Sem sem;
};
constexpr Recipe kPlainRecipe{"plain", Sem::kPlain};
constexpr std::array<Recipe, 4> kStrongRecipes{{{"relaxed", Sem::kRelaxed},
                                                {"release/acquire", Sem::kAcquire},
                                                {"fence.acq_rel", Sem::kAcqRel},
                                                {"fence.sc", Sem::kSc}}};

bool is_flag(const Step& step) { return step.sem == Sem::kRelaxed; }

Step strengthened(Step step, Sem sem, Scope scope) {
  if (!is_flag(step)) return step;
  step.scope = step.place == kClusterBarrier ? Scope::kCluster : scope;
  if (step.op == Op::kAdd) return step;  // A release sequence passes through a relaxed atomic.
  if (sem == Sem::kPlain) step.sem = sem;
  if (sem == Sem::kAcquire) step.sem = step.writes() ? Sem::kRelease : Sem::kAcquire;
  return step;
}

std::vector<Step> strengthened(const std::vector<Step>& steps, Sem sem, Scope scope) {
  std::vector<Step> result;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (sem >= Sem::kAcqRel && i > 0 && (is_flag(steps[i - 1]) || is_flag(steps[i]))) {
      const Lanes lanes = steps[is_flag(steps[i]) ? i : i - 1].lanes;
      result.push_back({.op = Op::kFence, .sem = sem, .scope = scope, .lanes = lanes});
    }
    result.push_back(strengthened(steps[i], sem, scope));
  }
  return result;
}

Program variant_of(const Shape& shape, const Setting& setting, const Recipe& recipe, Scope scope) {
  const std::string scoped = recipe.sem == Sem::kPlain ? "" : "." + to_string(scope);
  Program program{shape.name,        recipe.name + scoped + ", " + setting.name,
                  setting.placement, setting.memory,
                  shape.threads,     shape.finals};
  for (Thread& thread : program.threads) {
    if (setting.placement == Placement::kBlock) thread.block = 0;
    thread.steps = strengthened(thread.steps, recipe.sem, scope);
  }
  return program;
}

}  // namespace

std::vector<Program> all_programs() {
  using enum Scope;
  const Setting block_global{"block, global", Placement::kBlock, Memory::kGlobal, {kCta}};
  const Setting block_shared{"block, shared", Placement::kBlock, Memory::kShared, {kCta}};
  const Setting cluster_global{
      "cluster, global", Placement::kCluster, Memory::kGlobal, {kCta, kCluster}};
  const Setting cluster_shared{
      "cluster, shared", Placement::kCluster, Memory::kShared, {kCta, kCluster}};
  const Setting grid{
      "grid, global", Placement::kGrid, Memory::kGlobal, {kCta, kCluster, kGpu, kSys}};

  std::vector<Program> programs;
  const auto add = [&](const std::vector<Shape>& shapes, const std::vector<Setting>& settings,
                       bool plain_too) {
    for (const Shape& shape : shapes) {
      for (const Setting& setting : settings) {
        if (plain_too) programs.push_back(variant_of(shape, setting, kPlainRecipe, kCta));
        for (const Recipe& recipe : kStrongRecipes) {
          for (const Scope scope : setting.scopes) {
            programs.push_back(variant_of(shape, setting, recipe, scope));
          }
        }
      }
    }
  };
  add(classic_shapes(), {block_global, block_shared, cluster_global, cluster_shared, grid}, true);
  add(relay_shapes(), {cluster_shared, grid}, false);
  add(barrier_shapes("mbarrier", read(kMbarrier)),
      {block_global, block_shared, cluster_global, cluster_shared}, false);
  add(barrier_shapes("cluster", {Op::kRead, kClusterBarrier, 1, Sem::kAcquire, kCluster}),
      {cluster_global, cluster_shared}, false);
  return programs;
}

std::string to_string(Scope scope) {
  return std::array{"cta", "cluster", "gpu", "sys"}.at(static_cast<std::size_t>(scope));
}

}  // namespace gpusim::hwcheck::litmus
