#include "sim/isa/tensor_core/dense_product.h"

#include "sim/isa/tensor_core/dense_element.h"

namespace gpusim::tensor_core {

void multiply(const MatrixProduct& product) {
  for (unsigned column = 0; column < product.n; ++column) {
    for (unsigned row = 0; row < product.m; ++row) {
      product.element(row, column) = dense_element(product, {row, column});
    }
  }
}

}  // namespace gpusim::tensor_core
