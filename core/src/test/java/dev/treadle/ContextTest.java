package dev.treadle;

import static dev.treadle.Go.go;
import static dev.treadle.testing.Await.parked;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.treadle.sync.Cond;
import dev.treadle.sync.Mutex;
import dev.treadle.sync.WaitGroup;
import dev.treadle.sync.WeightedSemaphore;
import dev.treadle.testing.ChildJvm;
import dev.treadle.testing.ConcurrentTest;
import dev.treadle.time.ChannelTimer;
import dev.treadle.time.Ticker;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.SocketException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

@ConcurrentTest
class ContextTest {
    private static final Duration HOUR = Duration.ofHours(1);
    private static final Context.Key<String> USER = new Context.Key<>("user");

    @AutoClose
    private final Context.Cancellable root = Context.background().withCancel();

    @Test
    void k1TheBackgroundHasNothing() {
        Context background = Context.background();
        assertThat(background.isCancelled()).isFalse();
        assertThat(background.deadline()).isEmpty();
        assertThat(background.value(USER)).isEmpty();
        assertThat(background.done().tryReceive()).isInstanceOf(Received.Empty.class);
    }

    @Test
    void k2k3TheFirstCancellationFixesTheCauseForAllDescendants() {
        var child = root.withValue(USER, "a").withTimeout(HOUR);
        var sibling = root.withCancel();
        ReceiveChannel<Void> done = child.done();
        sibling.cancel();
        assertThat(root.error()).isEmpty();
        assertThat(sibling.cause()).get().isInstanceOf(CancelledException.class);

        var cause = new IOException("first");
        root.cancel(cause);
        root.cancel(new IOException("second"));
        assertThat(done.isClosed()).isTrue();
        assertThat(child.cause()).containsSame(cause);
        assertThatThrownBy(child::throwIfCancelled)
                .hasMessage("context canceled")
                .hasCause(cause);
        assertThat(sibling.error().orElseThrow()).hasNoCause();
        assertThat(root.withCancel().cause()).containsSame(cause);
        assertThat(root.withCancel().done().isClosed()).isTrue();
    }

    @Test
    void k2ACancellationThatLosesStillReturnsWithTheSubtreeCancelled() {
        for (int round = 0; round < 500; round++) {
            var top = Context.background().withCancel();
            var middle = top.withCancel();
            var leaves = Stream.generate(middle::withCancel).limit(50).toList();
            var channels = leaves.stream().map(Context::done).toList();
            var racers = Stream.of(top, middle, top)
                    .map(context -> go(() -> {
                        context.cancel();
                        assertThat(channels).allMatch(ReceiveChannel::isClosed);
                    }))
                    .toList();
            racers.forEach(Goroutine::join);
        }
    }

    @Test
    void k2ADeepChainNeedsNoDeepStack() {
        Context leaf = root;
        for (int i = 0; i < 200_000; i++) leaf = leaf.withCancel();
        root.cancel();
        assertThat(leaf.isCancelled()).isTrue();
    }

    @Test
    void k3ADeadlinesCauseAppliesOnlyOnExpiry() {
        var slow = new IOException("too slow");
        var expiring = root.withTimeout(Duration.ofMillis(2), slow);
        assertThat(expiring.done().receiveOrNull()).isNull();
        assertThatThrownBy(expiring::throwIfCancelled)
                .isInstanceOf(DeadlineExceededException.class)
                .hasMessage("context deadline exceeded")
                .hasCause(slow);
        var closed = root.withTimeout(HOUR, slow);
        closed.close();
        assertThat(closed.cause().orElseThrow()).hasMessage("context canceled");
    }

    @Test
    void k4TheEarlierDeadlineHoldsAndAPastOneCancelsAtOnce() {
        Instant soon = Instant.now().plus(HOUR);
        var parent = root.withDeadline(soon);
        assertThat(parent.withDeadline(Instant.MAX).deadline()).contains(soon);
        assertThat(parent.withDeadline(soon.minusSeconds(60)).deadline()).contains(soon.minusSeconds(60));
        assertThat(parent.withDeadline(Instant.MIN).error()).get().isInstanceOf(DeadlineExceededException.class);
        assertThat(root.withTimeout(Duration.ofSeconds(Long.MAX_VALUE)).isCancelled())
                .isFalse();
        assertThat(parent.isCancelled()).isFalse();
    }

    @Test
    void k5TheNearestValueWinsAndWithoutCancelKeepsOnlyValues() {
        Context context = root.withValue(USER, "outer").withTimeout(HOUR).withValue(USER, "inner");
        Context kept = context.withoutCancel();
        assertThat(context.isCancelled()).isFalse();
        root.cancel();
        assertThat(context.isCancelled()).isTrue();
        assertThat(kept.isCancelled()).isFalse();
        assertThat(kept.deadline()).isEmpty();
        assertThat(kept.value(USER)).contains("inner");
        assertThat(kept.value(new Context.Key<String>("user"))).isEmpty();
        assertThatThrownBy(() -> root.withValue(null, "a")).hasMessage("nil key");
    }

