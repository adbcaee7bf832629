package dev.treadle.internal.jdk;

import static java.lang.constant.ConstantDescs.CD_boolean;
import static java.lang.constant.ConstantDescs.CD_void;

import java.lang.classfile.ClassBuilder;
import java.lang.classfile.ClassFile;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodHandles.Lookup;
import java.lang.invoke.MethodType;

/**
 * Throws {@link StackOverflowError} now, if it could otherwise come midway through a change to shared state.
 *
 * <p>A probe is a method with thousands of unused locals. The interpreter checks that its frame fits. Compiled code has no
 * such frame, but might need one to deoptimize, so HotSpot touches that much stack on entry to whichever method the probe
 * is inlined into. That makes it a few stores, and none inside a loop.
 */
public final class StackGuard {
    /** Enough to start a thread in the interpreter, linking method handles on the way. */
    private static final int FINISHING_BYTES = 16 << 10;

    private static final int BEGINNING_BYTES = FINISHING_BYTES + (6 << 10);
    /** HotSpot inlines no method of more than 325 bytes. */
    private static final int TOO_LONG_TO_INLINE = 400;

    private static final MethodHandle TO_BEGIN;
    private static final MethodHandle TO_FINISH;
    private static final MethodHandle APART;

    /** Not a constant, or the compiler would drop the branch on which it deoptimizes. */
    @SuppressWarnings("FieldCanBeFinal")
    private static boolean never = false;

    static {
        byte[] bytes = ClassFile.of().build(ClassDesc.of(StackGuard.class.getName() + "Probes"), type -> {
            probe(type, "toBegin", BEGINNING_BYTES, 0);
            probe(type, "toFinish", FINISHING_BYTES, 0);
            probe(type, "apart", FINISHING_BYTES, TOO_LONG_TO_INLINE);
        });
        try {
            Lookup probes = MethodHandles.lookup().defineHiddenClass(bytes, true);
            MethodType shape = MethodType.methodType(void.class, boolean.class);
            TO_BEGIN = probes.findStatic(probes.lookupClass(), "toBegin", shape);
            TO_FINISH = probes.findStatic(probes.lookupClass(), "toFinish", shape);
            APART = probes.findStatic(probes.lookupClass(), "apart", shape);
            Handles.compileNow(TO_BEGIN, TO_FINISH, APART);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("the stack probes", e);
        }
    }

    private StackGuard() {}

    public static void toBegin() {
        try {
            TO_BEGIN.invokeExact(never);
        } catch (Throwable e) {
            throw JavaBase.unchecked(e);
        }
    }

    /** Asks for less, so that a method that could lock can also unlock. */
    public static void toFinish() {
        try {
            TO_FINISH.invokeExact(never);
        } catch (Throwable e) {
            throw JavaBase.unchecked(e);
        }
    }

    /** Tells whether {@link #toFinish} would pass. Its probe is never inlined, so it cannot overflow in a caller. */
    public static boolean suffices() {
        try {
            APART.invokeExact(never);
            return true;
        } catch (StackOverflowError e) {
            return false;
        } catch (Throwable e) {
            throw JavaBase.unchecked(e);
        }
    }

    private static void probe(ClassBuilder type, String name, int bytes, int padding) {
        type.withMethodBody(
                name,
                MethodTypeDesc.of(CD_void, CD_boolean),
                ClassFile.ACC_STATIC,
                code -> code.iload(0)
                        .ifThen(taken -> {
                            for (int i = 0; i < padding; i++) taken.nop();
                            taken.iconst_0()
                                    .istore(bytes / Long.BYTES)
                                    .aconst_null()
                                    .athrow();
                        })
                        .return_());
    }
}
