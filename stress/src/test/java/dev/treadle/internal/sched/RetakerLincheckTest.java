package dev.treadle.internal.sched;

import static dev.treadle.stress.Interleavings.check;
import static dev.treadle.stress.Interleavings.explore;
import static dev.treadle.stress.Interleavings.race;

import dev.treadle.internal.jdk.VirtualThreads;
import dev.treadle.internal.sched.BareScheduler.Actor;
import org.junit.jupiter.api.Test;

/** Each of the {@link Retaker}'s moves, just as the turn ends. The P must end with one owner, and no job may be left. */
class RetakerLincheckTest {
    private static final int SCHEDULES = 60;

    @Test
    void y2RetakeAgainstReturn() {
        explore(SCHEDULES, () -> {
            var turn = new Turn();
            turn.endAgainst(turn::block);
        });
    }

    @Test
    void newJobAgainstEndOfTurn() {
        explore(SCHEDULES, () -> {
            var turn = new Turn();
            turn.endAgainst(() -> {
                turn.makeLong();
                return turn.preempt();
            });
        });
    }

    @Test
    void preemptionAgainstEndOfTurn() {
        explore(SCHEDULES, () -> {
            var turn = new Turn();
            turn.makeLong();
            turn.endAgainst(turn::preempt);
        });
    }

    @Test
    void grantAgainstEndOfTurn() {
        explore(SCHEDULES, () -> {
            var turn = new Turn();
            turn.makeLong();
            check(turn.preempt(), "a job that runs can be preempted");
            turn.endAgainst(() -> !turn.retaker.grant(turn.processor, null));
        });
    }

    private interface Sysmon {
        /** Returns whether it owns the P afterwards. */
        boolean move();
    }

    private static final class Turn {
        final BareScheduler bare = BareScheduler.withoutThreads(1);
        final Retaker retaker = bare.core.retaker;
        final Actor machine = bare.machine();
        final Processor processor = machine.own();
        final Routine routine = bare.routine(() -> {});

        Turn() {
            machine.beginTurn(routine);
        }

        boolean block() {
            return retaker.block(machine, processor, machine.lease.word());
        }

        void makeLong() {
            retaker.beginJob(machine, processor, machine.lease.word(), 0, 0);
        }

        boolean preempt() {
            return retaker.preempt(machine, processor, machine.lease.word(), 0, false);
        }

        void endAgainst(Sysmon sysmon) {
            int waiting = VirtualThreads.state(routine.thread());
            boolean[] sysmonOwns = {false};
            race(
                    machine.playing(() -> {
                        machine.endTurn(routine, waiting);
                        machine.settle(routine, waiting, 1, false);
                    }),
                    new Thread(() -> sysmonOwns[0] = sysmon.move()));
            check(sysmonOwns[0] == (machine.processor == null), "the P has one owner");
            check(Lease.phase(machine.lease.word()) == Lease.HELD, "the turn is over");
            LongWork work = bare.core.longWork;
            check(routine.job == null && !work.isActive() && work.queued() == 0, "no job is left");
        }
    }
}
