#include "sim/formats/trace/spellings.h"

#include <cctype>
#include <utility>

#include "sim/formats/trace/elements.h"

namespace gpusim {

std::string folded(std::string_view word) {
  std::string plain;
  for (const unsigned char letter : word) {
    plain += letter == '-' ? '_' : static_cast<char>(std::tolower(letter));
  }
  return plain;
}

std::optional<std::size_t> find_folded(std::span<const std::string_view> names,
                                       std::string_view word) {
  const auto found = std::find_if(names.begin(), names.end(),
                                  [&](std::string_view name) { return folded(name) == word; });
  if (found == names.end()) return std::nullopt;
  return found - names.begin();
}

std::string usual_dtype(std::string_view given) {
  // NumPy's type strings count bytes: "<u8" is u64. The first match is the type's own.
  for (const DTypeInfo& type : all_dtypes()) {
    if (given == type.npy_descr) return std::string(type.name);
  }
  using Rename = std::pair<std::string_view, std::string_view>;
  constexpr Rename kWhole[] = {
      {"unsigned", "u32"},       {"unsigned int", "u32"}, {"half", "f16"},
      {"float", "f32"},          {"double", "f64"},       {"int", "i32"},
      {"tfloat32", "tf32"},      {"fp8e4nv", "e4m3"},     {"float8e4nv", "e4m3"},
      {"float8_e4m3fn", "e4m3"}, {"float8_e4m3", "e4m3"}, {"fp8_e4m3", "e4m3"},
      {"fp8e4m3", "e4m3"},       {"f8e4m3", "e4m3"},      {"fp8e5", "e5m2"},
      {"float8e5", "e5m2"},      {"float8_e5m2", "e5m2"}, {"fp8_e5m2", "e5m2"},
      {"fp8e5m2", "e5m2"},       {"f8e5m2", "e5m2"}};
  constexpr Rename kBeforeBits[] = {{"float", "f"}, {"fp", "f"},  {"bfloat", "bf"},
                                    {"uint", "u"},  {"int", "i"}, {"s", "i"}};
  std::string name = folded(given.substr(given.find_last_of(".:") + 1));  // As in torch.float16.
  for (const std::string_view prefix : {"__", "nv_"}) {
    if (name.starts_with(prefix)) name.erase(0, prefix.size());
  }
  if (name.ends_with("_t")) name.resize(name.size() - 2);
  for (const auto& [other, ours] : kWhole) {
    if (name == other) return std::string(ours);
  }
  const std::size_t bits = std::min(name.find_first_of("0123456789"), name.size());
  for (const auto& [other, ours] : kBeforeBits) {
    if (name.substr(0, bits) == other) return name.replace(0, bits, ours);
  }
  return name;
}

std::string usual_arch(std::string_view given) {
  const std::string name = folded(given);
  for (const std::string_view prefix : {"sm_", "sm", "compute_"}) {
    if (name.starts_with(prefix)) return "sm_" + name.substr(prefix.size());
  }
  // Features, as in gfx942:xnack-, change nothing that gpusim models.
  return name.starts_with("gfx") ? name.substr(0, name.find(':')) : std::string(given);
}

}  // namespace gpusim
