#include "tests/helpers/snippet.h"

#include <algorithm>

namespace gpusim::test {
namespace {

constexpr const char* kRegisters =
    ".reg .pred %p<16>; .reg .b16 %h<64>; .reg .b32 %r<256>; .reg .b64 %rd<64>; "
    ".reg .f32 %f<256>; .reg .f64 %fd<64>; .reg .b32 %thread, %extent, %position; ";

constexpr const char* kThreadIndex =
    "mov.u32 %thread, %tid.z; "
    "mov.u32 %extent, %ntid.y; mov.u32 %position, %tid.y; "
    "mad.lo.u32 %thread, %thread, %extent, %position; "
    "mov.u32 %extent, %ntid.x; mov.u32 %position, %tid.x; "
    "mad.lo.u32 %thread, %thread, %extent, %position; ";

std::string module_text(const Snippet& snippet, const std::vector<std::string>& names) {
  std::string parameters;
  std::string loads;
  for (const std::string& name : names) {
    parameters.append(parameters.empty() ? "" : ", ").append(".param .u64 param_").append(name);
    loads.append(".reg .b64 %").append(name).append("; ");
    loads.append("ld.param.u64 %").append(name).append(", [param_").append(name).append("]; ");
  }
  std::string head = ".version 8.8 .target " + snippet.arch + " .address_size 64 " +
                     snippet.declarations + " .visible .entry snippet(" + parameters + ") { " +
                     kRegisters + loads + kThreadIndex;
  std::replace(head.begin(), head.end(), '\n', ' ');
  // A scope of its own lets the body declare the same registers differently.
  return head + "{ " + snippet.body + "\n}\nret;\n}\n";
}

std::string amd_module_text(const Snippet& snippet) {
  std::string arguments;
  for (std::size_t i = 0; i < snippet.buffers.size(); ++i) {
    arguments += "      - .offset: " + std::to_string(8 * i) +
                 "\n        .size: 8\n        .value_kind: global_buffer\n";
  }
  return "snippet: " + snippet.body + "\ns_endpgm\n.amdgcn_target \"amdgcn-amd-amdhsa--" +
         snippet.arch + "\"\n.amdhsa_kernel snippet\n.amdhsa_float_denorm_mode_32 3\n" +
         ".amdhsa_user_sgpr_kernarg_preload_length " + std::to_string(2 * snippet.buffers.size()) +
         "\n.end_amdhsa_kernel\n.amdgpu_metadata\namdhsa.kernels:\n  - .args:\n" + arguments +
         "    .name: snippet\n.end_amdgpu_metadata\n";
}

}  // namespace

Trace to_trace(const Snippet& snippet) {
  std::vector<std::string> names;
  names.reserve(snippet.buffers.size() + snippet.tensor_maps.size());
  for (const Buffer& buffer : snippet.buffers) names.push_back(buffer.name);
  for (const TensorMap& map : snippet.tensor_maps) names.push_back(map.name);
  const bool is_amd = snippet.arch.starts_with("gfx");
  return {
      .arch = snippet.arch,
      .buffers = snippet.buffers,
      .tensor_maps = snippet.tensor_maps,
      .launches = {{.module = is_amd ? "snippet.s" : "snippet.ptx",
                    .module_text = is_amd ? amd_module_text(snippet) : module_text(snippet, names),
                    .kernel = "snippet",
                    .grid = snippet.grid,
                    .block = snippet.block,
                    .cluster = snippet.cluster,
                    .shared_bytes = snippet.shared_bytes,
                    .args = {names.begin(), names.end()},
                    .hand_written = snippet.hand_written}}};
}

Report run_snippet(const Snippet& snippet) { return run(to_trace(snippet), snippet.options); }

std::string error_kinds(const Report& report) {
  std::string kinds;
  for (const Finding& finding : report.findings) {
    if (finding.severity != Severity::kError) continue;
    kinds.append(kinds.empty() ? "" : ", ").append(to_string(finding.kind));
  }
  return kinds;
}

}  // namespace gpusim::test
