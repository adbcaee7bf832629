package dev.treadle.internal.jdk;

import static dev.treadle.internal.jdk.JdkPatches.HOOKS;
import static java.lang.constant.ConstantDescs.CD_Object;

import java.lang.classfile.CodeBuilder;
import java.lang.classfile.CodeElement;
import java.lang.classfile.Label;
import java.lang.classfile.instruction.ReturnInstruction;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.util.concurrent.ForkJoinPool;
import java.util.function.Supplier;

/**
 * Points {@code VirtualThreadSchedulerMXBean} and {@code jcmd Thread.vthread_scheduler} at another pool than the JDK's.
 * They are the only callers of {@code VirtualThread.defaultScheduler}, which now runs:
 *
 * <pre>{@code
 * return monitored != null ? monitored.get() : DEFAULT_SCHEDULER;
 * }</pre>
 */
public final class JdkMonitoring implements JdkPatches.Patch {
    static final ClassDesc SUPPLIER = ClassDesc.of("java.util.function.Supplier");

    JdkMonitoring() {}

    /** The supplier is not called until a tool asks. */
    public static void redirect(Supplier<? extends ForkJoinPool> monitored) {
        try {
            JdkPatches.hook("monitored", Supplier.class).setVolatile(monitored);
        } catch (ReflectiveOperationException e) {
            throw JavaBase.mismatch(e);
        }
    }

    @Override
    public boolean replace(CodeBuilder code, CodeElement element) {
        if (!(element instanceof ReturnInstruction)) return false;
        Label unset = code.newLabel();
        code.getstatic(HOOKS, "monitored", SUPPLIER)
                .ifnull(unset)
                .getstatic(HOOKS, "monitored", SUPPLIER)
                .invokeinterface(SUPPLIER, "get", MethodTypeDesc.of(CD_Object))
                .checkcast(JdkPatches.EXECUTOR)
                .areturn()
                .labelBinding(unset)
                .with(element);
        return true;
    }
}
