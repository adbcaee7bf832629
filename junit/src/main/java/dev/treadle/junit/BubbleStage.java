package dev.treadle.junit;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.treadle.internal.jdk.ScopedValues;
import dev.treadle.junit.Report.Uncaught;
import dev.treadle.junit.Schedule.Problem;
import dev.treadle.junit.ScheduleFailure.Kind;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.jspecify.annotations.Nullable;

/**
 * A bubble, as the test's thread sees it. That thread gives the carrier an order and waits for the answer, which makes
 * it the watchdog too. Between two orders nothing in the bubble runs.
 */
final class BubbleStage implements Stage {
    /** A breakpoint is no reason to fail. */
    private static final boolean DEBUGGED = ManagementFactory.getRuntimeMXBean().getInputArguments().stream()
            .anyMatch(argument -> argument.contains("jdwp"));

    /** How long a goroutine gets to reach the check in one of its loops, once the time is up. */
    private static final Duration GRACE = Duration.ofSeconds(2);

    private static final Order STOP = new Order(() -> {}, true);

    private record Order(Part part, boolean last) {}

    private record Answer(
            @Nullable Throwable thrown, @Nullable ScheduleFailure failure) {}

    private final Explorer options;
    private final Report report;
    private final GoroutineFailures failures;
    private final BubbleCarrier carrier;
    private final Schedule schedule;
    private final BlockingQueue<Order> orders = new LinkedBlockingQueue<>();
    private final BlockingQueue<Answer> answers = new LinkedBlockingQueue<>();

    // Only the test's thread uses these.
    private boolean partFailed;
    private boolean over;

    // Only the carrier's thread, and the goroutines on it, use these.
    private Order order = STOP;
    private boolean partEnded;
    private @Nullable Throwable thrown;

    /** Set before the unwinding, which may never end. */
    private volatile @Nullable ScheduleFailure found;

    /** Set before the schedule is abandoned. */
    private volatile String whyAbandoned = "";

    /** Takes the line that tells how to replay the seed, if the user chose among seeds. */
    BubbleStage(Explorer options, long seed, @Nullable String replay) {
        if (BubbleCarrier.ofCaller() != null) throw new IllegalStateException("A bubble cannot start inside another.");
        this.options = options;
        this.carrier = new BubbleCarrier(options, seed, this::noteUncaught, this::runCarrier);
        this.schedule = carrier.schedule;
        this.report = new Report(carrier, seed, options.strategy.forSeed(seed), replay);
        this.failures = new GoroutineFailures(report::of);
        Thread first = carrier.scheduler().newThread(this::main);
        ScopedValues.passTo(first);
        first.start();
        carrier.start();
    }

    InstantSource clock() {
        return carrier::instant;
    }

    @Override
    public @Nullable Throwable play(Part part) {
        Throwable failure = send(new Order(part, false));
        partFailed |= failure != null;
        return failure;
    }

    /** Plays the only part and finishes, without the hand-over in between. */
    @Nullable
    Throwable playAlone(Part part) {
        return send(new Order(part, true));
    }

    @Override
    public boolean isOver() {
        return over;
    }

    @Override
    public void finish() {
        if (over) return;
        if (schedule.members.live().size() > 1 || carrier.threads().hasPools() || failures.firstUndelivered() != null) {
            send(partFailed ? STOP : new Order(() -> {}, true));
        } else {
            over = true;
            orders.add(STOP); // Nothing is left that could fail, so there is no answer to wait for.
        }
    }

    /** Gives the test's own failure its seed and its steps. */
    ScheduleFailure explain(Throwable failure) {
        return report.ofTest(failure);
    }

    /** Leaves the test's own failure as it is, but for a note if the clock may have run ahead of an outside thread. */
    Throwable annotate(Throwable failure) {
        return report.annotate(failure);
    }

    List<String> steps() {
        return schedule.log.lines();
    }

    private @Nullable Throwable send(Order next) {
        over = true;
        orders.add(next);
        Answer answer;
        try {
            answer = answers.poll(DEBUGGED ? Long.MAX_VALUE : options.timeLimitNanos, NANOSECONDS);
        } catch (InterruptedException e) {
            ScheduleFailure failure = abandon("The test was interrupted, perhaps by a timeout.");
            Thread.currentThread().interrupt();
            throw failure;
        }
        if (answer == null) {
            throw abandon(
                    "The test has not ended after " + Duration.ofNanos(options.timeLimitNanos) + " of real time.");
        }
        if (answer.failure() != null) throw answer.failure();
        over = next.last();
        return answer.thrown();
    }

    /** A loop that has a check is stopped for good. Anything else keeps the carrier, which is a daemon. */
    private ScheduleFailure abandon(String why) {
        Member running = schedule.running();
        if (running != null)
            why += "\n" + running + " neither blocks nor switches: it is in " + CallSite.of(running.thread());
        whyAbandoned = why;
        schedule.abandon();
        orders.add(STOP);
        carrier.preempt();
        try {
            if (!carrier.join(GRACE) && running != null) running.thread().interrupt();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        ScheduleFailure earlier = found != null ? found : failures.firstUndelivered();
        return earlier != null ? earlier : report.of(new Problem(Kind.TIME_LIMIT, why));
    }

    /** The body of goroutine 1, which runs each part of the test. */
    @SuppressWarnings({"ThreadPriorityCheck", "ReferenceEquality"})
    private void main() {
        while (true) {
            Order present = order;
            thrown = Stage.attempt(present.part());
            partEnded = true;
            if (present.last()) return;
            while (order == present) Thread.yield();
        }
    }

    private void noteUncaught(Thread thread, Throwable failure) {
        failures.add(thread, new Uncaught(String.valueOf(schedule.running()), failure));
    }

    private void runCarrier() {
        Answer answer;
        try {
            answer = followOrders();
            found = answer.failure();
            order = STOP;
            schedule.unwind();
            carrier.threads().release();
        } catch (InterruptedException | RuntimeException | Error e) {
            answer = new Answer(e, null);
        }
        answers.add(answer);
    }

    /** On the carrier, before the unwinding wakes the goroutines that the report should show as blocked. */
    private ScheduleFailure failureAtTimeLimit() {
        Problem deadlock = schedule.deadlockBesideTimers();
        if (deadlock != null) return report.of(deadlock);
        ScheduleFailure uncaught = failures.firstUndelivered();
        return uncaught != null
                ? uncaught
                : report.of(new Problem(Kind.TIME_LIMIT, whyAbandoned + schedule.clockHint()));
    }

    @SuppressWarnings("ReferenceEquality")
    private Answer followOrders() throws InterruptedException {
        order = orders.take();
        while (order != STOP) {
            Problem problem = schedule.advance(!partEnded);
            if (schedule.isAbandoned()) return new Answer(null, failureAtTimeLimit());
            ScheduleFailure uncaught =
                    partEnded && thrown != null ? failures.behind(thrown) : failures.firstUndelivered();
            boolean ends = partEnded && (thrown != null || (order.last() && schedule.isOver()));
            if (uncaught != null && (ends || problem != null || failures.isCertain()))
                return new Answer(null, uncaught);
            if (problem != null) return new Answer(null, report.of(problem));
            if (partEnded && !order.last()) {
                answers.add(new Answer(thrown, null));
                order = orders.take();
                partEnded = false;
            } else if (partEnded && (thrown != null || schedule.isOver())) {
                return new Answer(thrown, null);
            }
        }
        return new Answer(null, null);
    }
}
