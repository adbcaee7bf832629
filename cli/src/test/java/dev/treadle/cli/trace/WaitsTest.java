package dev.treadle.cli.trace;

import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.Context;
import dev.treadle.ErrGroup;
import dev.treadle.Go;
import dev.treadle.Scheduler;
import dev.treadle.Task;
import dev.treadle.cli.trace.Waits.Row;
import dev.treadle.diagnostics.Trace;
import dev.treadle.internal.trace.EventKind;
import dev.treadle.sync.Mutex;
import dev.treadle.testing.Await;
import dev.treadle.testing.ConcurrentTest;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A trace leads to the program's own lines: where goroutines wait, and where their tasks start. */
@ConcurrentTest
class WaitsTest {
    @TempDir
    Path directory;

    @Test
    @SuppressWarnings("LockNotBeforeTry") // The waiter only has to get the lock.
    void eachWaitOfASmallProgramHasItsLine() throws Exception {
        var mutex = new Mutex();
        int[] line = new int[1];
        Recorded recorded = record(() -> {
            mutex.lock();
            try {
                Await.parked(Go.go(() -> {
                    line[0] = line() + 1;
                    mutex.lock();
                }));
            } finally {
                mutex.unlock();
            }
        });
        List<Row> rows = recorded.replay().waits.rows();
        String expected = "WaitsTest.eachWaitOfASmallProgramHasItsLine:" + line[0];
        long nanos = recorded.blocked(recorded.analysis().all, "sync.Mutex.Lock");
        assertThat(rows)
                .filteredOn(row -> row.reason().name().equals("sync.Mutex.Lock"))
                .singleElement()
                .matches(row -> row.line().equals(expected) && row.nanos() == nanos && !row.estimated());
        assertThat(recorded.summary()).containsPattern(expected + " +" + Units.time(nanos) + " +sync.Mutex.Lock");
    }

    @Test
    void aBusyProgramIsSampledAndAllOfItsTimeGetsALine() throws Exception {
        Recorded recorded = record(() -> Programs.pingPong(30_000));
        long samples = RecordingFile.readAllEvents(directory.resolve("trace.jfr")).stream()
                .filter(event -> event.getEventType().getName().equals(EventKind.WAIT_LINE.eventName()))
                .count();
        // The ration grows by some 100 stacks a second.
        assertThat(samples).isBetween(1_000L, 3_000 + recorded.replay().to() / 4_000_000);
        List<Row> rows = recorded.replay().waits.rows();
        assertThat(rows).anyMatch(row -> row.estimated() && row.line().startsWith("Programs.pingPong:"));
        assertThat(rows.stream().mapToLong(Row::nanos).sum()
                        - recorded.analysis().all.times.blocked())
                .isBetween(-10L, 10L);
    }

    @Test
    void unsampledTimeIsSplitByWhatTheSamplesStandFor() {
        var waits = new Waits(Window.ALL);
        var reason = new State(State.FIRST_REASON, "sleep");
        var goroutine = new Goroutine(1, new dev.treadle.cli.trace.Scheduler(0, 0));
        record Given(String line, long nanos, long oneIn) {}
        for (Given given : List.of(
                new Given("certain", 500, 1), new Given("a", 10, 4), new Given("b", 10, 2), new Given("", 400, 1))) {
            goroutine.wait = new Waits.Wait(reason, 0);
            goroutine.wait.line = given.line();
            goroutine.wait.oneIn = given.oneIn();
            waits.count(goroutine, given.nanos());
        }
        assertThat(waits.rows())
                .containsExactly(
                        new Row("certain", reason, 500, false),
                        new Row("a", reason, 310, true),
                        new Row("b", reason, 110, true));
    }

    @Test
    void tasksAreNamedByTheLinesThatStartThemWhateverWrapsThem() throws Exception {
        int[] first = new int[1];
        Recorded recorded = record(() -> {
            try (var group = new ErrGroup(Context.background());
                    var executor = Executors.newVirtualThreadPerTaskExecutor()) {
                first[0] = line() + 1;
                group.go(() -> {});
                executor.execute(() -> {});
                executor.submit(() -> {}).get();
                executor.submit(() -> 1).get();
                CompletableFuture.runAsync(() -> {}, executor).join();
                CompletableFuture.supplyAsync(() -> 1, executor).join();
                group.await();
            }
        });
        for (int line = first[0]; line < first[0] + 6; line++) {
            assertThat(recorded.group("WaitsTest.tasksAreNamedByTheLinesThatStartThemWhateverWrapsThem:" + line).count)
                    .isOne();
        }
    }

    private static int line() {
        return new Throwable().getStackTrace()[1].getLineNumber();
    }

    private Recorded record(Task<Exception> program) throws Exception {
        Path file = directory.resolve("trace.jfr");
        try (var _ = Trace.start(file);
                var scheduler = Scheduler.builder().maxProcs(1).build()) {
            scheduler.run(program);
        }
        return Recorded.sound(file);
    }
}
