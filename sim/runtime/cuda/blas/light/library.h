// What libcublasLt says about itself. libcublas says the same.
#pragma once

#include "sim/runtime/cuda/blas/calls.h"

namespace gpusim::blas {

extern "C" {
std::size_t cublasLtGetVersion();
std::size_t cublasLtGetCudartVersion();
Status cublasLtGetProperty(int property, int* value);
const char* cublasLtGetStatusName(Status status);
const char* cublasLtGetStatusString(Status status);
}

}  // namespace gpusim::blas
