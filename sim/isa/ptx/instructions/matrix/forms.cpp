#include "sim/isa/ptx/instructions/matrix/forms.h"

#include "sim/isa/ptx/instructions/families.h"

namespace gpusim::ptx {

Forms matrix_forms() {
  Forms all;
  for (const Forms& part : {ldmatrix_forms(), mma_forms(), wgmma_forms(), wmma_memory_forms()}) {
    all.insert(all.end(), part.begin(), part.end());
  }
  return all;
}

}  // namespace gpusim::ptx
