package dev.treadle.sync;

import static dev.treadle.Go.go;
import static dev.treadle.testing.Await.parked;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.treadle.CancelledException;
import dev.treadle.Channel;
import dev.treadle.Context;
import dev.treadle.DeadlineExceededException;
import dev.treadle.Go;
import dev.treadle.Goroutine;
import dev.treadle.Scheduler;
import dev.treadle.internal.sched.Parking;
import dev.treadle.testing.Await;
import dev.treadle.testing.ConcurrentTest;
import dev.treadle.testing.OneP;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@ConcurrentTest
@SuppressWarnings("LockNotBeforeTry") // These locks pass from thread to thread.
class LocksTest {
    private final Mutex mutex = new Mutex();
    private final RWMutex shared = new RWMutex();

    @Test
    void aContextEndsOnlyAWaitForTheMutex() {
        var context = Context.background().withCancel();
        mutex.lock(context);
        Goroutine leaves =
                parked(go(() -> assertThatThrownBy(() -> mutex.lock(context)).hasMessage("context canceled")));
        Goroutine stays = parked(go(() -> mutex.lock(Context.background())));
        context.cancel();
        leaves.join();
        mutex.unlock();
        stays.join();

        assertThatThrownBy(() -> mutex.lock(Context.background().withTimeout(Duration.ofMillis(1))))
                .isInstanceOf(DeadlineExceededException.class);
        assertThat(Thread.currentThread().isInterrupted()).isFalse();
        Thread.currentThread().interrupt();
        assertThatThrownBy(() -> mutex.lock(Context.background())).hasMessage("interrupted in sync.Mutex.Lock");
        assertThat(Thread.interrupted()).isTrue();

        mutex.unlock();
        assertThatThrownBy(() -> mutex.lock(null)).hasMessage("the context is null");
        mutex.lock(context);
        assertThat(mutex.tryLock()).isFalse();
    }

    /** The holds are long enough to starve waiters, so that deadlines race with hand-overs too. */
    @Test
    void aLockWithAContextEitherHoldsOrThrows() {
        var holders = new AtomicInteger();
        var group = new WaitGroup();
        for (int worker = 0; worker < 6; worker++) {
            var random = new Random(worker);
            group.go(() -> {
                for (int i = 0; i < 200; i++) {
                    try (var context = Context.background().withTimeout(Duration.ofNanos(random.nextInt(3_000_000)))) {
                        mutex.lock(context);
                    } catch (DeadlineExceededException e) {
                        continue;
                    }
                    assertThat(holders.incrementAndGet()).isEqualTo(1);
                    LockSupport.parkNanos(random.nextInt(400_000));
                    holders.decrementAndGet();
                    mutex.unlock();
                }
            });
        }
        group.await();
        assertThat(mutex.tryLock()).isTrue();
    }

    @Test
    void x1AMutexHasNoOwnerAndIsNotReentrant() throws InterruptedException {
        mutex.lock();
        assertThat(mutex.tryLock(1, TimeUnit.MILLISECONDS)).isFalse();
        go(mutex::unlock).join();
        assertThatThrownBy(mutex::unlock).hasMessage("sync: unlock of unlocked mutex");
    }

    @Test
    void x2AContenderParksWhereSpinningCannotHelp() {
        assertThat(OneP.<Boolean>log(log -> log.add(Parking.isSpinningWorthwhile())))
                .containsExactly(false);
        mutex.lock();
        try (var scheduler = Scheduler.builder().maxProcs(2).build()) {
            parked(scheduler.go(mutex::lock));
            mutex.unlock();
        }
    }

    @Test
    void x3x4AWaiterThatKeepsLosingIsHandedTheLock() {
        assertThat(OneP.<String>log(log -> {
                    var lock = new Mutex();
                    lock.lock();
                    for (String name : List.of("first", "second")) {
                        go(() -> {
                            lock.lock();
                            log.add(name);
                            lock.unlock();
                        });
                        Go.gosched();
                    }
                    Go.sleep(Duration.ofMillis(2));
                    lock.unlock();
                    log.add("newcomer " + lock.tryLock());
                    Go.gosched(); // The first waiter loses, goes back to the front, and starts starvation mode.
                    lock.unlock();
                    log.add("unlocker");
                }))
                .containsExactly("newcomer true", "first", "second", "unlocker");
    }

