package dev.treadle.internal.sysmon;

import static dev.treadle.stress.Interleavings.check;
import static dev.treadle.stress.Interleavings.explore;
import static dev.treadle.stress.Interleavings.race;
import static dev.treadle.stress.Interleavings.shared;

import dev.treadle.internal.os.ThreadProbe;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;

/** Requests and releases cross the {@link Suspender}'s work in any order, and the last one holds. Only JVMTI is a model. */
class SuspensionLincheckTest {
    private static final ThreadProbe PROBE = ThreadProbe.ofCurrentThread(true);
    private static final Thread CARRIER = new Thread(() -> {});
    private static final Thread GOROUTINE = Thread.ofVirtual().unstarted(() -> {});

    @Test
    void aReleaseThatCrossesTheStopLeavesTheMRunning() {
        explore(100, () -> {
            var model = shared(new Model());
            model.request();
            race(model::serveOnce, model.suspension::release);
            check(!(model.stoppedAfterRelease && model.kept), "an M that was released first is resumed at once");
            model.checkEndsStopped(false);
        });
    }

    @Test
    void aRequestThatCrossesTheResumptionLeavesTheMStopped() {
        explore(100, () -> {
            var model = shared(new Model());
            model.request();
            model.serveOnce();
            race(model::serveOnce, () -> {
                model.suspension.release();
                model.request();
            });
            model.checkEndsStopped(true);
        });
    }

    @Test
    void aSecondReleaseIsPostedAgainWhileTheFirstIsRead() {
        explore(100, () -> {
            var model = shared(new Model());
            model.request();
            model.serveOnce();
            model.suspension.release();
            model.request();
            race(model::serveOnce, model.suspension::release);
            model.checkEndsStopped(false);
        });
    }

    @Test
    void aReleaseWhileTheStackIsReadIsNotLost() {
        explore(100, () -> {
            var model = shared(new Model());
            model.request();
            model.serveOnce();
            race(() -> model.scout.inspect(model.suspension), () -> {
                model.suspension.release();
                model.serveOnce();
            });
            model.checkEndsStopped(false);
        });
    }

    @Test
    void aMailboxLosesNoneOfTwoPostersEntries() {
        explore(100, () -> {
            var mailbox = shared(new Mailbox(CARRIER));
            Suspension first = suspension();
            Suspension second = suspension();
            int[] read = {0};
            race(() -> mailbox.post(first.toStop), () -> {
                mailbox.post(second.toStop);
                if (mailbox.poll() != null) read[0]++;
            });
            while (mailbox.poll() != null) read[0]++;
            check(read[0] == 2, "each is read once");
        });
    }

    private static Suspension suspension() {
        return shared(new Suspension(CARRIER, PROBE, new AtomicInteger()));
    }

    private static final class Model extends Suspender {
        final Suspension suspension = suspension();
        boolean stoppedAfterRelease;
        boolean kept;
        private volatile boolean suspended;

        Model() {
            super(Thread.currentThread().getThreadGroup());
        }

        void request() {
            suspension.requestStop(GOROUTINE, this);
        }

        void serveOnce() {
            LockSupport.unpark(Thread.currentThread()); // It parks if there is no mail.
            serve();
        }

        void checkEndsStopped(boolean wanted) {
            serveOnce(); // One round empties the mailboxes of one M.
            check(suspended == wanted, "the last request holds");
            check(suspension.isStopped() == wanted, "the scheduler is told the truth");
        }

        @Override
        long suspendCarrier(Thread carrier) {
            check(!suspended, "only a thread that runs is suspended");
            suspended = true;
            stoppedAfterRelease = !suspension.isRequested();
            return 1;
        }

        @Override
        boolean mayKeep(Thread carrier, long address, Thread goroutine) {
            kept = true;
            return true;
        }

        @Override
        void resumeCarrier(long address) {
            check(suspended, "only a suspended thread is resumed");
            suspended = false;
        }
    }
}
