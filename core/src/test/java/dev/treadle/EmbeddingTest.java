package dev.treadle;

import static java.util.concurrent.TimeUnit.DAYS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.treadle.sync.WaitGroup;
import dev.treadle.testing.Await;
import dev.treadle.testing.ChildJvm;
import dev.treadle.testing.ConcurrentTest;
import dev.treadle.testing.Cooperative;
import java.io.File;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.SocketTimeoutException;
import java.net.URL;
import java.net.URLClassLoader;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** A scheduler inside a larger program: its executor, its hooks, and what it leaves behind. */
@ConcurrentTest
class EmbeddingTest {
    private static final ThreadLocal<String> REQUEST = new ThreadLocal<>();
    private static final Duration FOREVER = Duration.ofDays(1);

    @Test
    void theExecutorKeepsExecutorServicesContract() throws Exception {
        var executor = Scheduler.builder().build().executor();
        Callable<Integer> fails = () -> {
            throw new IOException("no");
        };
        assertThat(executor.invokeAll(List.<Callable<Integer>>of(() -> 1, () -> 2)))
                .map(future -> future.resultNow())
                .containsExactly(1, 2);
        assertThat(executor.invokeAny(List.of(fails, () -> 3))).isEqualTo(3);
        assertThatThrownBy(executor.submit(fails)::get)
                .isInstanceOf(ExecutionException.class)
                .hasCauseInstanceOf(IOException.class);

        var gate = new CountDownLatch(1);
        var waiting = executor.submit(() -> gate.await(1, DAYS));
        executor.shutdown();
        assertThat(executor.isShutdown()).isTrue();
        assertThat(executor.awaitTermination(0, DAYS)).isFalse();
        assertThatThrownBy(() -> executor.execute(() -> {})).isInstanceOf(RejectedExecutionException.class);
        gate.countDown();
        assertThat(executor.awaitTermination(1, DAYS)).isTrue();
        assertThat(executor.isTerminated()).isTrue();
        assertThat(waiting.get()).isTrue();
    }

    @Test
    void shutdownNowInterruptsEveryGoroutineOnceWhereverItIs() {
        var cleanedUp = new AtomicInteger();
        Task<InterruptedException> sleeper = () -> {
            assertThatThrownBy(() -> Thread.sleep(FOREVER)).isInstanceOf(InterruptedException.class);
            Thread.sleep(1); // A second interrupt would end this.
            cleanedUp.incrementAndGet();
        };
        var scheduler = Cooperative.withProcs(1);
        Await.parked(scheduler.go(sleeper));
        var running = new AtomicInteger();
        scheduler.go(() -> {
            running.set(1);
            while (!Thread.interrupted()) Thread.onSpinWait();
            Go.go(sleeper);
        });
        Await.until(() -> running.get() == 1);
        for (int i = 0; i < 1000; i++) scheduler.go(sleeper);
        scheduler.shutdownNow();
        scheduler.shutdownNow();
        assertThat(scheduler.awaitTermination(FOREVER)).isTrue();
        assertThat(cleanedUp).hasValue(1002);
    }

    @Test
    void anInterruptedCloseShutsDownAtOnceAndKeepsTheFlag() {
        var scheduler =
                Scheduler.builder().uncaughtExceptionHandler((_, _) -> {}).build();
        Goroutine sleeper = scheduler.go(() -> Go.sleep(FOREVER));
        Thread.currentThread().interrupt();
        scheduler.close();
        assertThat(Thread.interrupted()).isTrue();
        assertThatThrownBy(sleeper::join).hasCauseInstanceOf(CancelledException.class);
    }

    @Test
    void theDecoratorCarriesContextByEveryWayIn() throws Exception {
        UnaryOperator<Runnable> carrier = task -> {
            String request = REQUEST.get();
            return () -> {
                REQUEST.set(request);
                task.run();
            };
        };
        var seen = new ConcurrentLinkedQueue<String>();
        Runnable look = () -> seen.add(REQUEST.get());
        REQUEST.set("42");
        try (var scheduler = Scheduler.builder().taskDecorator(carrier).build()) {
            scheduler.go(() -> Go.go(look::run));
            scheduler.run(() -> new WaitGroup().go(look::run));
            scheduler.executor().execute(look);
            scheduler.threadFactory().newThread(look).start();
            assertThatThrownBy(() -> scheduler.run(() -> {
                        throw new IOException("through the decorator");
                    }))
                    .isInstanceOf(IOException.class);
        } finally {
            REQUEST.remove();
        }
        assertThat(seen).containsExactly("42", "42", "42", "42");
    }

