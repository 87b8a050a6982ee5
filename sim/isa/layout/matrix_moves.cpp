// The layouts of ldmatrix, stmatrix and movmatrix.
#include "gpusim/layout/ldmatrix.h"
#include "sim/isa/layout/families.h"

namespace gpusim::layout {
namespace {

constexpr unsigned kLanes = 32;

struct Form {
  std::string opcode;
  std::string shape;
  bool trans;
  std::string format;  ///< In memory.
  MatrixMove move;

  unsigned registers_each() const { return move == MatrixMove::kM16N16Trans ? 2 : 1; }
  bool is_packed() const { return format.ends_with("_p32") || format.ends_with("_p64"); }
  std::string name(unsigned count) const {
    return join({opcode, "sync.aligned", shape, "x" + std::to_string(count), trans ? "trans" : "",
                 "shared", is_packed() ? "b8x16" : "", format},
                ".");
  }
};

/// Hopper's come first, and are what a name means that has neither a shape nor a format.
const std::vector<Form>& forms() {
  using enum MatrixMove;
  static const std::vector<Form> all{
      {"ldmatrix", "m8n8", false, "b16", kM8N8},
      {"ldmatrix", "m8n8", true, "b16", kM8N8Trans},
      {"stmatrix", "m8n8", false, "b16", kM8N8},
      {"stmatrix", "m8n8", true, "b16", kM8N8Trans},
      {"ldmatrix", "m8n16", false, "b6x16_p32", kM8N16},
      {"ldmatrix", "m8n16", false, "b4x16_p64", kM8N16},
      {"ldmatrix", "m16n16", true, "b8", kM16N16Trans},
      {"ldmatrix", "m16n16", true, "b6x16_p32", kM16N16Trans},
      {"ldmatrix", "m16n16", true, "b4x16_p64", kM16N16Trans},
      {"stmatrix", "m16n8", true, "b8", kM16N8Trans},
  };
  return all;
}

Words names_of(const Form& form) {
  Words names;
  for (unsigned count = 1; count * form.registers_each() <= 4; count *= 2) {
    names.push_back(form.name(count));
  }
  return names;
}

Evidence evidence_for(const Form& form) {
  if (form.shape == "m8n8") return recorded_on_hopper();
  if (form.is_packed() && form.trans) return {"manual", "the .b8 form's rule; CuTe lacks this one"};
  return {"cross-checked", "against CuTe's copy traits in CUTLASS 4.2"};
}

std::string about(const Form& form) {
  std::string text = form.opcode == "ldmatrix" ? "Loads" : "Stores";
  text += " matrices whose rows are 16 bytes each, at the addresses that the first lanes give.";
  if (!form.is_packed()) return text;
  return text + "\nA row is sixteen " + form.format[1] +
         "-bit elements, which the offset counts, and then padding. Each gets a byte.";
}

const Form& take_form(const std::string& opcode, Modifiers& in) {
  const bool trans = in.take_flag("trans");
  const bool packed = in.take_flag("b8x16");
  const std::string shape = in.take("m8n8 m8n16 m16n16 m16n8");
  const std::string format = in.take("b16 b8 b6x16_p32 b4x16_p64");
  in.finish();
  Words all;
  for (const Form& form : forms()) {
    if (form.opcode != opcode) continue;
    all.push_back(join({form.shape, form.trans ? "trans" : "", form.format}, "."));
    // Where a shape exists only transposed, .trans goes without saying.
    const bool fits_trans = trans == form.trans || (!trans && form.shape != "m8n8");
    if (fits_trans && (shape.empty() || shape == form.shape) &&
        (format.empty() || format == form.format) && (!packed || form.is_packed())) {
      return form;
    }
  }
  in.fail(opcode + " has only " + join(all, ", "));
}

Layout move_layout(const std::string& opcode, Modifiers& in) {
  in.take_all("sync aligned shared shared::cta");
  const std::string times = in.take("x1 x2 x4");
  const Form& form = take_form(opcode, in);
  if (times.empty()) in.fail_ambiguous(names_of(form));
  const unsigned count = times[1] - '0';
  const unsigned registers = count * form.registers_each();
  if (registers > 4) in.fail(form.shape + " has only .x1 and .x2");
  const unsigned bits = register_element_bits(form.move);
  const auto source = [&](unsigned lane, unsigned index) {
    return matrix_move_source(form.move, lane, index);
  };
  return {form.name(count),
          about(form),
          evidence_for(form),
          {addressed_view(kLanes, registers * kTileLines, registers * 32 / bits, bits, source)}};
}

constexpr const char* kMovmatrix = "movmatrix.sync.aligned.m8n8.trans.b16";

}  // namespace

Layout ldmatrix_layout(Modifiers& in) { return move_layout("ldmatrix", in); }

Layout stmatrix_layout(Modifiers& in) { return move_layout("stmatrix", in); }

Layout movmatrix_layout(Modifiers& in) {
  in.take_all("sync aligned m8n8 trans b16");
  in.finish();
  return {kMovmatrix,
          "Transposes a matrix between registers. The offset is the half of from_lane's source.",
          recorded_on_hopper(),
          {addressed_view(kLanes, kLanes, 2, 16, movmatrix_source)}};
}

Words matrix_move_names() {
  Words names;
  for (const Form& form : forms()) {
    for (const std::string& name : names_of(form)) names.push_back(name);
  }
  names.emplace_back(kMovmatrix);
  return names;
}

}  // namespace gpusim::layout
