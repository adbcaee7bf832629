package dev.treadle.kit;

import static dev.treadle.Go.go;
import static dev.treadle.kit.Failures.expect;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.treadle.Channel;
import dev.treadle.Go;
import dev.treadle.Task;
import dev.treadle.junit.Bubble;
import dev.treadle.junit.Explorer;
import dev.treadle.junit.LeakCheck;
import dev.treadle.junit.ScheduleFailure;
import dev.treadle.junit.ScheduleFailure.Kind;
import dev.treadle.junit.Strategy;
import dev.treadle.sync.Mutex;
import dev.treadle.testing.Await;
import dev.treadle.testing.ChildJvm;
import dev.treadle.testing.ConcurrentTest;
import dev.treadle.time.Ticker;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.ReentrantLock;
import org.junit.jupiter.api.Test;

@ConcurrentTest
class FailuresIT {
    private final Explorer once = new Explorer().seeds(1);

    @Test
    void aDeadlockShowsStacksCreatorsTheSeedAndTheSteps() {
        ScheduleFailure failure = expect(Kind.DEADLOCK, () -> once.replay(7, FailuresIT::startSenderAndJoin));
        assertThat(failure)
                .hasMessageContainingAll(
                        "Seed 7 (RANDOM), after PT1H",
                        "-Dtreadle.test.seed=7",
                        "goroutine 1 [Goroutine.join]",
                        "goroutine 2 [chan send, name \"sender",
                        "FailuresIT.sendToNobody(...)",
                        "created by dev.treadle.kit.FailuresIT.startSenderAndJoin in goroutine 1",
                        "the clock moves to PT1H")
                .hasMessageNotContaining("\u001b")
                .hasMessageFindingMatch(
                        "calls Channel.send at \\S+sendToNobody \\(FailuresIT.java:\\d+\\), and blocks");
    }

    @Test
    void monitorsDeadlockToo() {
        var first = new Object();
        var second = new Object();
        assertThat(expect(
                        Kind.DEADLOCK,
                        () -> Bubble.run(() -> Bug.both(() -> nest(first, second), () -> nest(second, first)))))
                .hasMessageContainingAll(
                        "1 [synchronized, held by goroutine 2]", "2 [synchronized, held by goroutine 1]");
    }

    @Test
    void aLockThatAnEndedGoroutineHoldsIsADeadlock() {
        expect(
                Kind.DEADLOCK,
                () -> Bubble.run(() -> {
                    var lock = new ReentrantLock();
                    go(lock::lock).join();
                    lock.lock();
                }));
    }

    @Test
    void timeStopsWithTheTestSoASleeperLeaks() {
        assertThat(expect(
                        Kind.LEAK,
                        () -> Bubble.run(() -> {
                            for (int i = 0; i < 25; i++) Thread.startVirtualThread(FailuresIT::sleepAnHour);
                        })))
                .hasMessageContainingAll(
                        "25 goroutines remain", "goroutine 2 [sleep]", "created by", "and 5 more", "PT0S");
    }

    @Test
    void anUncaughtExceptionEndsTheTestAtOnce() {
        var thrown = new IOException("disk");
        assertThat(expect(
                        Kind.UNCAUGHT_EXCEPTION,
                        () -> Bubble.run(() -> {
                            go(() -> {
                                throw thrown;
                            });
                            sleepAnHour();
                        })))
                .hasCause(thrown)
                .hasMessageContainingAll("Uncaught in goroutine 2: java.io.IOException: disk", "after PT0S");
    }

    @Test
    void theTestsOwnExceptionComesAsItIsAndHidesTheLeak() {
        var thrown = new IOException("disk");
        assertThatThrownBy(() -> Bubble.run(() -> {
                    go(FailuresIT::sleepAnHour);
                    throw thrown;
                }))
                .isSameAs(thrown)
                .hasNoSuppressedExceptions();
    }

    @Test
    void stuckGoroutinesAreUnwoundForTheNextTest() {
        var shared = new Mutex();
        expect(Kind.DEADLOCK, () -> Bubble.run(() -> Bug.holding(shared, FailuresIT::sendToNobody)));
        assertThat(shared.tryLock()).isTrue();
    }

