package dev.treadle.internal.jdk;

import static java.lang.invoke.MethodType.methodType;

/** What the JDK knows of this process, and does not export. */
public final class ThisProcess {
    /** The JDK uses the first three of its ten slots for shutdown hooks. The applications' hooks share the second. */
    private static final int LAST_SLOT = 9;

    private static final int FIRST_FREE_SLOT = 3;

    private ThisProcess() {}

    public static long userId() {
        try {
            return (long) JavaBase.lookup()
                    .findStatic(JavaBase.load("jdk.internal.misc.VM"), "geteuid", methodType(long.class))
                    .invokeExact();
        } catch (Throwable e) {
            throw JavaBase.mismatch(e);
        }
    }

    /** Has the task run at exit, once the application's hooks have ended. Returns false if it is too late for that. */
    public static boolean atExit(Runnable task) {
        for (int slot = LAST_SLOT; slot >= FIRST_FREE_SLOT; slot--) {
            try {
                JavaBase.lookup()
                        .findStatic(
                                JavaBase.load("java.lang.Shutdown"),
                                "add",
                                methodType(void.class, int.class, boolean.class, Runnable.class))
                        .invokeExact(slot, false, task);
                return true;
            } catch (InternalError taken) {
                // By another copy of Treadle, or an earlier call.
            } catch (IllegalStateException exiting) {
                return false;
            } catch (Throwable e) {
                throw JavaBase.mismatch(e);
            }
        }
        return false;
    }
}
