package dev.treadle.internal.sched;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import dev.treadle.internal.boot.Schedulers;
import java.lang.invoke.VarHandle;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.ZZZ_Result;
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

    /** An M in a goroutine's turn, with a {@link LongWork} of its own. No thread is started: the actors play them. */
    private static final class RunningTurn {
        private static final SchedulerCore SCHEDULER = Schedulers.defaultScheduler();
        private static final Thread GOROUTINE = Thread.ofVirtual().unstarted(() -> {});

        final LongWork work = new LongWork(SCHEDULER);
        final Machine machine = new Machine(SCHEDULER, 0);
        final Processor processor = new Processor(SCHEDULER, 0);
        final Routine routine = new Routine(SCHEDULER, GOROUTINE);

        RunningTurn() {
            machine.take(processor);
            machine.routine = routine;
            machine.lease.beginTurn(Lease.LENT);
        }

        /** Ends the turn as {@link Turn#run} does, and tells whether the M has the P. */
        boolean end() {
            if (!machine.lease.claim()) {
                work.reclaim(machine, routine);
                LongJob job = routine.job;
                if (job != null) work.end(job);
            }
            machine.routine = null;
            return machine.processor != null;
        }

        void makeLong() {
            long word = machine.lease.word();
            if (Lease.phase(word) == Lease.LENT) work.begin(machine, processor, word, 0, 0);
        }

        boolean preempt() {
            long word = machine.lease.word();
            return Lease.phase(word) == Lease.LONG && work.preempt(machine, processor, word, 0, null);
        }

        boolean leftNothing() {
            return Lease.phase(machine.lease.word()) == Lease.HELD
                    && routine.job == null
                    && !work.isActive()
                    && work.queued() == 0;
        }
    }

    /** Y2: sysmon takes the P just as the goroutine comes back. */
    @JCStressTest
    @Outcome(
            id = {"true, false, true", "false, true, true"},
            expect = ACCEPTABLE,
            desc = "One owner, and no job left")
    @Outcome(expect = FORBIDDEN)
    @State
    public static class RetakeAgainstReturn {
        private final RunningTurn turn = new RunningTurn();

        @Actor
        public void machine(ZZZ_Result result) {
            result.r1 = turn.end();
        }

        @Actor
        public void sysmon(ZZZ_Result result) {
            result.r2 = turn.work.block(turn.machine, turn.processor, turn.machine.lease.word());
        }

        @Arbiter
        public void afterwards(ZZZ_Result result) {
            result.r3 = turn.leftNothing();
        }
    }

    /** Sysmon makes a job of a turn, and then takes its P, just as that turn ends. */
    @JCStressTest
    @Outcome(
            id = {"true, false, true", "false, true, true"},
            expect = ACCEPTABLE,
            desc = "One owner, and no job left")
    @Outcome(expect = FORBIDDEN)
    @State
    public static class NewJobAgainstEndOfTurn {
        private final RunningTurn turn = new RunningTurn();

        @Actor
        public void machine(ZZZ_Result result) {
            result.r1 = turn.end();
        }

        @Actor
        public void sysmon(ZZZ_Result result) {
            turn.makeLong();
            result.r2 = turn.preempt();
        }

        @Arbiter
        public void afterwards(ZZZ_Result result) {
            result.r3 = turn.leftNothing();
        }
    }

    /** Sysmon takes a job's P just as its turn ends. */
    @JCStressTest
    @Outcome(
            id = {"true, false, true", "false, true, true"},
            expect = ACCEPTABLE,
            desc = "One owner, and no job left")
    @Outcome(expect = FORBIDDEN)
    @State
    public static class PreemptionAgainstEndOfTurn {
        private final RunningTurn turn = new RunningTurn();

        public PreemptionAgainstEndOfTurn() {
            turn.makeLong();
        }

        @Actor
        public void machine(ZZZ_Result result) {
            result.r1 = turn.end();
        }

        @Actor
        public void sysmon(ZZZ_Result result) {
            result.r2 = turn.preempt();
        }

        @Arbiter
        public void afterwards(ZZZ_Result result) {
            result.r3 = turn.leftNothing();
        }
    }

    /** A detached job is granted a P just as its turn ends. */
    @JCStressTest
    @Outcome(
            id = {"true, false, true", "false, true, true"},
            expect = ACCEPTABLE,
            desc = "One owner, and no job left")
    @Outcome(expect = FORBIDDEN)
    @State
    public static class GrantAgainstEndOfTurn {
        private final RunningTurn turn = new RunningTurn();

        public GrantAgainstEndOfTurn() {
            turn.makeLong();
            if (!turn.preempt()) throw new IllegalStateException("the job kept its P");
        }

        @Actor
        public void machine(ZZZ_Result result) {
            result.r1 = turn.end();
        }

        @Actor
        public void granter(ZZZ_Result result) {
            result.r2 = !turn.work.grant(turn.processor, null);
        }

        @Arbiter
        public void afterwards(ZZZ_Result result) {
            result.r3 = turn.leftNothing();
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
            lease.beginTurn(Lease.LENT);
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
