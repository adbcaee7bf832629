package dev.treadle.internal.kit;

import dev.treadle.internal.jdk.CarrierWaits;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/**
 * The JDK's thread that wakes virtual threads for monitors. A monitor's exit only puts its successor on a list, which
 * that thread works through. Use this once {@link TestPatches} is installed.
 */
public final class Unblocker {
    private static final VarHandle ON_WAITING_LIST = Privates.field("java.lang.VirtualThread", "onWaitingList");

    /** The virtual thread that it is waking. */
    static volatile @Nullable Thread handling;

    private Unblocker() {}

    /** Returns once the thread's executor has heard of any monitor's exit that chose it. */
    public static void awaitDone(Thread virtual) {
        // In this order, since the unblocker shows whom it handles before it takes that thread off the list.
        for (int round = 0; (boolean) ON_WAITING_LIST.getVolatile(virtual) || virtual.equals(handling); round++) {
            CarrierWaits.backOff(round);
        }
    }
}
