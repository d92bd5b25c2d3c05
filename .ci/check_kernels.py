"""Checks the sm_90 machine code of typical kernels for the faults that keep a GPU from the speed of its memory.

usage: check_kernels.py KSHARD_BENCH

It first shows that each check can fail, on the kernels of faulty_kernels.cu.
"""

import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from sass import HotPath, Instruction, Kernel, disassemble, list_kernels


@dataclass
class Limits:
    registers: int = 64
    instructions_per_byte: float = 6
    bytes_in_flight: int = 32


@dataclass
class Case:
    name: str
    pattern: str  # of the kernel's demangled name
    access: str  # STG or LDG: one of 4 bytes for each cell, or for each of its operands
    bytes_per_access: float  # counting each input once, and each output
    trips: tuple[
        int, ...
    ] = ()  # of a thread through the loops around its loads, from the innermost, on 512^3 cells of an H100
    limits: Limits | None = None


BENCH = r"kshard::bench::\(anonymous namespace\)::"
FLOAT_WORD = r"kshard::detail::\(anonymous namespace\)::Word<unsigned int, 1>"
OF_FLOATS = r"std::integer_sequence<int, 0>, float const\*>"
NO_LOADS = Limits(bytes_in_flight=0)

CASES = [
    Case("map", f"RunColumn<.*AssignResult<{BENCH}Axpy>", "STG", 12),
    Case("expression", "RunColumn<.*AssignResult<kshard::detail::Node<[^,]*Plus.*Constant<float>", "STG", 12),
    Case("from_function", f"RunColumn<.*StoreAtIndex<float, 3, {BENCH}Ramp>", "STG", 4, limits=NO_LOADS),
    Case("stencil", f"RunColumn<.*{BENCH}LaplacianAround", "STG", 8),
    # A functor that stores for itself has only one cell's loads in flight.
    Case("stencil by for_each", f"RunColumn<.*{BENCH}StoreStencil>", "STG", 8, (16,), Limits(bytes_in_flight=28)),
    Case("stencil by from_function", f"RunColumn<.*StoreAtIndex<float, 3, {BENCH}Laplacian>", "STG", 8),
    Case("sum", f"ReduceBlock<kshard::Reducer<double, [^,]*Add>, [^,]*Identity, {OF_FLOATS}", "LDG", 4, (8, 2)),
    Case("max", f"ReduceBlock<kshard::Reducer<float, [^,]*, [^,]*ExtremeKey<float>, {OF_FLOATS}", "LDG", 4, (8, 2)),
    Case("dot", r"ReduceBlock<.*WideProduct, [^>]*>, float const\*", "LDG", 4, (8, 4)),
    Case("sum along axes", "ReduceAxesBlock<float, [^,]*Widen<double>", "LDG", 4, (4,)),
    Case("max along axes", "ReduceAxesBlock<float, [^,]*ExtremeKey<float>", "LDG", 4, (4,)),
    Case("cumsum", "ScanChunks<float, [^,]*Add>", "STG", 8, (16,)),
    # Each element takes the five steps of a warp's scan, in double precision.
    Case("cumsum of rows", "ScanRows<float, [^,]*Add>", "STG", 8, (2,), Limits(instructions_per_byte=9)),
    Case("take", "RunColumn<.*GatherSlices<unsigned int>", "STG", 8),
    Case("pairwise", f"RunColumn<.*StorePair<float, {BENCH}Axpy", "STG", 4, limits=NO_LOADS),
    Case("keys of a sort", "RunColumn<.*Encode<unsigned int, unsigned int>", "STG", 8),
    Case("histogram", f"CountInScratch<[^,]*MakeSample, {OF_FLOATS}", "LDG", 4, (8, 2)),
    Case("exact_sum", f"ReduceBlock<[^,]*AddExactly, [^,]*Convert<double>, {OF_FLOATS}", "LDG", 4, (8, 2)),
    Case("copy", f"CopyBlocks<[^,]*MoveColumn<{FLOAT_WORD}", "STG", 8),
    Case("swap of rows", f"CopyRuns<{FLOAT_WORD}", "STG", 8),
    Case("transpose", f"TransposeTiles<{FLOAT_WORD}", "STG", 8),
]

# Each must fail the check that it is named after.
FAULTS = ["stack", "registers", "local_memory", "call", "compare_and_swap", "instructions", "loads_in_flight"]


@dataclass
class Figures:
    registers: int
    stack: int
    instructions_per_byte: float
    bytes_in_flight: int
    loop: list[Instruction]

    @staticmethod
    def of(case: Case, kernel: Kernel, code: list[Instruction]) -> "Figures":
        path = HotPath.of(code)
        accesses = sum(i.is_a(case.access, case.access[:2]) and i.width() == 4 for i in path.nest[0])
        per_byte = path.instructions_per_trip(case.trips) / (max(accesses, 1) * case.bytes_per_access)
        return Figures(kernel.registers, kernel.stack, per_byte, path.bytes_in_flight(), path.loop)

    def faults(self, limits: Limits) -> list[str]:
        failed = {
            "stack": self.stack > 0,
            "registers": self.registers > limits.registers,
            "local_memory": any(i.is_a("LDL", "STL") for i in self.loop),
            "call": any(i.is_a("CALL") for i in self.loop),
            "compare_and_swap": any(".CAS" in i.opcode for i in self.loop),
            "instructions": self.instructions_per_byte > limits.instructions_per_byte,
            "loads_in_flight": self.bytes_in_flight < limits.bytes_in_flight,
        }
        return [fault for fault in FAULTS if failed[fault]]


def measure(binary: Path, cases: list[Case]) -> list[Figures]:
    kernels = list_kernels(binary)
    chosen = []
    for case in cases:
        # Kokkos passes large arguments through other memory, and its launch then waits for the last one.
        matches = [
            k for k in kernels if re.search(case.pattern, k.name) and not re.search("launch_(constant|global)", k.name)
        ]
        if not matches:
            sys.exit(f"{binary} has no kernel for {case.name} that is launched by its arguments: {case.pattern}")
        chosen.append(matches[0])
    code = disassemble(binary, chosen)
    return [Figures.of(case, kernel, code[kernel.symbol]) for case, kernel in zip(cases, chosen, strict=True)]


def expect_checks_to_fail() -> None:
    with tempfile.TemporaryDirectory() as folder:
        cubin = Path(folder) / "faulty.cubin"
        source = Path(__file__).with_name("faulty_kernels.cu")
        subprocess.run(["nvcc", "-arch=sm_90", "-cubin", "-o", cubin, source], check=True)
        cases = [Case(fault, f"^faulty_{fault}$", "STG", 8) for fault in FAULTS]
        for case, figures in zip(cases, measure(cubin, cases), strict=True):
            if case.name not in figures.faults(Limits()):
                sys.exit(f"the check of {case.name} passes a kernel that has the fault")


def report(binary: Path, cases: list[Case]) -> bool:
    print(f"{'kernel':<28}{'registers':>10}{'stack':>7}{'instructions/byte':>19}{'bytes in flight':>17}  faults")
    passes = True
    for case, f in zip(cases, measure(binary, cases), strict=True):
        faults = f.faults(case.limits or Limits())
        columns = f"{f.registers:>10}{f.stack:>7}{f.instructions_per_byte:>19.1f}{f.bytes_in_flight:>17}"
        print(f"{case.name:<28}{columns}  {', '.join(faults)}")
        passes = passes and not faults
    return passes


if __name__ == "__main__":
    sys.setrecursionlimit(20000)
    expect_checks_to_fail()
    sys.exit(0 if report(Path(sys.argv[1]), CASES) else 1)
