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

import dev.treadle.internal.weave.MethodCode.Call;
import dev.treadle.internal.weave.MethodCode.Jump;
import java.util.BitSet;
import java.util.HashSet;
import java.util.function.IntPredicate;

/**
 * The code from the target of a backward jump, its head, to the last jump back there. Every loop gets a check at its
 * head, except an innermost counted loop, which gets them only before its calls: a check would keep one without calls
 * from being unrolled and vectorized.
 *
 * <p>A wrong judgement is harmless either way. It costs a needless check, or leaves a long loop to be detached.
 */
final class Loop {
    private static final int NONE = -1;
    private static final int MOST_VARIABLES = 1 << 16;

    private final MethodCode method;
    private final Callees callees;
    private final int head;
    private final int end;

    private Loop(MethodCode method, Callees callees, int head) {
        this.callees = callees;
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
            var loop = new Loop(method, callees, head);
            boolean innermost = heads.previousSetBit(loop.end) == head;
            if (innermost ? loop.isCounted() : loop.isOnePass(heads)) loop.checkCalls();
            else method.checks.set(head);
        }
    }

    /** A round that makes no call then has no check, and a call on the way out needs none. */
    private void checkCalls() {
        for (Call call : method.calls) {
            if (call.pc() < head || call.pc() > end || callees.isTrivial(call) || leavesFrom(call.pc())) continue;
            var _ = method.checkBefore(call, head);
            if (runsEveryRound(call.pc())) return;
        }
    }

    private boolean leavesFrom(int pc) {
        return isOutside(method.destination(method.nextTransfer(pc)));
    }

    /** A parser that reaches its buffer's end calls for more, and meets a check there. */
    private boolean leavesOrCalls(int pc) {
        return leavesFrom(pc) || callees.callsOut(method, pc, method.nextTransfer(pc));
    }

    private boolean isOutside(int pc) {
        return pc < head || pc > end;
    }

    /**
     * Tells whether it only drives counted loops on, from where they last stopped, until their counters pass its own test.
     * A partition or a merge is written so, and is no longer than one counted loop.
     */
    private boolean isOnePass(BitSet heads) {
        var counters = new HashSet<Integer>();
        for (int inner = heads.nextSetBit(head + 1); inner >= 0 && inner <= end; inner = heads.nextSetBit(inner + 1)) {
            var loop = new Loop(method, callees, inner);
            int counter = loop.testedVariable(loop::isCounter);
            if (counter == NONE || !movesOneWay(counter)) return false;
            counters.add(counter);
        }
        return testedVariable(counters::contains) != NONE;
    }

    private boolean movesOneWay(int variable) {
        int direction = 0;
        for (int pc = head; pc <= end; pc = method.next(pc)) {
            if (stored(pc) == variable) return false;
            if (variable(pc, IINC, NONE) != variable) continue;
            int stepAt = pc + (method.opcode(pc) == WIDE ? 4 : 2);
            int sign = method.image.bytes[method.start + stepAt] < 0 ? -1 : 1;
            if (direction == -sign) return false;
            direction = sign;
        }
        return true;
    }

    /** Tells whether every round steps an {@code int} variable, and tests it to decide whether to leave. */
    private boolean isCounted() {
        return testedVariable(this::isCounter) != NONE;
    }

    /** Returns an accepted variable that every round tests to decide whether to leave, or {@link #NONE}. */
    private int testedVariable(IntPredicate accepted) {
        int condition = head;
        for (Jump jump : method.jumps) {
            if (jump.from() < head || jump.from() > end) continue;
            int opcode = method.opcode(jump.from());
            boolean leaves = opcode >= IFEQ
                    && opcode <= IF_ICMPLE
                    && (jump.from() == end || isOutside(jump.to()) || leavesOrCalls(method.next(jump.from())));
            if (leaves && runsEveryRound(jump.from())) {
                int found = testedAt(condition, jump.from(), accepted);
                if (found != NONE) return found;
            }
            condition = method.next(jump.from());
        }
        return NONE;
    }

    /** Returns an accepted variable that the jump at {@code test} depends on, judging by the code that leads to it. */
    private int testedAt(int first, int test, IntPredicate accepted) {
        int found = NONE;
        for (int pc = first; pc < test; pc = method.next(pc)) {
            int opcode = method.opcode(pc);
            int loaded = loaded(pc);
            if (Opcodes.isStore(opcode)) found = NONE;
            else if (loaded != NONE && !wrapsAround(pc, test) && accepted.test(loaded)) found = loaded;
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
            boolean stored = stored(pc) == variable;
            if (stored && !(loadedInStatement && (previous == IADD || previous == ISUB))) return false;
            if (stored || variable(pc, IINC, NONE) == variable) {
                if (!runsEveryRound(pc)) return false;
                steps++;
            }
            if (loaded(pc) == variable) loadedInStatement = true;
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

    private int loaded(int pc) {
        return method.opcode(pc) == Opcodes.GETFIELD ? field(pc) : variable(pc, ILOAD, ILOAD_0);
    }

    private int stored(int pc) {
        return method.opcode(pc) == Opcodes.PUTFIELD ? field(pc) : variable(pc, ISTORE, ISTORE_0);
    }

    /** Parsers keep their position in a field, which counts as a variable past all others. */
    private int field(int pc) {
        return MOST_VARIABLES + method.image.u2(method.start + pc + 1);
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
