package dev.treadle.internal.sysmon;

import dev.treadle.internal.capability.Capability;
import dev.treadle.internal.config.Portable;
import dev.treadle.internal.os.KernelSlice;
import dev.treadle.internal.os.ServiceThread;
import dev.treadle.internal.os.ThreadProbe;
import dev.treadle.internal.sched.SystemMonitor.View;

/**
 * Links what sysmon needs only once goroutines compute. Linking takes long and loads classes, so it is kept off the way to
 * {@code main}, and off sysmon, which does without meanwhile.
 */
final class LateLinker implements Runnable {
    static final int CPU_CLOCK = 1;
    static final int KERNEL_SLICES = 2;

    static final int SUSPENSION = 4;

    private static final long RETRY_NANOS = 1_000_000_000;

    private final Sysmon sysmon;
    private final View view;

    // Sysmon's, and the set-up thread's while that runs.
    private int requested;
    private int started;
    private int done;
    private long retryAt;

    private volatile boolean running;

    LateLinker(Sysmon sysmon, View view) {
        this.sysmon = sysmon;
        this.view = view;
    }

    /** Sysmon only. */
    void request(int steps) {
        requested |= steps;
    }

    /** Sysmon only, each round. */
    void review(long now) {
        if (running || requested == done || now < retryAt) return;
        started = requested & ~done;
        running = true;
        try {
            ServiceThread.start(view.scheduler().name() + "-setup", this);
        } catch (OutOfMemoryError noThreadOrMemory) {
            retryAt = now + RETRY_NANOS;
            running = false;
        }
    }

    @Override
    public void run() {
        try {
            if ((started & SUSPENSION) != 0) Suspender.start(ServiceThread.GROUP);
            if ((started & CPU_CLOCK) != 0) ThreadProbe.link(Portable.PROBE.isOn());
            if ((started & KERNEL_SLICES) != 0 && !Portable.SLICES.isOn()) KernelSlice.link();
            done |= started;
        } catch (OutOfMemoryError e) {
            retryAt = sysmon.now() + RETRY_NANOS;
        } catch (RuntimeException | LinkageError e) {
            done |= started;
            Capability.NATIVE_CALLS.warnLeftOut(e);
        } finally {
            running = false;
        }
    }
}
