package dev.treadle;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.treadle.diagnostics.Diagnostics;
import dev.treadle.diagnostics.GoroutineInfo;
import dev.treadle.diagnostics.Histogram;
import dev.treadle.diagnostics.Metrics;
import dev.treadle.diagnostics.SchedulerMXBean;
import dev.treadle.diagnostics.SchedulerStats;
import dev.treadle.sync.Mutex;
import dev.treadle.sync.WaitGroup;
import dev.treadle.testing.Await;
import dev.treadle.testing.ConcurrentTest;
import dev.treadle.testing.Spin;
import java.io.IOException;
import java.io.OutputStream;
import java.io.Writer;
import java.lang.management.ManagementFactory;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.ArrayList;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import javax.management.JMX;
import javax.management.ObjectName;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

@ConcurrentTest
class DiagnosticsTest {
    private final Scheduler scheduler = Scheduler.builder().maxProcs(2).build();

    @AfterEach
    void close() {
        scheduler.shutdownNow();
        scheduler.close();
    }

    @Test
    void aGoroutineShowsItsWaitItsCreatorAndItsAge() {
        Goroutine waiter;
        try (var _ = Diagnostics.recordCreators()) {
            waiter = Await.parked(scheduler.go(() -> awaitQuietly(new CountDownLatch(1))));
        }
        long parkedAt = System.nanoTime();
        Await.until(() -> describe(waiter).waited().toSeconds() >= 2);
        assertThat(Duration.ofNanos(System.nanoTime() - parkedAt)).isGreaterThan(Duration.ofMillis(500));
        assertThat(describe(waiter).state()).isEqualTo(GoroutineInfo.State.WAITING);
        assertThat(describe(waiter).status()).isEqualTo("CountDownLatch.await");
        assertThat(describe(waiter).creator()).isPresent();
        assertThat(describe(Await.parked(scheduler.go(() -> awaitQuietly(new CountDownLatch(1)))))
                        .creator())
                .isEmpty();
        assertThat(Diagnostics.goroutine(Thread.currentThread())).isEmpty();
    }

    /** Each takes goroutines off their queues or the registry for a moment, so a lost wake-up would hang this. */
    @Test
    void inspectionsDuringHeavySwitchingLoseNoWakeUp() throws Exception {
        var stop = new AtomicBoolean();
        var group = new WaitGroup();
        Object monitor = new Object();
        scheduler
                .go(() -> {
                    for (int pair = 0; pair < 4; pair++) {
                        Channel<Integer> channel = Channel.unbuffered();
                        group.go(() -> {
                            while (!stop.get()) channel.send(1);
                            channel.close();
                        });
                        group.go(() -> channel.forEach(_ -> {
                            synchronized (monitor) {
                                Go.gosched();
                            }
                        }));
                    }
                })
                .join();
        try (var block = Diagnostics.startBlockProfile(Duration.ofMillis(1))) {
            for (int dumps = 1; dumps <= 1000; dumps++) {
                Diagnostics.dump(Writer.nullWriter());
                if (dumps % 250 == 0)
                    assertThat(Diagnostics.leaks(Duration.ofDays(1)).toString()).doesNotContain("DiagnosticsTest");
            }
            block.writeTo(OutputStream.nullOutputStream());
        } finally {
            stop.set(true);
        }
        group.await();
    }

    @Test
    void provedGoroutinesStayWithTheirScheduler() {
        long before = Diagnostics.leaks(Duration.ZERO).proved();
        for (int i = 0; i < 100; i++) {
            scheduler.go(
                    () -> assertThatThrownBy(Channel.unbuffered()::receive).isInstanceOf(CancelledException.class));
        }
        Await.until(() -> Diagnostics.leaks(Duration.ZERO).proved() == before + 100);
        assertThat(Diagnostics.leaks(Duration.ZERO).proved()).isEqualTo(before + 100);
        // close() ends only if shutdownNow() still finds them all.
    }

