package dev.treadle.internal.sched;

import static dev.treadle.stress.Interleavings.check;
import static dev.treadle.stress.Interleavings.explore;
import static dev.treadle.stress.Interleavings.race;

import dev.treadle.internal.sched.BareScheduler.Actor;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

/** A {@link Routine} is asked for again while its M is still leaving it. No request is lost, and no G is in two places. */
class RequestCountLincheckTest {
    @Test
    void g4EachRequestIsFollowedByAStepAndTheGIsInOnePlace() {
        explore(120, () -> {
            var bare = BareScheduler.withoutThreads(2);
            var sleeper = new Sleeper(bare);
            Actor first = bare.machine();
            Actor second = bare.machine();
            race(first.playing(() -> first.execute(sleeper.routine)), second.playing(() -> {
                sleeper.wake();
                Routine found = second.own().pollLocal();
                if (found != null) second.execute(found);
                sleeper.wake();
            }));
            sleeper.checkSettled(bare);
        });
    }

    @Test
    void aRequestIsKeptWhileTheGIsBorrowedToClearASlot() {
        explore(60, () -> {
            var bare = BareScheduler.withoutThreads(1);
            var sleeper = new Sleeper(bare);
            check(sleeper.routine.release(1), "a G that waits has no owner");
            race(sleeper::wake, () -> {
                if (sleeper.routine.tryOwn()) sleeper.routine.disown();
            });
            sleeper.checkSettled(bare);
        });
    }

    /** Plays the JDK's part. Each step takes the wake-ups so far, and then waits again. */
    private static final class Sleeper implements Runnable {
        final Routine routine;
        private final AtomicInteger wakeUps = new AtomicInteger();
        private final AtomicInteger mounts = new AtomicInteger();
        private volatile boolean overlapped;

        Sleeper(BareScheduler bare) {
            routine = bare.routine(this);
        }

        void wake() {
            wakeUps.incrementAndGet();
            routine.execute(this);
        }

        @Override
        public void run() {
            if (mounts.incrementAndGet() > 1) overlapped = true;
            wakeUps.set(0);
            mounts.decrementAndGet();
        }

        void checkSettled(BareScheduler bare) {
            int places = bare.queued().size();
            check(!overlapped, "one M at a time runs it");
            check(places == (routine.requests() > 0 ? 1 : 0), "it is queued once if it is asked for, and else not");
            check(places == 1 || wakeUps.get() == 0, "no wake-up is lost");
        }
    }
}
