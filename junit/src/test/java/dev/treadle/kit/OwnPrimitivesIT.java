package dev.treadle.kit;

import static dev.treadle.Go.go;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.treadle.CancelledException;
import dev.treadle.Channel;
import dev.treadle.ChannelClosedException;
import dev.treadle.Context;
import dev.treadle.DeadlineExceededException;
import dev.treadle.ErrGroup;
import dev.treadle.Go;
import dev.treadle.GoroutineFailedException;
import dev.treadle.Received;
import dev.treadle.Select;
import dev.treadle.Task;
import dev.treadle.junit.Bubble;
import dev.treadle.junit.Explorer;
import dev.treadle.sync.RWMutex;
import dev.treadle.sync.WeightedSemaphore;
import dev.treadle.testing.ConcurrentTest;
import dev.treadle.time.ChannelTimer;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.Lock;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The kit, turned on Treadle itself. Every timeout here falls at the same instant as what it races with. */
@ConcurrentTest
class OwnPrimitivesIT {
    private static final Duration SECOND = ofSeconds(1);

    private final Explorer explorer = new Explorer().seeds(500);

    @ParameterizedTest
    @ValueSource(ints = {0, 1})
    void aSendEitherTransfersOrFails(int capacity) {
        explorer.run(() -> {
            Channel<Integer> channel = Channel.buffered(capacity);
            var sent = new ArrayList<Integer>();
            var received = new ArrayList<Integer>();
            var context = Context.background().withCancel();
            var interrupted = go(() -> offer(sent, 1, () -> channel.send(1)));
            Bug.all(
                    () -> offer(sent, 2, () -> channel.send(context, 2)),
                    () -> offer(sent, 3, () -> {
                        if (!channel.trySend(3, SECOND)) throw new CancelledException("late");
                    }),
                    afterASecond(interrupted.thread()::interrupt),
                    afterASecond(context::cancel),
                    afterASecond(channel::close),
                    afterASecond(() -> channel.forEach(received::add)));
            interrupted.join();
            assertThat(received).containsExactlyInAnyOrderElementsOf(sent);
        });
    }

    @Test
    void crossedSelectsAgreeOnOneTransfer() {
        explorer.run(() -> {
            Channel<Integer> up = Channel.unbuffered();
            Channel<Integer> down = Channel.unbuffered();
            var balance = new AtomicInteger();
            Task<?> one = () -> balance.addAndGet(exchange(up, down));
            Task<?> other = () -> balance.addAndGet(exchange(down, up));
            Bug.all(one, afterASecond(other), afterASecond(one), afterASecond(other));
            assertEquals(0, balance.get());
        });
    }

    @Test
    void everyCancelReturnsWithTheSubtreeCancelledAndAfterFuncRunsOnce() {
        explorer.run(() -> {
            var root = Context.background().withCancel();
            var middle = root.withCancel();
            var leaves = List.of(middle.withCancel(), middle.withTimeout(ofHours(1)));
            var ran = new AtomicInteger();
            var stopped = new AtomicBoolean();
            Context.Callback callback = middle.afterFunc(ran::incrementAndGet);
            Bug.all(
                    () -> middle.done().receiveOrNull(),
                    () -> leaves.getLast().done().receiveOrNull(),
                    () -> cancelAndCheck(root, leaves),
                    () -> cancelAndCheck(middle, leaves),
                    () -> middle.withCancel().done().receiveOrNull(),
                    () -> stopped.set(callback.stop()));
            Bubble.awaitBlocked();
            assertEquals(stopped.get() ? 0 : 1, ran.get());
            assertEquals(Duration.ZERO, Bubble.elapsed());
        });
    }

    @Test
    void contextRunGivesAResultOrTheErrorAndNeverInterruptsItsCaller() {
        explorer.run(() -> {
            try (var context = Context.background().withTimeout(SECOND)) {
                assertEquals("done", context.run(() -> {
                    Thread.sleep(SECOND);
                    return "done";
                }));
            } catch (DeadlineExceededException expired) {
                assertThat(expired.getSuppressed()).singleElement().isInstanceOf(InterruptedException.class);
            }
            assertFalse(Thread.interrupted());
            assertEquals(SECOND, Bubble.elapsed());
        });
    }