    @Test
    void aDecoratorThatThrowsStartsNothingAndAWrapperThatThrowsStillEndsItsTask() {
        var calls = new AtomicInteger();
        UnaryOperator<Runnable> faulty = task -> switch (calls.incrementAndGet()) {
            case 2 -> throw new IllegalStateException("decorating");
            case 3 ->
                () -> {
                    throw new IllegalStateException("wrapping");
                };
            default -> task;
        };
        try (var scheduler = Scheduler.builder()
                .maxProcs(1)
                .taskDecorator(faulty)
                .uncaughtExceptionHandler((_, _) -> {})
                .build()) {
            scheduler.run(() -> {
                var group = new WaitGroup();
                assertThatThrownBy(() -> group.go(() -> {})).hasMessage("decorating");
                group.go(() -> {});
                assertThatThrownBy(group::await).hasRootCauseMessage("wrapping");
            });
            assertThat(scheduler.run(() -> "alive")).isEqualTo("alive");
        }
    }

    @Test
    void aHandlerOrDecoratorThatBlocksHoldsUpOnlyItsOwnGoroutine() {
        Channel<String> entered = Channel.buffered(2);
        Channel<String> gate = Channel.unbuffered();
        Runnable block = () -> {
            entered.send("blocked");
            gate.receiveOrNull();
        };
        try (var scheduler = Scheduler.builder()
                .maxProcs(1)
                .uncaughtExceptionHandler((_, _) -> block.run())
                .taskDecorator(task -> {
                    if (Thread.currentThread().getName().equals("decorating")) block.run();
                    return task;
                })
                .build()) {
            scheduler.go(() -> {
                throw new IOException("for the handler");
            });
            scheduler.go("decorating", () -> Go.go(() -> {}));
            assertThat(List.of(entered.receive(), entered.receive())).containsOnly("blocked");
            assertThat(scheduler.run(() -> "alive")).isEqualTo("alive");
            gate.close();
        }
    }

    @Test
    void aHandlerThatThrowsLosesNeitherFailure() throws Exception {
        var result = ChildJvm.library().run(ThrowingHandler.class);
        assertThat(result.successfulOut()).isEqualTo("alive\n");
        assertThat(result.err()).contains("goroutine 1 \"worker\"", "IOException: first", "second, for worker");
    }

    static final class ThrowingHandler {
        static void main() {
            try (var scheduler = Scheduler.builder()
                    .uncaughtExceptionHandler((thread, _) -> {
                        throw new IllegalStateException("second, for " + thread.getName());
                    })
                    .build()) {
                Goroutine failing = scheduler.go("worker", () -> {
                    throw new IOException("first");
                });
                assertThatThrownBy(failing::join).hasCauseInstanceOf(IOException.class);
                scheduler.run(() -> System.out.println("alive"));
            }
        }
    }

    @Test
    void aClosedSchedulerKeepsNoTasksClassLoader() {
        var scheduler = Scheduler.builder().maxProcs(2).build();
        WeakReference<ClassLoader> loader = runWithOwnLoader(scheduler);
        scheduler.close();
        Await.until(() -> {
            System.gc();
            return loader.refersTo(null);
        });
        assertThat(scheduler.stats().threads()).isZero();
    }

    private static WeakReference<ClassLoader> runWithOwnLoader(Scheduler scheduler) {
        var loader = new URLClassLoader(new URL[0]);
        scheduler.run(() -> {
            Thread.currentThread().setContextClassLoader(loader);
            var group = new WaitGroup();
            for (int i = 0; i < 600; i++) {
                group.go(() -> {
                    Go.blocking(() -> {});
                    Go.sleep(Duration.ofMillis(1));
                    Go.go(() -> Go.sleep(Duration.ofMillis(1))).join(FOREVER);
                });
            }
            group.await();
        });
        return new WeakReference<>(loader);
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void aThousandSchedulersLeaveThreadsAndDescriptorsFlat() throws Exception {
        List<String> lines = ChildJvm.library()
                .run(ManySchedulers.class)
                .successfulOut()
                .lines()
                .toList();
        assertThat(lines).hasSize(2);
        assertThat(lines.get(1)).isEqualTo(lines.get(0));
    }

    static final class ManySchedulers {
        static void main() throws IOException {
            for (int count : new int[] {10, 1000}) {
                for (int i = 0; i < count; i++) useOne();
                var names = new ArrayList<String>();
                Thread.getAllStackTraces().keySet().forEach(thread -> names.add(thread.getName()));
                names.sort(null);
                System.out.println(names + " " + countDescriptors());
            }
        }

        /** Leaves out plain files, which the JVM's compiler threads open now and then. */
        private static long countDescriptors() throws IOException {
            long count = 0;
            for (File descriptor : new File("/proc/self/fd").listFiles()) {
                if (descriptor.exists() && !descriptor.isFile()) count++;
            }
            return count;
        }

        private static void useOne() throws IOException {
            try (var scheduler = Scheduler.builder().maxProcs(2).build();
                    var server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
                server.setSoTimeout(1);
                scheduler
                        .go(() -> assertThatThrownBy(server::accept).isInstanceOf(SocketTimeoutException.class))
                        .join();
            }
        }
    }
}
