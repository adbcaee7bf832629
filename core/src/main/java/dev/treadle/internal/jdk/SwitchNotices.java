package dev.treadle.internal.jdk;

import static dev.treadle.internal.jdk.JdkPatches.THREAD;
import static dev.treadle.internal.jdk.JdkPatches.VIRTUAL_THREAD;
import static java.lang.constant.ConstantDescs.CD_Object;
import static java.lang.constant.ConstantDescs.CD_int;
import static java.lang.constant.ConstantDescs.CD_long;
import static java.lang.invoke.MethodType.methodType;

import java.lang.classfile.CodeBuilder;
import java.lang.classfile.CodeElement;
import java.lang.classfile.Label;
import java.lang.classfile.instruction.InvokeInstruction;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.util.List;

/**
 * Removes what any agent adds to each switch: four calls that tell JVMTI which virtual thread a carrier runs. Java
 * agents have no use for them. Without them JVMTI takes all code for the carrier's.
 *
 * <p>The JVM makes some of those calls itself, around a contended monitor and {@code Object.wait}, so {@code unmount}
 * must still finish what the JVM began:
 *
 * <ul>
 *   <li>On blocking the JVM opens a transition. Left open, it hangs every later retransform and dump.
 *   <li>On resuming it binds the carrier to the virtual thread's JVMTI state. Left bound, two carriers can come to
 *       share one state, which the first to exit frees. The JVM also binds when it wins the monitor at the last moment
 *       and never unmounts, which no Java field shows. So {@code unmount} reads the binding from the JVM's own thread.
 * </ul>
 */
public final class SwitchNotices {
    /** The first frame of each virtual thread, which reports its start and its end. */
    static final String ENTRY_CLASS = "java.lang.VirtualThread$VThreadContinuation$1";

    private static final String OWNER = "java.lang.VirtualThread";
    private static final ClassDesc UNSAFE = ClassDesc.of("jdk.internal.misc.Unsafe");

    /** The states in which a virtual thread unmounts of its own accord, RUNNING being its end. */
    private static final List<String> VOLUNTARY_STATES = List.of("PARKING", "TIMED_PARKING", "YIELDING", "RUNNING");

    private SwitchNotices() {}

    /** An earlier agent's virtual thread may be halfway through a switch, if that class is initialized. */
    static boolean areSafeToDrop() throws Throwable {
        return !hasNativeAgent() && !JdkUnsafe.isInitialized(JavaBase.load(OWNER));
    }

    /** Returns none where HotSpot does not describe its threads. They are safe only all together. */
    public static List<Patch> patches() throws Throwable {
        long bound = VmStructs.offset("JavaThread", "_jvmti_vthread");
        long carrier = VmStructs.offset("JavaThread", "_threadObj");
        if (bound < 0 || carrier < 0) return List.of();
        return List.of(
                new Drop(OWNER, "mount"),
                new Drop(OWNER, "yieldContinuation"),
                new Drop(ENTRY_CLASS, "run"),
                new Unmount(JdkUnsafe.offset(Thread.class, "eetop"), bound, carrier));
    }

    /** Debuggers and native profilers do follow virtual threads. */
    private static boolean hasNativeAgent() throws Throwable {
        String[] arguments = (String[]) JavaBase.lookup()
                .findStatic(JavaBase.load("jdk.internal.misc.VM"), "getRuntimeArguments", methodType(String[].class))
                .invokeExact();
        for (String argument : arguments == null ? new String[0] : arguments) {
            if (argument.startsWith("-agent") || argument.startsWith("-Xrun")) return true;
        }
        return false;
    }

    private static boolean isNotice(InvokeInstruction call) {
        return call.name().stringValue().startsWith("notifyJvmti");
    }

    private static final class Drop extends Patch {
        Drop(String className, String method) {
            super(className, method);
        }

        @Override
        protected boolean replace(CodeBuilder code, CodeElement element) {
            if (!(element instanceof InvokeInstruction call && isNotice(call))) return false;
            for (int operands = call.typeSymbol().parameterCount() + 1; operands > 0; operands--) code.pop();
            return true;
        }
    }

    /**
     * Replaces {@code notifyJvmtiUnmount(false)} with:
     *
     * <pre>{@code
     * if (state is not voluntary) notifyJvmtiUnmount(false);
     * else if (bound != null && bound != carrier) { notifyJvmtiUnmount(true); notifyJvmtiUnmount(false); }
     * }</pre>
     *
     * A collector that moves the two between their reads causes only a needless pair of calls.
     */
    private static final class Unmount extends Patch {
        private final long eetopOffset;
        private final long boundOffset;
        private final long carrierOffset;

        Unmount(long eetopOffset, long boundOffset, long carrierOffset) {
            super(OWNER, "unmount");
            this.eetopOffset = eetopOffset;
            this.boundOffset = boundOffset;
            this.carrierOffset = carrierOffset;
        }

        @Override
        protected boolean replace(CodeBuilder code, CodeElement element) {
            if (!(element instanceof InvokeInstruction notice && isNotice(notice))) return false;
            Label voluntary = code.newLabel();
            Label finish = code.newLabel();
            Label done = code.newLabel();
            code.pop().pop();
            for (String state : VOLUNTARY_STATES) {
                code.aload(0).getfield(VIRTUAL_THREAD, "state", CD_int);
                code.getstatic(VIRTUAL_THREAD, state, CD_int).if_icmpeq(voluntary);
            }
            code.goto_(finish).labelBinding(voluntary);
            readHandle(code, boundOffset).lconst_0().lcmp().ifeq(done);
            readHandle(code, boundOffset);
            readHandle(code, carrierOffset).lcmp().ifeq(done);
            code.aload(0).iconst_1().with(notice);
            code.labelBinding(finish).aload(0).iconst_0().with(notice);
            code.labelBinding(done);
            return true;
        }

        /** Pushes the raw content of a handle in the carrier's {@code JavaThread}, to be compared and no more. */
        private CodeBuilder readHandle(CodeBuilder code, long offset) {
            MethodTypeDesc readsAddress = MethodTypeDesc.of(CD_long, CD_long);
            return code.getstatic(VIRTUAL_THREAD, "U", UNSAFE)
                    .dup()
                    .dup()
                    .invokestatic(THREAD, "currentCarrierThread", MethodTypeDesc.of(THREAD))
                    .loadConstant(eetopOffset)
                    .invokevirtual(UNSAFE, "getLong", MethodTypeDesc.of(CD_long, CD_Object, CD_long))
                    .loadConstant(offset)
                    .ladd()
                    .invokevirtual(UNSAFE, "getAddress", readsAddress)
                    .invokevirtual(UNSAFE, "getAddress", readsAddress);
        }
    }
}
