"""Holds gpusim's declarations of CUDA's functions and types to the real headers and libraries."""

import re
import subprocess
from pathlib import Path

import pytest
from cuda_tools import HERE, Exec, Nvcc, Require

ROOT = HERE.parents[2]
SOURCES = sorted((ROOT / "sim/runtime/cuda").glob("[dr]*/*.cpp"))  # The driver and the runtime.

HEADERS = [
    "cuda.h",
    "cuda_runtime_api.h",
    "cudaProfiler.h",
    "cuda_profiler_api.h",
    "fatbinary_section.h",
]
REAL = "".join(f"#include <{header}>\n" for header in HEADERS)

# Parameters are passed alike if they have the same size. What pointers lead to is checked by name.
SAME_SHAPE = """
template <class R, class... A, class S, class... B>
constexpr bool same_shape(R (*)(A...), S (*)(B...)) {
  return std::is_same_v<std::index_sequence<sizeof(R), sizeof(A)...>,
                        std::index_sequence<sizeof(S), sizeof(B)...>>;
}
"""

# Our type, the real one, and pairs of members.
TYPES = [
    ("LaunchAttribute", "CUlaunchAttribute", "value value"),
    ("LaunchAttribute", "cudaLaunchAttribute", "value val"),
    ("LaunchSettings", "CUlaunchConfig", "shared_bytes sharedMemBytes attributes attrs"),
    ("RuntimeLaunch", "cudaLaunchConfig_t", "shared_bytes dynamicSmemBytes attributes attrs"),
    ("BoxCopy", "CUDA_MEMCPY3D", "from.device srcDevice to.pitch dstPitch depth Depth"),
    ("RectangleCopy", "CUDA_MEMCPY2D", "from.host srcHost to.pitch dstPitch height Height"),
    ("RuntimeCopy", "cudaMemcpy3DParms", "to.memory.height dstPtr.ysize direction kind"),
    ("BoxCopy", "CUDA_MEMCPY3D_PEER", "from.context srcContext to.context dstContext depth Depth"),
    ("RuntimePeerCopy", "cudaMemcpy3DPeerParms", "to_device dstDevice extent extent"),
    ("BackingProperties", "CUmemAllocationProp", "request.location location hints allocFlags"),
    ("TeamProperties", "CUmulticastObjectProp", "size size flags flags"),
    ("AccessGrant", "CUmemAccessDesc", "rights flags"),
    ("PoolProperties", "CUmemPoolProps", "request.location location most_bytes maxSize"),
    ("PoolProperties", "cudaMemPoolProps", "request.location location most_bytes maxSize"),
    ("KernelProperties", "cudaFuncAttributes", "numbers maxThreadsPerBlock"),
    ("EdgeData", "CUgraphEdgeData", "to_port to_port type type"),
    ("EdgeData", "cudaGraphEdgeData", "to_port to_port type type"),
    ("NodeLaunch", "cudaKernelNodeParams", "block blockDim arguments kernelParams extra extra"),
    ("NodeLaunch", "CUDA_KERNEL_NODE_PARAMS_v1", "shared_bytes sharedMemBytes extra extra"),
    ("KernelNode", "CUDA_KERNEL_NODE_PARAMS", "launch.grid gridDimX kernel kern context ctx"),
    ("CopyNode", "CUDA_MEMCPY_NODE_PARAMS", "context copyCtx box copyParams"),
    ("RuntimeCopyNode", "cudaMemcpyNodeParams", "copy copyParams"),
    ("Fill", "CUDA_MEMSET_NODE_PARAMS", "value value element_size elementSize height height"),
    ("Fill", "cudaMemsetParams", "value value element_size elementSize height height"),
    ("HostNode", "cudaHostNodeParams", "data userData"),
    ("AllocationNode", "CUDA_MEM_ALLOC_NODE_PARAMS", "grants accessDescs address dptr"),
    ("AllocationNode", "cudaMemAllocNodeParams", "grants accessDescs size bytesize"),
    ("ValueRequest", "CUstreamBatchMemOpParams", "value waitValue.value flags writeValue.flags"),
    ("ValuesNode", "CUDA_BATCH_MEM_OP_NODE_PARAMS", "requests paramArray flags flags"),
    ("NodeParameters", "CUgraphNodeParams", "body kernel"),
    ("NodeParameters", "cudaGraphNodeParams", "body kernel"),
    ("Instantiation", "CUDA_GRAPH_INSTANTIATE_PARAMS", "outcome result_out"),
    (
        "Instantiation",
        "cudaGraphInstantiateParams",
        "upload_stream uploadStream outcome result_out",
    ),
    ("UpdateOutcome", "cudaGraphExecUpdateResultInfo", "node errorNode from errorFromNode"),
    ("FatBinaryWrapper", "__fatBinC_Wrapper_t", "binary data parts filename_or_fatbins"),
]


def exported(library: Path) -> set[str]:
    listing = subprocess.check_output(["nm", "-D", "--defined-only", library], text=True)
    return set(re.findall(r" (_*cu\w+(?:@@\S+)?)$", listing, re.MULTILINE))


