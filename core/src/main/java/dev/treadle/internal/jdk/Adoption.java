package dev.treadle.internal.jdk;

import static dev.treadle.internal.jdk.JdkPatches.EXECUTOR;
import static dev.treadle.internal.jdk.JdkPatches.HOOKS;
import static dev.treadle.internal.jdk.JdkPatches.VIRTUAL_THREAD;

import java.lang.classfile.CodeBuilder;
import java.lang.classfile.CodeElement;
import java.lang.classfile.Label;
import java.lang.classfile.Opcode;
import java.lang.classfile.instruction.FieldInstruction;
import java.lang.constant.ClassDesc;
import java.util.concurrent.Executor;

/**
 * Gives Treadle each new virtual thread that would have had the JDK's scheduler, whether by default or from its
 * parent. Just before {@code VirtualThread}'s constructor stores its choice, it now runs:
 *
 * <pre>{@code
 * if (scheduler == DEFAULT_SCHEDULER && adopter != null) scheduler = adopter;
 * }</pre>
 */
public final class Adoption extends Patch {
    public Adoption() {
        super("java.lang.VirtualThread", "<init>");
    }

    /**
     * Starts adopting, and proves that it took effect. Until now the patch has had none, so the JDK's own pollers stay the
     * JDK's. Called on a platform thread.
     */
    public static void begin(Executor adopter) {
        try {
            JdkPatches.hook("adopter", Executor.class).setVolatile(adopter);
            JdkPatches.hook(FirstVirtualThread.HOOK, Runnable.class).setVolatile((Runnable) null);
            Thread sample =
                    Thread.ofVirtual().inheritInheritableThreadLocals(false).unstarted(Thread.currentThread());
            if (!adopter.equals(VirtualThreads.executorOf(sample))) {
                throw new IllegalStateException("a new virtual thread did not get Treadle's scheduler");
            }
        } catch (ReflectiveOperationException e) {
            throw JavaBase.mismatch(e);
        }
    }

    @Override
    protected boolean replace(CodeBuilder code, CodeElement element) {
        if (!(element instanceof FieldInstruction store
                && store.opcode() == Opcode.PUTFIELD
                && store.name().equalsString("scheduler"))) return false;
        Label chosen = code.newLabel();
        code.dup()
                .getstatic(VIRTUAL_THREAD, "DEFAULT_SCHEDULER", ClassDesc.of("java.util.concurrent.ForkJoinPool"))
                .if_acmpne(chosen)
                .getstatic(HOOKS, "adopter", EXECUTOR)
                .ifnull(chosen)
                .pop()
                .getstatic(HOOKS, "adopter", EXECUTOR)
                .labelBinding(chosen)
                .with(store);
        return true;
    }
}
