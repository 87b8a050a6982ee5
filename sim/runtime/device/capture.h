// A launch as a trace that needs nothing outside its folder.
//
//   Capture capture(device, module, kernel, config, "captures/1_scale");
//   if (device.launch(kernel, config, options).clean()) capture.expect_results();
#pragma once

#include <cstdint>
#include <deque>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "gpusim/trace.h"
#include "sim/runtime/device/device.h"
#include "sim/runtime/device/references.h"

namespace gpusim {

/// A captured launch's place among the others of its program.
struct CapturedPlace {
  LaunchPlace own;
  std::vector<std::string> follows;  ///< The latest captures that are over when it has waited.
};

class Capture {
 public:
  /// Call it just before the launch. Writes `folder`/trace.toml, the module, and all the memory
  /// that the parameters lead to, with the module's variables that have changed since it was
  /// loaded. Throws InputError if it cannot.
  Capture(const Device& device, const LoadedModule& module, const Kernel& kernel,
          const LaunchConfig& config, std::filesystem::path folder,
          const CapturedPlace& place = {});

  /// Call it just after the launch. The trace then expects what the launch left in memory.
  void expect_results();

  /// Starts a trace of several launches, and writes nothing yet.
  Capture(const Device& device, const LoadedModule& module, std::filesystem::path folder);
  /// Call it just before each of them.
  void add(const Kernel& kernel, const LaunchConfig& config, const LaunchPlace& place);
  void write();
  /// Of all the memory that the launches can reach. None if some has been freed.
  std::optional<std::uint64_t> digest() const;
  std::uint64_t bytes() const;

 private:
  /// The memory that one buffer stands for.
  struct Region {
    std::string name;
    std::uint64_t address = 0;
    std::uint64_t size = 0;
    std::uint64_t padding = 0;  ///< Leading bytes that keep lent memory's misalignment.
    std::string variable;
    std::uint64_t digest = 0;  ///< A digest of its bytes before the launch.
  };

  std::string unique_name(std::string_view description);
  const Region& add_region(Region region, std::string_view description);
  const Region& region_of(const ModuleVariable& variable);
  BufferAddress address_of(const Reference& reference);
  std::string add_map(const Reference& reference);
  Argument argument(std::span<const std::byte> bytes);
  void add_changed_variables();
  void save_new_regions();
  Bytes contents(const Region& region) const;
  NpyFile save(const std::string& file, Bytes bytes);

  const Device& device_;
  const LoadedModule& module_;
  std::filesystem::path folder_;
  std::vector<ModuleVariable> variables_;
  std::map<std::string, Bytes> pristine_;  ///< The variables that are as the module defines them.
  std::deque<Region> regions_;             ///< One for each buffer, in their order.
  std::map<std::uint64_t, std::size_t> region_index_;  ///< By address.
  std::set<std::string> names_;
  Trace trace_;
  std::map<std::string, Bytes> unwritten_files_;
};

}  // namespace gpusim
