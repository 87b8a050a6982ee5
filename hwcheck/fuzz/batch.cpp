#include "hwcheck/fuzz/batch.h"

#include <algorithm>
#include <cstring>
#include <span>

#include "sim/core/base/splitmix.h"
#include "sim/formats/trace/elements.h"
#include "sim/isa/tensor_map/limits.h"
#include "sim/tools/run/fill.h"

namespace gpusim::hwcheck {
namespace {

bool is_register(const Array& array) {
  return array.home == Array::kPerThread || array.home == Array::kPerCase;
}

std::vector<std::uint64_t> shape_of(const Probe& probe, const Array& array, std::size_t cases) {
  if (array.home == Array::kShared) return {cases * probe.blocks(), array.count};
  if (array.home == Array::kPerThread) return {cases * probe.threads(), array.count};
  return {cases, array.count};
}

Bytes joined(const std::vector<Case>& cases, const Array& array) {
  Bytes all;
  for (const Case& each : cases) {
    const std::span<const std::byte> bytes = std::as_bytes(std::span(each[array.name]));
    all.insert(all.end(), bytes.begin(), bytes.end());
  }
  return all;
}

void add_maps(const Probe& probe, const std::vector<Case>& cases, Trace& trace) {
  std::vector<StoredMap> stored;
  for (std::size_t i = 0; i < cases.size(); ++i) {
    if (!cases[i].map) continue;
    TensorMap map{fmt::format("map{}", i), probe.tensor(), *cases[i].map};
    if (!probe.only_encodes) map.spec.address += i * cases[i][probe.tensor()].size();
    stored.push_back({i * tensor_map::kMapBytes, map.name});
    trace.tensor_maps.push_back(std::move(map));
  }
  for (Buffer& buffer : trace.buffers) {
    if (buffer.name == "map") buffer.tensor_maps = stored;
  }
}

}  // namespace

Batch::Batch(const Assignment& assignment, rc::Random random, std::size_t most_cases)
    : assignment_(assignment), noise_{random.split().next()} {
  const ptx::Target target = assignment.family->target;
  make_probe(Dice(random.split(), target));
  for (std::size_t i = std::min(most_cases, probe_->capacity); i > 0; --i) {
    add_case(Dice(random.split(), target));
  }
}

Batch::Batch(const Assignment& assignment, const Recipe& recipe)
    : assignment_(assignment), noise_(recipe.noise) {
  make_probe(Dice(recipe.probe, assignment.family->target));
  add_case(Dice(recipe.operands, assignment.family->target));
}

void Batch::make_probe(Dice dice) {
  const Subject& subject = *assignment_.subject;
  if (assignment_.form != nullptr) mnemonic_ = spell(dice, subject.selection, *assignment_.form);
  if (!assignment_.amd_instruction.empty()) mnemonic_ = Mnemonic(assignment_.amd_instruction, '_');
  Probe probe = subject.make(dice, mnemonic_);
  if (assignment_.amd_instruction.empty()) probe.arch = dice.target().name();
  probe_ = std::make_unique<Probe>(std::move(probe));
  probe_tape_ = dice.tape();
}

void Batch::add_case(Dice dice) {
  Case drawn(*probe_);
  for (const Array& array : probe_->arrays()) {
    if (array.input != Input::kNoise) continue;
    fill_buffer({}, buffer_for(array, cases_.size(), 1), {},
                std::as_writable_bytes(std::span(drawn[array.name])), 1);
  }
  probe_->draw(dice, drawn);
  cases_.push_back(std::move(drawn));
  case_tapes_.push_back(dice.tape());
}

Recipe Batch::recipe(std::size_t index) const {
  return {probe_tape_, case_tapes_[index], {noise_.seed, noise_.position + index, noise_.is_iota}};
}

Buffer Batch::buffer_for(const Array& array, std::size_t first_case, std::size_t cases) const {
  Buffer buffer{array.name, array.dtype, shape_of(*probe_, array, cases)};
  if (array.home == Array::kShared) {
    buffer.space = BufferSpace::kShared;
    buffer.per_block = true;
  }
  if (array.input == Input::kDrawn) buffer.init = joined(cases_, array);
  if (array.input != Input::kNoise) return buffer;
  const std::uint64_t seed = splitmix64(noise_.seed, &array - probe_->arrays().data());
  const std::uint64_t skipped = (noise_.position + first_case) * probe_->elements_per_case(array);
  buffer.init = Random{splitmix64_skip(seed, skipped), array.range};
  if (noise_.is_iota && !array.range) buffer.init = Iota{};
  return buffer;
}

std::string Batch::code() const {
  if (cases_.size() == 1) return probe_->code() + cases_[0].code;
  std::string code = probe_->code();
  for (std::size_t i = 0; i < cases_.size(); ++i) {
    if (cases_[i].code.empty()) continue;
    code += fmt::format("@$({1} != {0}) bra.uni AFTER_{0};\n{{\n{2}}}\nAFTER_{0}:\n", i,
                        probe_->case_index(), cases_[i].code);
  }
  return code;
}

std::vector<std::string> Batch::results_of(const Array& array) const {
  if (!is_register(array)) return {array.name};
  std::vector<std::string> names;
  for (std::size_t i = 0; i < array.count; ++i) names.push_back(array.register_name(i));
  return names;
}

Trace Batch::trace() const {
  const auto blocks = static_cast<std::uint32_t>(cases_.size() * probe_->blocks());
  Trace trace{.arch = probe_->arch};
  Launch launch{.grid = {blocks}, .block = {probe_->block_threads()}, .code = code()};
  if (probe_->blocks() > 1) launch.cluster = Dim3{probe_->blocks()};
  for (const Array& array : probe_->arrays()) {
    if (!is_register(array) || array.input != Input::kZeros) {
      trace.buffers.push_back(buffer_for(array, 0, cases_.size()));
    }
    if (array.output == Output::kIgnored) continue;
    for (std::string& name : results_of(array)) launch.show.push_back(std::move(name));
  }
  add_maps(*probe_, cases_, trace);
  trace.launches.push_back(std::move(launch));
  return trace;
}

State Batch::final_state(std::size_t index, const Outcome& outcome) const {
  State state = cases_[index];
  for (const Array& array : probe_->arrays()) {
    if (array.output == Output::kIgnored) continue;
    ref::Memory& memory = state[array.name];
    if (!is_register(array)) {
      std::memcpy(memory.data(), &outcome.at(array.name).at(index * memory.size()), memory.size());
      continue;
    }
    const std::size_t size = info_of(array.dtype).bytes;
    for (std::size_t i = 0; i < array.count; ++i) {
      const std::byte* from =
          &outcome.at(array.register_name(i)).at(index * probe_->threads() * size);
      for (unsigned thread = 0; thread < probe_->threads(); ++thread) {
        std::memcpy(&memory[(thread * array.count + i) * size], from + thread * size, size);
      }
    }
  }
  return state;
}

Outcome Batch::modelled() const {
  Outcome outcome;
  for (const Case& inputs : cases_) {
    if (!inputs.model) return {};
    State state = inputs;
    inputs.model(state);
    for (const Array& array : probe_->arrays()) {
      if (array.output != Output::kExact) continue;
      // A thread's registers lie side by side, and each is a result of its own.
      const std::vector<std::string> names = results_of(array);
      const std::span<const std::byte> bytes = std::as_bytes(std::span(state[array.name]));
      const std::size_t size = is_register(array) ? info_of(array.dtype).bytes : bytes.size();
      for (std::size_t at = 0; at < bytes.size(); at += size) {
        Bytes& result = outcome[names[at / size % names.size()]];
        result.insert(result.end(), bytes.begin() + at, bytes.begin() + at + size);
      }
    }
  }
  return outcome;
}

}  // namespace gpusim::hwcheck
