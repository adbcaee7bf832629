package dev.treadle.internal.weave;

import java.util.Arrays;

/** The instructions that the weaver tells apart (JVMS 6.5). */
final class Opcodes {
    static final int NOP = 0;
    static final int ILOAD = 21;
    static final int ILOAD_0 = 26;
    static final int ISTORE = 54;
    static final int ISTORE_0 = 59;
    static final int SASTORE = 86;
    static final int IADD = 96;
    static final int ISUB = 100;
    static final int IREM = 112;
    static final int IAND = 126;
    static final int IINC = 132;
    static final int IFEQ = 153;
    static final int IF_ICMPLE = 164;
    static final int GOTO = 167;
    static final int JSR = 168;
    static final int RET = 169;
    static final int TABLESWITCH = 170;
    static final int LOOKUPSWITCH = 171;
    static final int IRETURN = 172;
    static final int RETURN = 177;
    static final int GETSTATIC = 178;
    static final int PUTSTATIC = 179;
    static final int GETFIELD = 180;
    static final int PUTFIELD = 181;
    static final int INVOKEVIRTUAL = 182;
    static final int INVOKESTATIC = 184;
    static final int INVOKEINTERFACE = 185;
    static final int INVOKEDYNAMIC = 186;
    static final int ATHROW = 191;
    static final int WIDE = 196;
    static final int IFNULL = 198;
    static final int IFNONNULL = 199;
    static final int GOTO_W = 200;
    static final int JSR_W = 201;

    private static final byte[] SIZES = new byte[JSR_W + 1];

    static {
        Arrays.fill(SIZES, (byte) 1);
        Arrays.fill(SIZES, ILOAD, ILOAD_0, (byte) 2);
        Arrays.fill(SIZES, ISTORE, ISTORE_0, (byte) 2);
        Arrays.fill(SIZES, IFEQ, RET, (byte) 3);
        Arrays.fill(SIZES, GETSTATIC, INVOKEINTERFACE, (byte) 3);
        setSize(2, 16, 18, RET, 188); // bipush, ldc, newarray
        setSize(3, 17, 19, 20, IINC, 187, 189); // sipush, ldc_w, ldc2_w, new, anewarray
        setSize(3, 192, 193, IFNULL, IFNONNULL); // checkcast, instanceof
        setSize(4, 197); // multianewarray
        setSize(5, INVOKEINTERFACE, INVOKEDYNAMIC, GOTO_W, JSR_W);
        setSize(0, TABLESWITCH, LOOKUPSWITCH, WIDE);
    }

    private Opcodes() {}

    private static void setSize(int size, int... opcodes) {
        for (int opcode : opcodes) SIZES[opcode] = (byte) size;
    }

    /** Returns an instruction's size in bytes, or 0 if that depends on its operands. */
    static int size(int opcode) {
        return SIZES[opcode];
    }

    /** Tells whether it stores into a variable, an array or a field, as most statements end by doing. */
    static boolean isStore(int opcode) {
        return (opcode >= ISTORE && opcode <= SASTORE) || opcode == PUTSTATIC || opcode == PUTFIELD;
    }

    static boolean isCall(int opcode) {
        return opcode >= INVOKEVIRTUAL && opcode <= INVOKEDYNAMIC;
    }

    /** Tells whether the operand is a 16-bit distance. */
    static boolean isShortJump(int opcode) {
        return (opcode >= IFEQ && opcode <= JSR) || opcode == IFNULL || opcode == IFNONNULL;
    }

    /** Tells whether the operands hold 32-bit distances. */
    static boolean isLongJump(int opcode) {
        return opcode == TABLESWITCH || opcode == LOOKUPSWITCH || opcode >= GOTO_W;
    }

    /** Tells whether it returns or throws. */
    static boolean isExit(int opcode) {
        return (opcode >= IRETURN && opcode <= RETURN) || opcode == ATHROW;
    }

    static boolean isTransfer(int opcode) {
        return isExit(opcode) || isShortJump(opcode) || isLongJump(opcode);
    }
}
