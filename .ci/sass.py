"""Reads the machine code of CUDA kernels with cuobjdump, and finds the path that a busy thread takes through it."""

import re
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path


@dataclass(frozen=True)
class Instruction:
    address: int
    is_predicated: bool
    opcode: str
    operands: str

    def is_a(self, *names: str) -> bool:
        return self.opcode.split(".")[0] in names

    def width(self) -> int:
        """The bytes of a load or a store."""
        bits = re.search(r"\.[US]?(8|16|64|128)\b", self.opcode)
        return int(bits[1]) // 8 if bits else 4

    def registers(self) -> list[int]:
        return [int(number) for number in re.findall(r"\bR(\d+)", self.operands)]


@dataclass
class Kernel:
    symbol: str
    name: str
    registers: int
    stack: int


def output_of(*command: str | Path, text: str | None = None) -> str:
    return subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout


def list_kernels(binary: Path) -> list[Kernel]:
    usage = re.findall(r"Function (\S+):\s+REG:(\d+) STACK:(\d+)", output_of("cuobjdump", "-res-usage", binary))
    names = output_of("c++filt", text="\n".join(symbol for symbol, _, _ in usage)).splitlines()
    return [
        Kernel(symbol, name, int(registers), int(stack))
        for (symbol, registers, stack), name in zip(usage, names, strict=True)
    ]


def disassemble(binary: Path, kernels: Iterable[Kernel]) -> dict[str, list[Instruction]]:
    text = output_of("cuobjdump", "-sass", "-fun", ",".join(kernel.symbol for kernel in kernels), binary)
    line = re.compile(r"/\*([0-9a-f]{4,})\*/\s+(@\S+ )?(\S+)([^;]*);")
    return {
        function.split()[0]: [
            Instruction(int(address, 16), bool(guard), opcode, operands)
            for address, guard, opcode, operands in line.findall(function)
        ]
        for function in text.split("Function : ")[1:]
    }


class FlowGraph:
    """The basic blocks of a kernel, and its natural loops. A block goes by the address of its first instruction."""

    END = -1

    def __init__(self, code: list[Instruction]) -> None:
        starts = {0} | {self._target(i) for i in code if i.is_a("BRA")}
        starts |= {after.address for i, after in zip(code, code[1:], strict=False) if i.is_a("BRA", "EXIT", "RET")}
        self.blocks: dict[int, list[Instruction]] = {}
        for instruction in code:
            if instruction.address in starts:
                block = self.blocks[instruction.address] = []
            block.append(instruction)
        following = dict(zip(self.blocks, [*list(self.blocks)[1:], self.END], strict=True))
        self.blocks[self.END] = []

        self.edges: dict[int, list[int]] = {}  # without those that close a loop
        back_edges: list[tuple[int, int]] = []
        self._search(0, following, set(), back_edges)
        self._dominators: dict[int, set[int]] = {}
        self.loops: dict[int, set[int]] = {}
        for latch, header in back_edges:
            self.loops.setdefault(header, {header}).update(self._between(header, latch))
        for latch, header in back_edges:  # a loop may end at its top
            loop = self.loops[header]
            self.edges[latch] += [after for after in self.edges[header] if after not in loop]

    @staticmethod
    def _target(branch: Instruction) -> int:
        return int(branch.operands.split()[-1], 16)

    def _search(self, block: int, following: dict[int, int], open_: set[int], back: list[tuple[int, int]]) -> None:
        self.edges[block] = []
        if block == self.END:
            return
        last = self.blocks[block][-1]
        successors = [self._target(last)] if last.is_a("BRA") else [self.END] if last.is_a("EXIT", "RET") else []
        if not successors or last.is_predicated or "," in last.operands:
            successors.append(following[block])
        open_.add(block)
        for after in successors:
            if after in open_:
                back.append((block, after))
                continue
            self.edges[block].append(after)
            if after not in self.edges:
                self._search(after, following, open_, back)
        open_.remove(block)

    def _between(self, header: int, latch: int) -> set[int]:
        inside, waiting = {header}, [latch]
        while waiting:
            if (block := waiting.pop()) not in inside:
                inside.add(block)
                waiting += [before for before, afters in self.edges.items() if block in afters]
        return inside

    def dominators(self, block: int) -> set[int]:
        """The blocks that every path to `block` passes."""
        if block not in self._dominators:
            before = [self.dominators(other) for other, afters in self.edges.items() if block in afters]
            self._dominators[block] = {block} | (set.intersection(*before) if before else set())
        return self._dominators[block]

    def longest_path(self, first: int, last: int, avoided: set[int]) -> list[int]:
        """Among those that enter the fewest avoided blocks."""

        @cache
        def best_from(block: int) -> tuple[int, int, list[int]] | None:
            rests = [(0, 0, [])] if block == last else [r for a in self.edges[block] if (r := best_from(a)) is not None]
            if not rests:
                return None
            merit, length, path = max(rests)
            return merit - (block in avoided), length + len(self.blocks[block]), [block, *path]

        best = best_from(first)
        if best is None:
            raise ValueError(f"no path leads from {first:#x} to {last:#x}")
        return best[2]


@dataclass
class HotPath:
    """The longest way through a kernel that meets its largest run of loads, or else of stores. It stays out of the
    branches that hold other loops, which take a box's edge or a rare value, and of those that repeat
    shuffles for a warp that has diverged."""

    instructions: list[Instruction]
    nest: list[list[Instruction]]  # those of them in each loop around that run, from the innermost
    loop: list[Instruction]  # all of the innermost, with its rare branches; without a loop, the whole kernel

    @staticmethod
    def of(code: list[Instruction]) -> "HotPath":
        graph = FlowGraph(code)

        def traffic(block: int) -> list[int]:
            return [sum(i.is_a(*names) for i in graph.blocks[block]) for names in (("LDG", "LD"), ("STG", "ST"))]

        hot = max(sorted(graph.edges), key=traffic)
        rare = {header: loop for header, loop in graph.loops.items() if hot not in loop}
        avoided = {block for header, loop in rare.items() for block in loop | graph.dominators(header)}
        avoided |= {block for block, inside in graph.blocks.items() if any(i.is_a("ENDCOLLECTIVE") for i in inside)}
        path = graph.longest_path(0, hot, avoided) + graph.longest_path(hot, graph.END, avoided)[1:]
        nest = sorted((loop for loop in graph.loops.values() if hot in loop), key=len) or [set(graph.edges)]

        def code_of(blocks: Iterable[int]) -> list[Instruction]:
            return [i for block in blocks for i in graph.blocks[block]]

        return HotPath(code_of(path), [code_of(b for b in path if b in loop) for loop in nest], code_of(nest[0]))

    def instructions_per_trip(self, trips: tuple[int, ...]) -> float:
        """For each trip through the innermost loop, given the trips through each loop. Further loops have one."""
        total, counted, share = 0.0, 0, 1.0
        for inside, count in zip(self.nest, trips, strict=False):
            total += share * (len(inside) - counted)
            counted, share = len(inside), share / count
        return total + share * (len(self.instructions) - counted)

    def bytes_in_flight(self) -> int:
        """The most that a thread has asked for when it must first wait for any of it."""
        most = 0
        awaited: dict[int, int] = {}
        for instruction in self.nest[0]:
            registers = instruction.registers()
            sources = (
                registers if instruction.is_a("STG", "ST", "STS") or "SETP" in instruction.opcode else registers[1:]
            )
            if any(register in awaited for register in sources):
                awaited.clear()
            if instruction.is_a("LDG", "LD"):
                awaited[registers[0]] = instruction.width()
                most = max(most, sum(awaited.values()))
        return most
