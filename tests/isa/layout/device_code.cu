// Every layout rule, called from a kernel with values that the compiler cannot know. It is only
// compiled, as CUDA and as HIP, and needs neither's headers.
#include "gpusim/layout/amd.h"
#include "gpusim/layout/block_scale.h"
#include "gpusim/layout/ldmatrix.h"
#include "gpusim/layout/matrix_descriptor.h"
#include "gpusim/layout/quad_pair.h"
#include "gpusim/layout/tcgen05_descriptor.h"
#include "gpusim/layout/tensor_box.h"
#include "gpusim/layout/tensor_memory.h"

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
  *out++ = scale_source(operand, ScaleSelector{0, index}, lane, 0).lane;
  *out++ = quad_pair_multiplicand(contiguity, lane, index).row;
  *out++ = quad_pair_accumulator(form, lane, index).row;
  *out++ = encode_matrix_descriptor(matrix);
  *out++ = matrix_element_address(matrix, contiguity, 2, lane, index);
  *out++ = box_address(matrix.swizzle, 0, form, lane, index);
  *out++ = walk.position()[2];
  *out++ = transposing_load_source(static_cast<TransposingLoad>(form), lane, index).from_lane;
  *out++ = fragment_element(AmdProduct{{32, 32, 8}, form}, operand, lane, index).at.row;
  *out++ = padded_offset(decode_padding(form, index), lane);

  const auto kind = static_cast<ProductKind>(form);
  const Datapath path = datapath_of(index, lane != 0, form != 0, bits != 0);
  const OperandDescriptor described = decode_operand_descriptor(bits);
  *out++ = tensor_move_cell(static_cast<TensorMove>(form), lane, index).column;
  *out++ = tensor_copy_row(static_cast<TensorCopy>(form), lane).value_or(0);
  *out++ = encode_tensor_address(accumulator_cell(path, form, lane, index));
  *out++ = tensor_operand_bits(path, form, lane, index).bit;
  *out++ = scale_bits(form, lane, index).bit + sparse_metadata_bits(form != 0, lane, index).bit;
  *out++ = encode_operand_descriptor(described);
  *out++ = operand_chunk_address(described, contiguity, lane, index);
  *out++ = encode_instruction_descriptor(kind, decode_instruction_descriptor(kind, index));
  *out++ = is_zero_column(bits, form, index);
}
