package dev.treadle.internal.jdk;

import java.lang.classfile.CodeBuilder;
import java.lang.classfile.CodeElement;
import java.lang.classfile.instruction.ReturnInstruction;
import java.lang.invoke.VarHandle;
import java.util.List;

/**
 * Runs a task once the platform's MBean server exists. Creating it early would lock in the log manager and the server's builder,
 * which programs choose in {@code main}. {@code ManagementFactory.getPlatformMBeanServer} now ends with a call of the task.
 */
public final class MBeanServerHook extends Patch {
    static final String HOOK = "afterPlatformServer";

    private static final String FACTORY = "java.lang.management.ManagementFactory";

    public MBeanServerHook() {
        super(FACTORY, "getPlatformMBeanServer");
    }

    /** Runs the task once: in the thread that creates the server, or now if it exists. */
    public static void whenCreated(Runnable task) {
        try {
            VarHandle hook = JdkPatches.hook(HOOK, Runnable.class);
            Runnable once = () -> {
                if ((Runnable) hook.getAndSet((Runnable) null) != null) task.run();
            };
            JdkPatches.install(List.of(new MBeanServerHook()));
            hook.setVolatile(once);
            if (exists()) once.run();
        } catch (Throwable e) {
            throw JavaBase.mismatch(e);
        }
    }

    public static boolean exists() throws Throwable {
        Class<?> factory = JavaBase.load(FACTORY);
        synchronized (factory) {
            return JavaBase.accessible(factory.getDeclaredField("platformMBeanServer"))
                            .get(null)
                    != null;
        }
    }

    @Override
    protected boolean replace(CodeBuilder code, CodeElement element) {
        if (!(element instanceof ReturnInstruction)) return false;
        JdkPatches.runHook(code, HOOK);
        code.with(element);
        return true;
    }
}
