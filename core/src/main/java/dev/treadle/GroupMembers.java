package dev.treadle;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.treadle.internal.context.Scope;
import dev.treadle.internal.sched.Parking;
import dev.treadle.internal.sched.SchedulerCore;
import dev.treadle.internal.spawn.DeferredGoroutine;
import dev.treadle.internal.spawn.GoroutineBody;
import dev.treadle.internal.timer.Clock;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * The threads of an {@link ErrGroup}: interrupts each once when the context is cancelled, and waits for them all.
 *
 * <p>A deadline cancels on an M, where an interrupt, which takes locks and closes sockets, must not be sent. So a goroutine
 * of its own sends them, and is waited for like the others. A thread is started and listed under one lock, so neither that
 * goroutine nor the last join can miss it.
 */
final class GroupMembers {
    private static final int FIRST_SWEEP = 16;

    private final ContextNode context;
    private final ReentrantLock lock = new ReentrantLock();

    @GuardedBy("lock")
    private final ArrayList<Thread> threads = new ArrayList<>();

    @GuardedBy("lock")
    private int sweepAt = FIRST_SWEEP;

    /**
     * One for each scheduler that has a member, since any scheduler may end first. Changed under the lock, and read
     * without it once the group has ended.
     */
    private final List<Interrupter> interrupters = new ArrayList<>(1);

    @GuardedBy("lock")
    private boolean interrupting;

    @GuardedBy("lock")
    private boolean ended;

    GroupMembers(ContextNode context) {
        this.context = context;
    }

    Thread start(GoroutineBody member, SchedulerCore scheduler) {
        Thread thread;
        boolean late;
        lock.lock();
        try {
            if (ended) throw new IllegalStateException("the group has ended, and starts no more goroutines");
            needInterrupter(scheduler);
            if (threads.size() >= sweepAt) {
                threads.removeIf(earlier -> !earlier.isAlive());
                sweepAt = Math.max(2 * threads.size(), FIRST_SWEEP);
            }
            threads.ensureCapacity(threads.size() + 1); // Once it has started, listing it must not fail.
            thread = member.startAwaited(scheduler);
            threads.add(thread);
            late = interrupting;
        } finally {
            lock.unlock();
        }
        if (late) thread.interrupt();
        return thread;
    }

    /** Waits until none is left, and ends the group. Returns false if the caller is interrupted first. */
    boolean join() {
        checkNotMember();
        for (Thread next = nextAlive(); next != null; next = nextAlive()) {
            if (!Parking.join(next, Clock.NEVER)) return false;
        }
        return true;
    }

    void checkNotMember() {
        lock.lock();
        try {
            if (threads.contains(Thread.currentThread())) {
                throw new IllegalStateException("A goroutine cannot wait for its own group. Call cancel() instead.");
            }
        } finally {
            lock.unlock();
        }
    }

    private @Nullable Thread nextAlive() {
        lock.lock();
        try {
            while (!threads.isEmpty()) {
                if (threads.getLast().isAlive()) return threads.getLast();
                threads.removeLast();
            }
            ended = true;
        } finally {
            lock.unlock();
        }
        for (Interrupter interrupter : interrupters) {
            Thread remaining = interrupter.remaining();
            if (remaining != null) return remaining;
        }
        return null;
    }

    @GuardedBy("lock")
    private void needInterrupter(SchedulerCore scheduler) {
        for (Interrupter interrupter : interrupters) {
            if (interrupter.scheduler.equals(scheduler)) return;
        }
        interrupters.add(new Interrupter(scheduler));
        interrupters.getLast().attach();
    }

    private void interruptAll() {
        List<Thread> all;
        lock.lock();
        try {
            if (interrupting) return;
            interrupting = true;
            all = List.copyOf(threads);
        } finally {
            lock.unlock();
        }
        for (Thread thread : all) thread.interrupt();
    }

    private final class Interrupter extends Scope {
        final SchedulerCore scheduler;
        private final DeferredGoroutine goroutine;

        Interrupter(SchedulerCore scheduler) {
            super(context.scope());
            this.scheduler = scheduler;
            goroutine = DeferredGoroutine.ofOurs(scheduler, GroupMembers.this::interruptAll);
        }

        @Override
        protected void cancelled() {
            goroutine.run();
        }

        /** Keeps the goroutine from starting, or else returns its thread until that has ended. */
        @Nullable
        Thread remaining() {
            if (withdraw()) goroutine.abandon();
            return goroutine.awaitStart() ? goroutine.thread() : null;
        }
    }
}
