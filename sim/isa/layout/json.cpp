// Layouts for programs. docs/layouts.md lists the fields, none of which may be taken away.
#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

#include "sim/isa/layout/catalogue.h"
#include "sim/isa/layout/notation.h"
#include "sim/isa/layout/picture.h"

namespace gpusim::layout {
namespace {

namespace json = boost::json;

json::object element_json(const View& view, unsigned number, const BlockIndex& cell) {
  json::object element;
  if (view.kind == View::Kind::kMemory) {
    element["address"] = number * view.bits / 8;
  } else if (view.kind == View::Kind::kTensorMemory) {
    const RegisterPart part = register_part(number % view.per_holder, view.bits);
    element["lane"] = number / view.per_holder;
    element["cell"] = part.reg;
    element["element"] = part.element;
  } else {
    const unsigned holder = number / view.per_holder;
    const RegisterPart part = register_part(number % view.per_holder, view.bits);
    if (view.spans_warps()) element["warp"] = holder / 32;
    element["lane"] = view.spans_warps() ? holder % 32 : holder;
    element["register"] = part.reg;
    element["element"] = part.element;
    if (view.bits == 6) element["bit"] = part.bit;
  }
  const bool addressed = view.kind == View::Kind::kAddressed;
  if (view.blocks > 1) element["block"] = cell.block;
  element[addressed ? "from_lane" : "row"] = cell.at.row;
  element[addressed ? "offset" : "column"] = cell.at.column;
  return element;
}

json::value text_or_null(const std::string& text) {
  return text.empty() ? json::value() : json::value(text);
}

void add_view(json::object& object, const View& view) {
  const Notation notation = notation_of(view);
  object["element_bits"] = view.bits;
  object["axes"] = json::array{view.rows.name, view.columns.name};
  object["shape"] = json::array{view.rows.size, view.columns.size};
  object["triton"] = text_or_null(notation.triton);
  object["cute"] = text_or_null(notation.cute);
  json::array elements;
  for (unsigned i = 0; i < view.cells.size(); ++i) {
    if (const auto& cell = view.cells[i]) elements.emplace_back(element_json(view, i, *cell));
  }
  object["elements"] = std::move(elements);
}

json::object summary_json(const std::string& name, const Evidence& evidence) {
  return {{"name", name}, {"evidence", evidence.level}, {"evidence_details", evidence.details}};
}

}  // namespace

std::string to_json(const Layout& layout) {
  json::object object = summary_json(layout.name, layout.evidence);
  if (layout.views.size() == 1) {
    add_view(object, layout.views[0]);
  } else {
    json::object& operands = object["operands"].emplace_object();
    for (const View& view : layout.views) add_view(operands[view.name].emplace_object(), view);
  }
  return json::serialize(object) + "\n";
}

std::string list_json() {
  json::array list;
  for (const std::string& name : layout_names()) {
    list.emplace_back(summary_json(name, find_layout(name).evidence));
  }
  return json::serialize(list) + "\n";
}

}  // namespace gpusim::layout
