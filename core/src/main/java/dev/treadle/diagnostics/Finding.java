package dev.treadle.diagnostics;

import dev.treadle.internal.doctor.Problem;
import java.util.Optional;

/** One thing that the doctor finds wrong. */
public final class Finding implements Report {
    /** What the doctor tells apart, worst first. Later releases may add to these. */
    public enum Cause {
        /** Some goroutines wait for each other. */
        PARTIAL_DEADLOCK,
        /** Goroutines can never wake, or pile up in one wait. */
        GOROUTINE_LEAK,
        /** Goroutines queue for one lock. */
        LOCK_CONVOY,
        /** Goroutines queue for a connection, or for a semaphore's permits. */
        POOL_EXHAUSTED,
        /** Senders wait for a channel's or a queue's consumer. */
        SLOW_CONSUMER,
        /** Many goroutines each hold a thread in a blocking or native call. */
        THREADS_MULTIPLYING,
        /** Many goroutines are locked to threads, end while locked, or wait very often while locked. */
        LOCKED_THREAD_MISUSE,
        /** One goroutine computes without ever waiting, or many that take turns do. */
        CPU_HOG,
        /** Goroutines do less work than it takes to start them. */
        GOROUTINE_CHURN,
        /** A scheduling group's work has a standing wait for a P. */
        OVERLOADED_GROUP,
        /** Runnable goroutines arrive faster than they are run. */
        GROWING_QUEUE,
        /** One P has a long queue, and the others do not. */
        OVERLOADED_PROCESSOR,
        /** Runnable goroutines keep waiting for a P. */
        TOO_FEW_PROCESSORS,
        /** There are more Ps than CPUs that the process may use. */
        MAX_PROCS_ABOVE_QUOTA
    }

    private final Problem problem;

    Finding(Problem problem) {
        this.problem = problem;
    }

    /** Returns what is wrong. */
    public Cause cause() {
        return Cause.valueOf(problem.cause().name());
    }

    /** Returns the frame at fault, unless the cause lies in no code. */
    public Optional<StackTraceElement> method() {
        return Optional.ofNullable(problem.method());
    }

    /** Returns what the doctor saw, for people. */
    public String evidence() {
        return problem.evidence();
    }

    /** Returns what to do, for people. */
    public String remedy() {
        return problem.cause().remedy();
    }

    @Override
    public String toJson() {
        return problem.json().toString();
    }

    @Override
    public String toString() {
        return problem.text();
    }
}
