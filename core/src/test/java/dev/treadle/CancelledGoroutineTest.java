package dev.treadle;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.treadle.internal.launch.Launcher;
import dev.treadle.sync.WaitGroup;
import dev.treadle.testing.ChildJvm;
import dev.treadle.testing.ConcurrentTest;
import dev.treadle.time.ChannelTimer;
import java.io.IOException;
import java.time.Duration;
import java.util.Queue;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Which exceptions are reported when they end a goroutine whose context is cancelled. */
@ConcurrentTest
class CancelledGoroutineTest {
    private static final Duration HOUR = Duration.ofHours(1);

    private final Queue<Throwable> reported = new ConcurrentLinkedQueue<>();

    interface Work {
        void run(Context context) throws Exception;
    }

    static Stream<Named<Work>> cancellations() {
        return Stream.of(
                work("a wait", context -> Go.sleep(context, HOUR)),
                work("a check", Context::throwIfCancelled),
                work("a child context", context -> Go.sleep(context.withTimeout(HOUR), HOUR)),
                work("a call of the JDK's", context -> context.run(() -> Thread.sleep(HOUR))),
                work(
                        "a merge",
                        context -> Channel.merge(context, Channel.unbuffered()).receive()),
                work("a join", context -> Go.go(context::throwIfCancelled).join()),
                work("a wait group", context -> {
                    var group = new WaitGroup();
                    group.go(context::throwIfCancelled);
                    group.go(context::throwIfCancelled);
                    group.await();
                }),
                work("a group", context -> {
                    try (var group = new ErrGroup(context)) {
                        group.go(() -> Thread.sleep(HOUR));
                        group.go(() -> Thread.sleep(HOUR));
                        group.await();
                    }
                }),
                work("a group that is left early", context -> {
                    try (var group = new ErrGroup(context)) {
                        group.go(() -> Thread.sleep(HOUR));
                        context.throwIfCancelled();
                    }
                }));
    }

    static Stream<Named<Work>> failures() {
        return Stream.of(
                work("its own deadline", _ -> expire()),
                work("its task's deadline", _ -> Go.run(() -> expire())),
                work("a cancelled future", _ -> {
                    throw new CancellationException();
                }),
                work("an interrupt", _ -> {
                    Thread.currentThread().interrupt();
                    Go.sleep(HOUR);
                }),
                work("a resource that fails to close", context -> {
                    try (AutoCloseable _ = () -> failDisk()) {
                        context.throwIfCancelled();
                    }
                }),
                work("a group with a real failure", context -> {
                    try (var group = new ErrGroup(context)) {
                        group.go(() -> {
                            throw new AssertionError();
                        });
                        group.await();
                    }
                }));
    }

    @ParameterizedTest
    @MethodSource("cancellations")
    void anEndByTheContextIsOnlyThrownToWhoeverJoins(Work work) {
        var cancelled = Context.background().withCancel();
        cancelled.cancel(new IOException("the client has left"));
        runToItsEnd(work, cancelled);
        runToItsEnd(work, Context.background().withTimeout(Duration.ZERO));
        assertThat(reported).isEmpty();
    }

    @ParameterizedTest
    @MethodSource("failures")
    void anythingElseIsStillReported(Work work) {
        runToItsEnd(work, Context.background().withTimeout(Duration.ZERO));
        assertThat(reported).hasSize(1);
    }

    @Test
    void nothingIsPrintedAndTheJvmDoesNotExit() throws Exception {
        var result = ChildJvm.library().flags("-Dtreadle.onUncaught=exit").run(Cancels.class);
        assertThat(result.successfulOut()).isEqualTo("alive\n");
        assertThat(result.err()).isEmpty();
    }

    @Test
    void aLaunchedProgramThatEndsSoStillSaysWhyItFails() throws Exception {
        var result = ChildJvm.library().run(Launcher.class, "class", CancelledMain.class.getName());
        assertThat(result.err()).contains("context canceled");
        assertThat(result.status()).isEqualTo(1);
    }

    static final class CancelledMain {
        static void main() {
            var context = Context.background().withCancel();
            context.cancel();
            context.throwIfCancelled();
        }
    }

    static final class Cancels {
        static void main() throws InterruptedException {
            var context = Context.background().withCancel();
            Channel<Thread> threads = Channel.unbuffered();
            Task<RuntimeException> task = () -> {
                threads.send(Thread.currentThread());
                Go.sleep(context, HOUR);
            };
            Go.go(task);
            Go.run(() -> Thread.startVirtualThread(task::run));
            ChannelTimer.afterFunc(Duration.ZERO, task);
            context.afterFunc(task);
            context.cancel();
            for (int i = 0; i < 4; i++) threads.receive().join();
            IO.println("alive");
        }
    }

    private void runToItsEnd(Work work, Context context) {
        try (var scheduler = Scheduler.builder()
                .uncaughtExceptionHandler((_, failure) -> reported.add(failure))
                .build()) {
            assertThatThrownBy(scheduler.go(() -> work.run(context))::join)
                    .isInstanceOf(GoroutineFailedException.class);
        }
    }

    private static void expire() {
        Context.background().withTimeout(Duration.ZERO).throwIfCancelled();
    }

    private static void failDisk() throws IOException {
        throw new IOException("disk");
    }

    private static Named<Work> work(String name, Work work) {
        return Named.of(name, work);
    }
}