    @Test
    void aGroupKeepsItsLimitReportsTheFirstFailureAndLeavesNothing() {
        explorer.run(() -> {
            var failure = new IOException("first");
            var active = new AtomicInteger();
            try (var group = new ErrGroup()) {
                group.setLimit(3);
                group.go(afterASecond(() -> {
                    throw failure;
                }));
                for (int i = 0; i < 3; i++) {
                    group.go(() -> {
                        try {
                            assertTrue(active.incrementAndGet() <= 3);
                            Thread.sleep(ofHours(1));
                        } finally {
                            active.decrementAndGet();
                        }
                    });
                }
                assertSame(
                        failure,
                        assertThrows(GoroutineFailedException.class, group::await)
                                .getCause());
                assertThat(failure.getSuppressed()).noneMatch(AssertionError.class::isInstance);
            }
            assertEquals(1, Go.numGoroutine());
            assertEquals(SECOND, Bubble.elapsed());
        });
    }

    @Test
    void aGroupEndsInNoTimeWhileItsParentIsBeingCancelled() {
        explorer.run(() -> {
            var parent = Context.background().withCancel();
            try (var group = new ErrGroup(parent)) {
                group.go(() -> {});
                go(parent::cancel);
                group.await();
            }
            assertEquals(Duration.ZERO, Bubble.elapsed());
        });
    }

    @Test
    void noOldTickIsReceivedAfterAReset() {
        explorer.run(() -> {
            var timer = new ChannelTimer(SECOND);
            var pending = new AtomicBoolean();
            var receiver = go(() -> {
                var _ = timer.channel().receive();
                Duration at = Bubble.elapsed();
                Go.sleep(SECOND);
                assertEquals(pending.get() ? ofSeconds(2) : SECOND, at);
            });
            Go.sleep(SECOND);
            pending.set(timer.reset(SECOND));
            receiver.join();
        });
    }

    @Test
    void waitersThatGiveUpLeaveLocksAndSemaphoresWhole() {
        explorer.run(() -> {
            var lock = new RWMutex();
            var semaphore = new WeightedSemaphore(2);
            var inside = new AtomicInteger();
            Task<?> reader = () -> useForASecond(lock.readLock(), inside, 1);
            Task<?> writer = () -> useForASecond(lock.writeLock(), inside, 100);
            Task<?> heavy = () -> {
                if (!semaphore.tryAcquire(2, SECOND)) return;
                Go.sleep(SECOND);
                semaphore.release(2);
            };
            Bug.all(reader, writer, reader, writer, heavy, heavy, heavy);
            assertTrue(lock.writeLock().tryLock() && semaphore.tryAcquire(2));
        });
    }

    private static void useForASecond(Lock lock, AtomicInteger inside, int weight) throws InterruptedException {
        if (!lock.tryLock(1, TimeUnit.SECONDS)) return;
        assertTrue(inside.addAndGet(weight) <= 100);
        Go.sleep(SECOND);
        inside.addAndGet(-weight);
        lock.unlock();
    }

    private static void cancelAndCheck(Context.Cancellable context, List<Context.Cancellable> below) {
        context.cancel();
        for (Context leaf : below) assertTrue(leaf.done().tryReceive() instanceof Received.Closed<?>);
    }

    private static int exchange(Channel<Integer> out, Channel<Integer> in) {
        return Select.select(out.onSend(1, () -> -1), in.onReceive(value -> value), Select.onTimeout(SECOND, () -> 0));
    }

    private static void offer(List<Integer> sent, int value, Runnable send) {
        try {
            send.run();
            sent.add(value);
        } catch (CancelledException | ChannelClosedException refused) {
            // Then it must not arrive.
        }
    }

    private static Task<Exception> afterASecond(Task<?> task) {
        return () -> {
            Go.sleep(SECOND);
            task.run();
        };
    }
}
