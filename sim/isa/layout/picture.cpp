#include "sim/isa/layout/picture.h"

#include "sim/isa/layout/catalogue.h"
#include "sim/isa/layout/modifiers.h"
#include "sim/isa/layout/notation.h"

namespace gpusim::layout {
namespace {

using std::to_string;

bool is_memory(const View& view) { return view.kind == View::Kind::kMemory; }

bool is_tensor_memory(const View& view) { return view.kind == View::Kind::kTensorMemory; }

std::string holder_name(const View& view) {
  return is_memory(view)                                  ? "address"
         : view.spans_warps() || view.rows.name == "lane" ? "thread"
                                                          : "lane";
}

std::string register_label(const View& view, unsigned index) {
  const RegisterPart part = register_part(index, view.bits);
  return (is_tensor_memory(view) ? "c" : "r") + to_string(part.reg) +
         (view.bits < 32 ? "." + to_string(part.element) : "");
}

std::string element_label(const View& view, const BlockIndex& cell) {
  return (view.blocks > 1 ? to_string(cell.block) + "/" : "") + to_string(cell.at.row) +
         (view.kind == View::Kind::kAddressed ? "+" : ",") + to_string(cell.at.column);
}

void add(Picture& picture, std::string label, int colour = Picture::kPlain) {
  picture.labels.back().push_back(std::move(label));
  picture.colours.back().push_back(colour);
}

void start_row(Picture& picture, std::string heading) {
  picture.labels.emplace_back();
  picture.colours.emplace_back();
  add(picture, std::move(heading));
}

Picture by_holder(const View& view) {
  const std::string legend = (view.blocks > 1 ? "block/" : "") + view.rows.name +
                             (view.kind == View::Kind::kAddressed ? "+" : ",") + view.columns.name;
  Picture picture{"From " + holder_name(view) + " to element: " + legend};
  if (view.run > 1) picture.title += " of the first of " + to_string(view.run);
  start_row(picture, holder_name(view));
  for (unsigned i = 0; i < view.per_holder; i += view.run) {
    add(picture, is_memory(view) ? "+" + to_string(i * view.bits / 8) : register_label(view, i));
  }
  for (unsigned holder = 0; holder < view.holders(); ++holder) {
    const unsigned first = holder * view.per_holder;
    start_row(picture, to_string(is_memory(view) ? first * view.bits / 8 : holder));
    for (unsigned i = first; i < first + view.per_holder; i += view.run) {
      if (const auto& cell = view.cells[i]) {
        add(picture, element_label(view, *cell),
            static_cast<int>(is_memory(view) ? cell->at.column / view.run : cell->at.row));
      } else {
        add(picture, ".");
      }
    }
  }
  return picture;
}

Picture by_element(const View& view) {
  const std::string part = std::string(is_tensor_memory(view) ? ":cell" : ":register") +
                           (view.bits < 32 ? ".element" : "");
  Picture picture{"From element to " + holder_name(view) + ": " +
                  (is_memory(view) ? "in bytes" : holder_name(view) + part)};
  start_row(picture, (view.blocks > 1 ? "block/" : "") + view.rows.name + "\\" + view.columns.name);
  for (unsigned i = 0; i < view.columns.size; i += view.run) add(picture, to_string(i));
  for (unsigned row = 0; row < view.blocks * view.rows.size; ++row) {
    start_row(picture, (view.blocks > 1 ? to_string(row / view.rows.size) + "/" : "") +
                           to_string(row % view.rows.size));
    for (unsigned i = 0; i < view.columns.size; i += view.run) add(picture, ".");
  }
  for (unsigned i = 0; i < view.cells.size(); i += view.run) {
    const auto& cell = view.cells[i];
    if (!cell) continue;
    const unsigned row = 1 + cell->block * view.rows.size + cell->at.row;
    const unsigned column = 1 + cell->at.column / view.run;
    const unsigned holder = i / view.per_holder;
    const unsigned index = i % view.per_holder;
    if (picture.labels[row][column] != ".") continue;  // Of several copies, it shows the first.
    picture.labels[row][column] = is_memory(view)
                                      ? to_string(i * view.bits / 8)
                                      : to_string(holder) + ":" + register_label(view, index);
    picture.colours[row][column] = static_cast<int>(is_memory(view) ? index / view.run : holder);
  }
  return picture;
}

std::string padded(std::string text) {
  constexpr std::size_t kNameColumn = 68;
  text.resize(std::max(text.size() + 2, kNameColumn), ' ');
  return text;
}

}  // namespace

std::array<Picture, 2> pictures_of(const View& view) { return {by_holder(view), by_element(view)}; }

std::string heading_of(const View& view) {
  return view.name + ": " + (view.blocks > 1 ? to_string(view.blocks) + " blocks of " : "") +
         to_string(view.rows.size) + " x " + to_string(view.columns.size) + " (" + view.rows.name +
         ", " + view.columns.name + "), " + to_string(view.bits) + "-bit elements" +
         (view.about.empty() ? "" : "; " + view.about);
}

std::string to_text(const Layout& layout) {
  std::string text = layout.name + "\n" + layout.about + "\nEvidence: " + layout.evidence.level +
                     " (" + layout.evidence.details + ")\n";
  for (const View& view : layout.views) {
    text += "\n== " + heading_of(view) + "\n";
    const Notation notation = notation_of(view);
    if (!notation.triton.empty()) text += "Triton: " + notation.triton + "\n";
    if (!notation.cute.empty()) {
      text += "CuTe:   " + notation.cute + "  from " + notation.cute_meaning + "\n";
    }
    for (const Picture& picture : pictures_of(view)) {
      text += "\n" + picture.title + "\n" + draw_grid(picture.labels, 160);
    }
  }
  return text;
}

std::string list_text() {
  std::string text;
  for (const std::string& name : layout_names()) {
    text += padded(name) + find_layout(name).evidence.level + "\n";
  }
  for (const Alias& alias : gluon_aliases()) {
    if (alias.meaning == "cp.async") continue;  // Known only so as to say that it has no layout.
    const std::string example(alias.example);
    text += padded(join({std::string(alias.module), std::string(alias.function), example}, ".")) +
            "Gluon for " + join({std::string(alias.meaning), example}, ".") + "\n";
  }
  return text;
}

}  // namespace gpusim::layout
