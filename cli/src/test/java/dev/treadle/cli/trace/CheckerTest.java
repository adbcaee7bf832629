package dev.treadle.cli.trace;

import static dev.treadle.internal.trace.EventKind.ABSENCE;
import static dev.treadle.internal.trace.EventKind.BLOCK;
import static dev.treadle.internal.trace.EventKind.CREATE;
import static dev.treadle.internal.trace.EventKind.END;
import static dev.treadle.internal.trace.EventKind.PREEMPT;
import static dev.treadle.internal.trace.EventKind.PROCESSOR_IDLE;
import static dev.treadle.internal.trace.EventKind.PROCESSOR_PASS;
import static dev.treadle.internal.trace.EventKind.PROCESSOR_START;
import static dev.treadle.internal.trace.EventKind.RETAKE;
import static dev.treadle.internal.trace.EventKind.STATE;
import static dev.treadle.internal.trace.EventKind.STEAL;
import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.internal.sched.Inspector.Delay;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Each rule catches its breach, and lets the nearest legal thing pass. */
class CheckerTest {
    @Test
    void transitionsMustBeLegal() {
        breaks(
                new Script().stop(0, BLOCK, 1).run(0, 1, 0),
                "illegal transition: G1 is blocked in sleep, yet M0 runs it");
        breaks(new Script().stop(0, END, 1).enqueue(0, 1, "global", 0), "illegal transition: G1 has ended");
        breaks(new Script().stop(1, BLOCK, 1), "illegal transition: G1 is running on M0, yet M1 unmounts it");
        breaks(new Script().add(1, CREATE, 0, 1, 0, ""), "yet M1 creates it");
        holds(new Script()
                .stop(0, BLOCK, 1)
                .enqueue(1, 1, "runnext", 1)
                .run(1, 1, 1)
                .stop(1, END, 1));
    }

    @Test
    void eachProcessorHasOneMachine() {
        breaks(new Script().processor(2, PROCESSOR_START, 0), "not one M for each P: M0 holds P0, yet M2 takes it");
        breaks(new Script().processor(1, PROCESSOR_IDLE, 0), "M0 holds P0, yet M1 idles it");
        breaks(new Script().processor(0, PROCESSOR_IDLE, 0), "G1 runs on P0, yet M0 idles it");
        breaks(new Script().add(8, RETAKE, 0, 1, 0, "syscall"), "M0 holds P0, yet M1 loses it");
        breaks(new Script().processor(1, PROCESSOR_IDLE, 1).spawn(2, "global").run(1, 2, 1), "nobody holds P1");
        holds(new Script()
                .add(8, RETAKE, 0, 0, 0, "syscall")
                .processor(2, PROCESSOR_START, 0)
                .stop(0, END, 1));
    }

    @Test
    void aDescriptionMayBeAheadOfTheEvents() {
        holds(new Script()
                .processor(1, PROCESSOR_IDLE, 1)
                .add(9, STATE, 1, 7, 1, "running")
                .processor(1, PROCESSOR_START, 1)
                .spawn(2, "global")
                .run(1, 2, 1)
                .enqueue(1, 7, "runnext", 1));
    }

    @Test
    void anMMovesOnlyItsOwnAndTheGlobalWorkToTheGroupsQueues() {
        holds(new Script().spawn(2, "global").enqueue(1, 2, "group", 0).run(1, 2, 1));
        holds(new Script().spawn(2, "group").enqueue(1, 2, "global", 0).run(1, 2, 1));
        holds(new Script()
                .spawn(2, "ring")
                .enqueue(0, 2, "group", 0)
                .enqueue(1, 2, "held", 0)
                .run(1, 2, 1));
        breaks(new Script().spawn(2, "ring").enqueue(1, 2, "group", 0), "yet M1 puts it in its group's queue");
        breaks(new Script().spawn(2, "group").enqueue(1, 2, "group", 0), "G2 is in its group's queue");
        breaks(new Script().spawn(2, "group").enqueue(1, 2, "ring", 1), "G2 is in its group's queue");
    }

    @Test
    void oneGroupMayOvertakeAnother() {
        holds(new Script().spawn(2, "group").seconds(3).spawn(3, "group").run(1, 3, 1));
        holds(new Script()
                .spawn(2, "group")
                .enqueue(1, 2, "held", 0)
                .seconds(3)
                .spawn(3, "group")
                .enqueue(1, 3, "held", 0)
                .run(1, 3, 1));
        breaks(new Script().processor(1, PROCESSOR_IDLE, 1).spawn(2, "group").seconds(3), "while a P was idle");
    }

    @Test
    void eachGoroutineIsInOnePlace() {
        breaks(new Script().run(1, 1, 1), "not one place for each G: G1 is running on M0, yet M1 runs it on P1");
        breaks(new Script().enqueue(1, 1, "global", 0), "G1 is running on M0, yet M1 puts it in the global queue");
        breaks(new Script().spawn(2, "global").enqueue(0, 2, "global", 0), "G2 is in the global queue, yet");
        breaks(
                new Script().spawn(2, "ring").enqueue(1, 2, "ring", 1),
                "G2 is in P0's ring, yet M1 puts it in P1's ring");
        breaks(new Script().spawn(2, "ring").run(1, 2, 1), "G2 is in P0's ring, yet M1 runs it on P1");
        breaks(new Script().spawn(2, "global").add(1, STEAL, 1, 2, 0, "none"), "yet M1 steals it from P0");
        breaks(new Script().spawn(2, "ring").run(0, 2, 0), "M0 takes G2 while it runs G1");
        holds(new Script()
                .spawn(2, "runnext")
                .enqueue(0, 2, "ring", 0)
                .add(1, STEAL, 1, 2, 0, "none")
                .run(1, 2, 1));
    }

