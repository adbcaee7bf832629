package dev.treadle.internal.jdk;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodType;

/** Waits that block the platform thread, even under a virtual thread, which stays mounted. */
public final class CarrierWaits {
    private static final int YIELDS = 16;
    private static final long NAP_NANOS = 50_000;
    private static final MethodHandle YIELD;

    static {
        try {
            YIELD = JavaBase.lookupIn(Thread.class)
                    .findStatic(Thread.class, "yield0", MethodType.methodType(void.class));
        } catch (Throwable e) {
            throw JavaBase.mismatch(e);
        }
    }

    private CarrierWaits() {}

    /** Links the calls below, which loads classes. It leaves the caller a permit. */
    public static void prepare() {
        Handles.compileNow(YIELD);
        backOff(0);
        backOff(YIELDS + 1);
    }

    /** Gives the CPU to whoever the caller is polling for, the more surely the higher {@code round} is. */
    public static void backOff(int round) {
        try {
            if (round < YIELDS) {
                YIELD.invokeExact();
                return;
            }
            // A nap may use up a permit that was meant for the caller's next park, so each nap ends with an unpark.
            // That permit would cut the next nap short, so it is taken first.
            if (round > YIELDS) JdkUnsafe.CALLS.park(false, 1L);
            JdkUnsafe.CALLS.park(false, NAP_NANOS);
            JdkUnsafe.CALLS.unpark(VirtualThreads.currentCarrier());
        } catch (OutOfMemoryError e) {
            // From linking a call. The caller polls on, and may be too far into its work to fail.
        } catch (Throwable e) {
            throw JavaBase.unchecked(e);
        }
    }
}
