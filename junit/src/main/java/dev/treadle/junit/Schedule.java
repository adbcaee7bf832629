package dev.treadle.junit;

import dev.treadle.internal.jdk.Locks;
import dev.treadle.internal.jdk.VirtualThreads;
import dev.treadle.internal.sched.WaitReason;
import dev.treadle.internal.timer.Clock;
import dev.treadle.junit.ScheduleFailure.Kind;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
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

    /** How long daemons that never block may go on once the test has returned. */
    private static final int STEPS_FOR_DAEMONS = 10_000;

    /** So that a loop which yields until some time sees that time come well before the limit of steps. */
    private static final int SPINS_IN_A_YIELD = 100;

    /** A wait that has outlasted fewer timers than this is not called a deadlock. */
    private static final int FEWEST_IDLE_JUMPS = 100;

    private static final Set<WaitReason> AT_LOCKS =
            EnumSet.of(WaitReason.MUTEX, WaitReason.RW_MUTEX_READ, WaitReason.RW_MUTEX_WRITE);

    /** Any other wait comes right after a switch point in the same call, which has recorded the site. */
    private static final Set<WaitReason> WITHOUT_SWITCH_POINT =
            EnumSet.of(WaitReason.NONE, WaitReason.SLEEP, WaitReason.IO, WaitReason.JOIN);

    /** Why a run cannot go on. */
    record Problem(Kind kind, String text) {}

    final Members members;
    final OutsideWaits outside;
    final SwitchPoints points;
    final StepLog log = new StepLog();

    /** For the test's own use, so that what it draws shifts no choice of the kit's. */
    final SplittableRandom generator;

    private final BubbleCarrier carrier;
    private final Explorer options;
    private final Chooser chooser;
    private final TimerRaces timers;
    private final List<Thread> awaitingBlocked = new ArrayList<>();

    private long steps;

    /** Those that count towards the limit. */
    private long wholeSteps;

    private long stepsAfterReturn;
    private long jumps;
    private long lastJumpAtStep;
    private boolean switchesAtAccesses;
    private boolean onlyRemainders;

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
        var random = new SplittableRandom(~seed); // Apart from the chooser's, so that neither shifts the other.
        this.points = new SwitchPoints(seed, options.packages, random.split());
        this.timers = new TimerRaces(carrier, points.isCoarse() ? 0 : options.maxStallNanos, random.split());
        this.generator = random.split();
        this.switchesAtAccesses = !points.isCoarse();
    }

    boolean switchesAtAccesses() {
        return switchesAtAccesses;
    }

    /** Tells whether, the test having returned, no goroutine is left but those that may remain. */
    boolean isOver() {
        return onlyRemainders || members.count() == 0;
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
        if (!timeRuns && ++stepsAfterReturn % STEPS_FOR_DAEMONS == 0 && endIfAllMayRemain()) return null;
        if (wholeSteps == options.maxSteps) {
            Problem deadlock = deadlockBesideTimers();
            if (deadlock != null) return deadlock;
            return new Problem(
                    Kind.STEP_LIMIT,
                    "The test has not ended after " + wholeSteps
                            + " steps. A loop may never end. If it needs more, raise maxSteps." + clockHint());
        }
        if (timers.beforeStep(timeRuns && awaitingBlocked.isEmpty())) log.jump(carrier.elapsed());
        var _ = members.collect();
        Member member = members.takeNext(++steps);
        Member.Pause pause = member.pause;
        CallSite from = member.site;
        if (!pause.splitsAStep()) {
            wholeSteps++;
            member.loops = 0;
        }
        log.step(steps, member, pause, from, settle(member, step(member)));
        return null;
    }

    /**
     * At a limit: tells whether only timers have kept the run going, while the test, or two goroutines that want locks,
     * have waited without a timeout for the later half of it. Any sooner, the next tick might still have ended the wait.
     */
    @Nullable
    Problem deadlockBesideTimers() {
        if (lastJumpAtStep < steps / 2) return null;
        List<Member> stuck = members.live().stream().filter(this::isStuck).toList();
        List<Member> atLocks = stuck.stream().filter(Schedule::wantsLock).toList();
        if (atLocks.size() < 2 && stuck.stream().noneMatch(member -> member.number == 1)) return null;
        Member first = (atLocks.size() < 2 ? stuck : atLocks).getFirst();
        return new Problem(
                Kind.DEADLOCK,
                "Deadlock: only timers keep the test going. They have fired " + (jumps - first.blockedAtJump)
                        + " times while " + first + " waits in " + first.site
                        + "\nIf a later one would end that wait, raise maxSteps and the time limit.");
    }

    /** At a limit: returns a line of advice if a timer has waited for the later half of the run, or else nothing. */
    String clockHint() {
        if (lastJumpAtStep > steps / 2 || carrier.earliestTimer() == Clock.NEVER) return "";
        return "\nThe clock stands still while a goroutine can run. A loop that waits for a sleep or a timer must block,"
                + " or call Thread.onSpinWait().";
    }

    private boolean isStuck(Member member) {
        Thread.State state = member.thread().getState();
        return (state == Thread.State.WAITING || state == Thread.State.BLOCKED)
                && jumps - member.blockedAtJump >= Math.max(jumps / 2, FEWEST_IDLE_JUMPS);
    }

    private static boolean wantsLock(Member member) {
        return member.thread().getState() == Thread.State.BLOCKED
                || Locks.awaitedOwner(member.thread()) != null
                || AT_LOCKS.contains(member.routine.waitReason());
    }

    /** At the end: interrupts the goroutines that remain, so that they let go of what the next test may need. */
    void unwind() {
        switchesAtAccesses = false;
        carrier.threads().interruptRemaining();
        long last = steps + (long) UNWINDING_STEPS_EACH * members.count();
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
        if (member.switching) {
            if (member.pause == Member.Pause.IN_LOOP) chooser.demote(member);
            return StepLog.End.SWITCHES;
        }
        if (VirtualThreads.isYielded(state)) {
            member.pause = Member.Pause.IN_CALL;
            member.site = CallSite.of(member.thread());
            if (member.spins > 0) member.spins += SPINS_IN_A_YIELD;
            chooser.demote(member);
            return StepLog.End.SWITCHES;
        }
        member.pause = Member.Pause.BLOCKED;
        member.spins = 0;
        member.blockedAtJump = jumps;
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
        if (carrier.runTimers()) return null;
        if (!timeRuns && endIfAllMayRemain()) return null;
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
        if (!timeRuns && !timers.makeUpForStalls()) return leak();
        if (timeRuns && !carrier.jump(Clock.NEVER)) return whenStuck();
        jumps++;
        lastJumpAtStep = steps;
        log.jump(carrier.elapsed());
        return null;
    }

    private boolean endIfAllMayRemain() {
        onlyRemainders = members.live().stream().allMatch(BubbleThreads::mayRemain);
        return onlyRemainders;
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
        long leaked = members.live().stream()
                .filter(member -> !BubbleThreads.mayRemain(member))
                .count();
        return new Problem(
                Kind.LEAK, Report.leak(leaked) + " The clock stops when the test returns, so a sleep counts too.");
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
