package dev.treadle.internal.weave;

import dev.treadle.internal.weave.MethodCode.Jump;
import java.nio.ByteBuffer;

/**
 * Copies a {@code Code} attribute with its checks inserted, and moves every offset in it to match (JVMS 4.7.3).
 *
 * <p>A check touches neither the operand stack nor a variable. So the method's limits and the types in its stack map
 * frames stay as its compiler wrote them, and code that passed the verifier still does.
 */
final class CodeRewriter {
    /** An {@code invokestatic} and a {@code nop}: four bytes keep the alignment of switch tables. */
    static final int CHECK_SIZE = 4;

    // Kinds of stack map frame, and of the types in one (JVMS 4.7.4).
    private static final int ONE_ITEM = 64;
    private static final int RESERVED = 128;
    private static final int ONE_ITEM_EXTENDED = 247;
    private static final int SAME_EXTENDED = 251;
    private static final int FULL = 255;
    private static final int OBJECT = 7;
    private static final int UNINITIALIZED = 8;

    private final MethodCode method;
    private final ClassImage image;
    private final ByteBuffer out;

    /** For each old pc, the new pc of whatever leads there: its check, if it has one. */
    private final int[] moved;

    private int at;

    CodeRewriter(MethodCode method, ByteBuffer out) {
        this.method = method;
        this.out = out;
        image = method.image;
        moved = new int[method.length + 1];
        int pc = 0;
        for (int shift = 0; pc < moved.length; shift += CHECK_SIZE) {
            int check = method.checks.nextSetBit(pc);
            for (int last = check < 0 ? method.length : check; pc <= last; pc++) moved[pc] = pc + shift;
        }
    }

    /** Writes the attribute, whose checks call one of two constants. */
    void write(int loopCheck, int callCheck) {
        if (moved[method.length] > 0xFFFF) throw new IllegalArgumentException("a method would pass 65,535 bytes");
        int attribute = out.position();
        image.copy(method.attribute, method.start - 4, out);
        out.putInt(moved[method.length]);
        writeInstructions(loopCheck, callCheck);
        at = method.start + method.length;
        for (int handlers = copyShort(); handlers > 0; handlers--) {
            for (int offsets = 0; offsets < 3; offsets++) putShort(moved[readShort()]);
            copyShort();
        }
        writeAttributes();
        setLength(attribute);
    }

    private void writeInstructions(int loopCheck, int callCheck) {
        int start = out.position();
        int copied = 0;
        for (int pc = method.checks.nextSetBit(0); pc >= 0; pc = method.checks.nextSetBit(pc + 1)) {
            image.copy(method.start + copied, method.start + pc, out);
            int check = method.callChecks.get(pc) ? callCheck : loopCheck;
            out.put((byte) Opcodes.INVOKESTATIC).putShort((short) check).put((byte) Opcodes.NOP);
            copied = pc;
        }
        image.copy(method.start + copied, method.start + method.length, out);
        for (Jump jump : method.jumps) {
            int from = instruction(jump.from());
            int operand = start + from + jump.operand() - jump.from();
            int distance = moved[jump.to()] - from;
            if (Opcodes.isLongJump(method.opcode(jump.from()))) out.putInt(operand, distance);
            else if (distance == (short) distance) out.putShort(operand, (short) distance);
            else throw new IllegalArgumentException("a jump would pass 32,767 bytes");
        }
    }

    /** Returns the new pc of an instruction itself, past its check. */
    private int instruction(int pc) {
        return moved[pc + 1] - 1;
    }

    /** Keeps the attributes that the JVM reads. Reflection sees none of the others, whose offsets would be wrong. */
    private void writeAttributes() {
        int count = out.position();
        int kept = 0;
        for (int left = copyShort(); left > 0; left--) {
            int end = image.attributeEnd(at);
            int attribute = out.position();
            int name = copyShort();
            at += 4;
            out.putInt(0);
            if (writeAttribute(name)) {
                if (at != end) throw new IllegalArgumentException("an attribute has the wrong length");
                setLength(attribute);
                kept++;
            } else {
                out.position(attribute);
            }
            at = end;
        }
        out.putShort(count, (short) kept);
    }

    private boolean writeAttribute(int name) {
        if (image.is(name, "StackMapTable")) writeFrames();
        else if (image.is(name, "LineNumberTable")) writeLines();
        else if (image.is(name, "LocalVariableTable") || image.is(name, "LocalVariableTypeTable")) writeVariables();
        else return false;
        return true;
    }

    private void writeLines() {
        for (int lines = copyShort(); lines > 0; lines--) {
            putShort(moved[readShort()]);
            copyShort();
        }
    }

    private void writeVariables() {
        for (int variables = copyShort(); variables > 0; variables--) {
            int first = readShort();
            putShort(moved[first]);
            putShort(moved[first + readShort()] - moved[first]);
            image.copy(at, at + 6, out);
            at += 6;
        }
    }

    private void writeFrames() {
        int pc = -1;
        for (int frames = copyShort(); frames > 0; frames--) {
            int kind = image.u1(at++);
            int previous = pc < 0 ? -1 : moved[pc];
            pc += 1 + (kind < RESERVED ? kind % ONE_ITEM : readShort());
            int delta = moved[pc] - previous - 1;
            if (kind < RESERVED) kind = kind < ONE_ITEM ? SAME_EXTENDED : ONE_ITEM_EXTENDED;
            if (delta < ONE_ITEM && kind == SAME_EXTENDED) out.put((byte) delta);
            else if (delta < ONE_ITEM && kind == ONE_ITEM_EXTENDED) out.put((byte) (ONE_ITEM + delta));
            else out.put((byte) kind).putShort((short) delta);

            if (kind == FULL) {
                writeTypes(copyShort());
                writeTypes(copyShort());
            } else {
                writeTypes(kind == ONE_ITEM_EXTENDED ? 1 : kind - SAME_EXTENDED);
            }
        }
    }

    private void writeTypes(int count) {
        for (int left = count; left > 0; left--) {
            int tag = image.u1(at++);
            out.put((byte) tag);
            if (tag == OBJECT) copyShort();
            else if (tag == UNINITIALIZED) putShort(instruction(readShort()));
        }
    }

    private void setLength(int attribute) {
        out.putInt(attribute + 2, out.position() - attribute - 6);
    }

    private int readShort() {
        at += 2;
        return image.u2(at - 2);
    }

    private int copyShort() {
        int value = readShort();
        putShort(value);
        return value;
    }

    private void putShort(int value) {
        out.putShort((short) value);
    }
}
