package dev.treadle.internal.weave;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.nio.BufferOverflowException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Weaves preemption checks into a class file (M4). {@link Loop} and {@link Recursion} say where they go. Only methods'
 * code changes, so reflection and serialization see the same class.
 *
 * <p>It edits the bytes itself because it runs on every class that a program loads, mostly before it is compiled. On
 * the 1,750 classes of a small Spring service it takes 140 ms, where {@code java.lang.classfile} takes 640 ms only to
 * put a call at each backward jump.
 */
public final class Weaver {
    /** HotSpot never compiles a longer method ({@code HugeMethodLimit}). */
    private static final int COMPILED_LENGTH_LIMIT = 8000;

    private static final int ADDED_CONSTANTS = 9;

    private final String owner;
    private final String inLoop;
    private final String beforeCall;

    /** Makes a weaver whose checks call two static void methods of the class with the internal name given. */
    public Weaver(String owner, String inLoop, String beforeCall) {
        this.owner = owner;
        this.inLoop = inLoop;
        this.beforeCall = beforeCall;
    }

    /**
     * Returns the woven class, or null if it needs no check or is woven already.
     *
     * @throws IllegalArgumentException with the reason, if the class cannot be woven
     */
    public byte @Nullable [] weave(byte[] classFile) {
        try {
            var image = new ClassImage(classFile);
            int checks = placeChecks(image);
            return checks == 0 || isWoven(image) ? null : write(image, checks);
        } catch (IndexOutOfBoundsException | BufferOverflowException e) {
            throw new IllegalArgumentException("it is malformed", e);
        }
    }

    private static int placeChecks(ClassImage image) {
        var callees = new Callees(image);
        var recursion = new Recursion(image, callees);
        recursion.placeChecksInLambdas();
        int total = 0;
        for (MethodCode code : image.methods) {
            if (image.is(code.signature >>> 16, "<clinit>")) continue; // Pinned throughout, so it cannot yield.
            Loop.placeChecks(code, callees);
            recursion.placeChecks(code);
            int wovenLength = code.length + code.checks.cardinality() * CodeRewriter.CHECK_SIZE;
            if (code.length <= COMPILED_LENGTH_LIMIT && wovenLength > COMPILED_LENGTH_LIMIT) code.checks.clear();
            total += code.checks.cardinality();
        }
        return total;
    }

    private boolean isWoven(ClassImage image) {
        for (int index = 1; index < image.poolSize(); index++) {
            if (image.tag(index) == ClassImage.METHOD_REF && image.is(image.owner(index), owner)) return true;
        }
        return false;
    }

    private byte[] write(ClassImage image, int checks) {
        int first = image.poolSize();
        if (first + ADDED_CONSTANTS > 0xFFFF) throw new IllegalArgumentException("its constant pool is full");
        // A check can also lengthen the frame that follows it, by two bytes.
        int growth =
                checks * (CodeRewriter.CHECK_SIZE + 2) + owner.length() + inLoop.length() + beforeCall.length() + 48;
        ByteBuffer out = ByteBuffer.allocate(image.bytes.length + growth);
        image.copy(0, image.poolEnd, out);
        out.putShort(ClassImage.POOL_START - 2, (short) (first + ADDED_CONSTANTS));
        putText(owner, out);
        out.put((byte) ClassImage.CLASS).putShort((short) first);
        putText("()V", out);
        int loopCheck = putMethod(inLoop, first + 3, first + 1, first + 2, out);
        int callCheck = putMethod(beforeCall, loopCheck + 1, first + 1, first + 2, out);
        int copied = image.poolEnd;
        for (MethodCode code : image.methods) {
            if (code.checks.isEmpty()) continue;
            image.copy(copied, code.attribute, out);
            new CodeRewriter(code, out).write(loopCheck, callCheck);
            copied = image.attributeEnd(code.attribute);
        }
        image.copy(copied, image.bytes.length, out);
        return Arrays.copyOf(out.array(), out.position());
    }

    /** Writes three constants, the first of them at {@code index}, and returns that of the reference. */
    private static int putMethod(String name, int index, int owner, int descriptor, ByteBuffer out) {
        putText(name, out);
        out.put((byte) ClassImage.NAME_AND_TYPE).putShort((short) index).putShort((short) descriptor);
        out.put((byte) ClassImage.METHOD_REF).putShort((short) owner).putShort((short) (index + 1));
        return index + 2;
    }

    private static void putText(String ascii, ByteBuffer out) {
        out.put((byte) ClassImage.UTF8).putShort((short) ascii.length()).put(ascii.getBytes(US_ASCII));
    }
}
