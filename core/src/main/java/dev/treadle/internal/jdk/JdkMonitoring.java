package dev.treadle.internal.jdk;

import static dev.treadle.internal.jdk.JdkPatches.HOOKS;

import java.lang.classfile.CodeBuilder;
import java.lang.classfile.CodeElement;
import java.lang.classfile.instruction.ReturnInstruction;
import java.lang.constant.MethodTypeDesc;
import java.util.concurrent.Executor;
import java.util.concurrent.ForkJoinPool;
import java.util.function.Function;

/**
 * Points {@code VirtualThreadSchedulerMXBean} and {@code jcmd Thread.vthread_scheduler} at another pool than the JDK's.
 * They are the only callers of {@code VirtualThread.defaultScheduler}, which now runs:
 *
 * <pre>{@code
 * return TreadleHooks.monitored(DEFAULT_SCHEDULER);
 * }</pre>
 */
public final class JdkMonitoring extends Patch {
    public JdkMonitoring() {
        super("java.lang.VirtualThread", "defaultScheduler");
    }

    /** The function is given the JDK's pool, and is not called until a tool asks. */
    public static void redirect(Function<ForkJoinPool, ForkJoinPool> monitored) {
        try {
            JdkPatches.hook("monitored", Function.class).setVolatile(monitored);
        } catch (ReflectiveOperationException e) {
            throw JavaBase.mismatch(e);
        }
    }

    /** Tells whether new virtual threads go to Treadle. It creates one, since the first may be what decides that. */
    public static boolean threadsAreAdopted() {
        var _ = Thread.ofVirtual().inheritInheritableThreadLocals(false).unstarted(Thread.currentThread());
        try {
            return JdkPatches.hook("adopter", Executor.class).getVolatile() != null;
        } catch (ReflectiveOperationException e) {
            throw JavaBase.mismatch(e);
        }
    }

    @Override
    protected boolean replace(CodeBuilder code, CodeElement element) {
        if (!(element instanceof ReturnInstruction)) return false;
        code.invokestatic(HOOKS, "monitored", MethodTypeDesc.of(JdkPatches.EXECUTOR, JdkPatches.EXECUTOR))
                .with(element);
        return true;
    }
}
