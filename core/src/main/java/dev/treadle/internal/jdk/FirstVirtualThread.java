package dev.treadle.internal.jdk;

import java.lang.classfile.CodeBuilder;
import java.lang.classfile.CodeElement;
import java.lang.classfile.instruction.InvokeInstruction;

/**
 * Runs a task just before the program creates its first virtual thread. That is when the JDK itself initializes
 * {@code VirtualThread}, and with it the common pool. All public ways lead through {@code ThreadBuilders.newVirtualThread},
 * which now begins with a call of {@link #run}.
 *
 * <p>Each thread that arrives before the task has ended runs it too, so none gets the JDK's scheduler by being early.
 */
public final class FirstVirtualThread implements Runnable {
    static final String HOOK = "beforeVirtualThread";

    private final Runnable task;

    private FirstVirtualThread(Runnable task) {
        this.task = task;
    }

    /** Runs the task at once if an earlier agent has created a virtual thread. It must be safe to run it twice. */
    public static void runBefore(Runnable task) {
        boolean late;
        try {
            late = JdkUnsafe.isInitialized(JavaBase.load("java.lang.VirtualThread"));
            if (!late) JdkPatches.hook(HOOK, Runnable.class).setVolatile(new FirstVirtualThread(task));
        } catch (Throwable e) {
            throw JavaBase.mismatch(e);
        }
        if (late) task.run();
    }

    @Override
    public void run() {
        // The child of a goroutine, of a scheduler that the program built, inherits that scheduler.
        if (Thread.currentThread().isVirtual() || isCalledByPollers() || !initializeJdk()) return;
        task.run();
        try {
            JdkPatches.hook(HOOK, Runnable.class).setVolatile((Runnable) null);
        } catch (ReflectiveOperationException e) {
            throw JavaBase.mismatch(e);
        }
    }

    /** The JDK's pollers may start virtual threads, which stay the JDK's. The task would wait for their initializer. */
    private static boolean isCalledByPollers() {
        for (StackTraceElement frame : new Throwable().getStackTrace()) {
            if (frame.getClassName().equals(JdkPollers.POLLER)) return true;
        }
        return false;
    }

    /**
     * The caller gets any error in the JDK's own properties, as it would without the agent. Returns false if the caller is
     * inside that initializer, for which the task would wait.
     */
    private static boolean initializeJdk() {
        try {
            return JdkUnsafe.isInitialized(Class.forName("java.lang.VirtualThread", true, null));
        } catch (Throwable e) {
            throw JavaBase.unchecked(e);
        }
    }

    /** Puts the call into {@code ThreadBuilders}. */
    public static final class Call extends Patch {
        public Call() {
            super("java.lang.ThreadBuilders", "newVirtualThread");
        }

        @Override
        protected boolean replace(CodeBuilder code, CodeElement element) {
            if (!(element instanceof InvokeInstruction call && call.name().equalsString("isSupported"))) return false;
            JdkPatches.runHook(code, HOOK);
            code.with(call);
            return true;
        }
    }
}