    @Test
    void aGoroutineIsForgottenBesideAnIdleProcessor() {
        breaks(
                new Script().spawn(2, "global").processor(1, PROCESSOR_IDLE, 1).seconds(3),
                "forgotten: G2 has waited in the global queue while a P was idle for 3.000 s");
        holds(new Script().spawn(2, "global").seconds(60)); // Every P is busy.
        holds(new Script().spawn(2, "global").processor(1, PROCESSOR_IDLE, 1).stall(60));
        // No thread is to be had.
        holds(new Script()
                .spawn(2, "global")
                .processor(1, PROCESSOR_IDLE, 1)
                .processor(8, PROCESSOR_IDLE, 1)
                .seconds(9));
    }

    @Test
    void aGoroutineIsForgottenWhenItsQueueServesLaterOnes() {
        breaks(
                new Script().spawn(2, "global").seconds(3).spawn(3, "global").run(1, 3, 1),
                "served one that came 3.000 s later");
        holds(new Script()
                .spawn(2, "global")
                .seconds(3)
                .spawn(3, "ring")
                .enqueue(0, 3, "global front", 0)
                .run(1, 3, 1));
    }

    @Test
    void aSuspendedGoroutineStaysOnItsMachineUntilThatIsGrantedAProcessor() {
        breaks(new Script().retake("suspended").run(1, 1, 1), "G1 is suspended on M0, yet M1 runs it on P1");
        breaks(new Script().retake("suspended").enqueue(1, 1, "global", 0), "G1 is suspended on M0, yet M1 puts");
        breaks(new Script().retake("suspended").grant(1, 0, 1), "M1 holds P1, yet M0 is granted it");
        breaks(new Script().retake("suspended").grant(0, 1, 1), "G1 is suspended on M0, yet M1 is granted P0 for it");
        breaks(new Script().retake("syscall").grant(0, 0, 1), "G1 is syscall on M0, yet M0 is granted P0");
        breaks(new Script().retake("suspended").stop(0, END, 1).grant(0, 0, 1), "G1 has ended, yet M0 is granted");
        breaks(new Script().add(8, ABSENCE, 0, 0, 1, "suspended"), "G1 is running on M0, yet M0 has it without a P");
        holds(new Script().retake("suspended").grant(0, 0, 1).stop(0, END, 1));
        holds(new Script().retake("suspended").stop(0, BLOCK, 1)); // Before it had stopped.
        holds(new Script()
                .retake("detached")
                .add(8, ABSENCE, 0, 0, 1, "suspended")
                .processor(1, PROCESSOR_PASS, 1)
                .grant(1, 0, 1));
    }

    @Test
    void aHeldGoroutineComesFromAMachinesHandAndLeavesOnlyToRun() {
        breaks(
                new Script().spawn(2, "ring").enqueue(1, 2, "held", 0),
                "G2 is in P0's ring, yet M1 puts it in the queue");
        breaks(new Script().spawn(2, "held").enqueue(1, 2, "global", 0), "G2 is in the queue of those held behind");
        breaks(new Script().spawn(2, "spent").enqueue(1, 2, "held", 0), "G2 is in the queue of long work");
        holds(new Script()
                .spawn(2, "global")
                .enqueue(1, 2, "held for memory", 0)
                .run(1, 2, 1));
        holds(new Script()
                .stop(0, END, 1)
                .spawn(2, "ring")
                .enqueue(0, 2, "held", 0)
                .run(1, 2, 1));
    }

    @Test
    void whatThePolicyHoldsBackCanBeForgottenToo() {
        breaks(
                new Script().retake("suspended").processor(8, PROCESSOR_IDLE, 0).seconds(3),
                "forgotten: G1 has waited in suspension while a P was idle");
        breaks(
                new Script().spawn(2, "held").seconds(3).spawn(3, "held").run(1, 3, 1),
                "served one that came 3.000 s later");
        holds(new Script().retake("detached").processor(8, PROCESSOR_IDLE, 0).seconds(3));
        holds(new Script().spawn(2, "spent").seconds(3).spawn(3, "spent").run(1, 3, 1)); // It goes by age and level.
    }

    @Test
    void suspendedTimeIsAWaitForAProcessor() {
        Script script = new Script()
                .retake("detached")
                .add(8, ABSENCE, 0, 0, 1, "suspended")
                .seconds(1)
                .grant(0, 0, 1)
                .stop(0, END, 1);
        Account all = script.analysis.all;
        assertThat(all.longest)
                .isEqualTo(all.times.delayed(Delay.SUSPENDED))
                .isBetween(1_000_000_000L, all.times.in(State.RUNNABLE));
        assertThat(script.analysis.suspensions).isOne();
        assertThat(script.analysis.detaches).isOne();
        assertThat(script.analysis.preemptions()).isOne();
    }

    @Test
    void eachProcessorThatIsTakenFromComputingIsOnePreemption() {
        assertThat(List.of(
                        new Script().stop(0, PREEMPT, 1),
                        new Script().retake("detached"),
                        new Script().retake("detached").stop(0, PREEMPT, 1),
                        new Script().retake("suspended").stop(0, PREEMPT, 1)))
                .allMatch(script -> script.analysis.preemptions() == 1);
        Script backFromACall = new Script().retake("syscall").add(8, ABSENCE, 0, 0, 1, "suspended");
        assertThat(backFromACall.analysis.preemptions()).isZero();
    }

    private static void breaks(Script script, String message) {
        assertThat(script.violations()).singleElement().asString().contains(message);
    }

    private static void holds(Script script) {
        assertThat(script.violations()).isEmpty();
    }
}
