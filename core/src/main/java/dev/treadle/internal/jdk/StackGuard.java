package dev.treadle.internal.jdk;

import static java.lang.constant.ConstantDescs.CD_boolean;
import static java.lang.constant.ConstantDescs.CD_void;

import java.lang.classfile.ClassBuilder;
import java.lang.classfile.ClassFile;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.Label;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.lang.invoke.MethodHandles;
import java.util.function.Consumer;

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

    private static final Probes PROBES;

    /** Not a constant, or the compiler would drop the branch on which it deoptimizes. */
    @SuppressWarnings("FieldCanBeFinal")
    private static boolean never = false;

    /** Each throws if its argument is true. */
    interface Probes {
        void toBegin(boolean fails);

        void toFinish(boolean fails);

        void apart(boolean fails);
    }

    static {
        byte[] bytes = ClassFile.of().build(ClassDesc.of(StackGuard.class.getName() + "Probes"), new ProbesClass());
        try {
            PROBES = JdkUnsafe.CALLS.allocateInstance(
                    MethodHandles.lookup().defineHiddenClass(bytes, true).lookupClass());
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("the stack probes", e);
        }
    }

    private StackGuard() {}

    public static void toBegin() {
        PROBES.toBegin(never);
    }

    /** Asks for less, so that a method that could lock can also unlock. */
    public static void toFinish() {
        PROBES.toFinish(never);
    }

    /** Tells whether {@link #toFinish} would pass. Its probe is never inlined, so it cannot overflow in a caller. */
    public static boolean suffices() {
        try {
            PROBES.apart(never);
            return true;
        } catch (StackOverflowError e) {
            return false;
        }
    }

    private static final class ProbesClass implements Consumer<ClassBuilder> {
        @Override
        public void accept(ClassBuilder type) {
            MethodTypeDesc shape = MethodTypeDesc.of(CD_void, CD_boolean);
            type.withFlags(ClassFile.ACC_FINAL)
                    .withInterfaceSymbols(ClassDesc.of(Probes.class.getName()))
                    .withMethodBody("toBegin", shape, ClassFile.ACC_PUBLIC, new Probe(BEGINNING_BYTES, 0))
                    .withMethodBody("toFinish", shape, ClassFile.ACC_PUBLIC, new Probe(FINISHING_BYTES, 0))
                    .withMethodBody(
                            "apart", shape, ClassFile.ACC_PUBLIC, new Probe(FINISHING_BYTES, TOO_LONG_TO_INLINE));
        }
    }

    private record Probe(int bytes, int padding) implements Consumer<CodeBuilder> {
        @Override
        public void accept(CodeBuilder code) {
            Label passes = code.newLabel();
            code.iload(1).ifeq(passes);
            for (int i = 0; i < padding; i++) code.nop();
            code.iconst_0().istore(bytes / Long.BYTES).aconst_null().athrow();
            code.labelBinding(passes).return_();
        }
    }
}
