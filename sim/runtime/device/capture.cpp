#include "sim/runtime/device/capture.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "sim/core/base/bytes.h"
#include "sim/core/base/digest.h"
#include "sim/core/base/files.h"
#include "sim/core/machine/geometry.h"
#include "sim/formats/trace/elements.h"
#include "sim/formats/trace/npy.h"
#include "sim/formats/trace/toml.h"
#include "sim/isa/amd/target.h"

namespace gpusim {
namespace {

bool all_bytes_are(std::span<const std::byte> bytes, std::uint8_t value) {
  return std::all_of(bytes.begin(), bytes.end(),
                     [&](std::byte each) { return each == std::byte{value}; });
}

/// Of up to 8 bytes.
std::int64_t signed_value(std::span<const std::byte> bytes) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, bytes.data(), bytes.size());
  const unsigned spare = 64 - 8 * bytes.size();
  return static_cast<std::int64_t>(bits << spare) >> spare;
}

/// Fields for the bytes from `at` up to `end` that are not zero.
void add_number_fields(Struct& argument, std::span<const std::byte> bytes, std::uint64_t at,
                       std::uint64_t end) {
  while (at < end) {
    const std::uint64_t size = end - at >= 4 ? 4 : 1;
    if (const std::int64_t value = signed_value(bytes.subspan(at, size)); value != 0) {
      argument.fields.push_back({at, Number(value), size == 4 ? DType::kI32 : DType::kI8});
    }
    at += size;
  }
}

/// A struct keeps a NaN's bits, which no number spells.
Argument float_argument(std::span<const std::byte> bytes) {
  const DType dtype = *float_of_size(bytes.size());
  const auto value = static_cast<double>(element_value(dtype, load_element(dtype, bytes.data())));
  if (!std::isnan(value)) return Number(value);
  Struct argument{bytes.size()};
  add_number_fields(argument, bytes, 0, bytes.size());
  return argument;
}

/// A variable's bytes, with its pointers as the name of their target and the offset there.
std::string portable_contents(const Device& device, const ModuleVariable& variable) {
  const std::span<const std::byte> bytes = device.readable(variable.address, variable.size);
  std::string text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  for (const Reference& reference : find_references(device.memory(), bytes)) {
    const std::uint64_t offset = reference.address - reference.target->address;
    std::memcpy(&text[reference.at], &offset, sizeof offset);
    text += reference.target->name;
  }
  return text;
}

}  // namespace

Capture::Capture(const Device& device, const LoadedModule& module, const Kernel& kernel,
                 const LaunchConfig& config, std::filesystem::path folder,
                 const CapturedPlace& place)
    : Capture(device, module, std::move(folder)) {
  trace_.about = "A captured launch";
  if (!place.follows.empty())
    trace_.about += fmt::format(", which follows {}", fmt::join(place.follows, " and "));
  add(kernel, config, place.own);
  write();
}

Capture::Capture(const Device& device, const LoadedModule& module, std::filesystem::path folder)
    : device_(device),
      module_(module),
      folder_(std::move(folder)),
      variables_(module.code->variables()),
      trace_{.arch = device.arch(),
             .about = "Captured launches, in the order that their program gave them",
             .sms = device.is_shrunk() ? device.hardware().multiprocessors : 0} {}

void Capture::add(const Kernel& kernel, const LaunchConfig& config, const LaunchPlace& place) {
  Launch launch{.module = amd::parse_target(device_.arch()) ? "module.s" : "module.ptx",
                .kernel = kernel.name,
                .grid = config.grid,
                .block = config.block,
                .cluster = config.cluster,
                .shared_bytes = config.dynamic_shared_bytes,
                .place = place};
  if (config.stack_bytes != kDefaultStackBytes) launch.stack_bytes = config.stack_bytes;
  for (const Parameter& parameter : kernel.parameters) {
    const auto bytes = std::span(config.parameters).subspan(parameter.offset, parameter.size);
    launch.args.push_back(parameter.kind == Parameter::Kind::kFloat ? float_argument(bytes)
                                                                    : argument(bytes));
  }
  if (volume(config.grid) > device_.sample()) trace_.sample = device_.sample();
  trace_.launches.push_back(std::move(launch));
  if (trace_.launches.size() == 1) add_changed_variables();
  save_new_regions();
}

