package dev.treadle.junit;

import dev.treadle.CancelledException;
import dev.treadle.Channel;
import dev.treadle.Goroutine;
import dev.treadle.Scheduler;
import dev.treadle.Select;
import dev.treadle.internal.diag.dump.CreationSites;
import dev.treadle.internal.diag.dump.GoroutineList;
import dev.treadle.internal.sched.Routine;
import dev.treadle.junit.Report.Uncaught;
import dev.treadle.junit.ScheduleFailure.Kind;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A real scheduler for one test, so that whatever is left in it is that test's. */
final class RealStage implements Stage {
    private final Duration patience;
    private final Scheduler scheduler;
    private final Goroutine main;
    private final Channel<Part> parts = Channel.unbuffered();
    private final Channel<Optional<Throwable>> results = Channel.buffered(1);

    /** Holds the first. */
    private final Channel<Uncaught> uncaught = Channel.buffered(1);

    private boolean partFailed;
    private boolean over;

    RealStage(Duration patience) {
        this.patience = Duration.ofNanos(Explorer.positive(patience, "patience"));
        this.scheduler = Scheduler.builder()
                .uncaughtExceptionHandler((thread, failure) -> {
                    var _ = uncaught.trySend(new Uncaught(
                            "goroutine "
                                    + Objects.requireNonNull(Routine.of(thread)).id(),
                            failure));
                })
                .build();
        CreationSites.start();
        this.main = scheduler.go(this::playParts);
    }

    @Override
    public @Nullable Throwable play(Part part) {
        try {
            parts.send(part);
            Throwable thrown = Select.<Optional<Throwable>, RuntimeException>select(
                            results.onReceive(result -> result), uncaught.onReceive(first -> {
                                throw failure(first);
                            }))
                    .orElse(null);
            partFailed |= thrown != null;
            return thrown;
        } catch (CancelledException interrupted) {
            throw end(failure(Kind.TIME_LIMIT, "The test was interrupted, perhaps by a timeout.", remaining()));
        } catch (ScheduleFailure failure) {
            throw end(failure);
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
            main.join();
            scheduler.shutdown();
            List<Routine> left = scheduler.awaitTermination(patience) ? List.of() : remaining();
            if (uncaught.size() > 0) throw failure(uncaught.receive());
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
        var own = Objects.requireNonNull(Routine.of(main.thread())).scheduler();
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