    @Test
    void aLoopOfOperationsEndsAtTheStepLimit() {
        Explorer limited = once.maxSteps(2_000);
        assertThat(expect(
                        Kind.STEP_LIMIT,
                        () -> limited.run(() -> {
                            Channel<String> channel = Channel.unbuffered();
                            while (!channel.trySend("")) Go.gosched();
                        })))
                .hasMessageContainingAll("after 2000 steps", "calls Channel.trySend", "goes on in Go.gosched");
        expect(
                Kind.STEP_LIMIT,
                () -> limited.run(() -> {
                    for (var _ : new Ticker(ofMillis(1)).channel()) Go.gosched();
                }));
    }

    @Test
    void prioritiesDoNotStarveWhomALoopPollsFor() {
        new Explorer().strategy(Strategy.PCT).seeds(20).run(() -> {
            Channel<String> channel = Channel.unbuffered();
            var receiver = go(channel::receive);
            while (!channel.trySend("")) Thread.onSpinWait();
            receiver.join();
        });
    }

    @Test
    void aBusyLoopEndsAtTheTimeLimitAndStopsBurningACore() {
        var spinner = new AtomicReference<Thread>();
        var never = new AtomicBoolean();
        assertThat(expect(Kind.TIME_LIMIT, () -> once.timeLimit(ofSeconds(1)).run(() -> spin(spinner, never))))
                .hasMessageContainingAll("goroutine 1 neither blocks nor switches", "FailuresIT.spin");
        Await.until(() -> !spinner.get().toString().contains("@treadle-test"));
    }

    @Test
    void aLoopThatKeepsTheClockFromASleeperIsToldSo() {
        Task<?> test = () -> {
            var sleeper = Thread.ofPlatform().start(FailuresIT::sleepAnHour);
            while (sleeper.isAlive()) Go.gosched();
        };
        assertThat(expect(Kind.STEP_LIMIT, () -> once.maxSteps(100).run(test)))
                .hasMessageContaining("The clock stands still");
        assertThat(expect(
                        Kind.TIME_LIMIT,
                        () -> once.maxSteps(Long.MAX_VALUE)
                                .timeLimit(ofSeconds(1))
                                .run(test)))
                .hasMessageContainingAll("The clock stands still", "goroutine 2 [sleep");
    }

    @Test
    void aLoopWithoutCallsInAClassThatLoadsLaterIsStoppedToo() {
        var spinner = new AtomicReference<Thread>();
        var _ = expect(Kind.TIME_LIMIT, () -> once.timeLimit(ofSeconds(1)).run(() -> LateSpinner.spin(spinner)));
        Await.until(() -> !spinner.get().toString().contains("@treadle-test"));
    }

    private static final class LateSpinner {
        @SuppressWarnings("InfiniteLoop")
        static void spin(AtomicReference<Thread> self) {
            self.set(Thread.currentThread());
            while (true) {}
        }
    }

    @Test
    void misuseIsRefused() {
        assertThatIllegalStateException().isThrownBy(Bubble::awaitBlocked).withMessageContaining("not in a bubble");
        assertThatIllegalStateException()
                .isThrownBy(() -> Bubble.run(() -> Bubble.run(() -> {})))
                .withMessageContaining("inside another");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> once.seeds(0).run(() -> {}))
                .withMessage("seeds must be positive, but is 0");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> once.timeLimit(Duration.ZERO).run(() -> {}))
                .withMessageContaining("timeLimit");
    }

    @Test
    void withoutTheAgentOnlyTheLeakCheckWorks() throws Exception {
        ChildJvm.Result result = ChildJvm.library().run(WithoutAgent.class);
        assertThat(result.out()).contains("LEAK");
        assertThat(result.err()).contains("Virtual time needs Treadle's agent", "-javaagent:treadle.jar");
    }

    static final class WithoutAgent {
        private WithoutAgent() {}

        public static void main(String[] args) {
            System.out.println(expect(Kind.LEAK, () -> LeakCheck.run(ofMillis(1), () -> go(FailuresIT::sleepAnHour)))
                    .kind());
            Bubble.run(() -> {});
        }
    }

    private static void startSenderAndJoin() {
        sleepAnHour();
        go("sender\u001b[2J", FailuresIT::sendToNobody).join();
    }

    private static void sendToNobody() {
        Channel.<String>unbuffered().send("");
    }

    private static void sleepAnHour() {
        try {
            Thread.sleep(ofHours(1));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    static void nest(Object outer, Object inner) {
        synchronized (outer) {
            sleepAnHour();
            synchronized (inner) {
                sleepAnHour();
            }
        }
    }

    private static void spin(AtomicReference<Thread> self, AtomicBoolean stop) {
        self.set(Thread.currentThread());
        while (!stop.get()) Thread.onSpinWait();
    }
}
