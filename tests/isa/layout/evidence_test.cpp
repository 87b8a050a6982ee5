// Holds each layout to what its label claims: a GPU's recording, CuTe's traits or Triton's layouts.
#include <gtest/gtest.h>

#include <map>
#include <set>

#include "gpusim/layout/triton.h"
#include "gpusim/run.h"
#include "sim/core/base/files.h"
#include "sim/isa/layout/catalogue.h"
#include "sim/isa/layout/modifiers.h"
#include "sim/isa/layout/notation.h"

namespace gpusim::layout {
namespace {

/// One launch of a trace in traces/layouts.
struct Probe {
  Layout layout;
  bool a_is_shared;
  const Report& report;
  std::span<const std::uint16_t> recorded;
};

/// Calls `check` for each launch, and sees that this covers all listed names with these starts.
void for_each_probe(const std::string& file, const Words& starts,
                    const std::function<void(const Probe&)>& check) {
  const Trace trace = read_trace(GPUSIM_SOURCE_DIR "/traces/layouts/" + file + ".toml");
  const Report report = run(trace);
  ASSERT_TRUE(trace.buffers.back().name == "out" && trace.buffers.back().expect);
  ASSERT_TRUE(report.clean()) << "`out` is not what the GPU gave";
  const auto out = report.buffer("out").as<std::uint16_t>();
  std::set<std::string> probed;
  for (const Launch& launch : trace.launches) {
    const Words comment = split(split(*launch.code, "\n")[0]);
    SCOPED_TRACE(join(comment, " "));
    const Probe probe{find_layout(comment[2]), comment.back() == "shared", report,
                      std::span(out).subspan(std::stoul(comment[1]))};
    check(probe);
    probed.insert(probe.layout.name);
  }
  for (const std::string& name : layout_names()) {
    const Layout layout = find_layout(name);
    if (layout.evidence.level != "hardware" || !contains(starts, split(name, ".")[0])) continue;
    EXPECT_TRUE(probed.contains(layout.name)) << layout.name << " has no recording";
  }
}

TEST(LayoutEvidence, MatrixMovesEqualTheRecording) {
  for_each_probe("moves", {"ldmatrix", "stmatrix", "movmatrix"}, [](const Probe& probe) {
    const View& view = probe.layout.views[0];
    for (unsigned i = 0; i < view.cells.size(); ++i) {
      const auto [from_lane, offset] = view.cells[i]->at;
      if (probe.layout.name.starts_with("ldmatrix")) {
        ASSERT_EQ(probe.recorded[i], (31 - from_lane) * 8 + offset);
      } else if (probe.layout.name.starts_with("stmatrix")) {
        ASSERT_EQ(probe.recorded[from_lane * 8 + offset], i);
      } else {
        ASSERT_EQ(probe.recorded[i], from_lane * 2 + offset);
      }
    }
  });
}

TEST(LayoutEvidence, TensorCopiesEqualTheRecording) {
  for_each_probe("tensor_copies", {"tma"}, [](const Probe& probe) {
    const View& view = probe.layout.views[0];
    const bool stores = probe.layout.name.starts_with("tma.store");
    for (unsigned i = 0; i < view.cells.size(); ++i) {
      if (const auto& cell = view.cells[i]) {
        const unsigned element = 64 * cell->at.row + cell->at.column;
        ASSERT_EQ(probe.recorded[stores ? element : i], stores ? i : element);
      } else {
        ASSERT_TRUE(probe.recorded[i] == 0 || probe.recorded[i] == 0xFFFF) << "fill, or a gap";
      }
    }
  });
}

/// The probes' elements of a byte or more are 0 or 1, in whatever type.
unsigned element_value(const BufferContents& buffer, unsigned index, unsigned bits) {
  if (bits < 8) {
    return static_cast<unsigned>(buffer.bytes[index * bits / 8]) >> index * bits % 8 &
           ((1U << bits) - 1);
  }
  return buffer.bytes[(index + 1) * bits / 8 - 1] == std::byte{0} ? 0 : 1;
}

/// By block and m or n, the values along k that `view` makes of part `part` of a buffer.
using Lines = std::map<std::pair<unsigned, unsigned>, std::vector<unsigned>>;
Lines lines_of(const View& view, const BufferContents& buffer, unsigned bits, unsigned part) {
  const unsigned per_cell = view.bits / bits;
  const bool k_is_row = view.rows.name == "k";
  Lines lines;
  for (unsigned i = 0; i < view.cells.size() * per_cell; ++i) {
    const auto& cell = view.cells[i / per_cell];
    if (!cell) continue;
    const auto [line, k] = k_is_row ? cell->at.transposed() : cell->at;
    std::vector<unsigned>& values = lines[{cell->block, line}];
    values.resize((k_is_row ? view.rows : view.columns).size * per_cell);
    values[k * per_cell + i % per_cell] = element_value(buffer, part * view.cells.size() + i, bits);
  }
  return lines;
}

void expect_recorded_product(const Probe& probe) {
  const std::vector<View>& views = probe.layout.views;
  const bool warpgroup = views.size() == 4;
  const std::string type = split(probe.layout.name, ".")[warpgroup ? 6 : 7];
  const BufferContents& b_buffer = probe.report.buffer("b_" + type);
  const BufferContents& a_buffer = probe.a_is_shared ? b_buffer : probe.report.buffer("a_" + type);
  const View& d = views.back();
  for (unsigned part = 0; part < (warpgroup ? 1 : 4); ++part) {
    const Lines a = lines_of(views[probe.a_is_shared ? 1 : 0], a_buffer, views[0].bits, part);
    const Lines b = lines_of(views[views.size() - 2], b_buffer, views[0].bits, part);
    for (unsigned i = 0; i < d.cells.size(); ++i) {
      const std::vector<unsigned>& row = a.at({d.cells[i]->block, d.cells[i]->at.row});
      const std::vector<unsigned>& column = b.at({d.cells[i]->block, d.cells[i]->at.column});
      unsigned sum = 0;
      for (unsigned k = 0; k < row.size(); ++k) sum += row[k] * column[k];
      ASSERT_EQ(probe.recorded[part * d.cells.size() + i], sum) << "element " << i;
    }
  }
}

TEST(LayoutEvidence, MmaFragmentsGiveTheRecordedProducts) {
  for_each_probe("mma", {"mma"}, expect_recorded_product);
}

TEST(LayoutEvidence, WgmmaFragmentsAndTilesGiveTheRecordedProducts) {
  for_each_probe("wgmma", {"wgmma"}, expect_recorded_product);
}

/// The rest of each line of a file in data/, by its first word.
std::map<std::string, std::string> read_table(const std::string& file) {
  std::map<std::string, std::string> table;
  for (const auto& line :
       split(read_file(GPUSIM_SOURCE_DIR "/tests/isa/layout/data/" + file), "\n")) {
    table[line.substr(0, line.find(' '))] = line.substr(line.find(' ') + 1);
  }
  return table;
}

std::vector<Layout> cross_checked(const Words& starts) {
  std::vector<Layout> layouts;
  for (const std::string& name : layout_names()) {
    if (!contains(starts, split(name, "._")[0])) continue;
    layouts.push_back(find_layout(name));
    if (layouts.back().evidence.level != "cross-checked") layouts.pop_back();
  }
  return layouts;
}

TEST(LayoutEvidence, BlackwellsMovesEqualCutesTraits) {
  const auto table = read_table("cute.txt");
  const std::vector<Layout> layouts = cross_checked({"ldmatrix", "stmatrix"});
  EXPECT_EQ(layouts.size(), table.size());
  for (const Layout& layout : layouts) {
    std::string elements = "registers";
    for (const auto& cell : layout.views[0].cells) {
      elements += " " + std::to_string(cell->at.row) + " " + std::to_string(cell->at.column);
    }
    EXPECT_EQ(elements, table.at(layout.name)) << layout.name;
  }
}

TEST(LayoutEvidence, TensorMemoryMovesEqualCutesTraits) {
  std::set<std::string> compared;
  for (const auto& [name, theirs] : read_table("cute_tensor_memory.txt")) {
    const Layout layout = find_layout(name);
    const View& view = layout.views[0];
    Words cells;
    for (unsigned i = 0; i < view.cells.size(); i += 32 / view.bits)
      cells.push_back(std::to_string(view.cells[i]->at.column * 32 + view.cells[i]->at.row));
    EXPECT_EQ(join(cells, " "), theirs) << name;
    compared.insert(layout.name);
  }
  for (const Layout& layout : cross_checked({"tcgen05"}))
    EXPECT_TRUE(compared.contains(layout.name)) << layout.name;
}

TEST(LayoutEvidence, NarrowFragmentsAndScalesEqualCutesTraits) {
  // From lane and index to m (or n) + its extent * k, as mma_traits_sm120.hpp has them.
  const std::map<std::string, std::string> traits{{"A8", "((4,8),(4,2,2)):((64,1),(16,8,256))"},
                                                  {"B8", "((4,8),(4,2)):((32,1),(8,128))"},
                                                  {"A4", "((4,8),(8,2,2)):((128,1),(16,8,512))"},
                                                  {"B4", "((4,8),(8,2)):((64,1),(8,256))"},
                                                  {"D32", "((4,8),(2,2)):((32,1),(16,8))"},
                                                  {"A_scales8", "((2,2,8),4):((8,0,1),16)"},
                                                  {"B_scales8", "((4,8),4):((0,1),8)"}};
  const std::vector<Layout> layouts = cross_checked({"mma"});
  EXPECT_EQ(layouts.size(), 4);
  for (const Layout& layout : layouts) {
    for (const View& view : layout.views) {
      const auto cute = parse_cute(traits.at(view.name + std::to_string(view.bits)));
      const bool is_b = view.name.starts_with('B');
      for (unsigned i = 0; i < view.cells.size(); ++i) {
        if (!view.cells[i]) continue;
        const MatrixIndex at = is_b ? view.cells[i]->at.transposed() : view.cells[i]->at;
        ASSERT_EQ(cute({i / view.per_holder, i % view.per_holder}),
                  at.row + (is_b ? 8 : 16) * at.column)
            << layout.name << ", " << view.name << ' ' << i;
      }
    }
  }
}

TEST(LayoutEvidence, TransposingLoadsDeliverWhatTritonExpectsOfThem) {
  const auto table = read_table("triton_loads.txt");
  const std::vector<Layout> layouts = cross_checked({"ds", "global"});
  EXPECT_EQ(layouts.size(), table.size());
  for (const Layout& layout : layouts) {
    const View& view = layout.views[0];
    const Words numbers = split(table.at(layout.name));
    ASSERT_EQ(numbers.size(), view.holders() + view.cells.size());
    for (unsigned i = 0; i < view.cells.size(); ++i) {
      const auto [from_lane, offset] = view.cells[i]->at;
      ASSERT_EQ(std::stoul(numbers[from_lane]) + offset, std::stoul(numbers[view.holders() + i]))
          << layout.name << ", element " << i;
    }
  }
}

TEST(LayoutEvidence, AmdFragmentsEqualTritonsLayouts) {
  const auto table = read_table("triton_products.txt");
  std::vector<Layout> layouts = cross_checked({"v"});
  for (const char* name : {"v_mfma_scale_32x32x64", "v_mfma_scale_16x16x128", "v_wmma_scale"}) {
    layouts.push_back(find_layout(std::string(name) + "_f8f6f4.fp4"));
  }
  std::set<std::string> used;
  for (const Layout& layout : layouts) {
    const View& a = layout.views[0];
    if (a.blocks > 1) continue;  // The next test has those.
    const std::string side = std::to_string(a.rows.size);
    const bool mixed = layout.name.find("f8f6f4") != std::string::npos;
    for (const View& view : layout.views) {
      const std::string key = join({layout.name.substr(2, 4) + (mixed ? "_f8f6f4" : ""),
                                    join({side, side, std::to_string(a.columns.size)}, "x"),
                                    std::to_string(a.bits), view.name},
                                   ":");
      EXPECT_EQ(notation_of(view).triton, to_ttgir(parse_triton(table.at(key)))) << layout.name;
      used.insert(key);
    }
  }
  EXPECT_EQ(used.size(), table.size());
}

TEST(LayoutEvidence, MfmaBlocksLieSideBySideAsInTriton) {
  const auto table = read_table("triton_tables.txt");
  std::vector<Layout> layouts = cross_checked({"v"});
  std::erase_if(layouts, [](const Layout& layout) { return layout.views[0].blocks == 1; });
  EXPECT_EQ(layouts.size(), 4);
  for (const Layout& layout : layouts) {
    const std::string depth = std::to_string(layout.views[0].columns.size);
    for (const View& view : layout.views) {
      Words coordinates;
      for (const auto& cell : view.cells) {
        coordinates.push_back(std::to_string(cell->at.row));
        coordinates.push_back(std::to_string(cell->block * view.columns.size + cell->at.column));
      }
      EXPECT_EQ(coordinates, split(table.at("4x4x" + join({depth, view.name}, ":"))))
          << layout.name;
    }
  }
}

TEST(LayoutEvidence, PaddedTilesEqualTritonsLayout) {
  const std::vector<Layout> layouts = cross_checked({"tensor"});
  ASSERT_EQ(layouts.size(), 1);
  const View& view = layouts[0].views[0];
  Words addresses;
  for (unsigned i = 0; i < view.cells.size(); ++i) {
    if (view.cells[i] && view.cells[i]->at.column % 16 == 0) {
      addresses.push_back(std::to_string(i * view.bits / 8));
    }
  }
  EXPECT_EQ(addresses, split(read_table("triton_tables.txt").at("padded")));
}

}  // namespace
}  // namespace gpusim::layout
