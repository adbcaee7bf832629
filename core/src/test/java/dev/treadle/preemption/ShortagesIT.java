package dev.treadle.preemption;

import static dev.treadle.preemption.PreemptionIT.onOneP;
import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.Go;
import dev.treadle.testing.Await;
import dev.treadle.testing.ChildJvm;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.AbstractOwnableSynchronizer;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Long work when memory or threads run out. */
@EnabledOnOs(OS.LINUX)
class ShortagesIT {
    private static String onSmallHeap(Class<?> program, int procs, String... args) throws Exception {
        return ChildJvm.agent()
                .flags("-Xmx24m", "-XX:+UseG1GC", "-Dtreadle.maxProcs=" + procs)
                .run(program, args)
                .successfulOut();
    }

    static final class Ballast {
        private static volatile Object @Nullable [] chain;

        static void fillHeap() {
            for (int length = 1 << 16; length > 0; length /= 4) {
                try {
                    while (true) {
                        Object[] link = new Object[length];
                        link[0] = chain;
                        chain = link;
                    }
                } catch (OutOfMemoryError full) {
                    // On to smaller pieces.
                }
            }
        }

        /** Also links, before the heap is full, what the programs call while it is. */
        static void drop() {
            chain = null;
            Work.compute(1);
            Work.nap();
            LockSupport.unpark(null);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"cold", "suspended"})
    void loopsThatAllocateNothingFinishOnAFullHeap(String start) throws Exception {
        assertThat(onSmallHeap(LoopsOnFullHeap.class, 1, start)).isEqualTo("works afterwards");
    }

    static final class LoopsOnFullHeap {
        private static final AtomicInteger LEFT = new AtomicInteger();
        private static volatile boolean full;

        static void main(String[] start) throws InterruptedException {
            Ballast.drop();
            int loops = start[0].equals("cold") ? 1 : 3;
            for (int i = 0; i < loops; i++) {
                Work.start(() -> {
                    LEFT.addAndGet(1);
                    while (!full) {}
                    Work.compute(50);
                    LEFT.addAndGet(-1);
                });
            }
            while (LEFT.get() < loops || Go.stats().suspended() < loops - 1) Work.nap();
            Ballast.fillHeap();
            full = true;
            while (LEFT.get() > 0) Work.nap();
            Ballast.drop();
            new Loops(2).awaitRound();
            Work.start(() -> IO.print("works afterwards")).join();
        }
    }

    @Test
    void aFirstPreemptionOnAFullHeapLosesNoP() throws Exception {
        assertThat(onSmallHeap(PreemptedOnFullHeap.class, 1)).isEqualTo("works afterwards");
    }

    static final class PreemptedOnFullHeap {
        private static volatile boolean full;
        private static volatile boolean woken;

        static void main() throws InterruptedException {
            Ballast.drop();
            Thread sleeper = Work.start(() -> {
                while (!woken) LockSupport.park();
            });
            Await.until(() -> sleeper.getState() == Thread.State.WAITING);
            Thread job = Work.start(() -> {
                Work.compute(300);
                Ballast.fillHeap();
                full = true;
                while (!woken) {}
                Work.compute(300);
                Ballast.drop();
                full = false;
            });
            while (!full) Work.nap();
            woken = true;
            LockSupport.unpark(sleeper);
            while (full) Work.nap();
            job.join();
            sleeper.join();
            Work.start(() -> IO.print("works afterwards")).join();
        }
    }

    @Test
    void aFirstWaitForALockBesideJobsOnAFullHeapLosesNoWakeUp() throws Exception {
        assertThat(onSmallHeap(LockOnFullHeap.class, 2)).isEqualTo("the waiter ended");
    }

    static final class LockOnFullHeap extends AbstractOwnableSynchronizer {
        private static final long serialVersionUID = 1;
        private static volatile @Nullable LockOnFullHeap blocker;
        private static volatile boolean stop;

