#include <gpusim/layout/ldmatrix.h>

static_assert(gpusim::matrix_move_source(gpusim::MatrixMove::kM8N8, 6, 5).from_lane == 17);
