package dev.treadle.internal.jdk;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;

/**
 * A lock for a few instructions, which goroutines and Ms can share. Neither holder nor waiter ever unmounts, so an M
 * never waits for a goroutine that needs an M. Hold it across no user code and no blocking call.
 *
 * <p>Waiters poll, and are not queued, which makes unlocking a single plain store.
 */
public class SpinLock implements PlainLock {
    // Long pauses let the holder's core keep the cache line for a run of operations. Tuned on the mpmc benchmark.
    private static final int FIRST_PAUSES = 16;
    private static final int MOST_PAUSES = 256;
    private static final VarHandle HELD = Handles.field(MethodHandles.lookup(), "held", int.class);

    private volatile int held;

    @Override
    public final void lock() {
        if (!HELD.compareAndSet(this, 0, 1)) contend();
    }

    @Override
    public final boolean tryLock() {
        return held == 0 && HELD.compareAndSet(this, 0, 1);
    }

    @Override
    public final void unlock() {
        HELD.setRelease(this, 0);
    }

    private void contend() {
        for (int pauses = FIRST_PAUSES; pauses <= MOST_PAUSES; pauses *= 2) {
            for (int i = 0; i < pauses; i++) Thread.onSpinWait();
            if (tryLock()) return;
        }
        // The kernel has descheduled the holder.
        for (int round = 0; !tryLock(); round++) CarrierWaits.backOff(round);
    }
}
