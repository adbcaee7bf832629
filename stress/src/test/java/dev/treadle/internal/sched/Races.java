package dev.treadle.internal.sched;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import java.lang.invoke.VarHandle;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.ZZ_Result;

/** The protocols whose faults need a real CPU's reordering to show. They run the scheduler's own classes. */
public final class Races {
    private Races() {}

    /** W1 against W3: work is published just as the last spinner gives up. */
    @JCStressTest
    @Outcome(id = "false, false", expect = FORBIDDEN, desc = "Nobody runs the work")
    @Outcome(expect = ACCEPTABLE)
    @State
    @SuppressWarnings("this-escape")
    public static class WakeUp implements IdleSet.Surroundings {
        private final RunQueue<Integer> queue = new RunQueue<>(2, Integer[]::new, (_, _) -> {});
        private final IdleSet idle = new IdleSet(this);
        private final Processor processor = new Processor(Schedulers.defaultScheduler(), 0);
        private boolean started;

        public WakeUp() {
            var _ = idle.tryStartSpinning(2);
        }

        @Actor
        public void producer(ZZ_Result result) {
            queue.push(1);
            VarHandle.fullFence(); // As in Machine.payWake.
            idle.wakeOne();
            result.r1 = started;
        }

        @Actor
        public void spinner(ZZ_Result result) {
            result.r2 = idle.releaseAndRecheck(processor, true) != null;
        }

        @Override
        public boolean hasWork() {
            return !queue.isEmpty();
        }

        @Override
        public boolean startSpinner(Processor given) {
            started = true;
            return true;
        }

        @Override
        public void leftIdleness() {}
    }

    /** Y2: sysmon takes the P just as the goroutine comes back. */
    @JCStressTest
    @Outcome(
            id = {"true, false", "false, true"},
            expect = ACCEPTABLE,
            desc = "One owner")
    @Outcome(expect = FORBIDDEN)
    @State
    public static class RetakeAgainstReturn {
        private final Lease lease = new Lease();

        public RetakeAgainstReturn() {
            lease.beginTurn();
        }

        @Actor
        public void machine(ZZ_Result result) {
            result.r1 = lease.claim();
        }

        @Actor
        public void sysmon(ZZ_Result result) {
            long word = lease.word();
            result.r2 = Lease.phase(word) == Lease.LENT && lease.change(word, Lease.BLOCKED);
        }
    }

    /** A goroutine fills runnext without claiming the P, just as sysmon takes that P and finds it empty. */
    @JCStressTest
    @Outcome(id = "true, true", expect = FORBIDDEN, desc = "The goroutine is left on an idle P")
    @Outcome(expect = ACCEPTABLE)
    @State
    public static class RetakeAgainstRunnext {
        private static final Integer GOROUTINE = 1;
        private final Lease lease = new Lease();
        private final RunQueue<Integer> queue = new RunQueue<>(2, Integer[]::new, (_, _) -> {});

        public RetakeAgainstRunnext() {
            lease.beginTurn();
        }

        @Actor
        public void waker() {
            if (queue.offerNext(GOROUTINE) && !lease.isLent()) queue.takeNext(GOROUTINE); // As in Turn.offer.
        }

        @Actor
        public void sysmon(ZZ_Result result) {
            result.r1 = lease.change(lease.word(), Lease.BLOCKED) && queue.isEmpty();
        }

        @Arbiter
        public void afterwards(ZZ_Result result) {
            result.r2 = !queue.isEmpty();
        }
    }
}
