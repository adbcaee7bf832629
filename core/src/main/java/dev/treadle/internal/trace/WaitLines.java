package dev.treadle.internal.trace;

import dev.treadle.internal.jdk.Stacks;
import dev.treadle.internal.jdk.VirtualThreads;
import dev.treadle.internal.os.ServiceThread;
import dev.treadle.internal.sched.Routine;
import java.util.ArrayDeque;
import java.util.Objects;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Records the lines at which goroutines wait. A stack takes about a microsecond for each frame, so frames are rationed:
 * each wait is read while the ration lasts, and the further it is overdrawn, the fewer are. An event says what chance
 * its wait had, so that a reader can scale the samples up without bias.
 */
final class WaitLines {
    /** The ration is 2,500 frames a second, or about a quarter of a percent of one core. */
    private static final long NANOS_PER_FRAME = 400_000;

    /** This much time's ration can be saved up, which covers all waits of a small program. */
    private static final long SAVED_NANOS = 20_000_000_000L;

    /** Each overdraft of this much halves the chance. */
    private static final long HALVING_NANOS = 100_000_000;

    /** What it costs to begin to read a stack. */
    private static final int FRAMES_PER_STACK = 10;

    /** A wait that the coarse clock has seen is likely to be long, so its chance is doubled this often. */
    private static final int LONG_WAIT_DOUBLINGS = 6;

    private static final int MOST_HALVINGS = 30;

    /** The JDK generates a class at a method handle's 128th call. */
    private static final int REHEARSALS = 130;

    /** Guarded by the recorder's monitor. */
    private static boolean linked;

    /** The journal's time by which the ration will have paid for all frames so far. */
    private final AtomicLong paidAt = new AtomicLong(-SAVED_NANOS);

    /** Loads and links what an M will use. */
    WaitLines() {
        charge(0, 0);
        link();
    }

    private static void link() {
        if (linked) return;
        var done = new Semaphore(0);
        ServiceThread.start("treadle-trace", () -> {
            try {
                rehearse();
            } finally {
                done.release();
            }
        });
        done.acquireUninterruptibly();
        linked = true;
    }

    /** Only a platform thread can step a virtual one. */
    @SuppressWarnings("ThreadPriorityCheck")
    private static void rehearse() {
        var steps = new ArrayDeque<Runnable>();
        Thread sample = VirtualThreads.unstarted(steps::add, null, Thread::yield);
        sample.start();
        steps.remove().run();
        for (int i = 0; i < REHEARSALS; i++) {
            var _ = FrameLabels.waiter(Objects.requireNonNull(Stacks.beforeStep(sample)));
        }
        while (!steps.isEmpty()) steps.remove().run();
    }

    /** On the M that is about to step the goroutine, and has just said so in {@code out}. */
    void beforeTurn(Routine routine, EventBuffer out) {
        long now = out.lastTime();
        long halvings = Math.min((paidAt.get() - now) / HALVING_NANOS, MOST_HALVINGS);
        if (halvings > 0 && routine.ticksWaited() > 0) halvings -= LONG_WAIT_DOUBLINGS;
        long oneIn = 1L << Math.max(halvings, 0);
        if (!isDrawn(now, oneIn)) return;
        int state = VirtualThreads.state(routine.thread());
        if (VirtualThreads.isStarting(state) || VirtualThreads.isYielded(state)) return;
        try {
            StackTraceElement[] stack = Stacks.beforeStep(routine.thread());
            if (stack != null) charge(now, FRAMES_PER_STACK + stack.length);
            add(out, routine, oneIn, stack);
        } catch (OutOfMemoryError e) {
            // Its line stays unknown.
        }
    }

    /** Takes the high bits of a multiplicative hash as random. The odds are a power of two. */
    private static boolean isDrawn(long seed, long oneIn) {
        return (((seed * 0x9E3779B97F4A7C15L) >>> 32) * oneIn) >>> 32 == 0;
    }

    /** The overdraft is bounded, so that one very deep stack does not end the sampling for minutes. */
    private void charge(long now, int frames) {
        long old;
        long later;
        do {
            old = paidAt.get();
            later = Math.max(old, now - SAVED_NANOS) + frames * NANOS_PER_FRAME;
        } while (!paidAt.compareAndSet(old, Math.min(later, now + MOST_HALVINGS * HALVING_NANOS)));
    }

    private static void add(Events out, Routine routine, long oneIn, StackTraceElement @Nullable [] stack) {
        if (stack == null || stack.length == 0) return;
        out.add(EventKind.WAIT_LINE, routine.scheduler().number(), 0, routine.id(), oneIn, FrameLabels.waiter(stack));
    }

    /** Reads the waits that are still going on as a recording ends: some 5,000 of a million. */
    static final class Survey {
        private static final int STACKS_PER_HALVING = 500;

        private int read;

        void visit(Routine routine, Events out) {
            long oneIn = 1L << Math.min(read / STACKS_PER_HALVING, MOST_HALVINGS);
            if (!isDrawn(routine.id(), oneIn)) return;
            read++;
            add(out, routine, oneIn, Stacks.of(routine.thread()));
        }
    }
}
