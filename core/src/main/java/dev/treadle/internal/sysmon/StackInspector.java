package dev.treadle.internal.sysmon;

import dev.treadle.internal.jdk.Stacks;
import dev.treadle.internal.jdk.ThreadControl;
import java.util.concurrent.locks.LockSupport;

/**
 * The {@link Suspender}'s helper thread, for the two steps that allocate or may take long.
 *
 * <ul>
 *   <li>Where counted loops have no polls, it first tries whether an M answers a handshake promptly. A plain handshake
 *       holds up only this thread, but a suspension that waits holds up every wait for a monitor, and every resumption.
 *   <li>It finds out which of the JVM's locks a stopped goroutine holds.
 * </ul>
 */
final class StackInspector extends Thread {
    /** Of the M's CPU time. A poll in ordinary code comes within microseconds. */
    private static final long PROMPT_NANOS = 500_000;
    /** One handshake may come just before the end of a long loop, and the next then shows its length. */
    private static final int HANDSHAKES = 2;

    private static final long OUT_OF_MEMORY_PAUSE_NANOS = 1_000_000_000;

    final Mailbox mailbox = new Mailbox(this);

    private final Suspender suspender;

    StackInspector(ThreadGroup group, Suspender suspender) {
        super(group, null, "treadle-scout", 0, false);
        this.suspender = suspender;
        setDaemon(true);
        setContextClassLoader(null);
    }

    /** Loads what reading a stack needs, since a stopped goroutine might hold the lock for that. */
    static void prepare() {
        synchronized (StackInspector.class) {
            for (int i = 0; i < ThreadControl.WARM_UP_CALLS; i++) Stacks.jvmLocksOf(Thread.currentThread());
        }
    }

    @Override
    public void run() {
        Suspender.askForShortSlices();
        while (true) {
            Thread.interrupted(); // It would end every park at once.
            Suspension next = mailbox.poll();
            try {
                if (next == null) LockSupport.park(this);
                else if (next.isStopped() && next.locks == null) inspect(next);
                else probe(next);
            } catch (OutOfMemoryError e) {
                if (next != null && !next.isStopped()) next.refused = true;
                rest();
            }
        }
    }

    /** Each failure costs the program a full collection. */
    private static void rest() {
        long end = System.nanoTime() + OUT_OF_MEMORY_PAUSE_NANOS;
        while (!Thread.interrupted() && end - System.nanoTime() > 0) LockSupport.parkNanos(end - System.nanoTime());
    }

    void inspect(Suspension suspension) {
        // The JVM can crash if a virtual thread switches while it is read, so the M must stay stopped.
        if (!suspension.state.compareAndSet(Suspension.STOPPED, Suspension.INSPECTED)) {
            probe(suspension);
            return;
        }
        try {
            Thread goroutine = suspension.wanted;
            if (goroutine != null) suspension.locks = Stacks.jvmLocksOf(goroutine);
        } finally {
            suspension.state.set(Suspension.STOPPED);
            // Pairs with the suspender's reading of the state after a release.
            if (suspension.wanted == null) suspender.postResume(suspension);
        }
    }

    private void probe(Suspension suspension) {
        for (int i = 0; i < HANDSHAKES && suspension.wanted != null && !suspension.isStopped(); i++) {
            long before = suspension.probe.cpuNanos();
            var _ = suspension.carrier.getStackTrace();
            if (suspension.probe.cpuNanos() - before > PROMPT_NANOS) {
                suspension.refused = true;
                return;
            }
        }
        if (suspension.wanted != null) suspender.stops.post(suspension.toStop);
    }
}