    @Test
    void aCycleOfMutexesIsOnlySuspectedWhileAnotherCouldUnlockOne() {
        Mutex[] locks = {new Mutex(), new Mutex()};
        var both = new CountDownLatch(2);
        for (int i = 0; i < 2; i++) {
            int own = i;
            scheduler.go(() -> {
                locks[own].lockInterruptibly();
                both.countDown();
                both.await();
                locks[1 - own].lockInterruptibly();
                locks[own].unlock();
            });
        }
        Await.until(() -> Diagnostics.leaks(Duration.ofDays(1)).suspected() == 2);
        assertThat(Diagnostics.leaks(Duration.ofDays(1)).toString()).containsPattern("(?s)SUSPECTED: 2 .*cycle: ");
        locks[0].unlock(); // Goroutine 1 gets it, and frees its own for goroutine 0.
        scheduler.close();
    }

    @Test
    void timesGrowOnlyWhileTheyAreSampled() {
        Metrics start = Diagnostics.metrics();
        contend();
        assertThat(Diagnostics.metrics()
                        .schedulingLatency()
                        .since(start.schedulingLatency())
                        .count())
                .isZero();
        long began = System.nanoTime();
        try (var _ = Diagnostics.sampleTimes()) {
            contend();
            System.gc();
            Await.until(() ->
                    Diagnostics.metrics().gcPauses().count() > start.gcPauses().count());
        }
        Duration elapsed = Duration.ofNanos(System.nanoTime() - began);
        Metrics end = Diagnostics.metrics();
        Histogram latency = end.schedulingLatency().since(start.schedulingLatency());
        assertThat(latency.count()).isGreaterThan(25);
        assertThat(latency.countBelow(latency.quantile(0.5))).isGreaterThanOrEqualTo(latency.count() / 2);
        assertThat(latency.quantile(1)).isLessThan(elapsed.multipliedBy(2));
        // The 200 wait for 100 ms each on average, or longer.
        assertThat(end.lockWait().minus(start.lockWait())).isBetween(Duration.ofSeconds(2), elapsed.multipliedBy(400));
        assertThat(end.goroutinesCreated() - start.goroutinesCreated()).isEqualTo(402);
    }

    @Test
    void aSuspendedGoroutineIsRunnableAndItsWaitsAreTimed() throws Exception {
        var stop = new AtomicBoolean();
        var loops = new ArrayList<Goroutine>();
        try (var _ = Diagnostics.registerMXBean()) {
            for (int i = 0; i < 6; i++) loops.add(scheduler.go(() -> Spin.until(stop::get)));
            Await.until(() ->
                    scheduler.stats().suspended() == 4 && scheduler.stats().globalQueue() == 4);
            assertThat(scheduler.stats().suspension()).isEqualTo(SchedulerStats.Suspension.READY);
            assertThat(scheduler.stats().suspensionFailure()).isEmpty();
            Await.until(() -> {
                GoroutineInfo info = describe(loops.getFirst());
                if (info.delay().isEmpty()) return false;
                assertThat(info.delay()).contains(GoroutineInfo.Delay.SUSPENDED);
                assertThat(info.state()).isEqualTo(GoroutineInfo.State.RUNNABLE);
                assertThat(info.status()).isEqualTo("runnable");
                assertThat(info.toString()).contains("[runnable, suspended]:", "Spin.until");
                return true;
            });
            Await.until(() -> {
                Metrics now = Diagnostics.metrics();
                return now.suspended() == 4 && now.runnable() == 4 && now.running() == 2 && now.queuedLongWork() == 0;
            });
            var name = new ObjectName(SchedulerMXBean.OBJECT_NAME);
            var bean = JMX.newMXBeanProxy(ManagementFactory.getPlatformMBeanServer(), name, SchedulerMXBean.class);
            Await.until(() -> bean.getSuspended() == 4);

            // All have started, and none leaves its thread, so only suspensions can add samples.
            Histogram before = Diagnostics.metrics().schedulingLatency();
            Await.until(() ->
                    Diagnostics.metrics().schedulingLatency().since(before).count() >= 3);
        } finally {
            stop.set(true);
        }
    }

