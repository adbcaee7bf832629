package dev.treadle.kit;

import static dev.treadle.Go.go;
import static dev.treadle.kit.Failures.expect;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assumptions.assumeTrue;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;
import static org.junit.platform.engine.discovery.DiscoverySelectors.selectClass;
import static org.junit.platform.engine.discovery.DiscoverySelectors.selectMethod;

import dev.treadle.Channel;
import dev.treadle.Go;
import dev.treadle.junit.Bubble;
import dev.treadle.junit.Explore;
import dev.treadle.junit.LeakCheck;
import dev.treadle.junit.NoLeaks;
import dev.treadle.junit.ScheduleFailure;
import dev.treadle.junit.ScheduleFailure.Kind;
import dev.treadle.junit.VirtualTime;
import dev.treadle.testing.ConcurrentTest;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.Timeout;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.testkit.engine.EngineTestKit;
import org.junit.platform.testkit.engine.Events;
import org.opentest4j.AssertionFailedError;

/** Runs JUnit on the sample classes below, which the build's own run leaves out for being static members. */
@ConcurrentTest
class ExtensionIT {
    /** A service that set-up starts and tear-down stops, around each kind of test. */
    @VirtualTime
    static class Passing {
        private final ThreadLocal<String> user = new ThreadLocal<>();
        private final Channel<Integer> requests = Channel.unbuffered();

        @BeforeEach
        void start() {
            user.set("set-up");
            go(() -> requests.forEach(_ -> {}));
        }

        @AfterEach
        void stop() {
            requests.close();
        }

        @Test
        void virtual() {
            sleepAndAsk();
        }

        @Explore(seeds = 30)
        void explored() {
            sleepAndAsk();
        }

        @TestFactory
        List<DynamicTest> dynamic() {
            return List.of(dynamicTest("one", this::sleepAndAsk), dynamicTest("two", this::sleepAndAsk));
        }

        @Test
        @NoLeaks(patienceMillis = 30_000)
        void real() {
            assertEquals("set-up", user.get());
            go(() -> Go.sleep(ofMillis(20)));
            requests.send(1);
        }

        @Nested
        class Inner {
            @Test
            void inherits() {
                sleepAndAsk();
            }
        }

        void sleepAndAsk() {
            Duration before = Bubble.elapsed();
            Go.sleep(ofHours(1));
            requests.send(1);
            assertEquals(before.plusHours(1), Bubble.elapsed());
            assertEquals("set-up", user.get());
        }
    }

    static class Failing {
        static final AtomicInteger TORN_DOWN = new AtomicInteger();

        @AfterEach
        void tearDown() {
            TORN_DOWN.incrementAndGet();
        }

        @Explore
        void searches() throws Exception {
            Bug.CHECK_THEN_ACT.run(false);
        }

        @Explore(replay = 12)
        void replays() {
            Channel.unbuffered().receive();
        }

        @Explore(seeds = -1)
        void noSeeds() {}

        @Explore(seeds = 2)
        void assumes() {
            assumeTrue(false);
        }

        @Test
        @VirtualTime
        void asserts() {
            go(() -> Channel.unbuffered().receive());
            assertEquals(1, 2);
        }

        @Test
        @VirtualTime
        void leaksInABubble() {
            go(() -> Channel.unbuffered().receive());
        }

        @Test
        @NoLeaks(patienceMillis = 1)
        void leaks() {
            go(() -> Channel.unbuffered().receive());
        }

        @Test
        @VirtualTime(patienceMillis = 60_000, timeLimitMillis = 60_000)
        @Timeout(1)
        void timesOut() throws Exception {
            Bubble.withRealThreads(() -> Thread.ofPlatform()
                    .daemon()
                    .start(() -> Go.sleep(ofSeconds(5)))
                    .join());
        }
    }

    @Test
    void setUpAndTearDownShareTheTestsStageAlsoInParallel() {
        Events tests = EngineTestKit.engine("junit-jupiter")
                .configurationParameter("junit.jupiter.execution.parallel.enabled", "true")
                .configurationParameter("junit.jupiter.execution.parallel.mode.default", "concurrent")
                .selectors(selectClass(Passing.class))
                .execute()
                .testEvents();
        assertThat(failures(tests)).isEmpty();
        assertThat(tests.succeeded().count()).isEqualTo(35);
    }

    @Test
    void exploreStopsAtTheFirstSeedThatFailsAndSaysHowToReplayIt() {
        Events tests = run("searches");
        ScheduleFailure failure = failure(Kind.TEST_FAILED, tests);
        long seed = failure.seed().orElseThrow();
        assertThat(tests.succeeded().count() - 2).isEqualTo(seed); // The engine, the class and the template count too.
        assertThat(failure)
                .hasCauseInstanceOf(AssertionFailedError.class)
                .hasMessageContaining("@Explore(replay = " + seed + "), or mvn verify"
                        + " -Dit.test='dev.treadle.kit.ExtensionIT$Failing#searches' -Dtreadle.test.seed=" + seed);
    }

    @Test
    void tearDownFollowsADeadlock() {
        int before = Failing.TORN_DOWN.get();
        assertThat(failure(Kind.DEADLOCK, run("replays")).seed()).hasValue(12);
        assertThat(Failing.TORN_DOWN).hasValue(before + 1);
    }

    @Test
    void assertionsAssumptionsAndBadOptionsComeThroughAsTheyAre() {
        assertThat(failures(run("asserts")))
                .singleElement()
                .isInstanceOfSatisfying(
                        AssertionFailedError.class, error -> assertThat(error).hasNoSuppressedExceptions());
        assertThat(run("assumes").aborted().count()).isEqualTo(2);
        assertThat(failures(run("noSeeds")).getFirst()).hasMessage("seeds must be positive, but is -1");
    }

    @Test
    void leaksFailOnBothSchedulers() {
        assertThat(failure(Kind.LEAK, run("leaksInABubble")))
                .hasMessageContainingAll(
                        "[chan receive]", "created by dev.treadle.kit.ExtensionIT$Failing.leaksInABubble");
        assertThat(failure(Kind.LEAK, run("leaks")))
                .hasMessageContainingAll("1 goroutine remains", "created by dev.treadle.kit.ExtensionIT$Failing.leaks");
    }

    @Test
    void junitsTimeoutStillWorks() {
        assertThat(failures(run("timesOut")).getFirst()).hasStackTraceContaining("interrupted, perhaps by a timeout");
    }

    @Test
    void theLeakCheckFailsAtOnceOnAnUncaughtException() {
        var thrown = new IllegalStateException();
        assertThat(expect(
                        Kind.UNCAUGHT_EXCEPTION,
                        () -> LeakCheck.run(() -> {
                            Thread.startVirtualThread(() -> {
                                throw thrown;
                            });
                            Go.sleep(Duration.ofDays(1));
                        })))
                .hasCause(thrown);
    }

    private static Events run(String method) {
        return EngineTestKit.engine("junit-jupiter")
                .selectors(selectMethod(Failing.class, method))
                .execute()
                .allEvents();
    }

    private static ScheduleFailure failure(Kind kind, Events events) {
        assertThat(failures(events)).hasSize(1);
        return expect(kind, () -> {
            throw failures(events).getFirst();
        });
    }

    private static List<Throwable> failures(Events events) {
        return events.failed().stream()
                .flatMap(event -> event.getRequiredPayload(TestExecutionResult.class).getThrowable().stream())
                .toList();
    }
}
