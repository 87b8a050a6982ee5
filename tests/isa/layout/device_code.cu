// Every layout rule, called from a kernel with values that the compiler cannot know. It is only
// compiled, as CUDA and as HIP, and needs neither's headers.
#include "gpusim/layout/amd.h"
#include "gpusim/layout/ldmatrix.h"
#include "gpusim/layout/matrix_descriptor.h"
#include "gpusim/layout/quad_pair.h"
#include "gpusim/layout/tensor_box.h"

using namespace gpusim;

extern "C" __attribute__((global)) void use_rules(unsigned* out, unsigned lane, unsigned index,
                                                  unsigned form, unsigned long long bits) {
  const auto operand = static_cast<MmaOperand>(form);
  const auto contiguity = static_cast<Contiguity>(form);
  const MatrixDescriptor matrix = decode_matrix_descriptor(bits);
  BoxWalk walk(4, {0, lane, index, 0});
  walk.tile(1, form);
  walk.slide(2, form, -1, -1, index);
  walk.advance();

  *out++ = matrix_move_source(static_cast<MatrixMove>(form), lane, index).from_lane;
  *out++ = movmatrix_source(lane, index).from_lane;
  *out++ = register_part(index, form).reg;
  *out++ = fragment_element(MmaShape{16, 8, 16}, operand, 16, lane, index).row;
  *out++ = quad_pair_multiplicand(contiguity, lane, index).row;
  *out++ = quad_pair_accumulator(form, lane, index).row;
  *out++ = encode_matrix_descriptor(matrix);
  *out++ = matrix_element_address(matrix, contiguity, 2, lane, index);
  *out++ = box_address(matrix.swizzle, 0, form, lane, index);
  *out++ = walk.position()[2];
  *out++ = transposing_load_source(static_cast<TransposingLoad>(form), lane, index).from_lane;
  *out++ = fragment_element(AmdProduct{{32, 32, 8}, form}, operand, lane, index).at.row;
  *out++ = padded_offset(decode_padding(form, index), lane);
}