        static void main() throws InterruptedException {
            Ballast.drop();
            var lock = new LockOnFullHeap();
            Thread waiter = Work.start(() -> {
                while (!stop) LockSupport.park(blocker);
            });
            new Loops(2).awaitRound();
            wakeOften(waiter, 300);
            Ballast.fillHeap();
            blocker = lock;
            wakeOften(waiter, 100);
            Ballast.drop();
            stop = true;
            LockSupport.unpark(waiter);
            waiter.join();
            IO.print("the waiter ended");
        }

        private static void wakeOften(Thread waiter, int times) {
            for (int i = 0; i < times; i++) {
                LockSupport.unpark(waiter);
                Work.nap();
            }
        }
    }

    @Test
    void atTheLimitOfThreadsASuspendedJobThatOthersSpinForStillEnds() throws Exception {
        assertThat(onOneP(ChildJvm.agent())
                        .flags("-Dtreadle.maxThreads=4")
                        .run(SpunFor.class)
                        .successfulOut())
                .isEqualTo("all ended");
    }

    static final class SpunFor {
        private static volatile boolean published;

        static void main() throws InterruptedException {
            var all = new ArrayList<Thread>();
            var spinning = new AtomicInteger();
            all.add(Work.start(() -> {
                while (spinning.get() < 2) {}
                Work.compute(500); // Past its allowance, so that the others go first.
                published = true;
            }));
            for (int i = 0; i < 12; i++) {
                all.add(Work.start(() -> {
                    spinning.incrementAndGet();
                    while (!published) {}
                }));
            }
            all.add(Work.start(() -> {
                while (!published) Work.nap();
            }));
            for (Thread thread : all) thread.join();
            IO.print("all ended");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"responsive", "go"})
    void atTheLimitOfThreadsTheLoopsThatHaveOneTakeTurns(String policy) throws Exception {
        assertThat(onOneP(ChildJvm.agent())
                        .flags("-Dtreadle.maxThreads=5", "-Dtreadle.policy=" + policy)
                        .run(TurnsAtTheLimit.class)
                        .successfulOut())
                .isEqualTo("4 take turns");
    }

    static final class TurnsAtTheLimit {
        static void main() {
            var loops = new Loops(12);
            Await.until(() -> Go.stats().suspended() == 3);
            for (int round = 0; round < 5; round++) {
                long[] before = loops.counts();
                Await.until(() -> loops.movedSince(before) >= 4);
            }
            IO.print(Arrays.stream(loops.counts()).filter(count -> count > 0).count() + " take turns");
        }
    }

    /** Large stacks in a small address space, so that the system refuses a thread after a few dozen. */
    @Test
    void jobsEndWhenTheSystemRefusesThreads() throws Exception {
        assertThat(onOneP(ChildJvm.agent())
                        .under("sh", "-c", "ulimit -v 9000000 && exec \"$@\"", "sh")
                        .env("MALLOC_ARENA_MAX", "1")
                        .flags("-Xmx64m", "-Xss200m", "-XX:CompressedClassSpaceSize=64m", "-Xlog:disable")
                        .run(Refused.class)
                        .successfulOut())
                .isEqualTo("refused, and all ended");
    }

    static final class Refused {
        private static volatile boolean stop;

        static void main() throws InterruptedException {
            List<Thread> first = start(2, () -> {
                while (!stop) {}
            });
            Await.until(() -> Go.stats().suspended() == 1);
            stop = true;
            for (Thread thread : first) thread.join();
            try {
                for (int i = 0; i < 100; i++) {
                    Thread.ofPlatform().daemon().start(() -> {
                        while (true) LockSupport.park();
                    });
                }
            } catch (OutOfMemoryError refusal) {
                IO.print("refused, ");
            }
            for (Thread thread : start(8, () -> Work.compute(60))) thread.join();
            IO.print("and all ended");
        }

        private static List<Thread> start(int count, Runnable body) {
            return Stream.generate(() -> Work.start(body)).limit(count).toList();
        }
    }
}
