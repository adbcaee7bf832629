package dev.treadle.junit;

import dev.treadle.internal.jdk.VirtualThreads;
import dev.treadle.internal.sched.WaitReason;
import dev.treadle.internal.timer.Clock;
import dev.treadle.junit.ScheduleFailure.Kind;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** One run of a bubble, a step at a time: who goes next, when the clock moves, and when the run has failed. */
final class Schedule {
    /** So that a goroutine that never blocks cannot keep a socket's reader waiting. */
    private static final int STEPS_BETWEEN_POLLS = 64;

    /** Waits for the outside are rare, so they poll, and no wake-up in the scheduler needs to know of bubbles. */
    private static final long POLL_NANOS = 100_000;

    /** Lets each goroutine run its {@code finally} blocks, but not go on for ever. */
    private static final int UNWINDING_STEPS_EACH = 100;

    /** Any other wait comes right after a switch point in the same call, which has recorded the site. */
    private static final Set<WaitReason> WITHOUT_SWITCH_POINT =
            EnumSet.of(WaitReason.NONE, WaitReason.SLEEP, WaitReason.IO, WaitReason.JOIN);

    /** Why a run cannot go on. */
    record Problem(Kind kind, String text) {}

    final Members members;
    final OutsideWaits outside;
    final StepLog log = new StepLog();

    private final BubbleCarrier carrier;
    private final Explorer options;
    private final Chooser chooser;
    private final List<Thread> awaitingBlocked = new ArrayList<>();

    private long steps;

    // Written by the carrier.
    private volatile @Nullable Member running;

    // Written by the test's thread.
    private volatile boolean abandoned;

    Schedule(BubbleCarrier carrier, Explorer options, long seed) {
        this.carrier = carrier;
        this.options = options;
        this.chooser = new Chooser(options.strategy, seed);
        this.members = new Members(carrier, chooser);
        this.outside = new OutsideWaits(members);
    }

    /** Any thread may call this. */
    @Nullable
    Member running() {
        return running;
    }

    /** Ends the run after the present step. Any thread may call this. */
    void abandon() {
        abandoned = true;
    }

    boolean isAbandoned() {
        return abandoned;
    }

    /** Called in a goroutine. An interrupt does not end it, since the others must block or end anyway. */
    void awaitBlocked() {
        Thread self = Thread.currentThread();
        boolean interrupted = false;
        awaitingBlocked.add(self);
        while (awaitingBlocked.contains(self)) {
            interrupted |= Thread.interrupted();
            LockSupport.park(this);
        }
        if (interrupted) self.interrupt();
    }

    /**
     * Takes one step, moves the clock, or waits for the outside. Some goroutine is alive.
     *
     * @param timeRuns false once the test has returned, which stops the clock as in Go
     */
    @Nullable
    Problem advance(boolean timeRuns) {
        if (steps % STEPS_BETWEEN_POLLS == 0) carrier.pollSockets();
        if (!members.collect()) return whenAllBlocked(timeRuns);
        if (steps == options.maxSteps) {
            return new Problem(
                    Kind.STEP_LIMIT,
                    "The test has not ended after " + steps + " steps. A loop may never block, or a ticker may keep a"
                            + " stuck test alive. If it needs more, raise maxSteps.");
        }
        Member member = members.takeNext(++steps);
        Member.Pause pause = member.pause;
        CallSite from = member.site;
        log.step(steps, member, pause, from, settle(member, step(member)));
        return null;
    }

    /** After a failure: interrupts the goroutines, so that they let go of what the next test may need. */
    void unwind() {
        List<Member> left = members.live();
        for (Member member : left) member.thread().interrupt();
        long last = steps + (long) UNWINDING_STEPS_EACH * left.size();
        while (steps < last && !abandoned && members.collect()) {
            Member member = members.takeNext(++steps);
            settle(member, step(member));
        }
    }

    /** Returns the JDK's state of its thread afterwards. */
    private int step(Member member) {
        outside.noteRunning(member);
        running = member;
        int state = run(member);
        // Another test may hold a lock of the JDK's or a logger's for a moment, which must not change this schedule.
        while (isHeldUp(member, state) && await(options.patienceNanos, () -> member.runnable)) {
            members.take(member);
            state = run(member);
        }
        running = null;
        return state;
    }

