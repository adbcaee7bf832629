package dev.treadle;

import dev.treadle.internal.boot.Schedulers;
import dev.treadle.internal.context.Scope;
import dev.treadle.internal.jdk.JavaBase;
import dev.treadle.internal.sched.Preemption;
import dev.treadle.internal.timer.Clock;
import dev.treadle.internal.timer.Timer;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** What a cancellable context adds to its scope: the {@code done} channel, and the deadline with its timer. */
final class ContextScope extends Scope {
    private final @Nullable ContextScope parent;
    private final long due;
    private final @Nullable Instant deadline;

    // Set before the scope joins its parent.
    private @Nullable Timer timer;
    // Created on demand, since most contexts never need it. It and the outcome are both set under the lock, so
    // whichever thread comes second closes it.
    private volatile @Nullable Channel<Void> done;

    // The scope must keep its watch reachable. Of two that race, either will do.
    private @Nullable DroppedContext watch;
    private volatile boolean dropped;

    private ContextScope(@Nullable ContextScope parent, long due, @Nullable Instant deadline) {
        super(parent);
        this.parent = parent;
        this.due = due;
        this.deadline = deadline;
        JavaBase.open();
        Preemption.checkpoint();
    }

    static ContextScope under(@Nullable ContextScope parent) {
        var scope = parent == null
                ? new ContextScope(null, Clock.NEVER, null)
                : new ContextScope(parent, parent.due, parent.deadline);
        scope.attach();
        return scope;
    }

    /** Returns a child with a deadline. If the parent's is earlier, that one holds and the child needs no timer. */
    static ContextScope expiring(
            @Nullable ContextScope parent, long nanos, Instant deadline, @Nullable Throwable cause) {
        long due = Clock.after(nanos);
        Instant inherited = parent == null ? null : parent.deadline;
        if (parent != null && inherited != null && (nanos > 0 ? parent.due <= due : inherited.isBefore(deadline))) {
            return under(parent);
        }
        var scope = new ContextScope(parent, due, deadline);
        var expiry = new Expiry(
                scope, new Outcome(true, cause, Thread.currentThread().threadId()));
        var timer = new Timer(due, expiry);
        scope.timer = timer;
        scope.attach();
        if (nanos == 0) expiry.run();
        else Schedulers.current().addTimer(timer);
        return scope;
    }

    @Nullable
    Instant deadline() {
        return deadline;
    }

    /** Closes the {@code done} channel before it returns an outcome, so that the two never disagree. */
    @Nullable
    Outcome settledOutcome() {
        Outcome outcome = outcome();
        if (outcome != null) settle();
        return outcome;
    }

    Channel<Void> done() {
        Channel<Void> channel = done;
        if (channel != null) return channel;
        channel = Channel.unbuffered();
        lock();
        if (done != null) channel = done;
        else if (outcome() != null) channel.core.closeNow(); // Nobody waits on it yet.
        done = channel;
        unlock();
        return channel;
    }

    /** Takes the context that owns it. One that neither a parent nor a timer keeps is plain garbage. */
    void watchForDrop(CancellableContext owner) {
        if (watch == null && (parent != null || timer != null)) watch = new DroppedContext(owner);
    }

    /** Says that no context has this scope any more, so it gets no new child and no {@code done} channel. */
    void markDropped() {
        dropped = true;
        endUnobserved(this);
    }

    /** Follows a cancellation, which may have taken the last child from a dropped parent. */
    void releaseAncestors() {
        endUnobserved(parent);
    }

    /** The mark and the last child's leaving are both volatile writes before this, so one of the two callers sees both. */
    private static void endUnobserved(@Nullable ContextScope first) {
        for (ContextScope scope = first; scope != null; scope = scope.parent) {
            if (!scope.dropped || scope.hasChildren() || scope.done != null) return;
            scope.cancel(Outcome.CANCELLED);
        }
    }

    @Override
    protected void settle() {
        Channel<Void> channel = done;
        if (channel != null) channel.core.closeNow();
    }

    @Override
    protected void cancelled() {
        if (timer != null) timer.cancel();
    }

    private record Expiry(Scope scope, Outcome outcome) implements Timer.Owed {
        @Override
        public void run() {
            scope.cancel(outcome);
        }

        @Override
        public void dropped() {
            scope.cancel(new Outcome(new IllegalStateException("the scheduler that kept its deadline has ended")));
        }
    }
}
