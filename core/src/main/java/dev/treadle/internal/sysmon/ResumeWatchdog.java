package dev.treadle.internal.sysmon;

import dev.treadle.internal.jdk.ThreadControl;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Breaks the one cycle that JVMTI can close. An M may enter a JNI critical region in the microsecond before it is stopped.
 * The {@link Suspender} sees that and resumes it, but {@code ResumeThread} first waits for all transitions of virtual
 * threads to end. A thread that unmounts may need a collection for its frames, and under Serial, Parallel and ZGC the
 * collection waits for that critical region.
 *
 * <p>So when such a resumption is overdue, this thread hides the transitions from JVMTI. They have nothing to do with the
 * M that is being resumed. Like the suspender, it needs no lock, class or memory.
 */
final class ResumeWatchdog extends ThreadControl {
    /** A transition takes microseconds, unless its thread is waiting for a core. */
    private static final long PATIENCE_NANOS = 20_000_000;

    private final ThreadControl suspender;
    private final CompletableFuture<@Nullable Void> ready = new CompletableFuture<>();

    /** Odd during a watched resumption. Written by the suspender. */
    private volatile int resumptions;

    ResumeWatchdog(ThreadGroup group, ThreadControl suspender) {
        super(group, "treadle-watchdog");
        this.suspender = suspender;
    }

    void startAndAwait() {
        start();
        ready.join();
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // One writer.
    void beginWatch() {
        resumptions++;
        LockSupport.unpark(this);
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // One writer.
    void endWatch() {
        resumptions++;
    }

    @Override
    public void run() {
        try {
            connect(suspender);
            for (int i = 0; i < WARM_UP_CALLS; i++) hideOwnTransition();
            hideTransitions();
            LockSupport.parkNanos(this, System.nanoTime() & 1);
            ready.complete(null);
        } catch (CapabilityTakenException | RuntimeException | Error e) {
            ready.completeExceptionally(e);
            return;
        }
        while (true) {
            Thread.interrupted(); // It would end every park at once.
            int seen = resumptions;
            if (seen % 2 == 0) LockSupport.park(this);
            else if (outlastsPatience(seen)) hideTransitions();
        }
    }

    private boolean outlastsPatience(int resumption) {
        long end = System.nanoTime() + PATIENCE_NANOS;
        while (resumptions == resumption) {
            long left = end - System.nanoTime();
            if (left <= 0) return true;
            Thread.interrupted();
            LockSupport.parkNanos(this, left);
        }
        return false;
    }
}