    @Test
    void theMXBeanStaysWhileAnyoneWantsIt() throws Exception {
        var server = ManagementFactory.getPlatformMBeanServer();
        var name = new ObjectName(SchedulerMXBean.OBJECT_NAME);
        Await.parked(scheduler.go(() -> awaitQuietly(new CountDownLatch(1))));
        try (var _ = Diagnostics.registerMXBean()) {
            Diagnostics.registerMXBean().close();
            SchedulerMXBean bean = JMX.newMXBeanProxy(server, name, SchedulerMXBean.class);
            assertThat(bean.getMaxProcs()).isEqualTo(Diagnostics.metrics().maxProcs());
            assertThat(bean.dumpGoroutines()).contains("DiagnosticsTest.awaitQuietly");
        }
        assertThat(server.isRegistered(name)).isFalse();
    }

    @Test
    void badArgumentsAndInterruptsAreNamed() {
        assertThatThrownBy(() -> Diagnostics.doctor(Duration.ZERO)).hasMessageContaining("1 to 3,600 seconds");
        assertThatThrownBy(() -> Diagnostics.startMutexProfile(0)).hasMessageContaining("must be positive");
        Thread.currentThread().interrupt();
        assertThatThrownBy(() -> Diagnostics.doctor(Duration.ofHours(1))).isInstanceOf(CancellationException.class);
        assertThat(Diagnostics.top(Duration.ofHours(1)).toString()).contains("BUSY");
        assertThat(Thread.interrupted()).isTrue();
    }

    private void contend() {
        scheduler
                .go(() -> {
                    var mutex = new Mutex();
                    var group = new WaitGroup();
                    for (int i = 0; i < 200; i++) {
                        group.go(() -> {
                            mutex.lockInterruptibly();
                            Thread.sleep(1);
                            mutex.unlock();
                        });
                    }
                    group.await();
                })
                .join();
    }

    private static GoroutineInfo describe(Goroutine goroutine) {
        return Diagnostics.goroutine(goroutine.thread()).orElseThrow();
    }

    private static void awaitQuietly(CountDownLatch latch) {
        try {
            latch.await();
        } catch (InterruptedException shutDown) {
            // The test is over.
        }
    }

    @Test
    @SuppressWarnings("WaitNotInLoop")
    void aMonitorsOwnerIsNotTheGoroutineThatWaitsOnIt() throws IOException {
        Object monitor = new Object();
        var end = new CountDownLatch(1);
        Await.parked(scheduler.go(() -> {
            synchronized (monitor) {
                monitor.wait();
            }
        }));
        Goroutine holder = Await.parked(scheduler.go(() -> {
            synchronized (monitor) {
                end.await();
                monitor.notifyAll();
            }
        }));
        Goroutine blocked = scheduler.go(() -> {
            synchronized (monitor) {
                monitor.notifyAll();
            }
        });
        Await.until(() -> describe(blocked).status().equals("synchronized"));
        var dump = new StringBuilder();
        Diagnostics.dump(dump);
        end.countDown();
        scheduler.close();
        assertThat(dump).contains("goroutine " + blocked.id() + " [synchronized, held by goroutine " + holder.id());
    }

    @Test
    void theDoctorLeavesAWeaklyHeldWakerAlone() {
        Channel<WeakReference<CompletableFuture<String>>> listeners = Channel.buffered(1);
        scheduler.go(() -> {
            var event = new CompletableFuture<String>();
            listeners.send(new WeakReference<>(event));
            event.get();
        });
        var listener = listeners.receive();
        assertThat(Diagnostics.doctor(Duration.ofSeconds(1)).toString()).contains("--gc");
        assertThat(listener.get().complete("")).isTrue();
        scheduler.close();
    }
}