    @Test
    void k6AfterFuncRunsOnceUnlessStopPreventedIt() {
        var runs = new AtomicInteger();
        var stopped = new AtomicInteger();
        try (var scheduler = Scheduler.builder().maxProcs(2).build()) {
            scheduler.run(() -> {
                for (int round = 0; round < 5000; round++) {
                    var context = root.withCancel();
                    var callback = context.afterFunc(runs::incrementAndGet);
                    Goroutine canceller = go(context::cancel);
                    if (round % 2 == 0) Go.gosched();
                    if (callback.stop()) stopped.incrementAndGet();
                    assertThat(callback.stop()).isFalse();
                    canceller.join();
                }
            });
        }
        assertThat(runs).hasPositiveValue();
        assertThat(runs.get() + stopped.get()).isEqualTo(5000);
    }

    @Test
    void everyWaitEndsWithItsContextAndSetsNoFlag() {
        Channel<String> idle = Channel.unbuffered();
        var busy = new WaitGroup();
        busy.add(1);
        var semaphore = new WeightedSemaphore(1);
        semaphore.acquire(1);
        var mutex = new Mutex();
        mutex.lock();
        List<Consumer<Context>> waits = List.of(
                context -> idle.send(context, "a"),
                idle::receive,
                context -> Go.sleep(context, HOUR),
                busy::await,
                context -> semaphore.acquire(context, 1),
                context -> new Cond(mutex).await(context),
                context -> Select.select(idle.onReceiveDo(_ -> {}), context.onDoneDo(context::throwIfCancelled)),
                context -> context.run(() -> idle.receive()));
        for (Consumer<Context> wait : waits) {
            var context = root.withCancel();
            Goroutine waiter = parked(go(() -> {
                assertThatThrownBy(() -> wait.accept(context)).hasMessage("context canceled");
                assertThat(Thread.interrupted()).isFalse();
            }));
            context.cancel();
            waiter.join();
            assertThatThrownBy(() -> wait.accept(root.withTimeout(Duration.ofMillis(1))))
                    .isInstanceOf(DeadlineExceededException.class);
        }
    }

    @Test
    void aReadyCallSucceedsInACancelledContext() {
        root.cancel();
        Channel<String> channel = Channel.buffered(1);
        channel.send(root, "ready");
        assertThat(channel.receive(root)).isEqualTo("ready");
        channel.close();
        assertThat(channel.receiveOrNull(root)).isNull();
        assertThat(root.run(() -> "done")).isEqualTo("done");
    }

    @Test
    void runEndsTheJdksBlockingCalls() throws IOException {
        try (var listener = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            Throwable thrown =
                    catchThrowable(() -> root.withTimeout(Duration.ofMillis(5)).run(listener::accept));
            assertThat(thrown).isInstanceOf(DeadlineExceededException.class);
            assertThat(thrown.getSuppressed()).singleElement().isInstanceOf(SocketException.class);
        }
    }

    @Test
    void aDeadlineThatOutlivesItsSchedulerIsCancelled() {
        Context context;
        try (var scheduler = Scheduler.builder().build()) {
            context = scheduler.run(() -> root.withTimeout(HOUR));
        }
        assertThat(context.cause().orElseThrow()).hasMessageContaining("scheduler");
    }

    @Test
    void aMillionCancelledContextsAndAbandonedTimersFitInASmallHeap() throws Exception {
        assertThat(ChildJvm.library().flags("-Xmx16m").run(Churn.class).successfulOut())
                .isEqualTo("true\n");
    }

    static final class Churn {
        static void main() {
            var server = Context.background().withCancel();
            Go.run(() -> {
                for (int i = 0; i < 1_000_000; i++) {
                    try (var request = server.withTimeout(HOUR)) {
                        var _ = request.done();
                        var _ = server.withValue(USER, "never closed").done();
                        var _ = ChannelTimer.after(HOUR);
                        var _ = new Ticker(HOUR);
                        ChannelTimer.afterFunc(HOUR, () -> {}).stop();
                        var _ = server.afterFunc(() -> {}).stop();
                    }
                }
            });
            IO.println(Go.stats().timers() < 100);
        }
    }

    @Test
    void aTimeoutUnderACancelledParentLeavesNoTimer() {
        try (var scheduler = Scheduler.builder().maxProcs(1).build()) {
            var parent = Context.background().withCancel();
            parent.cancel();
            scheduler.run(() -> {
                for (int i = 0; i < 1000; i++)
                    parent.withTimeout(Duration.ofHours(1)).close();
            });
            assertThat(scheduler.stats().timers()).isZero();
        }
    }

    @Test
    void runStillEndsWithItsContextAfterAnInterruptThatTheTaskSurvived() {
        var context = Context.background().withCancel();
        Thread.currentThread().interrupt();
        assertThatThrownBy(() -> context.run(() -> {
                    assertThatThrownBy(() -> new CountDownLatch(1).await()).isInstanceOf(InterruptedException.class);
                    context.cancel();
                    new CountDownLatch(1).await();
                }))
                .isInstanceOf(CancelledException.class);
        assertThat(Thread.interrupted()).isTrue();
    }
}
