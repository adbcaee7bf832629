package dev.treadle;

import static dev.treadle.Recovery.WHOLE;
import static dev.treadle.Recovery.checkWhole;
import static dev.treadle.Recovery.newScheduler;
import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.sync.Mutex;
import dev.treadle.sync.RWMutex;
import dev.treadle.sync.WaitGroup;
import dev.treadle.testing.Await;
import dev.treadle.testing.ChildJvm;
import dev.treadle.testing.ConcurrentTest;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A stack overflow at any point of a call leaves the scheduler working. */
@ConcurrentTest
class StackOverflowTest {
    @ParameterizedTest
    @ValueSource(strings = {"-Xint", "-XX:TieredStopAtLevel=1", "-XX:+TieredCompilation"})
    void aStackOverflowInOurCallsChangesNothing(String compiler) throws Exception {
        var result = ChildJvm.library().flags(compiler, "-Xss256k").run(Overflows.class);
        assertThat(result.successfulOut() + result.err()).isEqualTo(WHOLE);
    }

    /** Tries each call at every depth, from the brink upwards, until it goes through. */
    static final class Overflows {
        private static int overflows;

        static void main() {
            var scheduler = newScheduler();
            for (int round = 0; round < 5; round++) scheduler.run(Overflows::round);
            assertThat(overflows).isGreaterThan(1000);
            checkWhole(scheduler);
        }

        private static void round() {
            Channel<String> channel = Channel.unbuffered();
            var received = new AtomicInteger();
            Goroutine receiver = Go.go(() -> channel.forEach(_ -> received.incrementAndGet()));
            var sendCase = channel.onSendDo("selected", () -> {});
            Select.select(sendCase);
            Await.parked(receiver);
            atTheBrink(() -> channel.send("sent"));
            Await.parked(receiver);
            atTheBrink(() -> Select.select(sendCase));
            Await.parked(receiver);
            atTheBrink(channel::close);
            receiver.join();
            assertThat(received).hasValue(3);

            var mutex = new Mutex();
            var group = new WaitGroup();
            atTheBrink(mutex::lock);
            atTheBrink(() -> group.add(1));
            Goroutine locker = Await.parked(Go.go(mutex::lock));
            Goroutine waiter = Await.parked(Go.go(() -> group.await()));
            atTheBrink(mutex::unlock);
            atTheBrink(group::done);
            locker.join();
            waiter.join();

            Lock writeLock = new RWMutex().writeLock();
            writeLock.lock();
            Goroutine writer = Await.parked(Go.go(writeLock::lock));
            atTheBrink(writeLock::unlock);
            writer.join();

            var ran = new AtomicInteger();
            Task<RuntimeException> count = ran::incrementAndGet;
            Duration moment = Duration.ofNanos(1000);
            atTheBrink(() -> group.go(count));
            atTheBrink(() -> Go.blocking(count));
            atTheBrink(() -> Go.sleep(moment));
            atTheBrink(() -> Go.setMaxProcs(3));
            atTheBrink(() -> Go.setMaxProcs(2));
            group.await();
            assertThat(ran).hasValue(2);
        }

        @SuppressWarnings("InfiniteRecursion")
        private static void atTheBrink(Runnable call) {
            try {
                atTheBrink(call);
            } catch (StackOverflowError e) {
                overflows++;
                call.run();
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"-Xint", "-XX:+TieredCompilation"})
    void aStackOverflowInTheJdksUnparkStrandsNoProcessor(String compiler) throws Exception {
        assertThat(ChildJvm.library()
                        .flags(compiler)
                        .run(UnparkAtTheBrink.class)
                        .successfulOut())
                .isEqualTo(WHOLE);
    }

    /** The goroutines themselves may be lost, so the scheduler is not closed. */
    static final class UnparkAtTheBrink {
        private static int framesLeft;

        static void main() throws InterruptedException {
            var scheduler = newScheduler();
            for (int height = 0; height < 120; height++) {
                Thread parked =
                        Await.parked(scheduler.go(() -> LockSupport.park())).thread();
                Await.until(() -> scheduler.stats().idleProcs() == 2);
                framesLeft = height;
                Thread.ofPlatform().stackSize(200_000).start(() -> dive(parked)).join();
                scheduler.run(() -> {});
            }
            Await.until(() -> scheduler.stats().idleProcs() == 2);
            System.out.print(WHOLE);
        }

        @SuppressWarnings("InfiniteRecursion")
        private static void dive(Thread parked) {
            try {
                dive(parked);
            } catch (StackOverflowError expected) {
                // From the brink, or from the unpark.
            }
            if (framesLeft-- == 0) LockSupport.unpark(parked);
        }
    }
}