    @Test
    void locksFollowTheContractOfLockOnAnInterrupt() {
        mutex.lock();
        Goroutine patient = parked(go(() -> {
            mutex.lock();
            assertThat(Thread.interrupted()).isTrue();
        }));
        Goroutine impatient = parked(go(() -> {
            assertThatThrownBy(mutex::lockInterruptibly).isInstanceOf(InterruptedException.class);
            assertThat(Thread.interrupted()).isFalse();
        }));
        patient.thread().interrupt();
        impatient.thread().interrupt();
        impatient.join();
        mutex.unlock();
        patient.join();
    }

    @Test
    void x5AWaitingWriterHoldsReadersBackAndThoseGoBeforeTheNextWriter() {
        Channel<String> order = Channel.buffered(4);
        shared.readLock().lock();
        parked(go(() -> under(shared.writeLock(), order, "writer")));
        assertThat(shared.readLock().tryLock()).isFalse();
        parked(go(() -> under(shared.writeLock(), order, "next writer")));
        for (int i = 0; i < 2; i++) parked(go(() -> under(shared.readLock(), order, "reader")));
        shared.readLock().unlock();
        assertThat(Stream.generate(order::receive).limit(4))
                .containsExactly("writer", "reader", "reader", "next writer");
    }

    private static void under(Lock lock, Channel<String> order, String name) {
        lock.lock();
        order.send(name);
        lock.unlock();
    }

    @Test
    void x5AWriterThatGivesUpLetsReadersIn() {
        shared.readLock().lock();
        Goroutine writer = parked(go(() ->
                assertThatThrownBy(shared.writeLock()::lockInterruptibly).isInstanceOf(InterruptedException.class)));
        Goroutine reader = parked(go(shared.readLock()::lock));
        assertThatThrownBy(shared.writeLock()::unlock).hasMessage("sync: Unlock of unlocked RWMutex");
        writer.thread().interrupt();
        reader.join();
        writer.join();
        shared.readLock().unlock();
        shared.readLock().unlock();
        assertThatThrownBy(shared.readLock()::unlock).hasMessage("sync: RUnlock of unlocked RWMutex");
        assertThat(shared.writeLock().tryLock()).isTrue();
    }

    @Test
    void readersThatOverlapAreCountedExactlyWhereverTheyUnlock() {
        var shared = new RWMutex();
        int holds = 10_000; // Enough to spread them over the Ps, and to fill a P's own count.
        for (int round = 0; round < 3; round++) {
            for (int i = 0; i < holds; i++) shared.readLock().lock();
            assertThat(shared).hasToString("RWMutex[readers: " + holds + "]");
            var others = new WaitGroup();
            for (int i = 1; i < holds; i++) others.go(shared.readLock()::unlock);
            others.await();
            assertThat(shared.writeLock().tryLock()).isFalse();
            shared.readLock().unlock();
            shared.readLock().lock();
            shared.readLock().unlock();
            assertThrows(IllegalMonitorStateException.class, shared.readLock()::unlock);
            assertThat(shared.writeLock().tryLock()).isTrue();
            shared.writeLock().unlock();
        }
    }

    @Test
    void aReadUnlockUnderAWriterIsRefusedWhileReadersBackOut() {
        var shared = new RWMutex();
        var readers = new WaitGroup();
        var arrived = new AtomicInteger();
        shared.writeLock().lock();
        go(() -> {
            for (int i = 0; i < 20_000; i++) {
                readers.go(() -> {
                    arrived.incrementAndGet();
                    shared.readLock().lock();
                    shared.readLock().unlock();
                });
            }
        });
        do {
            assertThrows(IllegalMonitorStateException.class, shared.readLock()::unlock);
        } while (arrived.get() < 20_000);
        shared.writeLock().unlock();
        readers.await();
        assertThat(shared).hasToString("RWMutex[unlocked]");
    }

