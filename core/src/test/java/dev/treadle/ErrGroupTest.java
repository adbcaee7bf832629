package dev.treadle;

import static dev.treadle.Go.go;
import static dev.treadle.testing.Await.parked;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.treadle.testing.ConcurrentTest;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;

@ConcurrentTest
class ErrGroupTest {
    private static final Duration HOUR = Duration.ofHours(1);

    @Test
    void givesResultsAndEndsWithAwait() {
        try (var group = new ErrGroup()) {
            var number = group.go(() -> 6 * 7);
            var text = group.go(() -> "text");
            assertThat(group.context()).isNotInstanceOf(AutoCloseable.class);
            assertThat(group.context().isCancelled()).isFalse();
            group.await();
            assertThat(number.get() + text.get()).isEqualTo("42text");
            assertThat(group.context().isCancelled()).isTrue();
            assertThatThrownBy(() -> group.go(() -> {})).hasMessageContaining("has ended");
        }
    }

    @Test
    void theFirstFailureEndsTheJdksCallsAndLaterOnesAreSuppressed() throws IOException {
        var first = new IOException("first");
        var threads = new ConcurrentLinkedQueue<Thread>();
        try (var listener = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
                var group = new ErrGroup()) {
            List<Task<Exception>> waits = List.of(
                    listener::accept,
                    () -> Thread.sleep(HOUR),
                    new LinkedBlockingQueue<>()::take,
                    () -> Go.sleep(HOUR));
            for (Task<Exception> wait : waits) {
                group.go(() -> {
                    threads.add(Thread.currentThread());
                    wait.run();
                });
            }
            group.go(() -> fail(first));
            Throwable thrown = catchThrowable(group::await);
            assertThat(thrown)
                    .isInstanceOf(GoroutineFailedException.class)
                    .cause()
                    .isSameAs(first);
            assertThat(thrown.getSuppressed()).hasSize(4);
            assertThat(group.context().cause()).containsSame(first);
            assertThat(threads).hasSize(4).noneMatch(Thread::isAlive);
        }
    }

    @Test
    void aParentsDeadlineInterruptsEachGoroutineOnce() {
        var cleanedUp = new AtomicInteger();
        try (var group = new ErrGroup(Context.background().withTimeout(Duration.ofMillis(2)))) {
            for (int i = 0; i < 2000; i++) {
                group.go(() -> {
                    assertThatThrownBy(() -> Thread.sleep(HOUR)).isInstanceOf(InterruptedException.class);
                    Thread.sleep(1);
                    cleanedUp.incrementAndGet();
                });
            }
            group.await();
        }
        assertThat(cleanedUp).hasValue(2000);
    }

    @Test
    void theLimitHoldsAndTryGoDoesNotWait() {
        Channel<String> gate = Channel.unbuffered();
        try (var group = new ErrGroup()) {
            group.setLimit(2);
            assertThat(group.tryGo(gate::receiveOrNull)).isTrue();
            assertThat(group.tryGoForResult(gate::receiveOrNull)).isPresent();
            assertThat(group.tryGo(() -> {})).isFalse();
            assertThatThrownBy(() -> group.setLimit(3))
                    .hasMessage("errgroup: modify limit while 2 goroutines in the group are still active");
            var third = new AtomicBoolean();
            Goroutine starter = parked(go(() -> group.go(() -> third.set(true))));
            assertThat(third).isFalse();
            gate.close();
            starter.join();
            group.await();
            assertThat(third).isTrue();
        }
    }

    @Test
    void awaitCoversWhatItsGoroutinesStart() {
        var leaves = new AtomicInteger();
        try (var group = new ErrGroup()) {
            branch(group, 10, leaves);
            group.await();
        }
        assertThat(leaves).hasValue(1024);
    }

    private static void branch(ErrGroup group, int depth, AtomicInteger leaves) {
        if (depth == 0) leaves.incrementAndGet();
        else for (int i = 0; i < 2; i++) group.go(() -> branch(group, depth - 1, leaves));
    }

    @Test
    void aBlockThatThrowsCancelsTheGroupAndWaitsForIt() {
        var ended = new AtomicBoolean();
        Throwable thrown = catchThrowable(() -> {
            try (var group = new ErrGroup()) {
                group.go(() -> {
                    try {
                        Thread.sleep(HOUR);
                    } finally {
                        ended.set(true);
                    }
                });
                fail(new IOException("the block"));
            }
        });
        assertThat(ended).isTrue();
        assertThat(thrown).hasMessage("the block");
        assertThat(thrown.getSuppressed()).singleElement().asString().contains("closed before await");
    }

    @Test
    void afterCancelOnlyARealFailureIsThrown() {
        try (var group = new ErrGroup()) {
            group.go(() -> Thread.sleep(HOUR));
            group.cancel();
        }
        var group = new ErrGroup();
        group.go(() -> {
            try {
                Thread.sleep(HOUR);
            } catch (InterruptedException e) {
                fail(new IOException("cleaning up"));
            }
        });
        group.cancel();
        assertThatThrownBy(group::close).cause().hasMessage("cleaning up");
    }

    @Test
    void anInterruptedOwnerStillLeavesNoGoroutine() {
        var ended = new AtomicBoolean();
        Go.run(() -> {
            try (var group = new ErrGroup()) {
                group.go(() -> {
                    assertThatThrownBy(() -> Thread.sleep(HOUR)).isInstanceOf(InterruptedException.class);
                    assertThatThrownBy(group::await).hasMessageContaining("its own group");
                    ended.set(true);
                });
                Thread.currentThread().interrupt();
                assertThatThrownBy(group::await).isInstanceOf(CancelledException.class);
            }
            assertThat(Thread.interrupted()).isTrue();
        });
        assertThat(ended).isTrue();
    }

    private static void fail(IOException failure) throws IOException {
        throw failure;
    }

    @Test
    void itStillInterruptsOnceTheSchedulerOfItsFirstGoroutineHasEnded() {
        var group = new ErrGroup();
        try (var first = Scheduler.builder().maxProcs(1).build()) {
            first.run(() -> group.go(() -> {}));
        }
        var blocked = group.go(() -> new CountDownLatch(1).await(1, TimeUnit.HOURS));
        group.cancel();
        group.close();
        assertThatThrownBy(blocked::get).hasCauseInstanceOf(InterruptedException.class);
    }

    @Test
    void anErrorIsNeverTakenForTheEchoOfACancellation() {
        var group = new ErrGroup();
        var bug = new AssertionError("bug");
        Task<RuntimeException> task = () -> {
            while (!Thread.currentThread().isInterrupted()) LockSupport.park();
            throw bug;
        };
        group.go(task);
        group.cancel();
        assertThatThrownBy(group::close).hasCause(bug);
    }
}
