package dev.treadle.junit;

import dev.treadle.CancelledException;
import dev.treadle.Channel;
import dev.treadle.Scheduler;
import dev.treadle.SelectSet;
import dev.treadle.internal.diag.dump.CreationSites;
import dev.treadle.internal.diag.dump.GoroutineList;
import dev.treadle.internal.jdk.ScopedValues;
import dev.treadle.internal.sched.Parking;
import dev.treadle.internal.sched.Routine;
import dev.treadle.internal.timer.Clock;
import dev.treadle.junit.Report.Uncaught;
import dev.treadle.junit.ScheduleFailure.Kind;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A real scheduler for one test, so that whatever is left in it is that test's. */
final class RealStage implements Stage {
    /** A test that waits for what a failed goroutine was to do would hang. It gets this many times the patience. */
    private static final int PATIENCES_TO_COLLECT = 10;

    private final Duration patience;
    private final Scheduler scheduler;
    private final Thread main;
    private final Channel<Part> parts = Channel.unbuffered();
    private final Channel<Optional<Throwable>> results = Channel.buffered(1);

    private final GoroutineFailures failures = new GoroutineFailures(RealStage::failure);
    private final Channel<Boolean> newFailure = Channel.buffered(1);

    private boolean partFailed;
    private boolean over;

    RealStage(Duration patience) {
        this.patience = Duration.ofNanos(Explorer.positive(patience, "patience"));
        this.scheduler = Scheduler.builder()
                .uncaughtExceptionHandler((thread, failure) -> {
                    long id = Objects.requireNonNull(Routine.of(thread)).id();
                    failures.add(thread, new Uncaught("goroutine " + id, failure));
                    var _ = newFailure.trySend(true);
                })
                .build();
        CreationSites.start();
        this.main = scheduler.threadFactory().newThread(this::playParts);
        ScopedValues.passTo(main);
        main.start();
    }

    @Override
    public @Nullable Throwable play(Part part) {
        try {
            parts.send(part);
            Throwable thrown = awaitResult().orElse(null);
            ScheduleFailure uncaught = thrown == null ? null : failures.behind(thrown);
            if (uncaught != null) throw uncaught;
            partFailed |= thrown != null;
            return thrown;
        } catch (CancelledException interrupted) {
            throw end(failure(Kind.TIME_LIMIT, "The test was interrupted, perhaps by a timeout.", remaining()));
        } catch (ScheduleFailure failure) {
            throw end(failure);
        }
    }

    @SuppressWarnings("ReferenceEquality")
    private Optional<Throwable> awaitResult() {
        var set = new SelectSet();
        var result = set.receive(results);
        var _ = set.receive(newFailure);
        ScheduleFailure awaited = null;
        long since = 0;
        while (true) {
            boolean certain = failures.isCertain();
            ScheduleFailure first = failures.firstUndelivered();
            if (first != null && certain) throw first;
            if (first != awaited) { // Later failures do not give the test more time for this one.
                awaited = first;
                since = System.nanoTime();
            }
            Duration left = patience.multipliedBy(PATIENCES_TO_COLLECT).minusNanos(System.nanoTime() - since);
            if (first != null && !left.isPositive()) throw first;
            if ((first == null ? set.await() : set.await(left)) == result) return result.value();
        }
    }

    @Override
    public boolean isOver() {
        return over;
    }

    @Override
    public void finish() {
        if (over) return;
        try {
            parts.close();
            if (partFailed) return;
            var _ = Parking.join(main, Clock.NEVER); // After an interrupt, the next wait throws.
            scheduler.shutdown();
            List<Routine> left = scheduler.awaitTermination(patience) ? List.of() : remaining();
            ScheduleFailure uncaught = failures.firstUndelivered();
            if (uncaught != null) throw uncaught;
            if (!left.isEmpty())
                throw failure(Kind.LEAK, Report.leak(left.size()) + " The wait was " + patience + ".", left);
        } finally {
            end();
        }
    }

    private void playParts() {
        for (Part part = parts.receiveOrNull(); part != null; part = parts.receiveOrNull()) {
            Throwable thrown = Stage.attempt(part);
            var _ = Thread.interrupted(); // JUnit clears it between a test's methods too.
            results.send(Optional.ofNullable(thrown));
        }
    }

    private ScheduleFailure end(ScheduleFailure failure) {
        end();
        return failure;
    }

    private void end() {
        over = true;
        var _ = parts.tryClose();
        CreationSites.stop();
        scheduler.shutdownNow();
    }

    private List<Routine> remaining() {
        var own = Objects.requireNonNull(Routine.of(main)).scheduler();
        return GoroutineList.routines(
                routine -> routine.scheduler().equals(own) && routine.thread().isAlive());
    }

    private static ScheduleFailure failure(Uncaught first) {
        return new ScheduleFailure(Kind.UNCAUGHT_EXCEPTION, first.text(), first.failure(), null, List.of());
    }

    private static ScheduleFailure failure(Kind kind, String headline, List<Routine> routines) {
        String text = headline + "\n" + Report.stacks(GoroutineList.snapshots(routines), routines.size());
        return new ScheduleFailure(kind, text, null, null, List.of());
    }
}
