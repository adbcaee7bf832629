package dev.treadle.internal.weave;

import static dev.treadle.internal.weave.Opcodes.IADD;
import static dev.treadle.internal.weave.Opcodes.IAND;
import static dev.treadle.internal.weave.Opcodes.IFEQ;
import static dev.treadle.internal.weave.Opcodes.IF_ICMPLE;
import static dev.treadle.internal.weave.Opcodes.IINC;
import static dev.treadle.internal.weave.Opcodes.ILOAD;
import static dev.treadle.internal.weave.Opcodes.ILOAD_0;
import static dev.treadle.internal.weave.Opcodes.IREM;
import static dev.treadle.internal.weave.Opcodes.ISTORE;
import static dev.treadle.internal.weave.Opcodes.ISTORE_0;
import static dev.treadle.internal.weave.Opcodes.ISUB;
import static dev.treadle.internal.weave.Opcodes.WIDE;

import dev.treadle.internal.weave.MethodCode.Jump;
import java.util.BitSet;

/**
 * The code from the target of a backward jump, its head, to the last jump back there. Every loop gets a check at its
 * head, except an innermost counted loop without calls: a check would keep that from being unrolled and vectorized.
 *
 * <p>A wrong judgement is harmless either way. It costs a needless check, or leaves a long loop to be detached.
 */
final class Loop {
    private static final int NONE = -1;

    private final MethodCode method;
    private final int head;
    private final int end;

    private Loop(MethodCode method, int head) {
        this.method = method;
        this.head = head;
        int last = head;
        for (Jump jump : method.jumps) {
            if (jump.to() == head) last = Math.max(last, jump.from());
        }
        end = last;
    }

    static void placeChecks(MethodCode method, Callees callees) {
        if (!method.loops()) return;
        var heads = new BitSet();
        for (Jump jump : method.jumps) {
            if (jump.to() <= jump.from()) heads.set(jump.to());
        }
        for (int head = heads.nextSetBit(0); head >= 0; head = heads.nextSetBit(head + 1)) {
            var loop = new Loop(method, head);
            boolean innermost = heads.previousSetBit(loop.end) == head;
            if (!innermost || callees.callsOut(method, head, loop.end) || !loop.isCounted()) method.checks.set(head);
        }
    }

    /** Tells whether every round steps an {@code int} variable, and tests it to decide whether to leave. */
    private boolean isCounted() {
        int condition = head;
        for (Jump jump : method.jumps) {
            if (jump.from() < head || jump.from() > end) continue;
            int opcode = method.opcode(jump.from());
            boolean leaves = jump.from() == end || jump.to() < head || jump.to() > end;
            if (leaves && opcode >= IFEQ && opcode <= IF_ICMPLE && runsEveryRound(jump.from())) {
                if (testsCounter(condition, jump.from())) return true;
            }
            condition = method.next(jump.from());
        }
        return false;
    }

    /** Tells whether the jump at {@code test} depends on a counter, judging by the code that leads to it. */
    private boolean testsCounter(int first, int test) {
        boolean found = false;
        for (int pc = first; pc < test; pc = method.next(pc)) {
            int opcode = method.opcode(pc);
            int loaded = variable(pc, ILOAD, ILOAD_0);
            if (Opcodes.isStore(opcode)) found = false;
            else if (loaded != NONE && !wrapsAround(pc, test) && isCounter(loaded)) found = true;
        }
        return found;
    }

    /** Recognizes {@code i & mask} and {@code i % size}, which reach no limit. */
    private boolean wrapsAround(int load, int test) {
        int pc = method.next(load);
        if (method.opcode(pc) == IINC) pc = method.next(pc);
        if (pc >= test) return false;
        int operator = method.opcode(method.next(pc));
        return operator == IAND || operator == IREM;
    }

    /** Tells whether the loop writes the variable in one place, by adding to it, on every round. */
    private boolean isCounter(int variable) {
        int steps = 0;
        boolean loadedInStatement = false;
        int previous = NONE;
        for (int pc = head; pc <= end; previous = method.opcode(pc), pc = method.next(pc)) {
            boolean stored = variable(pc, ISTORE, ISTORE_0) == variable;
            if (stored && !(loadedInStatement && (previous == IADD || previous == ISUB))) return false;
            if (stored || variable(pc, IINC, NONE) == variable) {
                if (!runsEveryRound(pc)) return false;
                steps++;
            }
            if (variable(pc, ILOAD, ILOAD_0) == variable) loadedInStatement = true;
            else if (Opcodes.isStore(method.opcode(pc))) loadedInStatement = false;
        }
        return steps == 1;
    }

    private boolean runsEveryRound(int pc) {
        for (Jump jump : method.jumps) {
            if (jump.from() < head || jump.from() >= pc) continue;
            if (jump.to() == head || (jump.to() > pc && jump.to() <= end)) return false;
        }
        return true;
    }

    /** Returns the variable that the instruction names, if it is {@code opcode} in any of its forms. */
    private int variable(int pc, int opcode, int firstShortForm) {
        int actual = method.opcode(pc);
        if (actual == opcode) return method.image.u1(method.start + pc + 1);
        if (actual == WIDE && method.opcode(pc + 1) == opcode) return method.image.u2(method.start + pc + 2);
        boolean isShort = firstShortForm != NONE && actual >= firstShortForm && actual < firstShortForm + 4;
        return isShort ? actual - firstShortForm : NONE;
    }
}