    private int run(Member member) {
        carrier.step(member.routine);
        return VirtualThreads.state(member.thread());
    }

    private boolean isHeldUp(Member member, int state) {
        if (VirtualThreads.isYielded(state) || VirtualThreads.isTerminated(state)) return false;
        return VirtualThreads.isRunnable(state) || outside.wantsForeignLock(member, state);
    }

    private StepLog.End settle(Member member, int state) {
        if (VirtualThreads.isTerminated(state)) {
            members.remove(member);
            return StepLog.End.ENDS;
        }
        if (member.switching) return StepLog.End.SWITCHES;
        if (VirtualThreads.isYielded(state)) {
            member.pause = Member.Pause.IN_CALL;
            member.site = CallSite.of(member.thread());
            chooser.demote(member);
            return StepLog.End.SWITCHES;
        }
        member.pause = Member.Pause.BLOCKED;
        outside.noteBlocked(member);
        WaitReason reason = member.routine.waitReason();
        if (WITHOUT_SWITCH_POINT.contains(reason)) {
            CallSite site = CallSite.of(member.thread());
            member.site = site;
            outside.noteCall(member, site);
        }
        return StepLog.End.BLOCKS;
    }

    private @Nullable Problem whenAllBlocked(boolean timeRuns) {
        Member waiter = outside.firstWaiter();
        if (waiter != null) {
            if (awaitOutside(options.patienceNanos)) return null;
            return timeRuns ? waitsOutside(waiter) : leak();
        }
        if (members.collect()) return null; // An outside thread let go of a lock just before that look.
        // While an answer from outside is likely, the clock goes no faster than the real one.
        long untilTimer = carrier.earliestTimer() - Clock.now();
        long patience = outside.leftToAnswer(options.patienceNanos);
        if (patience > 0 && awaitOutside(timeRuns ? Math.min(patience, untilTimer) : patience)) return null;
        if (!awaitingBlocked.isEmpty()) {
            awaitingBlocked.forEach(LockSupport::unpark);
            awaitingBlocked.clear();
            return null;
        }
        if (!timeRuns) return leak();
        if (!carrier.jump()) return whenStuck();
        log.jump(carrier.elapsed());
        return null;
    }

    private @Nullable Problem whenStuck() {
        Set<String> atWork = OutsideWaits.threadsAtWork();
        // Such a thread may also have woken a goroutine, and ended, while they were being listed.
        if (members.collect() || (!atWork.isEmpty() && awaitOutside(options.patienceNanos))) return null;
        if (atWork.isEmpty() && outside.handOver() == null) {
            return new Problem(Kind.DEADLOCK, "Deadlock: all goroutines are blocked, and no timer is left.");
        }
        var text =
                new StringBuilder("All goroutines are blocked, for good unless a thread outside the test wakes one.");
        text.append(" None did within ")
                .append(Duration.ofNanos(options.patienceNanos))
                .append('.');
        members.live().stream().limit(3).forEach(member -> text.append("\n" + member + " waits in " + member.site));
        if (!atWork.isEmpty()) text.append("\nAt work outside: ").append(String.join(", ", atWork));
        return new Problem(Kind.OUTSIDE_WAIT, text.toString());
    }

    private Problem waitsOutside(Member waiter) {
        return new Problem(
                Kind.OUTSIDE_WAIT,
                "The test waits for real I/O or an outside thread: " + waiter + " is in " + waiter.site
                        + "\nThe clock cannot move meanwhile, and nothing came within "
                        + Duration.ofNanos(options.patienceNanos) + ". Use a fake, or raise the patience.");
    }

    private Problem leak() {
        return new Problem(
                Kind.LEAK,
                Report.leak(members.live().size()) + " The clock stops when the test returns, so a sleep counts too.");
    }

    private boolean awaitOutside(long nanos) {
        return await(nanos, members::collect);
    }

    /** Waits in real time, and tells whether the condition came true. */
    private boolean await(long nanos, BooleanSupplier done) {
        long start = System.nanoTime();
        while (true) {
            boolean late = abandoned || System.nanoTime() - start >= nanos;
            carrier.pollSockets();
            var _ = members.collect();
            if (done.getAsBoolean()) return true;
            if (late) return false;
            LockSupport.parkNanos(POLL_NANOS);
        }
    }
}
