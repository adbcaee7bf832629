package dev.treadle;

import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.sync.Cond;
import dev.treadle.sync.Mutex;
import dev.treadle.sync.RWMutex;
import dev.treadle.sync.WaitGroup;
import dev.treadle.testing.Await;
import dev.treadle.testing.ChildJvm;
import dev.treadle.time.ChannelTimer;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.Lock;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * A call on a full heap either takes effect or throws, never both. Each runs in a new JVM, since the first use of a class or
 * of a call site needs memory too.
 */
class FullHeapTest {
    private static final Duration LONG = Duration.ofHours(1);

    @ParameterizedTest
    @EnumSource
    void aCallTakesEffectOnce(Call call) throws Exception {
        var jvm = ChildJvm.library().flags("-Xmx12m", "-XX:+UseSerialGC", "-XX:-UseTLAB", "-XX:TieredStopAtLevel=1");
        assertThat(jvm.run(Call.class, call.name()).successfulOut()).isEqualTo("true\n");
    }

    @SuppressWarnings("LockNotBeforeTry") // A mutex has no owner, and each JVM makes one call.
    enum Call {
        SEND {
            @Override
            boolean tookEffectOnce() {
                Channel<String> channel = Channel.buffered(100);
                onFullHeap(() -> channel.send("one"));
                return channel.size() == 1;
            }
        },
        /** The JDK compiles a method handle at its 128th call. */
        MANY_SENDS {
            @Override
            boolean tookEffectOnce() {
                Channel<String> channel = Channel.buffered(10_000);
                channel.send("one");
                onFullHeap(() -> {
                    for (int i = 0; i < 300; i++) channel.send("one");
                });
                return channel.size() == 301;
            }
        },
        TRY_RECEIVE {
            @Override
            boolean tookEffectOnce() {
                Channel<String> channel = Channel.buffered(1);
                channel.send("one");
                var received = new AtomicReference<Received<String>>();
                onFullHeap(() -> received.set(channel.tryReceive()));
                return received.get().equals(new Received.Value<>("one"));
            }
        },
        TRY_RECEIVE_AFTER_A_WAIT {
            @Override
            boolean tookEffectOnce() {
                Channel<String> channel = Channel.unbuffered();
                var received = new AtomicReference<Received<String>>();
                Thread receiver = waiting(() -> received.set(channel.tryReceive(LONG)));
                onFullHeap(() -> {
                    channel.send("one");
                    awaitEnd(receiver);
                });
                return new Received.Value<>("one").equals(received.get());
            }
        },
        RECEIVE_WITH_A_CONTEXT {
            @Override
            boolean tookEffectOnce() {
                Channel<String> channel = Channel.unbuffered();
                var received = new AtomicReference<String>();
                Thread receiver = waiting(() -> received.set(channel.receive(Context.background())));
                onFullHeap(() -> {
                    channel.send("one");
                    awaitEnd(receiver);
                });
                return "one".equals(received.get());
            }
        },
        SEND_TO_A_SELECT {
            @Override
            boolean tookEffectOnce() {
                Channel<String> channel = Channel.unbuffered();
                var set = new SelectSet();
                var receive = set.receive(channel);
                Thread receiver = waiting(() -> set.await());
                onFullHeap(() -> {
                    channel.send("one");
                    awaitEnd(receiver);
                });
                return receive.value().equals("one");
            }
        },
        RESET_A_TIMER {
            @Override
            boolean tookEffectOnce() {
                var timer = new ChannelTimer(LONG);
                Thread receiver = waiting(() -> timer.channel().receive());
                onFullHeap(() -> timer.reset(Duration.ZERO));
                awaitEnd(receiver);
                return !timer.stop();
            }
        },
        UNLOCK {
            @Override
            boolean tookEffectOnce() {
                var mutex = new Mutex();
                mutex.lock();
                Thread locker = waiting(mutex::lock);
                onFullHeap(mutex::unlock);
                awaitEnd(locker);
                return !mutex.tryLock();
            }
        },
        UNLOCK_FOR_A_WRITER {
            @Override
            boolean tookEffectOnce() {
                var mutex = new RWMutex();
                Lock read = mutex.readLock();
                read.lock();
                Thread writer = waiting(mutex.writeLock()::lock);
                onFullHeap(read::unlock);
                awaitEnd(writer);
                return !read.tryLock();
            }
        },
        DONE {
            @Override
            boolean tookEffectOnce() {
                var group = new WaitGroup();
                group.add(1);
                Thread waiter = waiting(group::await);
                onFullHeap(group::done);
                awaitEnd(waiter);
                return group.await(Duration.ZERO);
            }
        },
        SIGNAL {
            @Override
            boolean tookEffectOnce() {
                var mutex = new Mutex();
                var cond = new Cond(mutex);
                var signalled = new AtomicBoolean();
                Thread waiter = waiting(() -> {
                    mutex.lock();
                    cond.await();
                    signalled.set(true);
                });
                mutex.lock();
                onFullHeap(() -> {
                    cond.signal();
                    // Until it has tried for the mutex, and failed to queue.
                    while (waiter.getState() != Thread.State.TIMED_WAITING && waiter.isAlive()) Thread.onSpinWait();
                });
                mutex.unlock();
                awaitEnd(waiter);
                return signalled.get();
            }
        },
        CANCEL {
            @Override
            boolean tookEffectOnce() {
                Go.run(() -> {});
                var context = Context.background().withCancel();
                var runs = new AtomicInteger();
                var _ = context.afterFunc(runs::incrementAndGet);
                onFullHeap(context::cancel);
                Await.until(() -> Go.numGoroutine() == 0);
                return runs.get() == 1;
            }
        },
        RUN {
            @Override
            boolean tookEffectOnce() {
                var runs = new AtomicInteger();
                Task<RuntimeException> task = runs::incrementAndGet;
                Go.go(task).join();
                onFullHeap(() -> Context.background().run(task));
                Await.until(() -> Go.numGoroutine() == 0);
                return runs.get() == 2;
            }
        };

        private static Object[] ballast;

        abstract boolean tookEffectOnce();

        static void main(String[] name) {
            IO.println(valueOf(name[0]).tookEffectOnce());
        }

        /** Tries a call with no memory, and then with more and more, until it goes through. */
        static void onFullHeap(Runnable call) {
            var reserve = new long[1 << 14][2];
            Thread.onSpinWait(); // Resolves the class while there is memory for that.
            for (int size = 1 << 16; size > 0; size /= 16) {
                try {
                    while (true) {
                        Object[] link = new Object[size];
                        link[0] = ballast;
                        ballast = link;
                    }
                } catch (OutOfMemoryError e) {
                    // On with smaller pieces.
                }
            }
            for (int freed = 0; ; ) {
                try {
                    call.run();
                    ballast = null;
                    return;
                } catch (OutOfMemoryError e) {
                    for (int end = 2 * freed + 1; freed < end; freed++) reserve[freed] = null;
                }
            }
        }

        /** A platform thread, so that a call finds nothing loaded by a scheduler. */
        static Thread waiting(Runnable task) {
            Thread thread = Thread.ofPlatform().daemon().start(task);
            Await.until(() -> switch (thread.getState()) {
                case WAITING, TIMED_WAITING -> true;
                default -> false;
            });
            return thread;
        }

        static void awaitEnd(Thread thread) {
            while (thread.isAlive()) Thread.onSpinWait();
        }
    }
}
