package dev.treadle.internal.weave;

import static dev.treadle.internal.weave.Opcodes.GOTO_W;
import static dev.treadle.internal.weave.Opcodes.IINC;
import static dev.treadle.internal.weave.Opcodes.TABLESWITCH;
import static dev.treadle.internal.weave.Opcodes.WIDE;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;

/** One method's {@code Code} attribute. A {@code pc} counts bytes from its first instruction. */
final class MethodCode {
    /** Where a return or a throw leads. */
    static final int OUT = Integer.MAX_VALUE;

    /** One way out of a branch or a switch, whose distance is written at {@code operand}. */
    record Jump(int from, int to, int operand) {}

    /** A call of the constant {@code reference}. */
    record Call(int pc, int opcode, int reference) {}

    final ClassImage image;

    /** As {@link ClassImage#signature} gives it. */
    final int signature;

    /** Where the attribute, and its first instruction, lie in the class file. */
    final int attribute;

    final int start;
    final int length;
    final List<Jump> jumps = new ArrayList<>();
    final List<Call> calls = new ArrayList<>();

    /** The instructions that get a check before them. */
    final BitSet checks = new BitSet(0);

    /** Those of the checks that no loop repeats without a call in between. */
    final BitSet callChecks = new BitSet(0);

    private boolean loops;

    MethodCode(ClassImage image, int signature, int attribute) {
        this.image = image;
        this.signature = signature;
        this.attribute = attribute;
        start = attribute + 14;
        length = image.s4(start - 4);
        for (int pc = 0; pc < length; pc = next(pc)) {
            int opcode = opcode(pc);
            if (opcode < Opcodes.IFEQ) continue;
            if (Opcodes.isCall(opcode)) calls.add(new Call(pc, opcode, image.u2(start + pc + 1)));
            else if (Opcodes.isShortJump(opcode)) addJump(pc, pc + 1, (short) image.u2(start + pc + 1));
            else if (opcode >= GOTO_W) addJump(pc, pc + 1, s4(pc + 1));
            else if (Opcodes.isLongJump(opcode)) addSwitch(pc);
        }
    }

    private void addSwitch(int pc) {
        int table = switchTable(pc);
        int end = next(pc);
        addJump(pc, table, s4(table));
        for (int at = table + 12; at < end; at += opcode(pc) == TABLESWITCH ? 4 : 8) addJump(pc, at, s4(at));
    }

    private void addJump(int pc, int operand, int distance) {
        if (pc + distance < 0 || pc + distance >= length) throw new IllegalArgumentException("a jump leaves its code");
        jumps.add(new Jump(pc, pc + distance, operand));
        loops |= distance <= 0;
    }

    boolean loops() {
        return loops;
    }

    /** Tells whether it runs straight through, with no call and no loop. */
    boolean isLeaf() {
        return !loops && calls.isEmpty();
    }

    /** Returns the first instruction from {@code pc} on that jumps, returns or throws, or else the code's length. */
    int nextTransfer(int pc) {
        while (pc < length && !Opcodes.isTransfer(opcode(pc))) pc = next(pc);
        return pc;
    }

    /** Returns where the code surely goes from a transfer: {@link #OUT}, a {@code goto}'s target, or the transfer itself. */
    int destination(int transfer) {
        if (transfer == length || Opcodes.isExit(opcode(transfer))) return OUT;
        return opcode(transfer) == Opcodes.GOTO ? transfer + (short) image.u2(start + transfer + 1) : transfer;
    }

    /** Gives a call a check, unless every way to it from {@code first} on has passed one. Tells whether it did. */
    boolean checkBefore(Call call, int first) {
        for (int check = checks.previousSetBit(call.pc()); check >= first; ) {
            int bypass = check;
            for (Jump jump : jumps) {
                if (jump.to() > check && jump.to() <= call.pc()) bypass = Math.min(bypass, jump.from());
            }
            if (bypass == check) return false;
            check = checks.previousSetBit(bypass);
        }
        checks.set(call.pc());
        return true;
    }

    int opcode(int pc) {
        return image.u1(start + pc);
    }

    int next(int pc) {
        int opcode = opcode(pc);
        int size = Opcodes.size(opcode);
        if (size > 0) return pc + size;
        if (opcode == WIDE) return pc + (opcode(pc + 1) == IINC ? 6 : 4);
        int table = switchTable(pc);
        long end = opcode == TABLESWITCH
                ? table + 12 + 4 * ((long) s4(table + 8) - s4(table + 4) + 1)
                : table + 8 + 8L * s4(table + 4);
        if (end <= pc || end > length) throw new IllegalArgumentException("a switch leaves its code");
        return (int) end;
    }

    private static int switchTable(int pc) {
        return (pc + 4) & ~3;
    }

    private int s4(int pc) {
        return image.s4(start + pc);
    }
}