def test_every_real_function_links(run: Exec, nvcc: Nvcc, runtime: tuple[int, Path]) -> None:
    major, root = runtime
    ours = run.gpusim.parent / "lib/gpusim"
    name = f"libcudart.so.{major}"
    real = exported(next(root.glob(f"lib*/{name}")))
    assert f"cudaMalloc@@{name}" in real
    assert real - exported(ours / name) == set()
    stub = next(nvcc.root.glob("lib*/stubs/libcuda.so"))
    public = {each for each in exported(stub) if each[2].isupper()}
    assert public - exported(ours / "libcuda.so.1") == set()


def compiler_for(nvcc: Nvcc, major: int, root: Path) -> list[str]:
    includes = [
        f"-I{each}" for each in (ROOT, ROOT / "include", root / "include", nvcc.root / "include")
    ]
    return ["g++", "-std=c++20", "-w", f"-DGPUSIM_CUDA_MAJOR={major}", *includes]


@pytest.fixture
def compiler(nvcc: Nvcc, runtime: tuple[int, Path]) -> list[str]:
    return compiler_for(nvcc, *runtime)


def same_shapes(
    run: Exec, compiler: list[str], libraries: list[str], real: str, sources: list[Path], space: str
) -> list[str]:
    """C++ that compiles if the functions in `sources` take what the headers in `real` declare."""
    files = [run.gpusim.parent / "lib/gpusim" / name for name in libraries]
    listing = subprocess.check_output(["nm", "-D", *files], text=True)
    modelled = set(re.findall(r" T (cu\w+)", listing))
    declared = subprocess.check_output([*compiler, "-E", "-xc++", "-"], input=real, text=True)
    overloaded = set(re.findall(r"static inline cublasStatus_t (\w+)", declared))
    shared = sorted(modelled & set(re.findall(r"\b(cu\w+)\s*\(", declared)) - overloaded)
    assert len(shared) > 150

    # Ours are renamed, since both have C linkage.
    lines = [real, *(f"#undef {name}\n#define {name} our_{name}" for name in modelled)]
    lines += [f'#include "{source}"' for source in sources]
    lines += [f"#undef {name}" for name in modelled]
    lines += [SAME_SHAPE, f"namespace ours = {space};"]
    return lines + [f'static_assert(same_shape(ours::our_{n}, {n}), "{n}");' for n in shared]


def compile_lines(compiler: list[str], lines: list[str]) -> None:
    subprocess.run(
        [*compiler, "-fsyntax-only", "-xc++", "-"], input="\n".join(lines), text=True, check=True
    )


def test_cublas_declarations_match_the_headers(run: Exec, nvcc: Nvcc, require: Require) -> None:
    require((nvcc.root / "include/cublasLt.h").exists(), "the toolkit has no cuBLAS")
    compiler = compiler_for(nvcc, nvcc.major, nvcc.root)
    libraries = [f"libcublas.so.{nvcc.major}", f"libcublasLt.so.{nvcc.major}"]
    sources = sorted((ROOT / "sim/runtime/cuda/blas").glob("*/*.cpp"))
    lines = same_shapes(run, compiler, libraries, "#include <cublasLt.h>", sources, "gpusim::blas")
    lines.append("static_assert(sizeof(ours::Advice) == sizeof(cublasLtMatmulHeuristicResult_t));")
    compile_lines(compiler, lines)


def test_declarations_match_the_headers(
    run: Exec, compiler: list[str], runtime: tuple[int, Path]
) -> None:
    libraries = ["libcuda.so.1", f"libcudart.so.{runtime[0]}"]
    lines = same_shapes(run, compiler, libraries, REAL, SOURCES, "gpusim::cuda")
    for own, their, pairs in TYPES:
        lines.append(f"static_assert(sizeof(ours::{own}) == sizeof({their}));")
        members = pairs.split()
        for a, b in zip(members[::2], members[1::2], strict=True):
            lines.append(f"static_assert(offsetof(ours::{own}, {a}) == offsetof({their}, {b}));")
    lines.append("static_assert(ours::kDevicePropertiesBytes == sizeof(cudaDeviceProp));")
    compile_lines(compiler, lines)


def test_device_properties_lie_where_the_header_has_them(
    compiler: list[str], runtime: tuple[int, Path], tmp_path: Path
) -> None:
    major, _ = runtime
    table = (ROOT / "sim/runtime/cuda/runtime/properties.h").read_text()
    names = [
        name
        for name, only in re.findall(r'\{"(\w+)", k\w+, \{.*?\}(?:, (\d+))?\}', table)
        if only in ("", str(major))
    ]
    checks = "".join(f"CHECK({n})" for n in names)
    program = f"""{REAL}#include <string>
        #include "sim/runtime/cuda/runtime/properties.h"
        #define CHECK(N) if (name == #N) \\
          ++seen, wrong += offset - offsetof(cudaDeviceProp, N) >= sizeof(cudaDeviceProp::N);
        int main() {{
          int wrong = 0, seen = 0;
          gpusim::cuda::for_each_device_property([&](auto& property, int, size_t offset) {{
            const std::string name = property.name;
            {checks}
          }});
          return wrong != 0 || seen < 100;
        }}"""
    subprocess.run(
        [*compiler, "-xc++", "-", "-o", tmp_path / "offsets"], input=program, text=True, check=True
    )
    subprocess.run([tmp_path / "offsets"], check=True)
