package dev.treadle.diagnostics;

import dev.treadle.internal.doctor.Problem;
import java.util.Optional;

/** One thing that the doctor finds wrong. */
public final class Finding implements Report {
    /** What the doctor tells apart, worst first. Later releases may add to these. */
    public enum Cause {
        /** The garbage collector takes much of the time. */
        GC_PRESSURE,
        /** Some goroutines wait for each other. */
        PARTIAL_DEADLOCK,
        /** Goroutines can never wake, or pile up in one wait. */
        GOROUTINE_LEAK,
        /** Goroutines queue for one lock, or for a class's initializer. */
        LOCK_CONVOY,
        /** A pool is empty, and nobody uses or returns what was borrowed. */
        POOL_LEAK,
        /** Those who hold a pool's resources wait for more of them. */
        NESTED_BORROWING,
        /** Goroutines queue for a connection, or for a semaphore's permits. */
        POOL_EXHAUSTED,
        /** Every worker of an executor is busy, and its tasks wait long. */
        EXECUTOR_SATURATED,
        /** Senders wait for a channel's or a queue's consumer. */
        SLOW_CONSUMER,
        /** Calls to another process pile up, or take long. */
        SLOW_DOWNSTREAM,
        /** Goroutines wake very often, only to sleep again. */
        POLLING,
        /** The crowd at one wait grows. */
        PILE_UP,
        /** Threads stand still in the middle of their work. */
        STALL,
        /** Many goroutines each hold a thread in a blocking or native call. */
        THREADS_MULTIPLYING,
        /** Many goroutines are locked to threads, end while locked, or wait very often while locked. */
        LOCKED_THREAD_MISUSE,
        /** The process has nearly all the files or threads that it may have. */
        LIMIT_REACHED,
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
        /** Runnable goroutines keep waiting for a P, and there are more CPUs than Ps. */
        TOO_FEW_PROCESSORS,
        /** Goroutines wait long for a P or a CPU, and more Ps would not help. */
        SCHEDULING_DELAY,
        /** The kernel stops the process for using up its CPU quota. */
        CPU_THROTTLED,
        /** Other processes have the CPUs. */
        CPU_STARVED,
        /** There are more Ps than CPUs that the process may use. */
        MAX_PROCS_ABOVE_QUOTA,
        /** The doctor could not finish in time, and has found nothing else. */
        NOT_EXAMINED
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