std::optional<std::uint64_t> Capture::digest() const {
  std::uint64_t all = 0;
  for (const Region& region : regions_) {
    if (device_.memory().find(region.address) == nullptr) return std::nullopt;
    all = digest_bytes(device_.readable(region.address, region.size), all);
  }
  for (const ModuleVariable& variable : variables_)
    all = digest_bytes(device_.readable(variable.address, variable.size), all);
  return all;
}

std::uint64_t Capture::bytes() const {
  std::uint64_t sum = 0;
  for (const Region& region : regions_) sum += region.size;
  return sum;
}

// ---- What the launch can reach ----

/// "buffer 'a'" becomes "a", and "allocation 3" becomes "allocation_3".
std::string Capture::unique_name(std::string_view description) {
  constexpr std::size_t kLongest = 64;
  const std::size_t quote = description.find('\'');
  if (quote != description.rfind('\'')) {
    description = description.substr(quote + 1, description.rfind('\'') - quote - 1);
  }
  std::string stem(description.empty() ? "memory" : description.substr(0, kLongest));
  std::replace_if(
      stem.begin(), stem.end(), [](unsigned char letter) { return std::isalnum(letter) == 0; },
      '_');
  std::string name = stem;
  for (int number = 2; !names_.insert(name).second; ++number) {
    name = fmt::format("{}_{}", stem, number);
  }
  return name;
}

const Capture::Region& Capture::add_region(Region region, std::string_view description) {
  const auto [entry, is_new] = region_index_.try_emplace(region.address, regions_.size());
  if (is_new) {
    region.name = unique_name(description);
    regions_.push_back(std::move(region));
  }
  return regions_[entry->second];
}

const Capture::Region& Capture::region_of(const ModuleVariable& variable) {
  return add_region({.address = variable.address, .size = variable.size, .variable = variable.name},
                    variable.name);
}

BufferAddress Capture::address_of(const Reference& reference) {
  constexpr std::uint64_t kKeptAlignment = 64;
  const Allocation& target = *reference.target;
  // The constants share an allocation. Its variables come lowest first.
  const ModuleVariable* variable = nullptr;
  for (const ModuleVariable& each : variables_) {
    const bool is_inside = each.address - target.address < target.bytes.size() && each.size != 0;
    if (is_inside && (variable == nullptr || each.address <= reference.address)) variable = &each;
  }
  const Region& region = variable != nullptr
                             ? region_of(*variable)
                             : add_region({.address = target.address,
                                           .size = target.bytes.size(),
                                           .padding = target.address % kKeptAlignment},
                                          target.name);
  return {region.name,
          static_cast<std::int64_t>(reference.address - region.address + region.padding)};
}

std::string Capture::add_map(const Reference& reference) {
  const BufferAddress tensor = address_of(reference);
  TensorMap map{unique_name(tensor.buffer + "_map"), tensor.buffer, *reference.map};
  map.spec.address = tensor.offset;
  return trace_.tensor_maps.emplace_back(std::move(map)).name;
}

Argument Capture::argument(std::span<const std::byte> bytes) {
  const std::vector<Reference> references = find_references(device_.memory(), bytes);
  if (references.size() == 1 && references[0].bytes() == bytes.size()) {
    if (references[0].map) return add_map(references[0]);
    return address_of(references[0]);
  }
  if (!bytes.empty() && bytes.size() <= sizeof(std::int64_t)) return Number(signed_value(bytes));
  Struct argument{bytes.size()};
  std::uint64_t done = 0;
  for (const Reference& reference : references) {
    add_number_fields(argument, bytes, done, reference.at);
    Field& field = argument.fields.emplace_back(Field{reference.at});
    if (reference.map) {
      field.value = add_map(reference);
    } else {
      field.value = address_of(reference);
    }
    done = reference.at + reference.bytes();
  }
  add_number_fields(argument, bytes, done, bytes.size());
  return argument;
}

