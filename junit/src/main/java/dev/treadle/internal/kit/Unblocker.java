package dev.treadle.internal.kit;

import dev.treadle.internal.jdk.CarrierWaits;
import dev.treadle.internal.jdk.JavaBase;
import java.lang.invoke.VarHandle;

/**
 * The JDK's thread that wakes virtual threads for monitors. A monitor's exit only puts its successor on a list, which
 * that thread works through. Use this once {@link TestPatches} is installed.
 */
public final class Unblocker {
    private static final VarHandle ON_WAITING_LIST;
    private static final VarHandle UNBLOCKING;

    static {
        try {
            Class<?> thread = JavaBase.load("java.lang.VirtualThread");
            ON_WAITING_LIST = JavaBase.lookupIn(thread).findVarHandle(thread, "onWaitingList", boolean.class);
            UNBLOCKING = JavaBase.lookupIn(Thread.class)
                    .findStaticVarHandle(JavaBase.load(TestHookFields.NAME), "unblocking", Thread.class);
        } catch (ReflectiveOperationException e) {
            throw JavaBase.mismatch(e);
        }
    }

    private Unblocker() {}

    /** Returns once the thread's executor has heard of any monitor's exit that chose it. */
    public static void awaitDone(Thread virtual) {
        // In this order, since the unblocker shows whom it handles before it takes that thread off the list.
        for (int round = 0;
                (boolean) ON_WAITING_LIST.getVolatile(virtual) || virtual.equals((Thread) UNBLOCKING.getVolatile());
                round++) {
            CarrierWaits.backOff(round);
        }
    }
}