    /** The model: what is inside weighs 3 at most, and a writer or the mutex's holder weighs all of it. */
    @ParameterizedTest
    @CsvSource({"mutex, 1", "mutex, 8", "rwmutex, 2", "rwmutex, 64", "semaphore, 2", "semaphore, 8"})
    void exclusionHoldsUnderTimeoutsAndInterrupts(String kind, int processors) {
        var semaphore = new WeightedSemaphore(3);
        var inside = new AtomicInteger();
        var workers = new ArrayList<Goroutine>();
        try (var scheduler = Scheduler.builder().maxProcs(processors).build()) {
            for (int seed = 0; seed < 6; seed++) {
                var random = new Random(seed);
                workers.add(scheduler.go(() -> {
                    for (int round = 0; round < 4000; round++) {
                        int weight = kind.equals("mutex") ? 3 : random.nextInt(kind.equals("rwmutex") ? 2 : 4);
                        Lock lock = kind.equals("mutex") ? mutex : weight == 0 ? shared.readLock() : shared.writeLock();
                        if (kind.equals("semaphore") ? !acquire(semaphore, weight, random) : !lock(lock, random))
                            continue;
                        int load = kind.equals("rwmutex") ? (weight == 0 ? 1 : 100) : weight;
                        int total = inside.addAndGet(load);
                        if (random.nextInt(4) == 0) Go.gosched();
                        inside.addAndGet(-load);
                        if (kind.equals("semaphore")) semaphore.release(weight);
                        else lock.unlock();
                        assertThat(total).isLessThanOrEqualTo(kind.equals("rwmutex") ? 100 : 3);
                    }
                }));
            }
            for (var random = new Random(0); scheduler.stats().goroutines() > 0; LockSupport.parkNanos(1000)) {
                workers.get(random.nextInt(6)).thread().interrupt();
            }
            workers.forEach(Goroutine::join);
        }
        assertThat(mutex + " " + shared).isEqualTo("Mutex[unlocked] RWMutex[unlocked]");
        assertThat(semaphore.tryAcquire(3)).isTrue();
    }

    private static boolean lock(Lock lock, Random random) {
        try {
            switch (random.nextInt(3)) {
                case 0 -> lock.lock();
                case 1 -> lock.lockInterruptibly();
                default -> {
                    return lock.tryLock(random.nextInt(20), TimeUnit.MICROSECONDS);
                }
            }
            return true;
        } catch (InterruptedException e) {
            return false;
        }
    }

    private static boolean acquire(WeightedSemaphore semaphore, int weight, Random random) {
        try {
            if (random.nextBoolean()) return semaphore.tryAcquire(weight, Duration.ofNanos(random.nextInt(20_000)));
            semaphore.acquire(weight);
            return true;
        } catch (CancelledException e) {
            Thread.interrupted();
            return false;
        }
    }

    @Test
    void aSemaphoreIsFairAndAHeadThatGivesUpLetsOthersPass() {
        var semaphore = new WeightedSemaphore(3);
        semaphore.acquire(2);
        var context = Context.background().withCancel();
        parked(go(() -> assertThatThrownBy(() -> semaphore.acquire(context, 3)).hasMessage("context canceled")));
        assertThat(semaphore.tryAcquire(1)).isFalse();
        Goroutine light = parked(go(() -> semaphore.acquire(1)));
        context.cancel();
        light.join();
        semaphore.release(3);
        assertThatThrownBy(() -> semaphore.release(1)).hasMessage("semaphore: released more than held");
        assertThatThrownBy(() -> semaphore.acquire(4)).hasMessageContaining("from 0 to 3");
    }

    @Test
    void aMutexAndAOnceKeepNothingThatTheirLastLockerCaptured() {
        var mutex = new Mutex();
        var once = new Once();
        WeakReference<int[]> captured = lockWithCapture(mutex, once);
        Await.until(() -> {
            System.gc();
            return captured.refersTo(null);
        });
        assertThat(mutex.tryLock()).isTrue();
        once.run(() -> {});
    }

    private static WeakReference<int[]> lockWithCapture(Mutex mutex, Once once) {
        int[] count = new int[1];
        var group = new WaitGroup();
        group.go(() -> {
            mutex.lockInterruptibly();
            mutex.unlock();
            once.run(() -> count[0]++);
        });
        group.await();
        return new WeakReference<>(count);
    }
}