// The others are left to the module, whose tables of functions only a compiler can fill in.
void Capture::add_changed_variables() {
  if (variables_.empty()) return;
  Device fresh(device_.arch());
  const std::vector<ModuleVariable> defined =
      fresh.load(module_.text, module_.file).code->variables();
  for (std::size_t i = 0; i < variables_.size(); ++i) {
    const ModuleVariable& variable = variables_[i];
    if (portable_contents(device_, variable) != portable_contents(fresh, defined[i])) {
      region_of(variable);
    } else {
      const std::span<const std::byte> bytes = device_.readable(variable.address, variable.size);
      pristine_[variable.name].assign(bytes.begin(), bytes.end());
    }
  }
}

// ---- Files ----

Bytes Capture::contents(const Region& region) const {
  const std::span<const std::byte> bytes = device_.readable(region.address, region.size);
  Bytes padded(region.padding);
  padded.insert(padded.end(), bytes.begin(), bytes.end());
  return padded;
}

NpyFile Capture::save(const std::string& file, Bytes bytes) {
  unwritten_files_[file] = std::move(bytes);
  return {file};
}

// Each may lead to further regions.
void Capture::save_new_regions() {
  while (trace_.buffers.size() < regions_.size()) {
    Region& region = regions_[trace_.buffers.size()];
    const Bytes bytes = contents(region);
    region.digest = digest_bytes(bytes, 0);
    Buffer buffer{.name = region.name, .shape = {bytes.size()}, .variable = region.variable};
    if (!device_.memory().find(region.address)->initialized &&
        all_bytes_are(bytes, kUninitializedByte)) {
      buffer.init = Uninitialized{};
    } else if (!all_bytes_are(bytes, 0)) {
      buffer.init = save(region.name + ".npy", bytes);
    }
    for (const Reference& reference : find_references(device_.memory(), bytes)) {
      if (reference.map) {
        buffer.tensor_maps.push_back({reference.at, add_map(reference)});
      } else {
        buffer.pointers.push_back({reference.at, address_of(reference)});
      }
    }
    trace_.buffers.push_back(std::move(buffer));
  }
}

void Capture::write() {
  make_folder(folder_);
  write_file(folder_ / trace_.launches[0].module, module_.text);
  for (const auto& [file, bytes] : std::exchange(unwritten_files_, {}))
    write_npy(folder_ / file, {.shape = {bytes.size()}, .bytes = bytes});
  write_file(folder_ / "trace.toml", to_toml(trace_));
}

void Capture::expect_results() {
  for (const ModuleVariable& variable : variables_) {
    const auto before = pristine_.find(variable.name);
    if (before == pristine_.end() || region_index_.contains(variable.address)) continue;
    const std::span<const std::byte> after = device_.readable(variable.address, variable.size);
    if (std::equal(after.begin(), after.end(), before->second.begin()) ||
        !find_references(device_.memory(), before->second).empty()) {
      continue;
    }
    const Region& region = region_of(variable);
    trace_.buffers.push_back({.name = region.name,
                              .shape = {region.size},
                              .init = save(region.name + ".npy", before->second),
                              .variable = region.variable});
  }
  const auto has_changed = [&](const Region& region) {
    return digest_bytes(contents(region), 0) != region.digest;
  };
  const bool any_changed = std::any_of(regions_.begin(), regions_.end(), has_changed);
  for (std::size_t i = 0; i < regions_.size(); ++i) {
    // A launch that is repeated may change nothing, and then that is its result.
    if (any_changed && !has_changed(regions_[i])) continue;
    const Bytes bytes = contents(regions_[i]);
    // Addresses differ from run to run.
    if (find_references(device_.memory(), bytes).empty()) {
      trace_.buffers[i].expect = save(regions_[i].name + ".expected.npy", bytes);
    }
  }
  write();
}

}  // namespace gpusim
