package dev.treadle.internal.doctor;

import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.internal.doctor.Observation.Place;
import dev.treadle.internal.doctor.Observation.Readiness;
import dev.treadle.internal.doctor.Problem.Cause;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The rules on constructed evidence, so that what counts as healthy does not depend on the machine's load. */
class RulesTest {
    private static final int SAMPLES = 30;
    private static final int LONG_AGO = -600;
    private static final long SECOND = 1_000_000_000;

    @ParameterizedTest
    @CsvSource({
        "INPUT, IO wait,,",
        "RECEIVE, chan receive, , GOROUTINE_LEAK",
        "SLEEP, sleep, , PILE_UP",
        "RESULT, CompletableFuture.get, STALL, GOROUTINE_LEAK",
        "REMOTE, IO wait, SLOW_DOWNSTREAM, SLOW_DOWNSTREAM",
        "LOCK, synchronized, LOCK_CONVOY, LOCK_CONVOY",
        "POOL, Semaphore.acquire, POOL_LEAK, POOL_LEAK",
        "SEND, chan send, SLOW_CONSUMER, SLOW_CONSUMER"
    })
    void aCrowdIsAFindingIfItGrowsOrStandsInTheMiddleOfItsWork(
            WaitKind kind, String status, Cause standing, Cause growing) {
        Place place = place(kind, status, "app.Service.handle");
        assertThat(causes(_ -> crowd(place, 1, 100)))
                .containsExactlyElementsOf(Stream.ofNullable(standing).toList());
        assertThat(causes(tick -> crowd(place, 1, 10 + 3 * tick)))
                .containsExactlyElementsOf(Stream.ofNullable(growing).toList());
    }

    @Test
    void anyWaitStallsARequest() {
        Place place = place(
                WaitKind.RECEIVE, "Object.wait", "app.Service.handle", "jakarta.servlet.http.HttpServlet.service");
        assertThat(causes(_ -> crowd(place, 1, 1))).containsExactly(Cause.STALL);
    }

    @Test
    void writersThatComeWithTheirConnectionsAreNoLeakButFarMoreAre() {
        Place reader = place(WaitKind.INPUT, "IO wait", "app.Chat.read");
        Place writer = place(WaitKind.RECEIVE, "chan receive", "app.Chat.write");
        assertThat(causes(tick -> Stream.concat(crowd(reader, 1, 2 * tick), crowd(writer, 1000, 2 * tick))))
                .isEmpty();
        assertThat(causes(tick -> Stream.concat(crowd(reader, 1, tick), crowd(writer, 1000, 5 * tick))))
                .containsExactly(Cause.GOROUTINE_LEAK);
    }

    @Test
    void manyQuickCallsAreNoFinding() {
        Place call = place(WaitKind.REMOTE, "IO wait", "app.Service.handle");
        assertThat(causes(tick -> IntStream.range(1, 100)
                        .mapToObj(i -> new Observation(100L * tick + i, 1, tick, 0, 0, 0, call))))
                .isEmpty();
    }

    @Test
    void aWaitForAPCountsBeforeItEnds() {
        var queued = Place.of(WaitKind.NONE, "runnable", Readiness.QUEUED, false, false, false, 0, List.of());
        var counted = Set.of(Readiness.QUEUED);
        assertThat(LoadRules.longestWait(samples(_ -> crowd(queued, 1, 1)), counted))
                .isGreaterThan(2 * SECOND);
        assertThat(LoadRules.longestWait(
                        samples(tick -> Stream.of(new Observation(1, 1, 0, tick, 0, 0, queued))), counted))
                .isZero();
    }

    @ParameterizedTest
    @CsvSource({
        "0.05, 1.2, 0.1, 0, 10,",
        "0.6, 0.8, 0, 0, 10, GC_PRESSURE",
        "0, 0.5, 1.5, 0, 10, CPU_STARVED",
        "0, 1.9, 8, 0, 10,", // Its own threads crowd each other.
        "0, 0.5, 1.5, 8, 10, CPU_THROTTLED",
        "0, 0.1, 0, 0, 1000, LIMIT_REACHED"
    })
    void judgesOneSecondOfAProcessOnTwoCpus(
            double paused, double ran, double delayed, int throttled, int files, Cause cause) {
        var vitals = new Vitals(
                SECOND,
                2,
                (long) (paused * SECOND),
                0,
                1,
                2,
                (long) (ran * SECOND),
                2 * SECOND,
                (long) (ran * SECOND),
                (long) (delayed * SECOND),
                10,
                throttled,
                files,
                1024);
        List<Problem> problems = new ArrayList<>();
        vitals.judge(null, problems);
        assertThat(problems)
                .map(Problem::cause)
                .containsExactlyElementsOf(Stream.ofNullable(cause).toList());
    }

    private static List<Cause> causes(IntFunction<Stream<Observation>> threadsAtTick) {
        var findings = new Findings();
        new WaitRules(samples(threadsAtTick), new EventCounter(Thread.currentThread()), 0, findings).apply();
        return findings.problems.stream().map(Problem::cause).toList();
    }

    private static List<Sample> samples(IntFunction<Stream<Observation>> threadsAtTick) {
        return IntStream.range(0, SAMPLES)
                .mapToObj(tick -> {
                    List<Observation> threads = threadsAtTick.apply(tick).toList();
                    return new Sample(tick, threads.size(), threads, List.of(), Map.of(), null);
                })
                .toList();
    }

    private static Stream<Observation> crowd(Place place, int firstId, int size) {
        return IntStream.range(firstId, firstId + size)
                .mapToObj(id -> new Observation(id, 1, LONG_AGO, 0, 0, 7, place));
    }

    private static Place place(WaitKind kind, String status, String... methods) {
        List<StackTraceElement> stack = Stream.concat(
                        Stream.of("java.util.concurrent.locks.LockSupport.park"), Stream.of(methods))
                .map(method -> new StackTraceElement(
                        method.substring(0, method.lastIndexOf('.')),
                        method.substring(method.lastIndexOf('.') + 1),
                        "File.java",
                        1))
                .toList();
        return Place.of(kind, status, Readiness.NOT_QUEUED, false, false, true, 0, stack);
    }
}
