"""Runs the LLVM code that Numba gives to NVVM, compiled for the CPU instead.

The threads are those of the CUDA C++ emulator. Shared memory is one global array, which starts as
junk. No access is checked but by the guards round each buffer.
"""

import re
from functools import cache, partial
from pathlib import Path
from typing import Any

from llvmlite import binding
from numba.cuda.core.compiler_lock import global_compiler_lock

from warppiece.implementations.device.runtime import Kernel, Runtime
from warppiece.implementations.numba.build import ENTRY_NAME, Build
from warppiece.implementations.numba.extension import numba_type
from warppiece.implementations.numba.toolchain import lower
from warppiece.implementations.structs import declared_types, layout_of, pack_fields

from ...emulators.errors import CompileError

_SERVICES = ["THREAD", "BLOCK", "SYNC_BLOCK", "SYNC_WARP", "SHUFFLE", "VOTE", "BYTE_PERM"]


def _serve(service: str, *arguments: str) -> str:
    padded = [str(_SERVICES.index(service)), *arguments, "0", "0", "0", "0"][:5]
    listed = ", ".join(f"i32 {argument}" for argument in padded)
    return f"%serve = load ptr, ptr @serve\n%result = call i32 %serve({listed})"


_GPU_FUNCTIONS = f"""
@serve = global ptr null
define i32 @gpu.read.ptx.sreg.tid.x() {{ {_serve("THREAD")} ret i32 %result }}
define i32 @gpu.read.ptx.sreg.ctaid.x() {{ {_serve("BLOCK")} ret i32 %result }}
define i32 @gpu.read.ptx.sreg.tid.y() {{ ret i32 0 }}
define i32 @gpu.read.ptx.sreg.tid.z() {{ ret i32 0 }}
define i32 @gpu.read.ptx.sreg.ctaid.y() {{ ret i32 0 }}
define i32 @gpu.read.ptx.sreg.ctaid.z() {{ ret i32 0 }}
define void @gpu.barrier0() {{ {_serve("SYNC_BLOCK")} ret void }}
define void @gpu.bar.warp.sync(i32 %mask) {{ {_serve("SYNC_WARP", "%mask")} ret void }}
define {{i32, i1}} @gpu.shfl.sync.i32(i32 %mask, i32 %mode, i32 %value, i32 %lane, i32 %clamp) {{
    {_serve("SHUFFLE", "%mask", "%mode", "%value", "%lane")}
    %pair = insertvalue {{i32, i1}} zeroinitializer, i32 %result, 0
    ret {{i32, i1}} %pair
}}
define {{i32, i1}} @gpu.vote.sync(i32 %mask, i32 %mode, i1 %vote) {{
    %wide = zext i1 %vote to i32
    {_serve("VOTE", "%mask", "%mode", "%wide")}
    %truth = icmp ne i32 %result, 0
    %half = insertvalue {{i32, i1}} zeroinitializer, i32 %result, 0
    %pair = insertvalue {{i32, i1}} %half, i1 %truth, 1
    ret {{i32, i1}} %pair
}}
define i32 @__nv_byte_perm(i32 %low, i32 %high, i32 %selector) {{
    {_serve("BYTE_PERM", "%low", "%high", "%selector")}
    ret i32 %result
}}
define i32 @__nv_brev(i32 %bits) {{
    %reversed = call i32 @llvm.bitreverse.i32(i32 %bits)
    ret i32 %reversed
}}
declare i32 @llvm.bitreverse.i32(i32)
define i64 @__nv_umul64hi(i64 %left, i64 %right) {{
    %wide_left = zext i64 %left to i128
    %wide_right = zext i64 %right to i128
    %product = mul i128 %wide_left, %wide_right
    %shifted = lshr i128 %product, 64
    %high = trunc i128 %shifted to i64
    ret i64 %high
}}
"""

_RUN = """
declare void @{entry}({first}, {second})
define void @run(ptr %serve, ptr %first_address, ptr %second_address) {{
    store ptr %serve, ptr @serve
    %first = load {first}, ptr %first_address
    %second = load {second}, ptr %second_address
    call void @{entry}({first} %first, {second} %second)
    ret void
}}
"""


def load_kernel(build: Build, runtime: Runtime) -> Kernel:
    """The kernel must take two records."""
    first, second = (layout_of(record).size for record in _parameters(build))
    sizes = f"#define FIRST_BYTES {first}\n#define SECOND_BYTES {second}\n"
    source = sizes + Path(__file__).with_name("bridge.cu").read_text("utf-8")
    with global_compiler_lock:
        code = pack_fields(_engine(build).get_function_address("run"))
    return partial(_launch, runtime.compile(source, "bridge"), code)


def _launch(bridge: Kernel, code: Any, blocks: int, threads: int, *structs: Any) -> None:
    bridge(blocks, threads, code, *structs)


def _parameters(build: Build) -> list[Any]:
    return list(declared_types(build.kernel()).values())[:-1]


@cache
def _engine(build: Build) -> Any:
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    machine = binding.Target.from_default_triple().create_target_machine(opt=0, jit=True)
    modules = lower(build.kernel(), build.bounds)
    first, second = (numba_type(record).llvm for record in _parameters(build))
    run = _RUN.format(entry=ENTRY_NAME, first=first, second=second)
    program = binding.parse_assembly(_for_the_cpu(_GPU_FUNCTIONS + run))
    for module in modules:
        program.link_in(binding.parse_assembly(_for_the_cpu(module)))
    program.triple, program.data_layout = machine.triple, str(machine.target_data)
    program.verify()
    declared = (function.name for function in program.functions if function.is_declaration)
    if missing := [name for name in declared if not name.startswith("llvm.")]:
        raise CompileError(f"the emulator has no {', '.join(missing)}")
    passes = binding.create_pass_builder(machine, binding.create_pipeline_tuning_options(1))
    passes.getModulePassManager().run(program, passes)
    engine = binding.create_mcjit_compiler(program, machine)
    engine.finalize_object()
    return engine


def _for_the_cpu(module: str) -> str:
    # From the annotations LLVM would give the kernel a GPU's calling convention.
    gpu_only = r"^target .*|^!nvvm\.annotations .*| addrspace\(\d\)"
    module = re.sub(gpu_only, "", module, flags=re.MULTILINE)
    module = re.sub(r"global \[(\d+) x i8\] undef", _junk_array, module)
    module = module.replace("addrspacecast", "bitcast").replace("llvm.nvvm.", "gpu.")
    return module.replace("linkonce_odr", "weak_odr")


def _junk_array(declaration: re.Match[str]) -> str:
    junk = "\\A5" * int(declaration[1])
    return f'global [{declaration[1]} x i8] c"{junk}"'
