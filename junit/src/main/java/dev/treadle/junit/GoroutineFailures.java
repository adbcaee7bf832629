package dev.treadle.junit;

import dev.treadle.GoroutineFailedException;
import dev.treadle.internal.spawn.GoroutineBody;
import dev.treadle.junit.Report.Uncaught;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The exceptions that have ended a test's goroutines. One that {@code join} or {@code await} throws to the test is the test's
 * to judge. So one that they could still throw fails the test only when it ends, or cannot go on.
 */
final class GoroutineFailures {
    private static final class Entry {
        final Uncaught uncaught;

        /** Null if nobody can wait for the goroutine. */
        final @Nullable BooleanSupplier delivery;

        volatile @Nullable ScheduleFailure report;

        Entry(Uncaught uncaught, @Nullable BooleanSupplier delivery) {
            this.uncaught = uncaught;
            this.delivery = delivery;
        }
    }

    private final Function<Uncaught, ScheduleFailure> reporter;
    private final Queue<Entry> all = new ConcurrentLinkedQueue<>();
    private final Queue<Entry> undelivered = new ConcurrentLinkedQueue<>();
    private volatile boolean certain;

    GoroutineFailures(Function<Uncaught, ScheduleFailure> reporter) {
        this.reporter = reporter;
    }

    /** Called by the thread that fails. */
    void add(Thread thread, Uncaught uncaught) {
        var entry = new Entry(uncaught, GoroutineBody.deliveryOf(thread));
        all.add(entry);
        undelivered.add(entry);
        if (entry.delivery == null) certain = true;
    }

    /** Tells whether there is one that nobody can wait for, so that the test need not go on. */
    boolean isCertain() {
        return certain;
    }

    /** Returns the first that nobody has been given. Its report shows the test as it was when it was first asked for. */
    @Nullable
    ScheduleFailure firstUndelivered() {
        for (Entry entry = undelivered.peek(); entry != null; entry = undelivered.peek()) {
            if (entry.delivery == null || !entry.delivery.getAsBoolean()) return report(entry);
            undelivered.remove(entry);
        }
        return null;
    }

    /** Returns the one to blame for what the test threw: one that it was given and did not catch, or was never given. */
    @Nullable
    @SuppressWarnings("ReferenceEquality")
    ScheduleFailure behind(Throwable thrown) {
        for (Entry entry : all) {
            if (thrown instanceof GoroutineFailedException && thrown.getCause() == entry.uncaught.failure()) {
                return report(entry);
            }
        }
        ScheduleFailure first = firstUndelivered();
        if (first != null) first.addSuppressed(thrown);
        return first;
    }

    private ScheduleFailure report(Entry entry) {
        ScheduleFailure report = entry.report;
        if (report == null) entry.report = report = reporter.apply(entry.uncaught);
        return report;
    }
}
